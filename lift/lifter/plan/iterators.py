"""The variable of a `for` loop before and after an iteration, which Verus states through a ghost iterator."""

from collections.abc import Iterator, Sequence

from lift import limits
from lift.lifter.plan.context import Context
from lift.lifter.plan.equations import Equation
from lift.smt.terms import Term, app, fold, number, subterms
from lift.verus.encoding.building import boxed
from lift.verus.encoding.library import is_model_of_std, mentions_iterator
from lift.verus.encoding.symbols import BOXED, Sense, decode, sense, skolems, unwrapped


def iterator_values(context: Context, formulas: Sequence[Term]) -> Iterator[Equation]:
    """Equate the iterator's integers in some formulas with `i + 1` and the like, where Z3 agrees."""
    sorts = context.sorts
    hidden = [term for term in _unnamed(context, formulas) if sorts.of(term) in ("Int", BOXED)]
    if not hidden:
        return
    known = subterms(*(hypothesis.term for hypothesis in context.active[::-1]))
    names = (context.namer.name(term) for term in known if not term.free and sorts.of(term) == "Int")
    found = sorted(
        dict.fromkeys(filter(None, names)), key=lambda name: fold(name, lambda t, n: len(t.op) + 2 + sum(n))
    )
    simple = found[: limits.ITERATOR_CANDIDATES]
    for term in hidden:
        guesses = (*simple, *(app(sign, name, number(1)) for sign in "+-" for name in simple))
        values = (boxed(guess, "Int") if sorts.of(term) == BOXED else guess for guess in guesses)
        if equal := next((value for value in values if context.holds(app("=", term, value))), None):
            yield term, equal
        elif found != simple:
            context.meets("ITERATOR_CANDIDATES")


def _unnamed(context: Context, formulas: Sequence[Term]) -> list[Term]:
    """The outermost closed terms about the iterator that cannot be written."""
    found: dict[Term, None] = {}
    todo = list(formulas)
    while todo:
        term = todo.pop()
        if not mentions_iterator(term) or (not term.free and context.namer.name(term)):
            continue
        is_local = term.free or skolems(term)
        inner = unwrapped(term)
        if not is_local and (
            inner.op == "ite" or sense(inner) is Sense.FIELD or is_model_of_std(decode(inner.op).path)
        ):
            found[term] = None
        else:
            todo += term.args
    return list(found)
