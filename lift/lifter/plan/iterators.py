"""The variable of a `for` loop before and after an iteration, which Verus states through a ghost iterator."""

from collections.abc import Iterator, Sequence

from lift import limits
from lift.lifter.plan.context import Context
from lift.lifter.plan.equations import Equation
from lift.smt.terms import Term, app, fold, number, subterms
from lift.verus.encoding.building import boxed
from lift.verus.encoding.library import is_model_of_std, mentions_iterator
from lift.verus.encoding.symbols import BOXED, Sense, decode, sense, skolems, unwrapped


def iterator_values(context: Context, formulas: Sequence[Term], *, ahead: bool = False) -> Iterator[Equation]:
    """Equate the iterator's integers in some formulas with `i + 1` and the like, where Z3 agrees.

    With `ahead`, an equation need hold only once the obligation is reached, as for a loop yet to start.
    """
    sorts, setting = context.sorts, context.setting
    hidden = [term for term in _unnamed(context, formulas) if sorts.of(term) in ("Int", BOXED)]
    if not hidden:
        return
    known = subterms(*(h.term for h in (*context.active, *(setting.later if ahead else ()))[::-1]))
    integers = (unwrapped(term) for term in known if not term.free)
    names = (context.namer.name(term) for term in (number(0), *integers) if sorts.of(term) == "Int")
    found = sorted(dict.fromkeys(filter(None, names)), key=_length)
    simple, given = found[: limits.ITERATOR_CANDIDATES], [*context.known, *(context.later if ahead else ())]
    for term in hidden:
        guesses = (*simple, *(app(sign, name, number(1)) for sign in "+-" for name in simple))
        values = (boxed(guess, "Int") if sorts.of(term) == BOXED else guess for guess in guesses)
        if equal := next((v for v in values if setting.entailments.entails(given, app("=", term, v))), None):
            yield term, equal
        elif found != simple:
            context.meets("ITERATOR_CANDIDATES")


def _length(term: Term) -> int:
    return fold(term, lambda part, below: len(part.op) + 2 + sum(below))


def _unnamed(context: Context, formulas: Sequence[Term]) -> list[Term]:
    """The outermost closed terms about the iterator that have no name, or only one in vstd's model of it."""
    found: dict[Term, None] = {}
    todo = list(formulas)
    while todo:
        term = todo.pop()
        if not mentions_iterator(term):
            continue
        if not term.free and (name := context.namer.name(term)) and not any(map(_is_model, subterms(name))):
            continue
        inner = unwrapped(term)
        is_value = inner.op == "ite" or sense(inner) is Sense.FIELD or _is_model(inner)
        if is_value and not (term.free or skolems(term)):
            found[term] = None
        else:
            todo += term.args
    return list(found)


def _is_model(term: Term) -> bool:
    return sense(term) is Sense.CALL and is_model_of_std(decode(term.op).path)
