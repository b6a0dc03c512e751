"""What a rule is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from lift.chain.steps import Step
from lift.chain.uses import Use
from lift.lifter.plan.context import Backing, Context
from lift.smt.terms import Term


@dataclass(frozen=True)
class Move:
    #: The uses that it is done with.
    uses: tuple[Use, ...]
    steps: tuple[Step, ...] = ()
    #: What is known afterwards, besides what the steps state.
    learnt: Mapping[Term, Backing] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """A goal, and the uses that have yet to be made for it. None of them can be left out."""

    context: Context
    goal: Term
    pending: tuple[Use, ...]
    #: Plans a goal inside this one from some uses, and gives its steps and the context after them.
    plan: Callable[[Context, Term, Sequence[Use]], tuple[tuple[Step, ...], Context]]

    def prove(self, context: Context, goal: Term) -> tuple[tuple[Step, ...], Context]:
        return self.plan(context, goal, self.pending)

    def others(self, use: Use) -> list[Use]:
        return [other for other in self.pending if other is not use]

    def used_parts(self, use: Use, parts: Sequence[Term]) -> list[Term]:
        """The conjuncts of a use's conclusion that the goal depends on."""
        if len(parts) < 2:
            return list(parts)
        fixed = [*self.context.known, *self.context.later, *(other.formula for other in self.others(use))]
        kept = self.context.setting.entailments.fewest(fixed, parts, self.goal)
        return list(parts) if kept is None else kept


Rule = Callable[[Task], Move | None]
