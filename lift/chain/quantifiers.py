"""Steps that write a quantifier: `assert forall` and `choose`."""

from collections.abc import Sequence

from lift.chain.scope import Scope
from lift.chain.steps import Kind, Step
from lift.chain.triggers import Trigger, covering
from lift.chain.uses import Use
from lift.smt.terms import Binder, Term, conjoin, conjuncts, negate, subterms
from lift.verus.encoding import is_typing, typing


def open_forall(scope: Scope, use: Use) -> tuple[Scope, Step] | None:
    """The scope in which a witness's clause is proved for an arbitrary value, and the step around it."""
    inner = scope.inside(use.guards, in_case=False)
    inner.bind(use)
    guards = [inner.say(guard) for guard in _visible(use)]
    claim = inner.say(use.conclusion)
    if claim is None or None in guards or _is_nested(use):
        return None
    written = tuple(guard for guard in guards if guard)
    inner.mentioned.update(subterms(*written))
    triggers = covering(_own_triggers(inner, use), written, claim, use.values)
    step = Step(Kind.FORALL, claim, use=use, values=use.values, guards=written, triggers=tuple(triggers))
    step.needs = [scope.choices[term] for term in subterms(claim, *written) if term in scope.choices]
    return (inner, step) if triggers else None


def twin_instances(scope: Scope, use: Use) -> list[Use]:
    """The hypotheses that are the quantifier to prove, at its witness.

    If one holds in some branch, Z3 never instantiates it. One `assert forall` for all branches has to.
    """
    abstract = scope.setting.ground.abstract
    return [
        Use(part, use.values, hypothesis, nodes=use.nodes)
        for hypothesis in scope.setting.hypotheses
        for part in conjuncts(hypothesis.term)
        if isinstance(part, Binder)
        and part.op == "forall"
        and abstract(part).op == abstract(use.quantifier).op
    ]


def choose(scope: Scope, use: Use) -> Step | None:
    """Name the value at which a universal statement, known to be false, fails."""
    failure = negate(use.statement)
    if not scope.holds(failure):
        return None
    trial = scope.inside([], in_case=False)
    trial.bind(use)
    parts = [*_visible(use), *conjuncts(negate(use.conclusion))]
    written = [part for part in map(trial.say, parts) if part]
    if len(written) < len(parts) or _is_nested(use):
        return None
    claim = conjoin(written)
    # The quantifier is proved from its twin's Skolem term, where `!(A && B)` makes only one side relevant.
    triggers = covering(_own_triggers(trial, use), written[:-1], negate(written[-1]), use.values)
    premises = scope.support(claim, {use.formula: use})
    if premises is None or not triggers:
        return None
    step = Step(Kind.CHOOSE, claim, premises, use, use.values, triggers=tuple(triggers))
    step.needs = [scope.choices[term] for term in subterms(claim) if term in scope.choices]
    scope.bind(use)
    scope.choices |= dict.fromkeys(use.values, step)
    scope.add(step)
    scope.facts |= {guard: step for guard in use.guards if guard not in _visible(use)}
    return step


def _visible(use: Use) -> list[Term]:
    """The guards, less those that the variables' types will say."""

    def declares(guard: Term) -> bool:
        typed = typing(guard)
        return is_typing(guard) or (typed is not None and typed[0] in use.values)

    return [guard for guard in use.guards if not declares(guard)]


def _is_nested(use: Use) -> bool:
    """Whether the clause assumes a quantifier, which would take a fact of its own to match."""
    return any(guard.quantified for guard in use.guards)


def _own_triggers(scope: Scope, use: Use) -> Sequence[Trigger]:
    named = [[scope.say(term) for term in trigger] for trigger in use.triggers]
    return [tuple(term for term in trigger if term) for trigger in named if None not in trigger]
