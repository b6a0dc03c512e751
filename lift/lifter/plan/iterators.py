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
    """Equate the iterator's integers in some formulas with `i + 1` and the like, where Z3 agrees."""
    for term in _unnamed(context, formulas):
        if context.sorts.of(term) in ("Int", BOXED) and (equal := simple_equal(context, term, ahead=ahead)):
            yield term, equal


def simple_equal(context: Context, term: Term, *, ahead: bool = False) -> Term | None:
    """With `ahead`, it need be equal only once the obligation is reached, as for a loop yet to start."""
    sorts, setting = context.sorts, context.setting
    known = subterms(
        *(h.term for h in (*context.active, *(setting.later if ahead else ()))[::-1]), *setting.wanted
    )
    integers = (unwrapped(part) for part in known if not part.free)
    names = (context.namer.name(part) for part in (number(0), *integers) if sorts.of(part) == "Int")
    found = sorted(dict.fromkeys(filter(None, names)), key=_length)
    simple, given = found[: limits.ITERATOR_CANDIDATES], [*context.known, *(context.later if ahead else ())]
    guesses = (*simple, *(app(sign, name, number(1)) for sign in "+-" for name in simple))
    values = (boxed(guess, "Int") if sorts.of(term) == BOXED else guess for guess in guesses)
    equal = next((v for v in values if setting.entailments.entails(given, app("=", term, v))), None)
    if equal is None and found != simple:
        context.meets("ITERATOR_CANDIDATES")
    return equal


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
