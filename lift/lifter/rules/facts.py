"""State what a quantifier that holds says at one value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lift.chain.expressions import has_quantifier
from lift.chain.steps import Assert, Cited, Kind, LemmaCall, Step, new_id
from lift.chain.uses import Use
from lift.lifter.bind.reading import readable, readable_call
from lift.lifter.plan.context import Context, Tacit
from lift.lifter.plan.likeness import form, restates_a_goal
from lift.lifter.plan.task import Move, Task
from lift.lifter.plan.triggers import can_be_restated, fires, is_collected, missing_triggers
from lift.lifter.plan.visibility import takes_a_fact
from lift.smt.terms import TRUE, Binder, Term, app, conjoin, conjuncts, implies, negate, subterms
from lift.verus.encoding.library import SEQ_INDEX, SEQ_LEN, VIEW, is_model_of_std
from lift.verus.encoding.quantifiers import is_about_callable, is_about_products
from lift.verus.encoding.symbols import Sense, decode, sense, unwrapped
from lift.verus.encoding.types import is_typing
from lift.verus.obligations import Hypothesis


def with_its_conditions(task: Task) -> Move | None:
    """In a terse chain, state an instance as an implication, which spares a case split."""
    context = task.context
    for use in task.pending if context.setting.is_terse else ():
        if not use.is_witness and not use.clause.quantified and context.holds(use.statement):
            open_ = context.open_conditions(use)
            if open_ and (move := state(task, use, open_)):
                return move
    return None


def state(task: Task, use: Use, open_: Sequence[Term] = ()) -> Move | None:
    """None if its terms have no names yet, or its side conditions do not hold, besides the `open_` ones."""
    context, values = task.context, task.context.named_values(use)
    # A vstd fact can be about a closure that has no name, as long as what it says can be written.
    conclusion = _without_model(context, use.conclusion)
    if (values is None and not (use.is_axiom and context.say(conclusion))) or branch_of(context, use):
        return None
    if any(test not in open_ for test in context.open_variants(use)):
        return None
    is_due = context.holds(
        conjoin([use.statement, *(g for g in context.side_conditions(use) if g not in open_)])
    )
    matching = [] if is_due or open_ else _matching(task, use)
    if not (is_due or matching):
        # `cloned(a, b)` says that `clone` made `b` or that `a == b`. What `clone` ensures holds either way.
        entails, known = context.setting.entailments.entails, [*context.known, use.formula]
        if open_ or not (is_about_callable(use.quantifier) and entails(known, use.conclusion)):
            return None
    if (condition := shown(context, use, conjoin(open_)) if open_ else TRUE) is None:
        return None
    parts = task.used_parts(use, list(_clauses(context, conclusion)))
    is_nested = any(part.quantified for part in parts)
    said = {part: shown(context, use, part) for part in parts if not is_typing(part)}
    if values and _is_best_called(context, use, [*parts, *filter(None, said.values())]) and not open_:
        call = LemmaCall(id=new_id(), kind=Kind.CALL, uses=(use,), values=values)
        if readable_call(use, values, context.scope, context.setting.entailments.limits):
            return supported(context, replace(call, implied=use.conclusion))
    claims = [claim for claim in said.values() if claim and not context.is_evident(claim)]
    may_restate = context.setting.may_restate and all(map(can_be_restated, parts))
    if not claims or None in said.values() or (is_nested and not may_restate):
        if open_:
            return None
        # Nothing can be written that would take fewer than two facts, so the next step makes the leap.
        return Move((use,), learnt=context.tacitly([conjoin(parts)], use))
    is_said = _twins(context, implies(condition, conjoin(claims)))
    if is_said and (premises := context.support(conjoin(parts))) is not None:
        return Move((use,), learnt={conjoin(parts): Tacit(premises)})
    visible = [implies(condition, claim) for claim in claims]
    missing, borrowed = ((), ()) if use.chosen else missing_triggers(context, use, visible)
    if missing and context.setting.is_terse and not open_:  # its side conditions may hold the triggers
        guards = [guard for guard in context.side_conditions(use) if not guard.quantified]
        if guards and (move := state(task, use, guards)) and len(move.steps) == 1:
            return move
    prompts = _prompts(context, use, missing)
    step = Assert(
        id=new_id(),
        kind=Kind.FACT,
        claim=implies(condition, conjoin(claims)),
        implied=implies(condition, conjoin(part for part in parts if said.get(part) not in claims)),
        uses=(use,),
        values=values or (),
        prompts=tuple(prompt.id for prompt in prompts),
        borrowed=borrowed,
    )
    move = supported(context.after(prompts) if prompts else context, step, matching)
    return move and Move((use,), (*prompts, *move.steps))


def _matching(task: Task, use: Use) -> list[Use]:
    """Return the uses by which Z3 finds that a `choose` has a value, if it only restates a known `exists`.

    A reader sees that at a glance, so they get no steps.
    """
    if not (use.chosen and task.context.setting.may_restate):
        return []
    (wanted,), others = use.guards, task.others(use)
    assert isinstance(wanted, Binder)
    if not any(other.is_witness and form(other.quantifier) is form(wanted) for other in others):
        return []
    needed = task.context.needed(others, wanted) or []
    return needed if all(restates_a_goal(own, needed) for own in needed if takes_a_fact(own)) else []


def _without_model(context: Context, formula: Term) -> Term:
    """`m == old.remove(k)` for the law that equates it with a vstd predicate that a call has ensured."""
    left = formula.args[0] if formula.op == "=" else formula
    is_model = (
        left is not formula and is_model_of_std(decode(left.op).path) and context.sorts.of(left) == "Bool"
    )
    holds = context.decide(left) if is_model else None
    return formula if holds is None else formula.args[1] if holds else negate(formula.args[1])


def _clauses(context: Context, formula: Term) -> Iterator[Term]:
    """The conjuncts of a formula, with each `if` as the branch that it takes, or else as two implications."""
    for part in conjuncts(formula):
        if part.op != "ite" or part.quantified:
            yield part
        elif (taken := context.decide(part.args[0])) is None:
            yield from (implies(part.args[0], part.args[1]), implies(negate(part.args[0]), part.args[2]))
        else:
            yield from _clauses(context, part.args[1 if taken else 2])


def _is_best_called(context: Context, use: Use, claims: Sequence[Term]) -> bool:
    """To assert a quantified claim would take a second fact, and one about products would take luck."""
    if not use.is_axiom or use.chosen:
        return False
    exprs = filter(None, (readable(claim, context.scope) for claim in claims))
    is_nested = any(claim.quantified for claim in claims) or any(map(has_quantifier, exprs))
    return is_nested or is_about_products(use.quantifier.qid)


def _twins(context: Context, claim: Term) -> list[Term]:
    """The earlier steps that read the same, though of other terms, such as `v.len()` for `v@.len()`."""
    earlier = (f for f, source in context.facts.items() if isinstance(source, Cited) and f.op == claim.op)
    return [fact for fact in earlier if readable(fact, context.scope) is readable(claim, context.scope)]


def supported(context: Context, step: Step, unsaid: Sequence[Use] = ()) -> Move | None:
    """The move that makes a step, if the step follows from its use, the `unsaid` ones and what is known."""
    uses = {use.formula: use for use in (*step.uses, *unsaid)}
    premises = context.support(conjoin([step.claim, step.implied]), uses)
    return None if premises is None else Move(step.uses, (replace(step, premises=premises),))


def shown(context: Context, use: Use, formula: Term) -> Term | None:
    """A part of a use in short names, unless those would hide its triggers or make it say `x == x`."""
    # A `choose` is its own trigger, and the `let` that names it has put it before the solver.
    cast = formula.args[1] if formula.op == "=" and formula.args[0].op == SEQ_LEN else formula
    if sense(cast) is Sense.CAST and context.holds(app("=", cast, cast.args[-1])):  # `(n - 1) as nat`
        formula = app("=", formula.args[0], cast.args[-1])
    short = context.say(formula, keep=[] if use.chosen else [t for terms in use.triggers for t in terms])
    # A length may be written as the very one that this law is to tell.
    if short and short.op == "=" and formula.args[0].op == SEQ_LEN and sense(short.args[1]) is Sense.CALL:
        known = [*context.known, *context.setting.equations.identities([short]), short]
        short = short if context.setting.entailments.entails(known, formula) else None
    return short if short and not context.is_evident(short) else context.say(formula, shorten=False) or short


def _prompts(context: Context, use: Use, missing: Sequence[Term]) -> list[Step]:
    """Steps that mention the terms which the quantifier needs in order to fire."""
    steps: list[Step] = []
    for term in missing:
        plain = (part for part in (*use.guards, *conjuncts(use.conclusion)) if not part.quantified)
        parts = ((shown(context, use, part), part in use.guards) for part in plain)
        # A guard is known by now. A part of the conclusion is not, unless it completes the trigger.
        holders = (
            part
            for part, is_known in parts
            if part and (term in subterms(part) if is_known else term is missing[-1] and fires(term, part))
            if not context.is_evident(part)
        )
        if (is_lost := is_collected(context, term)) or term not in context.mentioned:
            mention, values = app("=", term, term), context.named_values(use) or ()
            claim = mention if is_lost else next(holders, mention)
            if move := supported(
                context,
                Assert(id=new_id(), kind=Kind.TRIGGER, claim=claim, uses=(use,), values=values),
            ):
                steps, context = [*steps, *move.steps], context.after(move.steps)
    return steps


def branch_of(context: Context, use: Use) -> Hypothesis | None:
    """The assignment or call, in a branch that is still open, whose result a vstd fact is about.

    Under that branch's condition the step can say `v.len()` rather than `v_before.push(x).len()`.
    """
    if not use.is_axiom or context.setting.ignore_branches:
        return None
    inner = (unwrapped(arg) for terms in use.triggers for term in terms for arg in term.args)
    subjects = {t.op: t for t in inner if sense(t) is Sense.CALL and t.op not in (VIEW, SEQ_INDEX)}
    for hypothesis in context.setting.hypotheses if subjects else ():
        states = [context.branches.get(condition) for condition in hypothesis.conditions]
        if None in states and False not in states:
            for side in (unwrapped(right) for _, right in context.setting.equations.of(hypothesis)[0]):
                subject = subjects.get(side.op)
                named = subject and context.namer.name(subject)
                is_spelled_out = named and unwrapped(named).op == side.op
                if subject and is_spelled_out and context.hopeful_namer.equal(subject, side):
                    return hypothesis
    return None
