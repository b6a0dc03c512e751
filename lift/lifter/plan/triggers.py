"""Make sure that a step's quantifier fires, and that the quantifier which a step writes will.

Z3 matches only terms that it finds relevant. Those of an assumption are. Of `A && B` as a goal, only one side
is at a time, so each side needs a trigger of its own.
"""

from collections.abc import Iterable, Sequence

from lift.chain.steps import Step
from lift.chain.uses import Use
from lift.lifter.bind.logic import legal_triggers
from lift.lifter.bind.numbers import as_it_stands
from lift.lifter.bind.triggers import improvised
from lift.lifter.plan.context import Context
from lift.lifter.plan.extract import occurrences
from lift.smt.sorts import ARITHMETIC, COMPARISONS, CONNECTIVES
from lift.smt.terms import Binder, Term, conjoin, conjuncts, outside_binders, subterms
from lift.verus.encoding.quantifiers import Role
from lift.verus.encoding.symbols import EXT_EQ, Sense, sense, unwrapped

Trigger = tuple[Term, ...]


def missing_triggers(context: Context, use: Use, shown: Sequence[Term]) -> tuple[Trigger, Trigger]:
    """The fewest terms that must yet be mentioned before each of the `shown` formulas can be asserted, and
    those of the same trigger that earlier statements have mentioned."""
    common = set.intersection(*(terms for part in shown for terms in _relevant(part)))
    options = []
    for trigger in use.triggers:
        missing, borrowed = list[Term](), list[Term]()
        for term in trigger:
            names = [name for shorten in (True, False) if (name := context.say(term, shorten=shorten))]
            names[:0] = filter(None, [context.say(term, keep=[term])])
            if names and is_collected(context, names[0]):
                missing.append(names[0])
            elif names and common.isdisjoint(names):
                earlier = [name for name in names if name in context.mentioned]
                borrowed += earlier[:1]
                missing += [] if earlier or _in_code(context, term) else names[:1]
        options.append((tuple(missing), tuple(borrowed)))
    return min(options, key=lambda option: tuple(map(len, option)), default=((), ()))


def can_all_fire(context: Context, uses: Sequence[Use], bound: Sequence[Term]) -> bool:
    """Tell whether instances can be triggered at the variables that an `assert forall` or a `choose` binds.

    The call of a closure that has no name is written as its body. So a trigger with such a call of one of
    those variables is matched only if another of the instances brings that call.
    """

    if context.scope.models:  # there it is written as a call
        return True

    def calls(*terms: Term) -> set[str]:
        found = (t for t in subterms(*terms) if sense(t) is Sense.APPLY and set(bound) & set(subterms(t)))
        called = (unwrapped(context.namer.name(t.args[0]) or t.args[0]) for t in found if not t.free)
        return {closure.op for closure in called if sense(closure) is Sense.CLOSURE}

    for use in (use for use in uses if use.role is Role.FACT and not use.is_witness):
        if (wanted := [calls(*trigger) for trigger in use.triggers]) and all(wanted):
            brought = calls(*(other.clause for other in uses if other is not use))
            if not any(map(brought.issuperset, wanted)):
                return False
    return True


def is_collected(context: Context, term: Term) -> bool:
    """Whether it is a sum like `i + 0`, which a claim that has it does not show."""
    return as_it_stands(context.scope, term) is not context.scope.value(term)


def fires(term: Term, claim: Term) -> bool:
    """Whether to assert a claim puts a term before the solver, whichever way the claim might fail."""
    return all(term in terms for terms in _relevant(claim))


def sets_itself_off(step: Step) -> bool:
    """Whether a step's quantifier is a matching loop: its instance at `f(k)` mentions `f(k + 1)`."""
    values = {*step.values, *(value for use in step.uses for value in use.values)}
    shifted = {term.op for term in subterms(step.claim) if any(_is_shift(arg, values) for arg in term.args)}
    return any(term.op in shifted for trigger in step.triggers for term in trigger)


