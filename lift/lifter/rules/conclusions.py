"""Spend a quantifier as soon as it is settled, by asserting the predicate around it.

To use a quantifier that a step proved takes a fact, and to use the predicate takes none.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from lift.chain.steps import Assert, Cited, Kind, Step, new_id, walk
from lift.chain.uses import Use
from lift.lifter.plan.context import Context
from lift.lifter.plan.task import Move
from lift.smt.terms import negate
from lift.verus.encoding.symbols import Sense, sense
from lift.verus.obligations import Hypothesis


@dataclass(frozen=True)
class Progress:
    """The steps of one block so far, the context after them, and those whose quantifier is not yet spent."""

    steps: tuple[Step, ...]
    context: Context
    settled: tuple[Step, ...]

    def after(self, move: Move) -> "Progress":
        is_one = len(move.uses) == 1 and move.steps and move.steps[-1].use is move.uses[0]
        settled = move.steps[-1:] if is_one and move.steps[-1].kind in (Kind.FORALL, Kind.WITNESS) else ()
        context = self.context.after(move.steps, move.learnt)
        return Progress(self.steps + move.steps, context, self.settled + settled)


def concluded(progress: Progress, *, last: bool) -> Progress:
    """A quantifier that is all of the goal needs no conclusion."""
    if last and len(progress.settled) == 1 and not progress.context.in_case:
        return progress
    groups: dict[object, list[Step]] = {}
    for step in progress.settled:
        groups.setdefault(step.uses[0].source, []).append(step)
    for source, group in groups.items():
        if not last and _conclusion(progress.context, source) is None:
            continue
        context, made = progress.context, list(filter(None, [_conclusion(progress.context, source)]))
        if made and context.in_case and _waits(made[0], group, progress.steps):
            made = []
        if made:
            spent = {u.statement if u.is_witness else negate(u.statement) for s in group for u in s.uses}
            facts = {fact: source for fact, source in context.facts.items() if fact not in spent}
            context = context.changed(facts=facts).after(made)
        left = tuple(step for step in progress.settled if step not in group)
        progress = Progress((*progress.steps, *made), context, left)
    return progress


def _conclusion(context: Context, source: object) -> Step | None:
    if isinstance(source, Hypothesis) and source.kind == "assignment" and source.term.op == "=":
        head, uses = source.term.args[0], tuple[Use, ...]()  # `let all = forall|k| ...;`
    elif isinstance(source, Use) and source.unfolding:
        head, uses = source.unfolding[0], (source,)
    else:
        return None
    is_predicate = sense(head) not in (Sense.REQUIRES, Sense.ENSURES) and context.sorts.of(head) == "Bool"
    verdict = context.decide(head) if is_predicate else None
    claim = None if verdict is None else context.say(head if verdict else negate(head))
    if claim is None or context.is_evident(claim) or (premises := context.support(claim)) is None:
        return None
    if claim.quantified and not uses:
        return None
    why = () if uses else ("what it was set to",)
    return Assert(id=new_id(), kind=Kind.CONCLUSION, claim=claim, premises=premises, uses=uses, reason=why)


def _waits(conclusion: Step, group: Sequence[Step], steps: Sequence[Step]) -> bool:
    """Whether it would take an `assert forall` from outside its case too. After the cases the two unite."""
    own = {Cited(step.id) for step in walk(steps)}
    cited = (p for p in conclusion.premises if isinstance(p.source, Cited) and p.source not in own)
    is_outer = any(p.formula.op == "forall" for p in cited)
    return is_outer and all(step.kind is Kind.FORALL for step in group)
