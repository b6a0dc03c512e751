"""What is taken to hold of well-typed terms without a proof. The checker trusts just these."""

from collections.abc import Iterator, Sequence

from lift.smt.sorts import ARITHMETIC
from lift.smt.terms import Term, app, implies, subterms, value_of
from lift.verus.encoding.library import SEQ_LEN, VEC_LEN, VIEW
from lift.verus.encoding.normal import hides_products
from lift.verus.encoding.symbols import (
    CURRENT,
    FUTURE,
    RESOLVED,
    UPDATE_CURRENT,
    Sense,
    decode,
    sense,
    unwrapped,
)
from lift.verus.encoding.types import is_typing, typing

_PRODUCTS = {"*": "Mul", "div": "EucDiv", "mod": "EucMod"}
_FITS_ANY_TYPE = range(128)


def identities(term: Term) -> Iterator[Term]:
    """Mostly, that a term equals a simpler one."""
    args, kind = term.args, sense(term)
    if kind is Sense.BOX:
        yield app("=", app("%" + term.op, term), args[0])
    elif kind is Sense.UNBOX:
        yield app("=", app(term.op[1:], term), args[0])
    elif kind is Sense.COERCION:
        yield app("=", term, args[0])
    elif kind is Sense.ARRAY and decode(term.op).name:
        yield app("=", term, app("Poly%array%.", args[-1]))
    elif term.op == UPDATE_CURRENT:
        yield app("=", app(CURRENT, term), args[1])
        yield app("=", app(FUTURE, term), app(FUTURE, args[0]))
    elif term.op == RESOLVED and args[1].op == "MUTREF":
        yield implies(term, app("=", app(FUTURE, args[2]), app(CURRENT, args[2])))
    elif kind is Sense.EXT_EQUAL:
        yield app("=", term, app("=", args[2], args[3]))
    elif kind is Sense.RANGE:
        yield implies(term, app("=", app(term.op[0] + "Clip", *args), args[1]))
    elif term.op == SEQ_LEN:
        yield app("<=", app("0"), term)
    elif term.op == VEC_LEN:
        yield app("<=", app("0"), term)
        view = app(VIEW, app("$"), app("TYPE%alloc!vec.Vec.", *args[:4]), args[4])
        yield app("=", term, app(SEQ_LEN, args[0], args[1], view))


def product_identities(formulas: Sequence[Term]) -> Iterator[Term]:
    """Undo `normalize` for `x / 2`, which is `x / y` if `y == 2`, in formulas that have both kinds."""
    if any(map(hides_products, formulas)):
        for term in subterms(*formulas):
            if term.op in _PRODUCTS and len(term.args) == 2 and not term.free and not _is_real(term):
                yield app("=", term, app(_PRODUCTS[term.op], *term.args))


def _is_real(product: Term) -> bool:
    """A product is normal only if one factor is an integer's numeral, and those of reals have a point."""
    return all(value_of(factor) is None for factor in product.args)


def is_identity(formula: Term) -> bool:
    """Whether one of the two functions above gives a formula."""
    if formula.op == "=" and formula.args[0].op in _PRODUCTS:
        return formula.args[1] is app(_PRODUCTS[formula.args[0].op], *formula.args[0].args)
    subjects = (term for side in formula.args for term in (side, *side.args[:1]) if term.args)
    return any(formula in identities(term) for term in subjects)


def is_well_typed(formula: Term) -> bool:
    """That a written term has its type, unless that means that a sum or a variable is within a range."""
    typed = typing(formula)
    if typed and typed[1].is_integer and typed[1].name != "int":
        subject = unwrapped(typed[0])
        is_small = value_of(subject) in _FITS_ANY_TYPE
        return is_typing(formula) and (is_small or (bool(subject.args) and subject.op not in ARITHMETIC))
    return is_typing(formula)
