"""Steps that use a quantifier at one value: facts, definitions, contracts and witnesses."""

from collections.abc import Sequence

from lift.chain.scope import Scope
from lift.chain.steps import Kind, Premise, Step
from lift.chain.triggers import missing_triggers
from lift.chain.uses import Use
from lift.smt.sorts import ARITHMETIC
from lift.smt.terms import TRUE, Term, app, conjoin, conjuncts, negate, outside_binders, subterms
from lift.verus.encoding import Role, is_typing, typing, unwrapped

SAY = "say%"


def side_conditions(scope: Scope, use: Use) -> list[Term]:
    """The guards that a reader must check. That a written term has its type is taken on trust."""
    found = []
    for guard in use.guards:
        typed = typing(guard)
        ranged = typed and typed[1].is_integer and typed[1].name != "int"
        subject = unwrapped(typed[0]) if typed else TRUE
        if not is_typing(guard) or (ranged and (subject.op in ARITHMETIC or not subject.args)):
            found.append(guard)
        else:
            scope.setting.trust({guard: "typing"})
    return found


def written_values(scope: Scope, use: Use) -> tuple[Term, ...] | None:
    """The use's values in the program's names, or None if one has no name here."""
    values = []
    for value in use.values:
        plumbing = scope.setting.ground.sorts.of(value) == "Fuel"
        if (named := value if plumbing else scope.namer.name(value)) is None:
            return None
        values.append(named)
    return tuple(values)


def used_parts(scope: Scope, parts: Sequence[Term], others: Sequence[Use], goal: Term) -> list[Term]:
    """The conjuncts of a conclusion that the goal depends on."""
    if len(parts) < 2:
        return list(parts)
    fixed = [*scope.known, *scope.later, *(use.formula for use in others)]
    kept = scope.setting.ground.fewest(fixed, parts, goal)
    return list(parts) if kept is None else kept


def apply_fact(scope: Scope, use: Use, others: Sequence[Use], goal: Term) -> list[Step] | None:
    """Assert what a quantifier that holds says at the use's values. None if that cannot be done yet."""
    values = written_values(scope, use)
    if values is None or not scope.holds(conjoin([use.statement, *side_conditions(scope, use)])):
        return None
    parts = used_parts(scope, conjuncts(use.conclusion), others, goal)
    if any(part.quantified for part in parts) and use.is_axiom and not use.chosen:
        call = app(SAY + use.quantifier.qid, *values)
        if scope.setting.vocabulary.can_say(call, scope.bound):
            return _supported(scope, Step(Kind.CALL, use.conclusion, use=use, values=values))
    shown = [_shown(scope, part) for part in parts if not is_typing(part)]
    if not shown or None in shown or any(part.quantified for part in parts):
        # Nothing can be written that would take fewer than two facts, so the next step makes the leap.
        scope.facts.setdefault(conjoin(parts), use)
        return []
    claims = [claim for claim in shown if claim]
    step = Step(Kind.FACT, conjoin(claims), use=use, values=values)
    step.needs = _trigger_steps(scope, use, claims)
    for part in filter(is_typing, parts):
        scope.setting.trust({part: "typing"})
    made = _supported(scope, step)
    return None if made is None else [*step.needs, *made]


def _shown(scope: Scope, formula: Term) -> Term | None:
    """A formula in short names, unless those would make it say `x == x`."""
    short = scope.say(formula)
    if short is not None and short.op == "=" and unwrapped(short.args[0]) is unwrapped(short.args[1]):
        return scope.say(formula, shorten=False)
    return short or scope.say(formula, shorten=False)


def _trigger_steps(scope: Scope, use: Use, claims: Sequence[Term]) -> list[Step]:
    steps = []
    for term in () if use.chosen else missing_triggers(scope, use, claims):
        if term in scope.mentioned:
            continue
        holders = (_shown(scope, part) for part in (*use.guards, *conjuncts(use.conclusion)) if not part.quantified)
        holder = next((part for part in holders if part and term in set(subterms(part))), None)
        step = Step(Kind.TRIGGER, holder or app("=", term, term), use=use, values=written_values(scope, use) or ())
        steps += _supported(scope, step) or []
    return steps


def _supported(scope: Scope, step: Step) -> list[Step] | None:
    """Find a step's premises, and add it to the scope."""
    assert step.use is not None
    premises = scope.support(step.claim, {step.use.formula: step.use})
    if premises is None:
        return None
    step.premises = premises
    step.needs += [scope.choices[term] for term in subterms(step.claim) if term in scope.choices]
    scope.add(step)
    return [step]


