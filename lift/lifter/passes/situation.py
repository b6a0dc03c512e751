"""What a pass may ask about the chain that it is given."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lift.chain.steps import Assert, Chain, Cited, Premise, Step
from lift.chain.uses import Use
from lift.lifter.plan.context import Context
from lift.lifter.plan.start import Request
from lift.smt.terms import Term


@dataclass(frozen=True)
class Situation:
    request: Request
    #: The context at the end of the plan.
    planned: Context
    #: The definitions that the reader has seen so far in this query, in whichever branch.
    unfolded: Container[Term] = ()

    @cached_property
    def _named(self) -> Context:
        context = self.planned.with_names.knowing({}, [self.request.obligation.goal])
        if context is not self.planned:
            context.setting.entailments.expect(context.known)
        return context

    def after(self, steps: Sequence[Step]) -> Context:
        """What is known once just these steps of the chain are made."""
        context = self._named.resting_on(steps, self.request.inherited.values())
        return context.after(step for step in steps if isinstance(step, Assert))

    def has_room_after(self, chain: Chain) -> bool:
        """Whether a step about the last move may follow a chain. One instance tells it all.

        An author who asserts something that is no leap has taken its arithmetic for granted.
        """
        request, site = self.request, self.request.site
        if request.is_concise and not request.is_leap and request.obligation.kind == "assertion":
            return False
        is_routine = site.locals is not None and site.locals.layout.is_routine(self.request.obligation)
        return not (chain.direct or self.request.is_terse or (is_routine and not chain.steps))

    def closing(self, context: Context, extra: Mapping[Term, Use | Cited]) -> tuple[Premise, ...] | None:
        return context.support(self.request.obligation.goal, {**context.later, **extra})


Pass = Callable[[Chain, Situation], Chain]
