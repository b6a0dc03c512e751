"""`vcot audit` on each kind of input."""

import shutil
from collections import Counter

import pytest

import lift
from lift.audit.table import FINDINGS
from lift.tables import read_rows
from lift.tasks.model import MARKERS
from lift.verus.runs import RUN_FILE

HERE = lift.Runner(jobs=0)
HOLE = MARKERS["assertion"]
TRUTH = """use vstd::prelude::*;
verus! {
fn f(v: &mut Vec<u8>, x: u8)
    requires x > 3, old(v).len() > 0, forall|i: int| 0 <= i < old(v).len() ==> old(v)[i] > 0,
    ensures forall|i: int| 0 <= i < final(v).len() ==> final(v)[i] > 0, final(v)[0] == x,
{
    assert(x + 1 > 2);
    let y = x;
    if y > 9 { assert(y + 7 > 9); }
    let ghost before = v@;
    v.set(0, y);
    proof {
        assert(x + 1 > 2);
        assert forall|i: int| 0 <= i < v.len() implies v[i] > 0 by {
            if i > 0 { assert(v[i] == before[i]); assert(before[i] > 0); }
        }
    }
}
}
fn main() {}
"""
LAST = TRUTH[TRUTH.index("proof {") : TRUTH.index("\n}\n}")]
TASKS = {
    "loc/end/p_good": TRUTH.replace(LAST, HOLE),
    "ratio/10/p_same": TRUTH.replace(LAST, HOLE),
    "ratio/20/p_whole": TRUTH,
    "ratio/30/p_stray": TRUTH.replace("assert(x + 1 > 2)", HOLE),
    "ratio/40/p_leaks": TRUTH.replace("assert(x + 1 > 2)", HOLE, 1),
    "ratio/50/p_broken": TRUTH.replace("assert(y + 7 > 9)", HOLE),
    "ratio/60/p_edited": TRUTH.replace(LAST, HOLE).replace("x > 3", "x > 4"),
}


def rows(folder):
    return list(read_rows(folder / "findings.parquet", FINDINGS))


@pytest.fixture
def dataset(tmp_path):
    for name, text in {"org/p": TRUTH, "org/lonely": "verus! { proof fn l() {} }", **TASKS}.items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / f"{name}.rs").write_text(text)
    return tmp_path / "set"


def test_the_defects_of_tasks(dataset, tmp_path):
    summary = lift.audit_inputs([dataset], tmp_path / "out", verify=False, runner=HERE)
    assert (summary.status, summary.done, summary.counts["tasks audited"]) == (1, 2, len(TASKS))
    assert {
        (row["subject"].partition("_")[2], row["check"]) for row in rows(tmp_path / "out") if row["task_id"]
    } == {
        ("good", "duplicate-task"),
        ("whole", "no-hole"),
        ("stray", "stray-hole"),
        ("leaks", "leaked-answer"),
        ("broken", "broken-task"),
        ("edited", "stray-hole"),
    }


@pytest.mark.verus
def test_holes_that_may_be_left_empty(dataset, tmp_path):
    shutil.rmtree(dataset / "ratio")
    (dataset / "org/lonely.rs").unlink()
    (dataset / "loc/end/p_easy.rs").write_text(TASKS["ratio/40/p_leaks"])
    (dataset / "type/assertion").mkdir(parents=True)
    (dataset / "type/assertion/p_all.rs").write_text(TASKS["loc/end/p_good"])
    lift.audit_inputs([dataset], tmp_path, checks=["needless-hole", "verifies-empty"], runner=HERE)
    assert [(row["subject"], row["check"]) for row in rows(tmp_path)] == [
        ("loc/end/p_easy", "needless-hole"),
        ("type/assertion/p_all", "verifies-empty"),
    ]


def test_a_run_needs_no_verus(vcot, audit_runs, tmp_path, no_verus):
    done = vcot("audit", audit_runs / "bad_specs", "--out", tmp_path, "--jobs", 0)
    assert done.status == 1
    assert f"error[contradictory-precondition] {audit_runs}/bad_specs/bad_specs.rs:8 in" in done.stdout
    assert "Verus is missing" in done.stdout
    assert Counter(row["severity"] for row in rows(tmp_path)) == {"error": 3, "warning": 3}


def test_logs_of_another_text_are_refused(vcot, audit_runs, tmp_path, no_verus):
    run = shutil.copytree(audit_runs / "bad_specs", tmp_path / "run")
    (run / RUN_FILE).unlink()
    arguments = ("audit", run, "--check", "leap", "--out", tmp_path, "--jobs", 0)
    assert vcot(*arguments).status == 0
    (run / "bad_specs.rs").write_text("\n" + (run / "bad_specs.rs").read_text())
    done = vcot(*arguments)
    assert (done.status, "does not match its logs" in done.stderr) == (2, True)


