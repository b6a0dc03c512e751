"""What a pass may ask about the chain that it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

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
    wants_lemma: Callable[[Sequence[Step]], bool]

    def after(self, steps: Sequence[Step]) -> Context:
        """What is known once just these steps of the chain are made."""
        context = self.planned.resting_on(steps, self.request.inherited.values())
        return context.after(step for step in steps if isinstance(step, Assert))

    def closing(self, context: Context, extra: Mapping[Term, Use | Cited]) -> tuple[Premise, ...] | None:
        return context.support(self.request.obligation.goal, {**context.later, **extra})


Pass = Callable[[Chain, Situation], Chain]
