"""An audit that could not examine what it was asked to says so, and does not pass."""

import json
import shutil
from pathlib import Path

import pytest

import lift
from lift.audit import checks
from lift.audit.table import FINDINGS
from lift.errors import VcotError
from lift.tables import read_rows
from lift.tasks.model import MARKERS

HERE = lift.Runner(jobs=0, cache=False)
SOUND = "use vstd::prelude::*;\nverus! {\nfn f() -> u8 { 1 }\n}\nfn main() {}\n"
ILL_TYPED = SOUND.replace("{ 1 }", "{ true }")
FAILING = """use vstd::prelude::*;
verus! {
fn largest(v: &Vec<u8>) -> (m: u8)
    ensures forall|k: int| 0 <= k < v.len() ==> v[k] <= m,
{
    let mut m = 0u8; let mut i = 0;
    while i < v.len()
        invariant i <= v.len(),
        decreases v.len() - i,
    {
        if v[i] > m { m = v[i]; }
        i += 1;
    }
    m
}
}
fn main() {}
"""
OF_LOGS = [*checks.OF_CONTRACT, *checks.OF_LOGS, *checks.OF_PLACED_LOGS]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="p.rs"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def audit(path, **options):
    return lift.audit_inputs([path], "out", runner=HERE, **options)


def errors(check="not-checked"):
    rows = read_rows(Path("out/findings.parquet"), FINDINGS)
    return [row for row in rows if (row["check"], row["severity"]) == (check, "error")]


def sarif():
    return json.loads(Path("out/findings.sarif").read_text())["runs"][0]


def test_ci_fails_without_verus_and_no_baseline_accepts_that(vcot, no_verus):
    command = ("audit", saved(ILL_TYPED), "--baseline", "audit.json", "--jobs", 0)
    assert vcot(*command, "--accept").status == 1
    assert json.loads(Path("audit.json").read_text()) == []
    done = vcot(*command, "--fail-on", "warning", "--format", "sarif")
    assert done.status == 1
    assert "error[not-checked] p.rs: some checks did not run: Verus is missing" in done.stdout
    assert [(r["ruleId"], r["level"]) for r in sarif()["results"]] == [("not-checked", "error")]
    assert not sarif()["invocations"][0]["executionSuccessful"]


def test_doing_without_verus_on_purpose_passes():
    assert audit(saved(SOUND), verify=False, format="sarif").status == 0
    assert [(r["ruleId"], r["level"]) for r in sarif()["results"]] == [("not-checked", "note")]
    assert sarif()["invocations"][0]["executionSuccessful"]


@pytest.mark.parametrize("check", ["does-not-compile", *map(checks.name_of, OF_LOGS)])
def test_a_check_that_is_named_must_run(check):
    assert audit(saved(SOUND), verify=False, checks=[check]).status == 1
    assert [row["evidence"] for row in errors()] == [check]


def test_a_check_of_the_source_needs_no_verus_but_a_file_that_it_can_read(no_verus):
    assert audit(saved(SOUND), checks=["unproved-assumption"]).status == 0
    assert audit(saved(SOUND.replace("1", "assume(false) )")), checks=["unproved-assumption"]).status == 1
    assert [(row["line"], row["evidence"]) for row in errors()] == [(3, "unproved-assumption")]


@pytest.mark.parametrize("check", ["changed-code", "no-hole", "needless-hole", "failed-certificate"])
def test_a_check_with_nothing_to_examine_fails(check):
    summary = audit(saved(SOUND), verify=False, checks=[check])
    assert (summary.status, [error.place for error in summary.failures]) == (1, [f"--check {check}"])


def test_an_original_that_cannot_be_read_fails():
    assert audit(saved(SOUND), verify=False, against=saved("fn f( {", "old/p.rs")).status == 1
    assert "the original is unreadable (p.rs:1" in errors()[0]["message"]


@pytest.mark.parametrize(("function", "status"), [("f", 0), ("typo", 1)])
def test_narrowing_to_nothing_fails(function, status):
    assert audit(saved(SOUND), verify=False, function=function).status == status


@pytest.mark.parametrize(
    "check", ["unstable-proof", "leap", "proves-false", "unused-step", "does-not-verify"]
)
def test_a_recorded_proof_that_does_not_hold_is_named(audit_runs, no_verus, check):
    assert audit(audit_runs / "wrong", checks=[check]).status == 1
    assert [row["function"] for row in errors()] == ["off_by_one", "wrong_end", "only_unproved"]


