"""What the checker lets a use of a quantifier give."""

import pytest

from lift.chain.uses import Use
from lift.kernel.instances import Instances, Unjustified
from lift.smt.reader import parse_term
from lift.smt.script import commands
from lift.smt.sorts import Rank, Sorts
from lift.smt.terms import app
from lift.verus.encoding.axioms import Axioms

K, J = "k!skolem_q!0", "j!skolem_q!1"


def quantifier(op="forall", bound="0"):
    return f"({op} ((k Int)) (! (> (at k) {bound}) :qid q))"


def use(text, value, **kind):
    return Use(parse_term(text), (app(value),), None, **kind)


@pytest.fixture
def instances():
    sorts = Sorts(commands("(declare-fun at (Int) Int) (declare-const i Int) (declare-const b Bool)"))
    for symbol in (K, J):
        sorts.add(symbol, Rank((), "Int"))
    return Instances(Axioms(), sorts)


@pytest.mark.parametrize(
    ("op", "value", "is_witness", "formula"),
    [
        ("forall", "i", False, "(=> {} (> (at i) 0))"),
        ("exists", "i", False, "(=> (> (at i) 0) {})"),
        ("forall", K, True, f"(=> (> (at {K}) 0) {{}})"),
        ("exists", K, True, f"(=> {{}} (> (at {K}) 0))"),
    ],
)
def test_a_use_gives_the_body_at_its_values(instances, op, value, is_witness, formula):
    found = instances.formula(use(quantifier(op), value, is_witness=is_witness))
    assert found is parse_term(formula.format(quantifier(op)))


REFUSED = {
    "a value of another sort": ([use(quantifier(), "b")], "do not fit"),
    "an axiom that the run lacks": ([use(quantifier(), "i", is_axiom=True)], "no such axiom"),
    "a variable of the program as a witness": ([use(quantifier(), "i", is_witness=True)], "not fresh"),
    "one witness for two quantifiers": (
        [use(quantifier(bound=bound), K, is_witness=True) for bound in "01"],
        "serves two quantifiers",
    ),
    "a witness in its own quantifier": ([use(quantifier(bound=K), K, is_witness=True)], "depends on it"),
    "two witnesses in each other's": (
        [use(quantifier(bound=K), J, is_witness=True), use(quantifier(bound=J), K, is_witness=True)],
        "depends on it",
    ),
}


@pytest.mark.parametrize(("uses", "why"), REFUSED.values(), ids=REFUSED)
def test_a_use_that_proves_too_much_is_refused(instances, uses, why):
    for earlier in uses[:-1]:
        instances.formula(earlier)
    with pytest.raises(Unjustified, match=why):
        instances.formula(uses[-1])
