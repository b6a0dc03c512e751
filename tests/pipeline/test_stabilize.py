"""`vcot stabilize`."""

from dataclasses import replace

import polars as pl
import pytest
from crates import tree

from lift import VcotError, stabilize_programs
from lift.checking.reruns import Trial, rerun
from lift.checking.verify import verify
from lift.smt.solver import own_z3, z3_path
from lift.verus.programs import load_program
from lift.verus.runs import load_run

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
