"""Give each `choose` of a chain the coercion to its type that Verus puts around it.

The lifter has one term for a chosen value with and without that coercion. The two are equal only if there is
a value to choose, and the text `choose|x| ...` means the coerced one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from lift.chain.rewriting import changed_premise, changed_step
from lift.chain.steps import Basis
from lift.chain.uses import Use
from lift.kernel.chains import Axiom, Chain, Instance, Law, Premise, Witness, walk
from lift.smt.terms import Binder, Term, app, fold, implies, rebuild, substitute
from lift.verus.encoding.building import as_type
from lift.verus.encoding.quantifiers import AS_TYPE_QID
from lift.verus.encoding.symbols import Sense, sense


class Choices:
    """Serves the chains of one query, in order, since each may cite those before."""

    def __init__(self) -> None:
        #: By its symbol, each `choose` that a chain has taken to equal its coercion, with that.
        self._coercions: dict[str, Term] = {}

    def coerced(self, chain: Chain) -> Chain:
        premises = (*(each for step in walk(chain.steps) for each in step.premises), *(chain.closing or ()))
        for law in (each.formula for each in premises if isinstance(each, Law) and each.formula.op == "="):
            whole, value = law.args
            if sense(value) is Sense.CHOOSE and sense(whole) is Sense.COERCION and whole.args[0] is value:
                self._coercions[value.op] = whole
        if not self._coercions:
            return chain
        closing = None if chain.closing is None else list(self._premises(chain.closing))
        steps = [
            changed_step(step, self._term, lambda own: self._premises(own.premises)) for step in chain.steps
        ]
        return replace(chain, steps=steps, closing=closing)

    def _term(self, term: Term) -> Term:
        return fold(term, self._coerce)

    def _coerce(self, term: Term, args: list[Term]) -> Term:
        if term.op in self._coercions:
            seen, type_ = self._coercions[term.op].args
            # A generic type is one of its arguments.
            return as_type(rebuild(term, args), substitute(type_, dict(zip(seen.args, args, strict=True))))
        is_coerced = sense(term) is Sense.COERCION and term.args[0].op in self._coercions
        return args[0] if is_coerced else rebuild(term, args)

    def _premises(self, premises: Iterable[Premise]) -> Iterator[Premise]:
        """The axiom of `choose` speaks of the bare value, and the witness that follows it must too."""
        bare: dict[Term, Term] = {}
        for premise in premises:
            if isinstance(premise, Axiom):
                yield (new := self._axiom(premise))
                before, after = _as_use(premise), _as_use(new)
                if before and after and before.chosen and after.chosen:
                    bare[before.body.args[-1]] = after.body.args[-1]
                    same = app("=", self._term(before.chosen), after.chosen)
                    yield Law(implies(after.body.args[0], same), Basis.IDENTITY)
            elif isinstance(premise, Instance | Witness) and premise.quantifier in bare:
                quantifier = bare[premise.quantifier]
                assert isinstance(quantifier, Binder)
                yield premise._replace(quantifier=quantifier, values=tuple(map(self._term, premise.values)))
            else:
                yield changed_premise(premise, self._term)

    def _axiom(self, axiom: Axiom) -> Axiom:
        """The axiom of the coercion itself is wanted at the bare value."""
        values = list(map(self._term, axiom.values))
        if (
            values
            and axiom.values[0].op in self._coercions
            and getattr(axiom.formula, "qid", "") == AS_TYPE_QID
        ):
            values[0] = values[0].args[0]
        return axiom._replace(values=tuple(values))


def _as_use(axiom: Axiom) -> Use | None:
    """The axiom as an instance, if it is one."""
    if isinstance(axiom.formula, Binder) and len(axiom.values) == len(axiom.formula.variables):
        return Use(axiom.formula, axiom.values, None, is_axiom=True)
    return None