def test_a_file_above_the_current_folder_has_its_path(tmp_path, monkeypatch):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/main.rs").write_text('#[path = "../shared.rs"]\nmod shared;')
    (tmp_path / "shared.rs").write_text("verus! { proof fn l() {} }")
    monkeypatch.chdir(tmp_path / "src")
    lift.audit_inputs(["main.rs"], tmp_path, checks=["empty-lemma"], verify=False, runner=HERE)
    assert [row["subject"] for row in rows(tmp_path)] == ["../shared.rs"]


def test_warnings_alone_are_status_zero(vcot, audit_runs, tmp_path, no_verus):
    done = vcot("audit", audit_runs / "bad_specs", "--check", "weak-specification", "-o", tmp_path, "-j", 0)
    assert (done.status, len(rows(tmp_path))) == (0, 1)


def test_against_goes_by_name_and_says_what_it_lacks(tmp_path):
    texts = {
        "old/a": "fn f() { g(1) }",
        "old/b": "fn f() {}",
        "new/a": "fn f() { g(2) }",
        "new/c": "fn f() {}",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.rs").write_text(f"verus! {{ {text} }}")
    summary = lift.audit_inputs(
        [tmp_path / "new"], tmp_path, against=tmp_path / "old", verify=False, runner=HERE
    )
    assert [row["program"] for row in rows(tmp_path) if row["check"] == "changed-code"] == ["a"]
    gaps = [row for row in rows(tmp_path) if (row["check"], row["severity"]) == ("not-checked", "error")]
    assert [(row["program"], row["evidence"]) for row in gaps] == [
        ("c", "changed-code, changed-specification")
    ]
    assert summary.status == 1


def test_a_bad_input_does_not_stop_the_others(vcot, programs, tmp_path, no_verus):
    (tmp_path / "binary.rs").write_bytes(b"\xff\xfe\x00")
    done = vcot(
        "audit", tmp_path / "binary.rs", tmp_path / "gone.rs", programs / "specs.rs", "-o", tmp_path, "-j", 0
    )
    assert (done.status, done.stderr.count("error: ")) == (1, 2)
    assert {row["program"] for row in rows(tmp_path)} == {"specs"}


def test_an_audit_of_nothing_usable_keeps_the_earlier_findings(programs, tmp_path):
    lift.audit_inputs([programs / "specs.rs"], tmp_path, verify=False, runner=HERE)
    earlier = rows(tmp_path)
    (tmp_path / "binary.rs").write_bytes(b"\xff\xfe\x00")
    assert lift.audit_inputs([tmp_path / "binary.rs"], tmp_path, verify=False, runner=HERE).status == 2
    assert rows(tmp_path) == earlier != []


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["--check", "typo"], "no such check"), (["--against", "nowhere"], "no such file")],
)
def test_wrong_usage(vcot, programs, tmp_path, arguments, said):
    done = vcot("audit", programs, "--out", tmp_path / "out", *arguments)
    assert (done.status, said in done.stderr, (tmp_path / "out").exists()) == (2, True, False)


def test_lifting_and_masking_bring_in_no_error(demo_runs, tmp_path, no_verus):
    lift.lift_programs(
        [demo_runs / "running_max", demo_runs / "join"], tmp_path, certificates=True, runner=HERE
    )
    lift.mask_programs([tmp_path], tmp_path, runner=HERE)
    summary = lift.audit_inputs([tmp_path], tmp_path, verify=False, runner=HERE)
    assert (summary.status, summary.done, summary.counts["warnings"]) == (0, 2, 0)
    assert summary.counts["tasks audited"] > 2

    certificate = sorted((tmp_path / "certificates/join").iterdir())[0]
    certificate.write_text("(assert true)")
    assert lift.audit_inputs([tmp_path], tmp_path, runner=HERE).counts["  error: failed-certificate"] == 1


def test_a_block_that_a_published_task_failed_to_remove(vcot_bench, tmp_path):
    for path in [vcot_bench / "org/array_copy_strong.rs", *vcot_bench.glob("*/*/array_copy_strong_*.rs")]:
        copy = tmp_path / "set" / path.relative_to(vcot_bench)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    lift.audit_inputs([tmp_path / "set"], tmp_path, verify=False, runner=HERE)
    tasks = {
        check: {r["task_id"] for r in rows(tmp_path) if r["check"] == check}
        for check in ("surviving-block", "stray-hole")
    }
    assert set() < tasks["surviving-block"] < tasks["stray-hole"]
