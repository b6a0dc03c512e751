"""What the steps of earlier obligations have shown, and so a later chain may cite."""

from collections.abc import Iterator, Sequence

from lift.chain.steps import Chain, Cited, Kind, Step, branch_case, walk
from lift.lifter.bind.places import Place
from lift.lifter.outcome import Outcome, has_lemma
from lift.lifter.printer.edits import Passage
from lift.smt.terms import Term, conjoin, implies
from lift.verus.encoding.symbols import skolems
from lift.verus.obligations import Obligation


class Inheritance:
    """Serves one query."""

    def __init__(self) -> None:
        #: Where the steps of each obligation go, by its number.
        self.places: dict[int, Place] = {}
        self._left: dict[Chain, tuple[dict[Term, Cited], set[object]]] = {}

    def visible(self, earlier: Sequence[Outcome], place: Place) -> list[Outcome]:
        return [o for o in earlier if o.place and self.places[o.number].is_visible_from(place)]

    def at(
        self, earlier: Sequence[Outcome], place: Place | None, sliced: Obligation | None
    ) -> dict[Term, Cited]:
        """Return what earlier steps show at a place. A slice takes only chains that share a hypothesis."""
        found: dict[Term, Cited] = {}
        for chain in (o.chain for o in (self.visible(earlier, place) if place else ()) if o.chain):
            if chain not in self._left:
                sources: set[object] = {p.source for step in walk(chain.steps) for p in step.premises}
                self._left[chain] = dict(_established(() if has_lemma(chain) else chain.steps, ())), sources
            if not (sliced and self._left[chain][1].isdisjoint(sliced.hypotheses)):
                found |= self._left[chain][0]
        return found


def shown_in(earlier: Sequence[Outcome], branch: Passage | None) -> dict[Term, Cited]:
    """Return what earlier chains have shown at the end of a branch."""
    cases = ((step, branch_case(step)) for outcome in earlier for step in outcome.steps)
    return dict(_established([step for step, case in cases if case and case.branch == branch], ()))


def _established(steps: Sequence[Step], conditions: tuple[Term, ...]) -> Iterator[tuple[Term, Cited]]:
    """Yield what a chain leaves for later obligations: its calls, and its claims without a quantifier.

    Neither may have a local name.
    """
    for step in steps:
        if step.kind is Kind.CASE:
            yield from _established(step.body, (*conditions, *step.assumed))
        elif step.kind is Kind.CALL and not skolems(step.implied, *conditions):
            yield implies(conjoin(conditions), step.implied), Cited(step.id)
        elif step.kind not in (Kind.FORALL, Kind.CALL):
            claim = implies(conjoin(conditions), step.claim)
            if not claim.quantified and not skolems(claim):
                yield claim, Cited(step.id)
