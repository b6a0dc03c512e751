"""From a proof to a chain: order its uses into steps, each of which takes one fact at most."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from lift import limits
from lift.chain.steps import Chain, Step
from lift.chain.uses import Use
from lift.lifter.plan.context import Context
from lift.lifter.plan.start import Request, first_context, prepared
from lift.lifter.plan.task import Move, Rule, Task
from lift.lifter.rules import cases, conclusions, definitions, facts, quantifiers, witnesses
from lift.smt.terms import Term
from lift.verus.encoding.quantifiers import Role, is_fact


def instance(task: Task) -> Move | None:
    """The first use that can be stated as it is, in the order of the proof."""
    heads = (use.unfolding[0] for use in task.pending if use.role is not Role.FACT and use.unfolding)
    task.context.observe([head for head in heads if task.context.sorts.of(head) == "Bool"])
    moves = (
        (facts.state(task, use) or witnesses.of_goal(task, use))
        if use.role is Role.FACT
        else definitions.unfold(task, use, patient=True)
        for use in task.pending
        if not use.is_witness
    )
    return next(filter(None, moves), None)


#: The first rule that has a move makes it. Plain instances come before quantifiers, and those before cases.
RULES: tuple[Rule, ...] = (
    definitions.in_silence,
    instance,
    cases.by_induction,
    definitions.with_its_if,
    quantifiers.choose,
    quantifiers.for_arbitrary,
    facts.with_its_conditions,
    definitions.leave_to_solver,
    cases.by_conjuncts,
    cases.by_cases,
    witnesses.against_hypothesis,
    quantifiers.for_hypothesis,
)


def plan(request: Request, name: str, *, strict: bool, spare: int = 0) -> tuple[Chain, Context | None]:
    """A chain, and the context at its end if its steps give the goal.

    With `strict`, a chain that has a gap is of no use, and may come without its steps. So many facts as
    are `spare` can be left to the solver without a gap.
    """
    chain, context = Chain(name, gap="it was given up"), None
    with suppress(_Incomplete):
        chain, context = _Planner(strict, spare).attempt(request, name, hopeful=False)
    if chain.gap and chain.closing is not None:
        # A branch's condition may have no name. Then state the branch's instances without it.
        with suppress(_Incomplete):
            second = _Planner(True, spare).attempt(request, name, hopeful=True)
            return (chain, context) if second[0].gap else second
    return chain, context


class _Incomplete(Exception):
    """A planner that may leave no gap has met one."""


@dataclass
class _Planner:
    strict: bool
    spare: int
    #: Why some uses got no step.
    gaps: list[str] = field(default_factory=list)
    moves: int = 0

    def attempt(self, request: Request, name: str, *, hopeful: bool) -> tuple[Chain, Context | None]:
        goal, context = request.obligation.goal, first_context(request, hopeful=hopeful)
        request.entailments.expect(context.known)
        uses = context.needed(request.shown, goal) if request.shown else []
        context, pending = prepared(context, uses, goal) if uses else (context, [])
        request.entailments.expect(context.known)
        if pending and {use.formula for use in pending} != {use.formula for use in uses or ()}:
            pending = self.needed(context, goal, pending)
        steps, context = self.prove(context.changed(), goal, pending)
        if uses is not None and (closing := context.support(goal, context.later)) is not None:
            return Chain(name, steps, closing, gap=next(iter(self.gaps), "")), context
        context = context.resting_on((), request.inherited.values())
        closing = context.support(goal, {**context.later, **{use.formula: use for use in request.shown}})
        if closing is not None:
            return Chain(name, (), closing, gap=[*self.gaps, "the steps do not give the goal"][0]), None
        is_limited = "ENTAILMENT_RLIMIT" in request.entailments.limits
        unmatched = "the proof's instances could not be matched with the query's quantifiers"
        gap = "to check the proof's instances is past Z3's limit" if is_limited else unmatched
        return Chain(name, gap=gap), None

    def prove(self, context: Context, goal: Term, uses: Sequence[Use]) -> tuple[tuple[Step, ...], Context]:
        """Steps after which the goal follows. None of the uses can be left out, as after `needed`."""
        progress, pending = conclusions.Progress((), context, ()), tuple(uses)
        while pending:
            move = self.move(Task(progress.context, goal, pending, self.prove_inside))
            progress, pending = progress.after(move), tuple(use for use in pending if use not in move.uses)
            if pending and move.steps and move.steps[-1] in progress.settled:
                pending = tuple(self.needed(progress.context, goal, pending))
            if pending:
                progress = conclusions.concluded(progress, last=False)
        progress = conclusions.concluded(progress, last=True)
        return progress.steps, progress.context

    def prove_inside(
        self, context: Context, goal: Term, uses: Sequence[Use]
    ) -> tuple[tuple[Step, ...], Context]:
        return self.prove(context, goal, self.needed(context, goal, uses))

    def move(self, task: Task) -> Move:
        """If no rule has one, the uses are left to the solver. That is a gap if one is of a fact."""
        self.moves += 1
        facts = {use.quantifier.qid for use in task.pending if not use.is_witness}
        is_gap = sum(map(is_fact, facts)) > self.spare
        if self.moves > limits.CHAIN_MOVES:
            task.context.meets("CHAIN_MOVES")
            why = f"the chain is longer than {limits.CHAIN_MOVES} steps"
        elif task.context.setting.entailments.is_spent():
            task.context.meets("CHAIN_RLIMIT")
            why, is_gap = "to order the remaining instances is past Z3's limit", True
        elif move := next(filter(None, (rule(task) for rule in RULES)), None):
            return move
        else:
            why = "no case split lets the remaining instances be written"
        if is_gap:
            self.note(why)
        return Move(task.pending, learnt={use.formula: use for use in task.pending})

    def needed(self, context: Context, goal: Term, uses: Sequence[Use]) -> list[Use]:
        needed = context.needed(uses, goal)
        if needed is None:
            self.note("the proof's instances do not give the goal")
        return needed or []

    def note(self, gap: str) -> None:
        if self.strict:
            raise _Incomplete
        self.gaps.append(gap)
