"""The variable of a `for` loop before and after an iteration, which Verus states through a ghost iterator."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from lift.chain.equations import Equation
from lift.chain.scope import Scope
from lift.smt.terms import Term, app, number, subterms
from lift.verus.encoding import skolem_origin, unwrapped

_MAX_CANDIDATES = 24


def mentions_iterator(*terms: Term) -> bool:
    return any(map(_mentions_iterator, terms))


@lru_cache(maxsize=4096)
def _mentions_iterator(term: Term) -> bool:
    return any(part.op.startswith("vstd!std_specs.iter.") for part in subterms(term))


def iterator_values(scope: Scope, formulas: Sequence[Term]) -> Iterator[Equation]:
    """Equate the iterator's integers in some formulas with `i + 1` and the like, where Z3 agrees."""
    sorts = scope.setting.ground.sorts
    hidden = [term for term in _unnamed(scope, formulas) if sorts.of(term) in ("Int", "Poly")]
    if not hidden:
        return
    known = subterms(*(hypothesis.term for hypothesis in scope.active[::-1]))
    names = (scope.namer.name(term) for term in known if not term.free and sorts.of(term) == "Int")
    simple = sorted(dict.fromkeys(filter(None, names)), key=lambda name: len(repr(name)))[:_MAX_CANDIDATES]
    for term in hidden:
        boxed = sorts.of(term) == "Poly"
        guesses = (*simple, *(app(sign, name, number(1)) for sign in "+-" for name in simple))
        for guess in guesses:
            if scope.holds(app("=", term, app("I", guess) if boxed else guess)):
                yield term, app("I", guess) if boxed else guess
                break


def _unnamed(scope: Scope, formulas: Sequence[Term]) -> list[Term]:
    """The outermost closed terms about the iterator that cannot be written."""
    found: dict[Term, None] = {}
    todo = list(formulas)
    while todo:
        term = todo.pop()
        if not mentions_iterator(term) or (not term.free and scope.namer.name(term)):
            continue
        is_local = term.free or any(skolem_origin(part.op) for part in subterms(term))
        inner = unwrapped(term)
        if not is_local and (inner.op == "ite" or "/?" in inner.op or inner.op.startswith("vstd!std_specs.")):
            found[term] = None
        else:
            todo += term.args
    return list(found)
