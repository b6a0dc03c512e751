"""Every query that Verus checked is in a run's logs, however the logs are named."""

import json

import pytest
from crates import needs_cargo, plain_crate, tree

from lift.errors import VcotError
from lift.verus.cargo import load_crate
from lift.verus.contents import contents_of
from lift.verus.programs import single_file
from lift.verus.record import record, run_verus
from lift.verus.runs import load_run, run_files


def lemma(name, attribute=""):
    proof = "assert(x * x >= 0) by (nonlinear_arith);"
    return f"{attribute} pub proof fn {name}(x: int) ensures x < x + 1 {{ {proof} }}"


def module(name, body):
    return f"pub mod {name} {{ use vstd::prelude::*; {body} }}"


def program(body, *flags):
    return single_file("p", f"use vstd::prelude::*;\nverus! {{\n{body}\n}}\nfn main() {{}}", flags)


def functions(run):
    """The function of each query, which must also be in the SST of its log."""
    found = [(log, entry.function) for log in run.logs for entry in contents_of(log).entries.values()]
    assert all(contents_of(log).sst.signature(function) for log, function in found)
    return sorted(function.partition("::")[2] for _, function in found)


SPUN_OFF = "#[verifier::spinoff_prover]"
COLLISIONS = {
    "mod root": (lemma("f") + module("root", lemma("g")), ["f", "root::g"]),
    "a::b and a__b": (
        module("a", module("b", lemma("f"))) + module("a__b", lemma("g")),
        ["a::b::f", "a__b::g"],
    ),
    "a spun-off root": (lemma("f") + lemma("root", SPUN_OFF), ["f", "root"]),
    "a name like a rerun": (
        lemma("f_rerun") + module("m_01_expand", lemma("g")),
        ["f_rerun", "m_01_expand::g"],
    ),
}


@pytest.mark.verus
@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(("body", "expected"), COLLISIONS.values(), ids=COLLISIONS)
def test_no_log_is_lost_to_its_name(body, expected, threads, tmp_path):
    run = record(program(body, "--num-threads", str(threads)))
    assert functions(run) == sorted(expected * 2)
    assert load_run(tree(tmp_path, run_files(run))) == run


@pytest.mark.verus
@needs_cargo
def test_no_log_of_a_crate_is_lost_to_its_name(tmp_path):
    files = plain_crate()
    files["src/lib.rs"] += f"pub mod root {{ {files['src/lib.rs']} }}"
    assert functions(record(load_crate(tree(tmp_path, files)))) == ["next", "root::next"]


@pytest.mark.verus
def test_a_failed_query_counts_once_however_often_verus_solves_it():
    wrong = "proof fn f(x: int) { assert(x * x > 0) by (nonlinear_arith); assert(x > 0); assert(x < 0); }"
    verdict = run_verus(program(wrong, "--expand-errors"))
    assert (verdict.ok, [log.name for log in verdict.run.logs]) == (False, ["root", "rootp!f._01"])


@pytest.mark.verus
def test_the_audit_sees_an_assume_behind_a_colliding_name(vcot, tmp_path):
    text = program("proof fn outer(x: int) ensures x > 0 { assume(x > 0); }" + module("root", lemma("g")))
    result = vcot("audit", tree(tmp_path / "in", text.files), "--out", tmp_path / "out", "--jobs", 0)
    assert result.status == 1 and "in outer" in result.stdout


@pytest.mark.parametrize("checked", [1, 2])
def test_someone_elses_run_is_refused_if_verus_checked_more_than_it_logged(tmp_path, checked):
    log = ";; Function-Def p::f\n;; p.rs:1:1: 1:9 (#0)\n(push)\n (check-sat)\n (check-sat)\n(pop)\n"
    report = {"verification-results": {"verified": checked, "errors": 0}, "verus": {}}
    tree(tmp_path, {"p.rs": "", ".verus-log/root.smt2": log, "verus.json": json.dumps(report)})
    if checked == 1:
        assert len(load_run(tmp_path).logs) == 1
    else:
        with pytest.raises(VcotError, match="checked 2 queries, and its logs have only 1"):
            load_run(tmp_path)
