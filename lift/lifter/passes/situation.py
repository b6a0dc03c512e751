"""What a pass may ask about the chain that it is given."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from lift.chain.steps import Assert, Chain, Cited, Kind, Premise, Step
from lift.chain.uses import Use
from lift.lifter.plan.context import Context
from lift.lifter.plan.start import Request
from lift.smt.terms import Term


@dataclass(frozen=True)
class Situation:
    request: Request
    #: The context at the end of the plan.
    planned: Context
    wants_lemma: Callable[[Sequence[Step]], bool]
    #: The definitions that the reader has seen so far in this query, in whichever branch.
    unfolded: Container[Term] = ()

    def after(self, steps: Sequence[Step]) -> Context:
        """What is known once just these steps of the chain are made."""
        context = self.planned.resting_on(steps, self.request.inherited.values())
        return context.after(step for step in steps if isinstance(step, Assert))

    def has_room_after(self, chain: Chain) -> bool:
        """Whether a step about the last move may follow a chain. A lemma or one instance tells it all."""
        site = self.request.site
        is_routine = site.locals is not None and site.locals.layout.is_routine(self.request.obligation)
        is_told = chain.direct or any(step.kind is Kind.LEMMA for step in chain.steps)
        return not (is_told or self.request.is_terse or (is_routine and not chain.steps))

    def closing(self, context: Context, extra: Mapping[Term, Use | Cited]) -> tuple[Premise, ...] | None:
        return context.support(self.request.obligation.goal, {**context.later, **extra})


Pass = Callable[[Chain, Situation], Chain]
