"""Steps that write a quantifier: `assert forall` and `choose`."""

from contextlib import suppress
from dataclasses import replace

from lift.chain.steps import Choose, Forall, new_id
from lift.chain.uses import Use
from lift.lifter.bind.typing import Unwritable
from lift.lifter.plan.context import Context
from lift.lifter.plan.shown import at_witness, shown_in_branch
from lift.lifter.plan.task import Move, Task
from lift.lifter.plan.triggers import can_all_fire, covering
from lift.lifter.plan.visibility import rests_on_products
from lift.lifter.rules.facts import supported
from lift.smt.terms import Term, conjoin, conjuncts, negate, subterms
from lift.verus.encoding.quantifiers import is_extensionality
from lift.verus.encoding.types import is_typing, typing


def for_arbitrary(task: Task) -> Move | None:
    """Prove a quantifier of the goal."""
    return _forall(task, [use for use in task.pending if use.is_witness and not isinstance(use.holder, Term)])


def for_hypothesis(task: Task) -> Move | None:
    """Prove a quantifier that a contract has as a condition."""
    return _forall(task, [use for use in task.pending if use.is_witness and isinstance(use.holder, Term)])


def _forall(task: Task, witnesses: list[Use]) -> Move | None:
    """Of several, take the one that needs the fewest uses."""
    options = []
    for use in witnesses if witnesses and task.context.may_nest() else ():
        if opened := _opened(task.context, use):
            needed = opened[0].needed(task.others(use), use.conclusion)
            if needed is None and (twins := _twin_instances(task.context, use)):
                needed = opened[0].needed([*task.others(use), *twins], use.conclusion)
            if needed is not None and can_all_fire(opened[0], needed, use.values):
                options.append((needed, use, *opened))
    if not options:
        return None
    needed, use, inner, step = min(options, key=lambda option: len(option[0]))
    # It may hold by linear arithmetic and the steps so far, as when its range is empty.
    if not (needed or rests_on_products(inner.support(use.conclusion) or (), use.values)):
        return Move((use,), learnt={use.formula: use})
    body, inner = task.plan(inner, use.conclusion, needed)
    premises = inner.support(conjoin([step.claim, use.conclusion]))
    return None if premises is None else Move((use,), (replace(step, body=body, premises=premises),))


def _opened(context: Context, use: Use) -> tuple[Context, Forall] | None:
    """The context in which a witness's clause is proved for an arbitrary value, and the step around it."""
    inner = context.inside(use.guards, in_case=False).naming([use])
    said, claim = [inner.say(guard) for guard in _visible(use)], inner.say(use.conclusion)
    if claim is None or None in said or not _can_declare(inner, use):
        return None
    guards = tuple(filter(None, said))
    inner = inner.changed(mentioned=inner.mentioned.union(subterms(*guards)))
    if (triggers := covering(inner, use, guards, claim)) is None:
        return None
    return inner, Forall(
        id=new_id(),
        claim=claim,
        uses=(use,),
        values=use.values,
        assumed=tuple(use.guards),
        guards=guards,
        triggers=triggers,
    )


def _twin_instances(context: Context, use: Use) -> list[Use]:
    """The hypotheses that are the quantifier to prove, at its witness.

    If one holds in some branch, Z3 never instantiates it. One `assert forall` for all branches has to.
    """
    abstract = context.setting.entailments.abstract
    in_branches = (
        claim.args[1] for claim in context.setting.inherited if claim.op == "=>" and claim.quantified
    )
    known = (*context.setting.hypotheses, *map(shown_in_branch, in_branches))
    return [
        instance
        for hypothesis in known
        for instance in at_witness(hypothesis, use)
        if abstract(instance.quantifier).op == abstract(use.quantifier).op
    ]


def choose(task: Task) -> Move | None:
    """Name the value at which a universal statement, known to be false, fails."""
    return next(filter(None, (_choice(task, use) for use in task.pending if use.is_witness)), None)


def _choice(task: Task, use: Use) -> Move | None:
    context, inner = task.context, task.context.naming([use])
    if is_extensionality(use.quantifier.qid) and not _is_comparison_written(context, use):
        return None
    if not (context.holds(negate(use.statement)) and can_all_fire(inner, task.others(use), use.values)):
        return None
    said = [inner.say(part) for part in (*_visible(use), *conjuncts(negate(use.conclusion)))]
    if not said or None in said or not _can_declare(inner, use):
        return None
    *guards, last = filter(None, said)
    # The quantifier is proved from its twin's Skolem term, where `!(A && B)` makes only one side relevant.
    if (triggers := covering(inner, use, guards, negate(last))) is None:
        return None
    typed = conjoin(guard for guard in use.guards if guard not in _visible(use))
    step = Choose(id=new_id(), claim=conjoin([*guards, last]), uses=(use,), values=use.values)
    return supported(context, replace(step, implied=typed, triggers=triggers))


def _is_comparison_written(context: Context, use: Use) -> bool:
    """Whether a witness's `a =~= b` is written earlier, as it must be for Verus to find a difference."""
    triggers = use.source.triggers if isinstance(use.source, Use) else ()
    written = context.mentioned.union(subterms(*(known.term for known in context.setting.hypotheses)))
    return not triggers or any(written.issuperset(trigger) for trigger in triggers)


def _visible(use: Use) -> list[Term]:
    """The guards, less those that the variables' types will say."""

    def declares(guard: Term) -> bool:
        typed = typing(guard)
        return is_typing(guard) or (typed is not None and typed[0] in use.values)

    return [guard for guard in use.guards if not declares(guard)]


def _can_declare(inner: Context, use: Use) -> bool:
    """The types must have names. To match a quantifier that the clause assumes would be a leap."""
    scope = inner.scope
    with suppress(Unwritable):
        is_typed = all(scope.declaration(scope.names[value]) for value in use.values)
        return is_typed and (inner.setting.may_restate or not any(guard.quantified for guard in use.guards))
    return False
