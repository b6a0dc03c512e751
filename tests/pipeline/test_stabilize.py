"""`vcot stabilize`."""

from dataclasses import replace

import polars as pl
import pytest
from crates import tree

from lift import Runner, VcotError, limits, stabilize_programs
from lift.checking.reruns import Result, Trial, rerun
from lift.checking.verify import verify
from lift.pipeline.stabilizing import remedies
from lift.pipeline.stabilizing.trials import Tried
from lift.smt.solver import own_z3, z3_path
from lift.stabilizing.laws import law_calls, proved_by
from lift.trimming.deletion import edited
from lift.verus.programs import load_program, single_file
from lift.verus.runs import load_run
from lift.verus.source import parsed

STEADY = """proof fn steady(s: Seq<int>) requires forall|i: int| 0 <= i < s.len() ==> s[i] > 0, s.len() > 0,
    ensures s.push(s[0])[s.len() as int] > 0,
{
}
"""
#: Its second postcondition would get steps from a lift, and needs none to pass.
FRAGILE = """proof fn area(w: int, h: int, s: Seq<int>)
    ensures w * (h + 1) == w * h + w, s.push(w).push(h)[s.len() as int] == w,
{
}
"""
FALSE = "proof fn wrong(x: int) ensures x > 0 {}\n"
#: No Z3 proves it within that limit.
PRODUCT = """#[verifier::rlimit(1)]
proof fn rows(s: Seq<u8>, n: int, width: int) requires width > 0 {
    let len = s.len() as int;
    assert(len * n % width == len * (n
        % width) % width) by (nonlinear_arith)
        requires width > 0;
}
"""


def program(items):
    return {"a.rs": f"use vstd::prelude::*;\nverus! {{\n{items}}}\nfn main() {{}}\n"}


def test_a_rerun_tells_which_functions_pass_and_how_near_their_limit(demo_runs):
    (log,) = load_run(demo_runs / "triangle").logs
    results = rerun(log, Trial(own_z3(), 1))
    assert results and all(each.passed and 0 < each.load < 0.5 for each in results.values())
    tight = replace(log, smt=log.smt.replace(":rlimit 30000000", ":rlimit 30"))
    assert not all(each.passed for each in rerun(tight, Trial(own_z3(), 1)).values())


def test_what_is_no_z3_is_refused(tmp_path):
    with pytest.raises(VcotError, match="not a working Z3"):
        stabilize_programs([tree(tmp_path, program(STEADY))], tmp_path / "out", z3=[tmp_path / "a.rs"])


@pytest.mark.verus
@pytest.mark.parametrize(("items", "status"), [(FRAGILE, 0), (STEADY + FRAGILE + FALSE, 1)])
def test_a_fragile_function_gets_only_the_step_that_it_needs(vcot, tmp_path, items, status):
    home = tree(tmp_path / "in", program(items))
    done = vcot("stabilize", home, "--z3", z3_path(), "--seeds", 2, "--out", tmp_path, "--jobs", 0)
    assert done.status == status and ("`a::wrong` is still fragile" in done.stderr) == bool(status)
    assert "`a::area` passed 0 of 4 trials" in done.stdout and "with 1 more line, 4 of 4" in done.stdout
    changes = [
        line for line in (tmp_path / "stabilized/a.patch").read_text().splitlines()[2:] if line[0] in "+-"
    ]
    assert changes == ["+    assert(w * (h + 1) == w * h + w) by (nonlinear_arith); // multiplied out"]
    assert len(verify(load_program(tmp_path / "stabilized/a.rs")).errors) == status
    table = pl.read_parquet(tmp_path / "fragile.parquet").select("function", "mended", "lines_added")
    assert table.rows() == [("a::area", True, 1), ("a::wrong", False, 0)][: status + 1]


def test_lemmas_are_called_on_the_operands_of_an_assertion():
    source = parsed(program(PRODUCT)["a.rs"].replace("\n", "\r\n"), "a.rs")
    _, assertion = source.functions[0].body.statements
    calls = law_calls(source, assertion, "vstd")
    assert calls[:2] == [
        f"vstd::arithmetic::div_mod::lemma_mod_multiples_basic({x} as int, width as int);"
        for x in ("len", "n")
    ]
    assert not any("\n" in call for call in calls)
    assert not any("div_mod" in call and not call.endswith("width as int);") for call in calls)
    text = edited(source.text, [proved_by(source, assertion, ["a();", "b();"])])
    assert "% width) by {\r\n        a();\r\n        b();\r\n    }\r\n}" in text


@pytest.mark.verus
def test_a_product_that_z3_does_not_prove_gets_a_lemma_of_vstd(tmp_path):
    home = tree(tmp_path / "in", program(STEADY + PRODUCT))
    summary = stabilize_programs([home], tmp_path, seeds=2, runner=Runner(jobs=0))
    assert (summary.status, summary.counts["mended"]) == (0, 1)
    added = [
        line for line in (tmp_path / "stabilized/a.patch").read_text().splitlines()[2:] if line[0] == "+"
    ]
    assert added == [
        "+        % width) % width) by {",
        "+        vstd::arithmetic::div_mod::lemma_mul_mod_noop_general(len as int, n as int, width as int);",
        "+    }",
    ]


def offered(remedy, text, name):
    """The program that a remedy offers if one function is near its limit."""
    run = verify(single_file("a", text)).run
    trial = Trial(run.z3, 0)
    offer = remedy(Tried(run, [trial], {(run.logs[0].name, trial): {name: Result(load=0.9)}}), None)
    assert list(offer.choices) == [name]
    return offer.applied(offer.choices[name][0]).files["a.rs"]


@pytest.mark.verus
def test_only_the_fragile_function_loses_the_proof_that_it_does_not_need():
    lemma = "proof fn {}(x: int) ensures x < x + 1 {{\n{}}}\n".format
    spare = "    assert(x + 0 == x);\n"
    text, less = (program(lemma("f", own) + lemma("g", spare))["a.rs"] for own in (spare, ""))
    assert offered(remedies._less_proof, text, "a::f") == less


@pytest.mark.verus
def test_a_function_that_a_macro_writes_can_get_a_solver_of_its_own():
    macro = "macro_rules! m { () => { verus! {\n  %sproof fn f(x: int) ensures x < x + 1 {}\n} } }\nm!();\n"
    head = "use vstd::prelude::*;\nfn main() {}\n"
    assert (
        offered(remedies._own_solver, head + macro % "", "a::f")
        == head + macro % "#[verifier::spinoff_prover]\n  "
    )


@pytest.mark.verus
def test_the_search_for_steps_gives_up_at_its_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MENDING_RLIMIT", 0)
    home = tree(tmp_path / "in", program(FRAGILE.replace("area", "given_up")))
    summary = stabilize_programs([home], tmp_path, seeds=1, runner=Runner(jobs=0, cache=False))
    assert (summary.counts["fragile"], summary.counts["mended"]) == (1, 0)
