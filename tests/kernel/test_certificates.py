"""The question that is put to a solver for each step, and its copy for other solvers."""

import pytest
from second_opinion import in_cvc5

from lift.kernel.abstraction import Abstraction
from lift.pipeline.lifting.stage import lift_run
from lift.smt.neutral import Neutral, solve
from lift.smt.reader import parse_term
from lift.smt.script import commands
from lift.smt.session import Session
from lift.smt.sorts import Sorts
from lift.smt.terms import negate
from lift.verus.runs import load_run

DECLARATIONS = """(declare-fun at (Int) Int) (declare-const i Int) (declare-const n Int)
(declare-const x Real) (declare-datatypes ((Option 0)) (((None) (Some (value Int)))))
(declare-const a Option) (declare-const b Option)"""
ALL = "(forall ((k Int)) (! (=> (< k n) (> (at k) 0)) :qid all))"
INSTANCE = f"(=> {ALL} (=> (< i n) (> (at i) 0)))"


@pytest.fixture(scope="module")
def solver():
    with Session() as started:
        yield started


@pytest.mark.parametrize(
    ("premises", "claim", "verdict"),
    [
        pytest.param([ALL, INSTANCE, "(< i n)"], "(> (at i) 0)", "passed", id="an instance"),
        pytest.param([ALL, INSTANCE, "(< i n)"], "(< (at i) 0)", "failed", id="a flipped comparison"),
        pytest.param([ALL, INSTANCE, "(< i n)"], "(> (at (- i 1)) 0)", "failed", id="a shifted index"),
        pytest.param([ALL, INSTANCE], "(> (at i) 0)", "failed", id="a missing side condition"),
        pytest.param([INSTANCE, "(< i n)"], "(> (at i) 0)", "failed", id="a missing quantifier"),
        pytest.param([ALL, "(< i n)"], "(> (at i) 0)", "failed", id="a missing instance"),
        pytest.param([ALL, "(= i n)"], ALL.replace("k n", "k i"), "passed", id="a quantifier over equals"),
        pytest.param([ALL], ALL.replace("k n", "k i"), "failed", id="a quantifier over others"),
        pytest.param(["(= (mod i 2) 1)"], "(= (mod (+ i 1) 2) 0)", "passed", id="a remainder"),
        pytest.param(["(= i (- 3))"], "(= (div i 2) (- 1))", "failed", id="division rounds down"),
        pytest.param(["(not (is-None a))", "(= b (Some (value a)))"], "(= a b)", "passed", id="datatypes"),
        pytest.param(["(= (value a) (value b))"], "(= a b)", "failed", id="another variant"),
        pytest.param(["(> x 0.0)"], "(< (/ x 2.0) x)", "passed", id="reals"),
        pytest.param(["(> x 0.0)"], "(>= x 1.0)", "failed", id="reals are not integers"),
    ],
)
def test_a_certificate_passes_only_if_its_claim_follows(solver, premises, claim, verdict):
    abstract = Abstraction(Sorts(commands(DECLARATIONS)))
    formulas = [*map(parse_term, premises), negate(parse_term(claim))]
    script = Neutral(abstract.sorts).script([("", abstract(formula)) for formula in formulas], 2)
    assert "(forall " not in script
    assert solve(solver, script) == verdict
    assert (
        in_cvc5(script.replace(":status unsat", ":status unknown"))
        == {"passed": "unsat", "failed": "sat"}[verdict]
    )


@pytest.mark.parametrize("name", ["awkward_places", "scoping"])
def test_cvc5_accepts_the_certificates_of_a_program(case_runs, name):
    lifting = lift_run(load_run(case_runs / name), verify=False, detail="complete", certificates=True)
    assert len(lifting.certificates) > 10
    assert {in_cvc5(script) for script in lifting.certificates.values()} == {"unsat"}
