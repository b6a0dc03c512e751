"""Spend a quantifier as soon as it is settled, by asserting the predicate around it.

To use a quantifier that a step proved takes a fact. So a goal such as `(forall|i| A) && (forall|i| B)` needs
two if each has an `assert forall` of its own, and they are joined into one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from lift.chain.steps import Assert, Case, Cited, Forall, Kind, Split, Step, walk
from lift.chain.uses import Use
from lift.lifter.plan.context import Context, Tacit
from lift.lifter.plan.task import Move
from lift.smt.terms import Term, conjoin, implies, negate, substitute
from lift.verus.encoding.symbols import Sense, sense
from lift.verus.encoding.types import bound_type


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
        if len(parts := [step for step in group if isinstance(step, Forall)]) > 1:
            progress = _joined(progress, parts)
        context, made = progress.context, list(filter(None, [_conclusion(progress.context, source)]))
        if made:
            spent = {u.statement if u.is_witness else negate(u.statement) for s in group for u in s.uses}
            facts = {fact: source for fact, source in context.facts.items() if fact not in spent}
            context = context.changed(facts=facts).after(made)
        left = tuple(step for step in progress.settled if step not in group)
        progress = Progress((*progress.steps, *made), context, left)
    return progress


def _conclusion(context: Context, source: object) -> Step | None:
    if not isinstance(source, Use) or source.unfolding is None:
        return None
    head = source.unfolding[0]
    is_predicate = sense(head) not in (Sense.REQUIRES, Sense.ENSURES) and context.sorts.of(head) == "Bool"
    verdict = context.decide(head) if is_predicate else None
    claim = None if verdict is None else context.say(head if verdict else negate(head))
    if claim is None or context.is_evident(claim) or (premises := context.support(claim)) is None:
        return None
    return Assert(id=context.new_id(), kind=Kind.CONCLUSION, claim=claim, premises=premises, uses=(source,))


def _joined(progress: Progress, parts: Sequence[Forall]) -> Progress:
    """The parts as one step in the place of the last, if their variables allow and nothing cites them."""
    context, widest = progress.context, max(parts, key=lambda part: len(part.values))
    tacit = (source for source in context.facts.values() if isinstance(source, Tacit))
    cited = {premise.source for holder in (*walk(progress.steps), *tacit) for premise in holder.premises}  # type: ignore[attr-defined]
    ids = {Cited(part.id) for part in parts}
    if not all(_fits(part, widest) for part in parts) or not cited.isdisjoint(ids):
        return progress
    cases = (Case(id=p.id, claim=conjoin(p.guards), assumed=p.assumed, body=p.body) for p in parts)
    whole = Forall(
        id=context.new_id(),
        claim=conjoin(implies(conjoin(part.guards), part.claim) for part in parts),
        premises=tuple(p for part in parts for p in part.premises if p.formula not in part.assumed),
        body=tuple(Split(id=context.new_id(), body=(case,)) for case in cases),
        uses=(*widest.uses, *(part.uses[0] for part in parts if part is not widest)),
        values=widest.values,
        triggers=tuple(dict.fromkeys(trigger for part in parts for trigger in _triggers(part, widest))),
    )
    facts = {fact: Cited(whole.id) if source in ids else source for fact, source in context.facts.items()}
    steps = tuple(whole if step is parts[-1] else step for step in progress.steps if step not in parts[:-1])
    return Progress(steps, context.changed(facts=facts), progress.settled)


def _fits(part: Forall, widest: Forall) -> bool:
    """Whether a part has the widest one's variables, or one variable that can stand for each of them."""
    mine, theirs = (
        [bound_type(quantifier, variable) for variable in quantifier.variables]
        for quantifier in (part.uses[0].quantifier, widest.uses[0].quantifier)
    )
    return bool(part.triggers) and (mine == theirs or (len(mine) == 1 and set(theirs) == set(mine)))


def _triggers(part: Forall, widest: Forall) -> list[tuple[Term, ...]]:
    """A trigger must mention every variable, so `a[i]` becomes `a[i], a[j]`, which one term matches twice."""
    spreads = [{part.values[0]: value} for value in widest.values]
    if len(part.values) == len(widest.values):
        spreads = [dict(zip(part.values, widest.values, strict=True))]
    return [tuple(substitute(t, spread) for spread in spreads for t in terms) for terms in part.triggers]
