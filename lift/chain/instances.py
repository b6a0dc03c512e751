"""Steps that use a quantifier at one value: facts, definitions, contracts and witnesses."""

from collections.abc import Sequence

from lift.chain.scope import Scope
from lift.chain.steps import Kind, Premise, Step
from lift.chain.triggers import missing_triggers
from lift.chain.uses import Use
from lift.smt.sorts import ARITHMETIC
from lift.smt.terms import TRUE, Term, app, conjoin, conjuncts, negate, subterms, value_of
from lift.verus.encoding import SEQ_INDEX, VIEW, Role, is_typing, typing, unwrapped
from lift.verus.obligations import Hypothesis

SAY = "say%"
_CASE_DEPTH = 6
_FITS_ANY_TYPE = 128


def is_taken_on_trust(guard: Term) -> bool:
    """That a written term has its type, unless that means that a sum or a variable is within a range."""
    typed = typing(guard)
    if typed and typed[1].is_integer and typed[1].name != "int":
        subject = unwrapped(typed[0])
        if (literal := value_of(subject)) is not None and 0 <= literal < _FITS_ANY_TYPE:
            return is_typing(guard)
        return is_typing(guard) and bool(subject.args) and subject.op not in ARITHMETIC
    return is_typing(guard)


def side_conditions(scope: Scope, use: Use) -> list[Term]:
    """The guards that a reader must check."""
    scope.setting.trust({guard: "typing" for guard in use.guards if is_taken_on_trust(guard)})
    return [guard for guard in use.guards if not is_taken_on_trust(guard)]


def written_values(scope: Scope, use: Use) -> tuple[Term, ...] | None:
    """The use's values in the program's names, or None if one has no name here."""
    values = []
    for value in use.values:
        plumbing = scope.setting.ground.sorts.of(value) == "Fuel"
        if (named := value if plumbing else scope.namer.name(value)) is None:
            return None
        values.append(named)
    return tuple(values)


def branch_of(scope: Scope, use: Use) -> Hypothesis | None:
    """The assignment or call, in a branch that is still open, whose result a vstd fact is about.

    Under that branch's condition the step can say `v.len()` rather than `v_before.push(x).len()`.
    """
    if not use.is_axiom or scope.setting.ignore_branches:
        return None
    subjects = {
        t.op: t for terms in use.triggers for term in terms for t in map(unwrapped, term.args) if t.args
    }
    for hypothesis in scope.setting.hypotheses:
        states = [scope.branches.get(condition) for condition in hypothesis.conditions]
        if None in states and False not in states:
            for side in (unwrapped(right) for _, right in scope.setting.equations.of(hypothesis)[0]):
                subject = (
                    subjects.get(side.op)
                    if side.op.endswith(".?") and side.op not in (VIEW, SEQ_INDEX)
                    else None
                )
                named = subject and scope.namer.name(subject)
                if (
                    subject
                    and named
                    and unwrapped(named).op == side.op
                    and scope.hopeful_namer.equal(subject, side)
                ):
                    return hypothesis
    return None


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
    # A vstd fact can be about a closure that has no name, as long as what it says can be written.
    if (values is None and not (use.is_axiom and scope.say(use.conclusion))) or branch_of(scope, use):
        return None
    if not scope.holds(conjoin([use.statement, *side_conditions(scope, use)])):
        return None
    parts = used_parts(scope, conjuncts(use.conclusion), others, goal)
    if any(part.quantified for part in parts) and use.is_axiom and values and not use.chosen:
        call = app(SAY + use.quantifier.qid, *values)
        if scope.setting.vocabulary.can_say(call, scope.bound):
            return _supported(scope, Step(Kind.CALL, use.conclusion, use=use, values=values))
    shown = [_shown(scope, use, part) for part in parts if not is_typing(part)]
    if not shown or None in shown or any(part.quantified for part in parts):
        # Nothing can be written that would take fewer than two facts, so the next step makes the leap.
        scope.facts.setdefault(conjoin(parts), use)
        return []
    claims = [claim for claim in shown if claim]
    step = Step(Kind.FACT, conjoin(claims), use=use, values=values or ())
    ahead = _trigger_steps(scope, use, claims)
    step.needs = list(ahead)
    for part in filter(is_typing, parts):
        scope.setting.trust({part: "typing"})
    made = _supported(scope, step)
    return None if made is None else [*ahead, *made]


