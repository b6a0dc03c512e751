"""State a goal for any value of what does not exist yet where its steps go, such as a nested call's result.

`assert forall|x| what is known of x implies goal` can be proved ahead of the statement that makes `x`. The
obligation is then one instance of it.
"""

from contextlib import suppress
from dataclasses import replace

from lift.chain.uses import Use
from lift.lifter.bind.typing import Unwritable
from lift.lifter.plan.context import Context
from lift.lifter.plan.start import Request, first_context
from lift.smt.terms import Binder, Term, binder, conjoin, conjuncts, implies, substitute, subterms
from lift.verus.encoding.building import OWN_QID, boxed, has_type, own_variable, unboxed
from lift.verus.encoding.symbols import HAS_TYPE, unwrapped
from lift.verus.encoding.types import is_typing, type_terms


def generalised(request: Request, context: Context) -> tuple[Context, list[Use]]:
    """The instance of such a statement that gives the goal, and the goal's witness if it is at that."""
    setting, goal = context.setting, request.obligation.goal
    witnesses = [use for use in request.shown if use.is_witness and use.statement is goal][:1]
    claim, own = (witnesses[0].clause, witnesses[0].values) if witnesses else (goal, ())
    context = context.with_names.knowing({}, [claim], wanted=(claim,))
    setting, everything = context.setting, [*context.active, *setting.later]
    stated = [part for h in setting.later if not h.conditions for part in _parts(context, h.term)]
    types: dict[Term, Term] = {}
    for constant in (term for term in subterms(*stated) if term.op in setting.site.variables):
        if not setting.namer(everything, {*own, *types}).name(constant):
            types |= {constant: type_} if (type_ := _type(context, constant, stated)) else {}
    ahead = setting.namer(everything, {*own, *types})
    named = ahead.name(claim, shorten=False)
    free = {term: context.sorts.of(term) for term in subterms(named or claim) if term in types}
    if named is None or not free:
        return context, []
    said = (ahead.name(part, shorten=False) for part in stated if not (part.quantified or is_typing(part)))
    guards = [part for part in said if part and set() < types.keys() & subterms(part) <= free.keys()]
    variables = dict(zip(free, map(own_variable, range(len(free))), strict=True))
    guards[:0] = (has_type(variable, types[constant]) for constant, variable in variables.items())
    values = {constant: unboxed(variable, free[constant]) for constant, variable in variables.items()}
    inner = witnesses[0].quantifier.variables if witnesses else ()
    body = substitute(implies(conjoin(guards), named), values | dict(zip(own, inner, strict=True)))
    statement = binder("forall", [*variables.values(), *inner], [body], OWN_QID)
    return context, [Use(statement, (*map(boxed, free, free.values()), *own), None), *witnesses]


def trimmed(request: Request) -> Request:
    """The request for such a statement, less the guards that its proof does not use."""
    goal, uses = request.obligation.goal, request.extract.uses
    witness = next(use for use in uses if use.is_witness and use.quantifier is goal)
    assert isinstance(goal, Binder)
    given = [*first_context(request, hopeful=False).known, *(u.formula for u in uses if u is not witness)]
    used = request.entailments.fewest(given, witness.guards, witness.conclusion)
    written = Use(goal, goal.variables, None)
    pairs = zip(written.guards, witness.guards, strict=True)
    guards = (guard for guard, at_values in pairs if used is None or at_values in used or is_typing(guard))
    goal = binder("forall", goal.variables, [implies(conjoin(guards), written.conclusion)], OWN_QID)
    extract = replace(
        request.extract, uses=[replace(u, quantifier=goal) if u is witness else u for u in uses]
    )
    return replace(request, obligation=replace(request.obligation, goal=goal), extract=extract)


def _parts(context: Context, formula: Term) -> list[Term]:
    contract = context.setting.equations.contract(formula)
    return conjuncts(contract.conclusion.args[1] if contract else formula)


def _type(context: Context, constant: Term, stated: list[Term]) -> Term | None:
    """The term for a constant's type, if that can be written."""
    type_ = context.scope.resolve(context.setting.site.variables[constant.op].type).bare
    said = (f.args[1] for f in stated if f.op == HAS_TYPE and unwrapped(f.args[0]) is constant)
    with suppress(Unwritable):
        if type_.name != "&mut" and context.scope.paths.type(type_):
            return known[1] if (known := type_terms(type_)) else next(said, None)
    return None