def give_witness(scope: Scope, use: Use) -> Step | None:
    """Refute a universal statement, by showing that its clause fails at the use's values."""
    values = None if use.is_axiom else written_values(scope, use)
    if values is None:
        return None
    conditions = [*side_conditions(scope, use), *conjuncts(negate(use.conclusion))]
    shown = [_shown(scope, part) for part in conditions if not typing(part) and not part.quantified]
    if None in shown or not scope.holds(conjoin(conditions)):
        return None
    step = Step(Kind.WITNESS, conjoin(part for part in shown if part), use=use, values=values)
    if not _supported(scope, step):
        return None
    step.premises += scope.support(negate(use.statement), {use.formula: use}) or []
    step.premises = [premise for premise in step.premises if premise.source is not step]
    scope.facts.setdefault(negate(use.statement), step)
    return step


def unfold(scope: Scope, use: Use, others: Sequence[Use], goal: Term, *, patient: bool) -> list[Step] | None:
    """Assert what a definition or a contract says. With `patient`, wait while one of its `if`s is open."""
    head, values = use.head, written_values(scope, use)
    is_contract = use.role is Role.CONTRACT
    if head is None or (values is None and not is_contract):
        return None
    if not scope.holds(conjoin(side_conditions(scope, use))):
        return None
    body = use.conclusion.args[1]
    while (inner := unwrapped(body)).op == "ite" and (taken := scope.decide(inner.args[0])) is not None:
        body = _rewrapped(body, inner, inner.args[1 if taken else 2])
    verdict = scope.decide(head) if scope.setting.ground.sorts.of(head) == "Bool" else None
    if is_contract and not verdict:
        return None
    if verdict:
        parts = used_parts(scope, conjuncts(body), others, goal)
        hidden = [part for part in parts if part.quantified or typing(part) or is_typing(part)]
        shown = [scope.say(part, shorten=not is_contract) for part in parts if part not in hidden]
        for part in hidden:
            scope.facts.setdefault(part, use)
    elif body.quantified or (patient and unwrapped(body).op == "ite"):
        return None
    elif verdict is False:
        shown = [scope.say(negate(body))]
    else:
        shown = [_equation(scope, head, body)]
    claims = [part for part in shown if part and not (part.op == "=" and part.args[0] is part.args[1])]
    if not shown:
        return []
    if not claims or None in shown:
        return None
    step = Step(Kind.CONTRACT if is_contract else Kind.DEFINITION, conjoin(claims), use=use, values=values or ())
    if len(claims) < len(shown):
        scope.facts.setdefault(use.formula, use)
    return _supported(scope, step)


def _equation(scope: Scope, head: Term, body: Term) -> Term | None:
    """`f(x) == body`, with the call kept on the left even if a variable holds its value."""
    args = [scope.namer.name(arg) for arg in head.args]
    right = scope.say(body)
    if right is None or None in args:
        return None
    claim = app("=", app(head.op, *(arg for arg in args if arg)), right)
    return scope.say(claim, shorten=False)


def _rewrapped(outer: Term, inner: Term, replacement: Term) -> Term:
    if outer is inner:
        return replacement
    return app(outer.op, _rewrapped(outer.args[0], inner, replacement), *outer.args[1:])


def conclude(scope: Scope, use: Use) -> Step | None:
    """Assert the predicate around a quantifier just settled, so that nothing else has to open it again."""
    source = use.source
    head = source.head if isinstance(source, Use) else None
    if head is None or head.op.startswith(("req%", "ens%")):
        return None
    verdict = scope.decide(head) if scope.setting.ground.sorts.of(head) == "Bool" else None
    claim = None if verdict is None else scope.say(head if verdict else negate(head))
    premises: list[Premise] | None = None if claim is None else scope.support(claim)
    if claim is None or premises is None or not isinstance(source, Use):
        return None
    return Step(Kind.CONCLUSION, claim, premises, source)


def atoms(formula: Term, sorts_of: "Scope") -> list[Term]:
    """The unquantified conditions that a formula's connectives join."""
    sorts = sorts_of.setting.ground.sorts

    def is_connective(term: Term) -> bool:
        return term.op in ("and", "or", "not", "=>") or (term.op == "=" and sorts.of(term.args[0]) == "Bool")

    found = []
    for term in subterms(formula, children=outside_binders):
        for part in term.args if is_connective(term) else term.args[:1] if term.op == "ite" else ():
            if not is_connective(part) and not part.quantified and not is_typing(part):
                found.append(part)
    return found
