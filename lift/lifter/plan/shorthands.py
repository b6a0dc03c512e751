"""Equations that no hypothesis states, by which the steps of one chain can say a term more shortly."""

from collections.abc import Iterator, Sequence

from lift.chain.uses import Use
from lift.lifter.plan.context import Context
from lift.lifter.plan.equations import Equation
from lift.smt.terms import Binder, Term, app, conjoin, outside_binders, subterms
from lift.verus.encoding.library import SEQ_INDEX, SEQ_LEN, VIEW, collection_function, is_array_code
from lift.verus.encoding.quantifiers import Role
from lift.verus.encoding.symbols import CURRENT, FUTURE, RESOLVED, Sense, sense, unwrapped
from lift.verus.encoding.types import bound_type
from lift.verus.types import INT


def applied_closures(context: Context, formula: Term) -> Iterator[Use]:
    """What the closures in a formula give for their arguments. Z3 may have asked that of equal ones."""
    todo = [formula]
    for term in (term for found in todo for term in subterms(found) if sense(term) is Sense.APPLY):
        closure = unwrapped(term.args[0])
        axiom = context.scope.axioms.closure(closure.op) if sense(closure) is Sense.CLOSURE else None
        if isinstance(axiom, Binder) and not (term.free or axiom.body.quantified):
            yield (use := Use(axiom, (*closure.args, *term.args[1:]), None, is_axiom=True))
            todo.append(use.conclusion.args[1])


def final_values(context: Context, formulas: Sequence[Term]) -> Iterator[Equation]:
    """`*final(x)` is `*x` once every branch has finished with `x`."""
    finals = [term for term in subterms(*formulas) if term.op == FUTURE and not term.args[0].args]
    resolved = (h.term.args[2] for h in context.setting.hypotheses if h.term.op == RESOLVED and h.conditions)
    for reference in dict.fromkeys(resolved) if finals else ():
        for final in finals:
            if context.namer.name(now := app(CURRENT, reference)) and context.holds(app("=", final, now)):
                yield final, now


def ensured_values(context: Context, formulas: Sequence[Term], *, ahead: bool = False) -> Iterator[Equation]:
    """What calls ensure of the collections in some formulas, under conditions that hold.

    With `ahead`, the call need be made and the condition hold only once the obligation is reached.
    """
    setting, functions = (
        context.setting,
        {term.op for term in subterms(*formulas) if collection_function(term)},
    )
    known = [*context.known, *(context.later if ahead else ())]
    for hypothesis in (*context.active, *(setting.later if ahead else ())) if functions else ():
        for condition, equation in setting.equations.guarded(hypothesis):
            if unwrapped(equation[1]).op in functions and setting.entailments.entails(known, condition):
                yield equation


def conditionals(context: Context, formulas: Sequence[Term]) -> list[Term]:
    """Those in the code that hold a closure which the formulas have, and which cannot be written again."""
    setting = context.setting
    closures = {t.op for t in subterms(*formulas) if sense(t) is Sense.CLOSURE and not setting.site.cost(t)}
    values = (right for h in setting.hypotheses if closures for _, right in setting.equations.of(h)[0])
    found = (term for term in subterms(*values, children=outside_binders) if term.op == "ite")
    return [term for term in found if any(part.op in closures for part in subterms(term))]


def live_integers(context: Context, formulas: Sequence[Term]) -> Iterator[Equation]:
    """An earlier version of a counter needs no snapshot if it is equal to a variable, as after its loop."""
    site, sorts = context.setting.site, context.sorts
    integers = [term for term in subterms(*formulas) if not term.args and site.is_saved_integer(term.op)]
    for earlier in (term for term in integers if context.namer.name(term) is term):
        known = subterms(*(hypothesis.term for hypothesis in context.active))
        live = (t for t in known if site.is_live_integer(t.op) and sorts.of(t) == sorts.of(earlier))
        if equal := next((term for term in live if context.holds(app("=", earlier, term))), None):
            yield earlier, equal


def needless_casts(context: Context, uses: Sequence[Use]) -> Iterator[Equation]:
    """`(n - 1) as nat` as the value of an `int` is `n - 1`, if that is known to fit."""
    indices = (term.args[-1] for term in subterms(*(use.clause for use in uses)) if term.op == SEQ_INDEX)
    for cast in dict.fromkeys(
        map(unwrapped, (*indices, *(value for use in uses for value in int_values(use))))
    ):
        if sense(cast) is Sense.CAST and not cast.free and context.holds(app("=", cast, cast.args[-1])):
            yield cast, cast.args[-1]


def int_values(use: Use) -> list[Term]:
    """The values of an instance's `int` variables."""
    pairs = zip(use.quantifier.variables, use.values if not use.is_witness else (), strict=False)
    return [unwrapped(value) for bound, value in pairs if bound_type(use.quantifier, bound) == INT]


def known_lengths(context: Context, uses: Sequence[Use]) -> Iterator[Use]:
    """The facts like `s.subrange(0, i).len() == i` that can be stated at once. Later steps then say `i`.

    So it is with the view of an array after an assignment.
    """
    for use in (use for use in uses if use.is_axiom and use.role is Role.FACT):
        law = Use(use.quantifier, use.quantifier.variables, None).conclusion
        is_length = law.op == "=" and [t for t in subterms(law) if t.op == SEQ_LEN] == [law.args[0]]
        if not (
            is_length or (law.op == "=" and law.args[0].op == VIEW and is_array_code(law.args[0].args[-1]))
        ):
            continue
        is_named = context.named_values(use) and context.say(use.conclusion)
        if is_named and context.holds(conjoin(context.side_conditions(use))):
            yield use
