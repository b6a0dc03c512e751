"""The equations by which assignments, calls and the encoding define one term as another."""

from collections.abc import Iterable, Iterator, Sequence

from lift.chain.steps import Basis
from lift.chain.uses import Use
from lift.smt.sorts import Sorts
from lift.smt.terms import FALSE, TRUE, Term, app, conjuncts, number, outside_binders, subterms, value_of
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.laws import identities_in
from lift.verus.encoding.symbols import EXT_EQ, Sense, decode, is_next_version, sense, unwrapped
from lift.verus.obligations import Hypothesis

Equation = tuple[Term, Term]

_DEFINING = ("assignment", "merge", "result", "call", "assume", "hypothesis", "reveal")


class Equations:
    """Finds them, and remembers the lemmas that justify those which are not hypotheses themselves."""

    def __init__(self, axioms: Axioms, sorts: Sorts) -> None:
        self.axioms = axioms
        self.sorts = sorts
        self._of_hypothesis: dict[Hypothesis, tuple[list[Equation], dict[Term, Use | Basis]]] = {}
        self._identities: dict[Term, list[Term]] = {}
        self._fields: dict[Term, list[Equation]] = {}

    def of(self, hypothesis: Hypothesis) -> tuple[list[Equation], dict[Term, Use | Basis]]:
        if hypothesis not in self._of_hypothesis:
            lemmas: dict[Term, Use | Basis] = {}
            stated = conjuncts(hypothesis.term)
            if contract := self.contract(hypothesis.term):
                lemmas[contract.formula] = contract
                stated += conjuncts(contract.conclusion.args[1])
            defining = hypothesis.kind in _DEFINING
            found = [e for part in stated if defining and not part.quantified for e in _defined(part)]
            # After `s =~= s.drop_last().push(s.last())` the right side is only a long way to say `s`.
            found += [(a, b) for a, b in self.stated(hypothesis) if a in subterms(b) or b in subterms(a)]
            for identity in self.identities([*stated, *hypothesis.conditions]):
                lemmas[identity] = Basis.IDENTITY
                found += _sides(identity, stated)
            self._of_hypothesis[hypothesis] = (found, lemmas)
        return self._of_hypothesis[hypothesis]

    def stated(self, hypothesis: Hypothesis) -> list[Equation]:
        """The equations between collections and other structures that an author's clause states."""
        parts = () if hypothesis.kind in _DEFINING else conjuncts(hypothesis.term)
        found = (equation for part in parts if not part.quantified for equation in _defined(part))
        return [equation for equation in found if self.sorts.of(equation[0]) not in ("Int", "Bool")]

    def guarded(self, hypothesis: Hypothesis) -> Iterator[tuple[Term, Equation]]:
        """The equations that a call ensures under a condition, as those of a hash map do, each with that."""
        contract = self.contract(hypothesis.term)
        for part in conjuncts(contract.conclusion.args[1]) if contract else ():
            for inner in conjuncts(part.args[1]) if part.op == "=>" and not part.args[0].quantified else ():
                yield from ((part.args[0], found) for found in _defined(inner) if not inner.quantified)

    def contract(self, application: Term) -> Use | None:
        """The instance that unfolds a `req%` or `ens%` predicate."""
        is_contract = sense(application) in (Sense.REQUIRES, Sense.ENSURES)
        definition = self.axioms.definition(application.op) if is_contract else None
        return Use(definition, application.args, None, is_axiom=True) if definition else None

    def identities(self, terms: Iterable[Term]) -> list[Term]:
        found: list[Term] = []
        for term in terms:
            if term not in self._identities:
                self._identities[term] = identities_in(term)
            found += self._identities[term]
        return found

    def structural(self, terms: Sequence[Term]) -> Iterator[Equation]:
        """What holds of the subterms whatever the hypotheses are."""
        for identity in dict.fromkeys(self.identities(terms)):
            yield from _sides(identity, [])
        for term in terms:
            if term not in self._fields:
                self._fields[term] = [
                    (app(selector, part), arg)
                    for part in subterms(term, children=outside_binders)
                    if (constructor := self.sorts.constructors.get(part.op))
                    for selector, arg in zip(constructor.selectors, part.args, strict=True)
                ]
            yield from self._fields[term]


def sides(use: Use) -> Equation:
    """Those of the equation that it concludes."""
    return use.conclusion.args[0], use.conclusion.args[1]


def merged(hypotheses: Iterable[Hypothesis]) -> Iterator[Equation]:
    """A temporary that both sides of a branch set, as an `if` expression."""
    values: dict[tuple[Term, tuple[Term, ...]], tuple[Term, Term]] = {}
    for hypothesis in hypotheses:
        if hypothesis.conditions and is_temporary_definition(hypothesis):
            name, value = hypothesis.term.args
            *outer, condition = hypothesis.conditions
            first, then = values.setdefault((name, tuple(outer)), (condition, value))
            if first is not condition:
                yield name, _choice(first, then, value)


def is_temporary_definition(hypothesis: Hypothesis) -> bool:
    term = hypothesis.term
    return term.op == "=" and not term.args[0].args and decode(term.args[0].op).generated


def _choice(condition: Term, then: Term, otherwise: Term) -> Term:
    if (then, otherwise) == (TRUE, FALSE):
        return condition
    if otherwise is FALSE:
        return app("and", condition, then)
    if then is TRUE:
        return app("or", condition, otherwise)
    return app("ite", condition, then, otherwise)


def _sides(identity: Term, known: list[Term]) -> Iterator[Equation]:
    if identity.op == "=>" and identity.args[0] in known:
        identity = identity.args[1]
    if identity.op == "=" and identity.args[0].op != EXT_EQ:
        yield identity.args[0], identity.args[1]


def _defined(formula: Term) -> Iterator[Equation]:
    if formula.op == EXT_EQ:
        yield formula.args[2], formula.args[3]
    if formula.op != "=":
        return
    left, right = formula.args
    yield left, right
    # After `i = i + 1` the earlier `i` is `i - 1`, and needs no snapshot.
    sum_ = right.args[-1] if sense(right) is Sense.CAST else right
    if not left.args and sum_.op in ("+", "-") and len(sum_.args) == 2:
        earlier, step = sum_.args[0], value_of(unwrapped(sum_.args[1]))
        if step is not None and is_next_version(earlier, left):
            yield earlier, app("-" if sum_.op == "+" else "+", left, number(step))