def _shown(scope: Scope, use: Use, formula: Term) -> Term | None:
    """A part of a use in short names, unless those would hide its triggers or make it say `x == x`."""
    # A `choose` is its own trigger, and the `let` that names it has put it before the solver.
    triggers = [] if use.chosen else [term for terms in use.triggers for term in terms]
    short = scope.say(formula, keep=triggers)
    if short is not None and short.op == "=" and unwrapped(short.args[0]) is unwrapped(short.args[1]):
        return scope.say(formula, shorten=False)
    return short or scope.say(formula, shorten=False)


def _trigger_steps(scope: Scope, use: Use, claims: Sequence[Term]) -> list[Step]:
    steps = []
    for term in () if use.chosen else missing_triggers(scope, use, claims):
        if term in scope.mentioned:
            continue
        holders = (
            _shown(scope, use, part)
            for part in (*use.guards, *conjuncts(use.conclusion))
            if not part.quantified
        )
        holder = next((part for part in holders if part and term in set(subterms(part))), None)
        step = Step(
            Kind.TRIGGER, holder or app("=", term, term), use=use, values=written_values(scope, use) or ()
        )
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


def _is_evident(formula: Term) -> bool:
    return formula.op in ("<=", "=") and unwrapped(formula.args[0]) is unwrapped(formula.args[1])


def give_witness(scope: Scope, use: Use) -> Step | None:
    """Refute a universal statement, by showing that its clause fails at the use's values."""
    values = None if use.is_axiom else written_values(scope, use)
    if values is None:
        return None
    conditions = [*side_conditions(scope, use), *conjuncts(negate(use.conclusion))]
    shown = [
        _shown(scope, use, part)
        for part in conditions
        if not typing(part) and not part.quantified and not _is_evident(part)
    ]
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
    values, is_contract = written_values(scope, use), use.role is Role.CONTRACT
    if use.unfolding is None or (values is None and not is_contract):
        return None
    head, body = use.unfolding
    if not scope.holds(conjoin(side_conditions(scope, use))):
        return None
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
    elif body.quantified or (unwrapped(body).op == "ite" and (patient or open_case(scope, use))):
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
    step = Step(
        Kind.CONTRACT if is_contract else Kind.DEFINITION, conjoin(claims), use=use, values=values or ()
    )
    if len(claims) < len(shown):
        scope.facts.setdefault(use.formula, use)
    return _supported(scope, step)


def open_case(scope: Scope, use: Use) -> Term | None:
    """The first open condition of a definition that has too many cases to be written in one line."""
    body = unwrapped(use.unfolding[1]) if use.unfolding and scope.depth < _CASE_DEPTH else TRUE
    if sum(term.op == "ite" for term in subterms(body)) < 2:
        return None
    while body.op == "ite" and (taken := scope.decide(body.args[0])) is not None:
        body = unwrapped(body.args[1 if taken else 2])
    return body.args[0] if body.op == "ite" and scope.say_condition(body.args[0]) else None


def _equation(scope: Scope, head: Term, body: Term) -> Term | None:
    """`f(x) == body`, with the call kept on the left even if a variable holds its value."""
    left, right = scope.say(head, keep=[unwrapped(head)]), scope.say(body)
    if left and right is TRUE:
        return left
    return app("=", left, right) if left and right else None


def _rewrapped(outer: Term, inner: Term, replacement: Term) -> Term:
    if outer is inner:
        return replacement
    return app(outer.op, _rewrapped(outer.args[0], inner, replacement), *outer.args[1:])


def conclude(scope: Scope, use: Use) -> Step | None:
    """Assert the predicate around a quantifier just settled, so that nothing else has to open it again."""
    source = use.source
    head = source.unfolding[0] if isinstance(source, Use) and source.unfolding else None
    if head is None or head.op.startswith(("req%", "ens%")):
        return None
    verdict = scope.decide(head) if scope.setting.ground.sorts.of(head) == "Bool" else None
    claim = None if verdict is None else scope.say(head if verdict else negate(head))
    premises: list[Premise] | None = None if claim is None else scope.support(claim)
    if claim is None or premises is None or not isinstance(source, Use):
        return None
    return Step(Kind.CONCLUSION, claim, premises, source)
