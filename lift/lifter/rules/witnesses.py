"""Refute a universal statement, or prove an `exists`, by naming the value at which that happens."""

from collections.abc import Sequence

from lift.chain.steps import Assert, Kind, new_id
from lift.chain.uses import Use
from lift.lifter.plan.context import Context
from lift.lifter.plan.task import Move, Task
from lift.lifter.rules.facts import shown, supported
from lift.smt.terms import Term, app, conjoin, conjuncts, negate
from lift.verus.encoding.symbols import unwrapped
from lift.verus.encoding.types import typing


def of_goal(task: Task, use: Use) -> Move | None:
    return _witness(task.context, use) if use.holder is None else None


def against_hypothesis(task: Task) -> Move | None:
    """Settle the quantifier of a hypothesis, rather than use it."""
    moves = (_witness(task.context, use) for use in task.pending if not use.is_witness)
    return next(filter(None, moves), None)


def _witness(context: Context, use: Use) -> Move | None:
    values = None if use.is_axiom else context.named_values(use)
    if values is None:
        return None
    conditions = [*context.side_conditions(use), *conjuncts(negate(use.conclusion))]
    stated = (part for part in conditions if not (typing(part) or part.quantified or _is_reflexive(part)))
    said = [shown(context, use, part) for part in stated]
    if None in said or not context.holds(conjoin(conditions)):
        return None
    claims = [part for part in said if part and not context.is_evident(part)]
    if claims and _are_asserted(context, claims):
        return Move((use,), learnt=context.tacitly([negate(use.statement)], use))
    if not claims:  # the value has only to be mentioned
        mentions = [context.say(term) for trigger in use.triggers[:1] for term in trigger]
        if not mentions or mentions[0] is None:
            return Move((use,), learnt=context.tacitly([negate(use.statement)], use))
        claims = [app("=", mentions[0], mentions[0])]
    step = Assert(
        id=new_id(),
        kind=Kind.WITNESS,
        claim=conjoin(claims),
        implied=negate(use.statement),
        uses=(use,),
        values=values,
    )
    return supported(context, step)


def _are_asserted(context: Context, claims: Sequence[Term]) -> bool:
    """Whether an earlier chain, or the author's last statement, says just that."""
    if conjoin(claims) in context.setting.inherited:
        return True
    last = context.setting.hypotheses[-1] if context.setting.hypotheses else None
    if last is None or last.kind != "assertion" or last.conditions or last.term.quantified:
        return False
    return {context.say(part) for part in conjuncts(last.term)} >= {context.say(claim) for claim in claims}


def _is_reflexive(formula: Term) -> bool:
    return formula.op in ("<=", "=") and unwrapped(formula.args[0]) is unwrapped(formula.args[1])
