"""What the lifter expects to hold of well-typed terms. The checker derives each from the query's axioms."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from lift.kernel.normal import hides_products
from lift.kernel.symbols import is_prelude
from lift.smt.sorts import ARITHMETIC
from lift.smt.terms import Term, app, conjoin, fold, implies, number, rational, rebuild, subterms, value_of
from lift.verus.encoding.library import SEQ_LEN, VEC_LEN, VIEW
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


def identities_in(term: Term) -> list[Term]:
    """Those of a term and of its closed parts."""
    return [
        identity for part in subterms(term) if part.args and not part.free for identity in identities(part)
    ]


def product_identities(formulas: Sequence[Term]) -> Iterator[Term]:
    """Undo `normalize` for `x / 2`, which is `x / y` if `y == 2`, in formulas that have both kinds."""
    if any(map(hides_products, formulas)):
        for term in subterms(*formulas):
            if term.op in _PRODUCTS and len(term.args) == 2 and not term.free and not _is_real(term):
                yield app("=", term, hidden_product(term))


def hidden_product(product: Term) -> Term:
    """How Verus writes a product, a quotient or a remainder."""
    return app(_PRODUCTS[product.op], *product.args)


def factors_of(term: Term) -> Counter[Term]:
    """Those of a hidden product, however it is bracketed."""
    return fold(
        term,
        lambda part, below: sum(below, Counter[Term]()) or Counter([part]),
        children=lambda part: part.args if part.op == _PRODUCTS["*"] else (),
    )


def shown_product(term: Term) -> Term | None:
    """The product, quotient or remainder of two unknowns that a term hides."""
    return next((app(op, *term.args) for op, hidden in _PRODUCTS.items() if term.op == hidden), None)


def small_dividend(term: Term) -> Term | None:
    """`0 <= x < y ==> x % y == x`, and the like for `x / y`, if a term hides one of them."""
    if term.op not in (_PRODUCTS["div"], _PRODUCTS["mod"]):
        return None
    (dividend, divisor), zero = term.args, number(0)
    is_small = conjoin([*[app("<=", zero, dividend)] * (dividend is not zero), app("<", dividend, divisor)])
    return implies(is_small, app("=", term, dividend if term.op == _PRODUCTS["mod"] else zero))


def distributed(term: Term) -> Term | None:
    """`x * (i + 1) == x * i + x`, and the like for any numeral, if a term hides such a product."""
    for index, factor in enumerate(map(unwrapped, term.args) if term.op == _PRODUCTS["*"] else ()):
        if factor.op in ("+", "-") and len(factor.args) == 2 and (step := value_of(factor.args[1])):
            other = term.args[1 - index]
            rest = rebuild(term, [factor.args[0] if n == index else arg for n, arg in enumerate(term.args)])
            return app("=", term, app(factor.op, rest, other if step == 1 else app("*", number(step), other)))
    return None


def as_verus_has_it(term: Term) -> Term:
    """Z3 may bind a variable to `|m|` or to `k % m + m * (k / m)`, which its own laws of division equate
    with `m` and `k`, and to products that Verus would hide. The arguments must have been changed already."""
    args = term.args
    if term.op == "ite" and args == (app(">=", args[1], number(0)), args[1], app("*", number(-1), args[1])):
        return args[1]
    if term.op == "+" and len(args) == 2:
        for rest, whole in (args, args[::-1]):
            parts = {rest.args[1], app(_PRODUCTS["div"], *rest.args)} if rest.op == _PRODUCTS["mod"] else None
            if whole.op == _PRODUCTS["*"] and set(whole.args) == parts:
                return rest.args[0]
    return hidden_product(term) if _has_two_unknowns(term) else term


def _has_two_unknowns(term: Term) -> bool:
    is_product = term.op in _PRODUCTS and len(term.args) == 2
    return is_product and all(rational(factor) is None for factor in term.args[term.op != "*" :])


def is_nonlinear(qid: str, instance: Term) -> bool:
    """Whether it is an instance that shows the solver a product of two unknowns, or a division by one."""
    product = instance.args[1] if is_prelude(qid) and instance.op == "=" else instance
    return _has_two_unknowns(product) and instance.args[0] is hidden_product(product)


def with_division_hidden(formula: Term) -> Term:
    """A formula in which the solver knows no more of `x / 2` and `x % 2` than of any function."""

    def hide(term: Term, args: list[Term]) -> Term:
        return app(_PRODUCTS[term.op], *args) if term.op in ("div", "mod") else rebuild(term, args)

    return fold(formula, hide)


def has_division(formulas: Iterable[Term]) -> bool:
    """Whether some formulas have a quotient or a remainder, hidden or not."""
    return any(term.op in ("div", "mod", _PRODUCTS["div"], _PRODUCTS["mod"]) for term in subterms(*formulas))


def _is_real(product: Term) -> bool:
    """A product is normal only if one factor is an integer's numeral, and those of reals have a point."""
    return all(value_of(factor) is None for factor in product.args)


def is_identity(formula: Term) -> bool:
    """Whether a function of this module gives a formula, or it only reorders a product."""
    if formula.op == "=>" and formula in map(small_dividend, formula.args[1].args[:1]):
        return True
    if formula.op == "=" and formula.args[0].op == _PRODUCTS["*"]:
        left, right = formula.args
        return factors_of(left) == factors_of(right) or formula is distributed(left)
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
