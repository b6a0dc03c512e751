import pytest

from lift.chain.checking import checkers_session, z3_for
from lift.kernel.chains import Chain
from lift.kernel.checker import Checker
from lift.smt.reader import parse_term
from lift.smt.script import queries
from lift.verus.encoding.laws import is_identity

LABEL = "%%location_label%%0"


@pytest.mark.parametrize(("claim", "outcome"), [("(>= (* x x) 0)", "passed"), ("(> (* x x) 1)", "failed")])
def test_a_claim_that_linear_arithmetic_leaves_open_is_decided(claim, outcome):
    goal = f"(declare-const {LABEL} Bool)(assert (not (=> {LABEL} {claim})))"
    (query,) = queries(f"(declare-const x Int)(push){goal}(check-sat)")
    with checkers_session(query) as session:
        checker = Checker(query, z3_for(session), lambda _: [])
        assert checker.check(Chain(id="o1", label=LABEL, closing=(), symbols={}))["o1"].outcome == outcome


@pytest.mark.parametrize(
    ("formula", "is_law"),
    [
        ("(=> (and (<= 0 x) (< x y)) (= (EucMod x y) x))", True),
        ("(=> (and (<= 0 x) (< x y)) (= (EucDiv x y) 0))", True),
        ("(=> (< 0 y) (= (EucMod 0 y) 0))", True),
        ("(=> (< x y) (= (EucMod x y) x))", False),
        ("(=> (and (<= 0 x) (< x y)) (= (EucDiv x y) x))", False),
        ("(=> (and (<= 0 x) (< x y)) (= (Mul x y) 0))", False),
    ],
)
def test_only_a_small_dividend_has_a_known_quotient_and_remainder(formula, is_law):
    assert is_identity(parse_term(formula)) == is_law
