"""What the checker lets a use of a quantifier give."""

import pytest

from lift.kernel.chains import Instance, Unjustified, Witness
from lift.kernel.instances import Instances
from lift.kernel.signature import Signature
from lift.smt.reader import parse_term
from lift.smt.script import commands
from lift.smt.sorts import Rank, Sorts

K, J, F = "k!skolem_q!0", "j!skolem_q!1", "f!skolem_q!2"
SORTS = Sorts(commands("(declare-fun at (Int) Int) (declare-const i Int) (declare-const b Bool)"))


def quantifier(op="forall", bound="0"):
    return f"({op} ((k Int)) (! (> (at k) {bound}) :qid q))"


def use(kind, text, value):
    return kind(parse_term(text), (parse_term(value),))


@pytest.fixture
def instances():
    return Instances(Signature(SORTS, {K: Rank((), "Int"), J: Rank((), "Int"), F: Rank(("Int",), "Int")}))


@pytest.mark.parametrize(
    ("op", "value", "kind", "formula"),
    [
        ("forall", "i", Instance, "(=> {} (> (at i) 0))"),
        ("exists", "i", Instance, "(=> (> (at i) 0) {})"),
        ("forall", K, Witness, f"(=> (> (at {K}) 0) {{}})"),
        ("exists", K, Witness, f"(=> {{}} (> (at {K}) 0))"),
    ],
)
def test_a_use_gives_the_body_at_its_values(instances, op, value, kind, formula):
    assert instances.formula(use(kind, quantifier(op), value)) is parse_term(formula.format(quantifier(op)))


def test_a_witness_may_be_a_function_of_where_its_quantifiers_differ(instances):
    for bound in ("0", "i", f"({F} 0)"):
        found = instances.formula(use(Witness, quantifier(bound=bound), f"({F} {bound})"))
        assert found.args[0] is parse_term(f"(> (at ({F} {bound})) {bound})")


REFUSED = {
    "a value of another sort": ([use(Instance, quantifier(), "b")], "the sort Bool"),
    "a real among integers": ([use(Instance, quantifier(), "(+ 0.5 1)")], "`\\+`, which is not declared"),
    "a name of the checker's own": ([use(Instance, quantifier(), "t%1")], "`t%1`, which is not declared"),
    "another spelling of a witness": ([use(Witness, quantifier(), f"|{K}|")], "not declared"),
    "a variable of the program as a witness": ([use(Witness, quantifier(), "i")], "not fresh"),
    "one witness for two quantifiers": (
        [use(Witness, quantifier(bound=bound), K) for bound in "01"],
        "serves two quantifiers",
    ),
    "a witness in its own quantifier": ([use(Witness, quantifier(bound=K), K)], "depends on it"),
    "two witnesses in each other's": (
        [use(Witness, quantifier(bound=K), J), use(Witness, quantifier(bound=J), K)],
        "depends on it",
    ),
}


@pytest.mark.parametrize(("uses", "why"), REFUSED.values(), ids=REFUSED)
def test_a_use_that_proves_too_much_is_refused(instances, uses, why):
    for earlier in uses[:-1]:
        instances.formula(earlier)
    with pytest.raises(Unjustified, match=why):
        instances.formula(uses[-1])


@pytest.mark.parametrize("symbol", ["and", "t%1", "forall%0!", "a!b) (assert false"])
def test_a_chain_may_not_declare_a_symbol_that_means_something_else(symbol):
    with pytest.raises(Unjustified, match="may not declare"):
        Signature(SORTS, {symbol: Rank((), "Int")})