def _is_shift(term: Term, values: set[Term]) -> bool:
    term = unwrapped(term)
    term = unwrapped(term.args[-1]) if sense(term) is Sense.CAST else term
    return term.op in ("+", "-") and not values.isdisjoint(subterms(term))


def can_be_restated(claim: Term) -> bool:
    """Whether each `forall` of a claim has its trigger however it might fail. Only then is it matched."""
    foralls = (
        own.quantifier
        for own in occurrences(claim, True, None)
        if own.universal and own.quantifier.op == "forall"
    )
    return all(any(map(terms.issuperset, own.patterns)) for own in foralls for terms in _relevant(own))


def _relevant(goal: Term) -> list[set[Term]]:
    """The terms that Z3 looks at, for each way in which a goal can fail."""
    if goal.op in ("=>", "ite"):
        return [terms.union(subterms(goal.args[0])) for part in goal.args[1:] for terms in _relevant(part)]
    if goal.op in ("and", "forall"):
        parts = goal.args if goal.op == "and" else goal.args[:1]
        return [terms for part in parts for terms in _relevant(part)]
    return [set(subterms(goal, children=outside_binders))]


def _in_code(context: Context, term: Term) -> bool:
    return any(
        context.namer.name(side) is context.namer.name(term) and side.op == term.op
        for hypothesis in context.active
        for equation in context.setting.equations.of(hypothesis)[0]
        if hypothesis.kind in ("assignment", "call") and context.namer.occurs(term)
        for side in subterms(*equation)
    )


def _candidates(formula: Term, bound: Sequence[Term]) -> list[Term]:
    """The applications that Verus would take as a trigger for some of the variables, innermost first."""
    wanted = set(bound)
    mentions: dict[Term, bool] = {}
    clean: dict[Term, bool] = {}
    found = []
    for term in subterms(formula, children=lambda t: () if t in wanted else outside_binders(t)):
        below = () if term in wanted else outside_binders(term)
        mentions[term] = term in wanted or any(mentions[arg] for arg in below)
        logical = term.op in CONNECTIVES or term.op in COMPARISONS or term.op in ("ite", EXT_EQ)
        arithmetic = mentions[term] and (term.op in ARITHMETIC or sense(term) is Sense.CAST)
        clean[term] = not (logical or arithmetic or isinstance(term, Binder)) and all(clean[a] for a in below)
        plumbing = sense(term) in (Sense.BOX, Sense.UNBOX, Sense.TYPING, Sense.RANGE)
        if below and mentions[term] and clean[term] and not plumbing:
            found.append(term)
    return found


def covering(
    context: Context, use: Use, guards: Sequence[Term], claim: Term, may_name: bool = False
) -> tuple[Trigger, ...] | None:
    """Triggers under which a quantifier of this shape proves the use's. None if it can have no trigger.

    The use's values must have names. If the result is empty, the expression has a trigger that no term has.
    """
    scope = context.scope
    variables = [scope.names[value] for value in use.values]

    def legal(options: Iterable[Trigger]) -> list[Trigger]:
        return [trigger for trigger in options if legal_triggers(scope, [trigger], variables, may_name)]

    named = ([context.say(term) for term in trigger] for trigger in use.triggers)
    own = legal(tuple(filter(None, trigger)) for trigger in named if None not in trigger)
    assumed = set(subterms(*guards))
    chosen: list[Trigger] = []
    for part, terms in ((each, terms) for each in conjuncts(claim) for terms in _relevant(each)):
        present = assumed | terms
        options = [
            t for t in (*chosen, *own, *legal(zip(_candidates(part, use.values)))) if present.issuperset(t)
        ]
        if options and options[0] not in chosen:
            chosen.append(options[0])
    # The author's triggers keep the step as useful to later code as the fact that it proves.
    found = tuple(chosen if set(chosen) & set(own) else [*own[:1], *chosen])
    if found or improvised(scope.value(conjoin([*guards, claim])), variables):
        return found
    return None if may_name else covering(context, use, guards, claim, may_name=True)
