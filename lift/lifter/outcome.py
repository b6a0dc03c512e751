"""What became of an obligation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lift.chain.steps import Chain, Cited, Kind, Step, walk
from lift.kernel.checker import PASSED, Verdict
from lift.lifter.bind.site import Site
from lift.lifter.printer.notes import Citation, Note
from lift.smt.terms import Term, conjoin, implies
from lift.verus.encoding.symbols import skolems
from lift.verus.obligations import Obligation, Unit


@dataclass
class Outcome:
    id: str
    unit: Unit
    obligation: Obligation
    replay: str
    proof_size: int | None = None
    chain: Chain | None = None
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    #: Why it has no steps in the program, or what they leave out.
    remark: str = ""
    #: Why the source has no place for them.
    unplaced: str = ""
    closing: tuple[Citation, ...] = ()
    #: The names of the limits that cut some of its work short.
    limits: tuple[str, ...] = ()
    #: The goal as Verus text, for an obligation that has no span to quote.
    goal: str | None = None
    #: Why no step can remove its leap, if none can.
    inline: str = ""

    @property
    def number(self) -> int:
        """Its place among the events of its query."""
        return self.obligation.event.number if self.obligation.event else 0

    @property
    def certificate(self) -> str | None:
        return self.verdicts[self.id].outcome if self.id in self.verdicts else None

    @property
    def rejection(self) -> str:
        """Why the checker does not pass one of its steps, if it does not. Then none of them is inserted."""
        fallen = (
            (name, v.why) for name, v in self.verdicts.items() if v.outcome != PASSED and name != self.id
        )
        return next((f"step {name}: {why}" for name, why in fallen), "")


@dataclass
class Planned:
    outcome: Outcome
    chain: Chain
    site: Site

    @property
    def is_inserted(self) -> bool:
        return bool(self.chain.steps and self.site.place and not self.outcome.rejection)

    @cached_property
    def established(self) -> dict[Term, Cited]:
        return dict(_established(self.chain.steps, ()))

    @cached_property
    def rests_on(self) -> set[object]:
        return {premise.source for step in walk(self.chain.steps) for premise in step.premises}


def _established(steps: Sequence[Step], conditions: tuple[Term, ...]) -> Iterator[tuple[Term, Cited]]:
    """What a chain leaves for later obligations: its calls, and its claims without a quantifier.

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