def test_recorded_proofs_that_hold_leave_no_gap_whatever_their_prover(case_runs, demo_runs, no_verus):
    runs = [run for run in case_runs.iterdir() if any(run.glob(".verus-log/*!*.smt2"))]
    assert runs
    summary = lift.audit_inputs([*runs, demo_runs], "out", checks=["does-not-verify"], runner=HERE)
    assert (summary.status, summary.counts["warnings"]) == (0, 0)


def test_a_check_that_stops_fails(demo_runs, no_verus, monkeypatch):
    def stop(*_):
        raise VcotError("Z3 gave no answer")

    monkeypatch.setitem(checks.leap.__globals__, "query_leaps", stop)
    assert audit(demo_runs / "join", checks=["leap"]).status == 1
    assert [row["message"] for row in errors()] == ["`leap` stopped: Z3 gave no answer"]


def test_a_query_that_does_not_align_with_its_source_fails(demo_runs, no_verus):
    run = shutil.copytree(demo_runs / "triangle", Path("run"))
    air = run / ".verus-log/root.air"
    air.write_text(air.read_text().replace("(assert\n", '(assert ("more") () false) (assert\n'))
    assert audit(run, checks=["contradictory-invariants"]).status == 1
    assert "other statements" in errors()[0]["message"]


def test_an_input_that_fails_is_in_the_sarif_file():
    lift.audit_inputs([saved(SOUND), "gone.rs"], "out", verify=False, format="sarif", runner=HERE)
    (invocation,) = sarif()["invocations"]
    assert not invocation["executionSuccessful"]
    assert invocation["toolExecutionNotifications"][0]["message"]["text"].startswith("gone.rs: no such")


def test_a_task_that_a_check_passes_over_is_named():
    truth = SOUND.replace("{ 1 }", "{ assert(1 > 0); 1 }")
    saved(truth, "set/org/p.rs")
    holed = truth.replace("assert(1 > 0)", MARKERS["assertion"] + "\n")
    saved(holed.replace("u8", "u16"), "set/ratio/10/p_v1.rs")
    assert audit("set", verify=False, checks=["leaked-answer"]).status == 1
    assert [row["task_id"] for row in errors()] == ["ratio/10/p_v1"]


def test_a_lifts_folder_needs_verus_or_the_choice_to_do_without(demo_runs, no_verus):
    lift.lift_programs([demo_runs / "join"], "lift", runner=HERE)
    assert [audit("lift", verify=verify).status for verify in (True, False)] == [1, 0]


def test_a_program_that_was_not_lifted_is_not_audited_either(demo_runs, no_verus):
    lift.lift_programs([demo_runs / "join", saved(SOUND)], "lift", runner=HERE)
    summary = audit("lift", verify=False)
    assert (summary.status, summary.done) == (1, 1)
    assert summary.failures[0].problem == "`p` was not lifted, so it cannot be audited"


def test_the_users_programs_in_a_lifts_folder_are_audited_too(demo_runs, no_verus):
    lift.lift_programs([demo_runs / "join"], ".", runner=HERE)
    shutil.copy(demo_runs / "join/join.rs", ".")
    assert audit(".", verify=False).done == 1
    saved(SOUND.replace("{ 1 }", "{ assume(false); 1 }"))
    assert audit(".", verify=False).done == 2
    assert [row["subject"] for row in errors("unproved-assumption")] == ["p.rs"]


@pytest.mark.verus
@pytest.mark.parametrize("check", ["unstable-proof", "weak-specification", "empty-lemma"])
def test_what_verus_rejects_fails_whichever_check_is_named(check):
    assert audit(saved(FAILING), checks=[check]).status == 1
    assert [(row["function"], row["line"]) for row in errors("does-not-verify")] == [("largest", 4)]
    assert audit(saved(ILL_TYPED), checks=[check]).status == 1
    assert [row["line"] for row in errors("does-not-compile")] == [3]


@pytest.mark.verus
@pytest.mark.parametrize(("text", "status"), [(FAILING, 0), (ILL_TYPED, 1)], ids=["a proof", "compiling"])
def test_a_baseline_accepts_a_failing_proof_but_not_a_program_that_nothing_could_examine(text, status):
    assert audit(saved(text), baseline="audit.json", accept=True).status == status
    assert audit("p.rs", baseline="audit.json").status == status


@pytest.mark.verus
def test_code_that_verus_never_saw_fails():
    hidden = saved(FAILING.replace("verus! {", "#[cfg(proofs)]\nverus! {"))
    assert audit(hidden).status == 1
    assert [row["message"] for row in errors()] == ["some checks did not run: Verus verified nothing"]
    assert audit(saved("use vstd::prelude::*;\nfn main() {}")).status == 0
