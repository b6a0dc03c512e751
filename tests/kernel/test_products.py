import pytest

from lift.chain.steps import Chain
from lift.kernel.checker import Checker
from lift.smt.reader import parse_term
from lift.smt.script import queries
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.laws import is_identity
from lift.verus.obligations import Obligation, Unit


@pytest.mark.parametrize(("claim", "outcome"), [("(>= (* x x) 0)", "passed"), ("(> (* x x) 1)", "failed")])
def test_a_claim_that_linear_arithmetic_leaves_open_is_decided(claim, outcome):
    (query,), goal = queries("(declare-const x Int)(push)(check-sat)"), parse_term(claim)
    obligation = Obligation("label", "", goal, (), None, goal)
    unit, checker = Unit("log", 0, query, "f", "f", None, "", (obligation,)), Checker(Axioms())
    verdicts = checker.check(Chain("o1", (), ()), unit, obligation)
    checker.close()
    assert verdicts["o1"].outcome == outcome


@pytest.mark.parametrize(
    ("formula", "is_trusted"),
    [
        ("(=> (and (<= 0 x) (< x y)) (= (EucMod x y) x))", True),
        ("(=> (and (<= 0 x) (< x y)) (= (EucDiv x y) 0))", True),
        ("(=> (< 0 y) (= (EucMod 0 y) 0))", True),
        ("(=> (< x y) (= (EucMod x y) x))", False),
        ("(=> (and (<= 0 x) (< x y)) (= (EucDiv x y) x))", False),
        ("(=> (and (<= 0 x) (< x y)) (= (Mul x y) 0))", False),
    ],
)
def test_only_a_small_dividend_has_a_known_quotient_and_remainder(formula, is_trusted):
    assert is_identity(parse_term(formula)) == is_trusted
