"""Give each step its expression and its reason. Planning has made sure that all of them can be written."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from lift.chain.expressions import Expr, Form, literal, node
from lift.chain.steps import (
    Basis,
    Chain,
    Choose,
    Forall,
    Kind,
    Lemma,
    Premise,
    Step,
    branch_case,
    only_mentions,
    walk,
)
from lift.lifter.bind import calls, logic, triggers
from lift.lifter.bind.lemmas import Parameters, Passed, generics_of, parameters_in_use
from lift.lifter.bind.numbers import as_it_stands
from lift.lifter.bind.reading import readable
from lift.lifter.bind.reasons import is_routine, reason
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.site import Site
from lift.lifter.bind.typing import Unwritable, integer, is_evident, is_natural
from lift.smt.terms import conjoin, conjuncts, subterms
from lift.verus.encoding.symbols import Sense, sense
from lift.verus.obligations import Hypothesis
from lift.verus.types import BOOL


def spell(chain: Chain, site: Site) -> Chain:
    closing = chain.closing and _premises(chain.closing, site.scope())
    return replace(chain, steps=tuple(_steps(chain.steps, site.scope(), site)), closing=closing)


def can_declare(lemma: Lemma, site: Site) -> bool:
    """Whether a lemma's statements, types and generics can be written outside their function."""
    with suppress(Unwritable):
        return not takes_range_on_trust(_lemma(lemma, site))
    return False


def takes_range_on_trust(lemma: Lemma) -> bool:
    """Whether its contract says `(n - 1) as usize` for a plain `n - 1`. Only its caller knows that fits."""
    casts = (part for part in subterms(lemma.expr, *lemma.contract) if part.form is Form.CAST)
    has_own = any(sense(term) is Sense.CAST for term in subterms(lemma.claim, *lemma.requires))
    return not has_own and any(cast.type.bounds[1] and cast.args[0].form is Form.INFIX for cast in casts)


def _steps(steps: Sequence[Step], scope: Scope, site: Site) -> Iterator[Step]:
    for step in steps:
        if branch_case(step):  # It has been spelled at its own site.
            yield step
            continue
        inner = scope
        if isinstance(step, Forall | Choose):
            inner = scope.binding_like(step.uses[0].quantifier, step.values)
            pairs = (pair for use in step.uses[1:] for pair in zip(use.values, step.values, strict=False))
            shared = {own: inner.names[value] for own, value in pairs}
            inner = replace(inner, names={**inner.names, **shared}) if shared else inner
        if step.kind is Kind.LEMMA and isinstance(step.body[0], Lemma):
            yield replace(step, body=(_lemma(step.body[0], site),), premises=_premises(step.premises, scope))
            continue
        step = replace(step, expr=_expression(step, inner))
        why = reason(step, inner, site.locals.layout if site.locals else None)
        body, premises = tuple(_steps(step.body, inner, site)), _premises(step.premises, inner)
        yield replace(step, reason=why, body=body, premises=premises)
        scope = inner if isinstance(step, Choose) else scope


def _expression(step: Step, scope: Scope) -> Expr:
    if step.kind is Kind.CALL:
        return calls.lemma_call(scope, step.uses[0].quantifier.qid, step.values)
    if not isinstance(step, Forall | Choose):
        return as_it_stands(scope, step.claim.args[0]) if only_mentions(step) else scope.value(step.claim)
    variables, body = [scope.names[value] for value in step.values], scope.value(step.claim)
    guard = logic.conjunction(scope, conjuncts(conjoin(step.guards if isinstance(step, Forall) else ())))
    body = body if guard is literal(True) else node(Form.INFIX, BOOL, "implies", guard, body)
    found = logic.legal_triggers(scope, step.triggers, variables, may_name=True)
    found = found or [triggers.improvised(body, variables) or ()]
    found = [] if triggers.goes_without_saying(found, body, variables) else found
    return triggers.quantifier(step.kind, list(map(scope.declaration, variables)), found, body)


def _lemma(lemma: Lemma, site: Site, whole: frozenset[str | None] = frozenset()) -> Lemma:
    outside = replace(site.scope().paths, own_type="")
    scope = replace(site.scope(), variables=Parameters(site, whole), paths=outside)
    requires = (scope.value(formula) for formula in lemma.requires)
    contract = tuple(expr for expr in requires if not _is_said_by_types(expr))
    body, premises = tuple(_steps(lemma.body, scope, site)), _premises(lemma.premises, scope)
    parameters = parameters_in_use([scope.value(lemma.claim), *contract, *(step.expr for step in walk(body))])
    if not whole and (
        found := frozenset(p.origin.symbol for p in parameters if isinstance(p.origin, Passed))
    ):
        return _lemma(lemma, site, found)
    lemma = replace(lemma, expr=scope.value(lemma.claim), contract=contract, body=body, premises=premises)
    return replace(lemma, parameters=tuple(map(scope.declaration, parameters)), generics=generics_of(site))


def _is_said_by_types(expr: Expr) -> bool:
    is_sign = expr.label == "<=" and expr.args[0] is integer(0)
    return is_evident(expr) or (is_sign and is_natural(expr.args[1]))


def _premises(premises: Iterable[Premise], scope: Scope) -> tuple[Premise, ...]:
    """Those that cannot be quoted from the source get an expression, if they have one."""
    found = []
    for premise in premises:
        source = premise.source
        is_unquoted = isinstance(source, Hypothesis) and not (source.origin and source.origin.span)
        if (is_unquoted or source is Basis.ASSUMED) and not is_routine(premise):
            premise = replace(premise, expr=readable(premise.formula, scope))
        found.append(premise)
    return tuple(found)
