"""Terms of the encoding, for those who make up formulas of their own."""

from collections.abc import Sequence

from lift.kernel.normal import normalize
from lift.smt.terms import (
    PATTERN,
    Term,
    Variable,
    app,
    binder,
    disjoin,
    fold,
    implies,
    number,
    rebuild,
    variable,
)
from lift.verus.encoding.library import NO_PARAMETER
from lift.verus.encoding.symbols import BOXED, HAS_TYPE, Sense, sense
from lift.verus.types import Type

OWN_QID = "user_step"
"""For a quantifier that only a step has."""

_BOXES = {"Int": "I", "Bool": "B", "Real": "R"}


def boxed(term: Term, sort: str) -> Term:
    return term if sort == BOXED else app(_BOXES.get(sort, f"Poly%{sort}"), term)


def unboxed(term: Term, sort: str) -> Term:
    """What a box holds, as a value of a sort."""
    return term if sort == BOXED else app(f"%{_BOXES.get(sort, f'Poly%{sort}')}", term)


def opened(box: Term, value: Term) -> Term:
    """What `value` holds, if it is in the same kind of box as `box`."""
    return app(f"%{box.op}", value)


def is_boxed_truth(term: Term) -> bool:
    return term.op == "B"


def extremes(type_: Type) -> tuple[Term, Term]:
    """The least and the greatest value of an integer type of fixed width."""
    sign, bits = type_.name[0], app("SZ" if type_.name.endswith("size") else type_.name[1:])
    return app("iLo", bits) if sign == "i" else number(0), app("-", app(f"{sign}Hi", bits), number(1))


def tuple_field(box: Term, size: int, index: int) -> Term:
    sort = f"tuple%{size}."
    return app(f"{sort}/{sort[:-1]}/{index}", unboxed(box, sort))


def chosen_values(choice: Term, variables: Sequence[Variable]) -> list[Term]:
    """The value that a `choose` gives each of its variables. Of several it makes a tuple."""
    size = len(variables)
    boxes = [normalize(tuple_field(choice, size, n), {}) for n in range(size)] if size > 1 else [choice]
    return [unboxed(box, bound.sort) for box, bound in zip(boxes, variables, strict=True)]


def as_choice(variables: Sequence[Variable]) -> Term:
    """The other way round: what a `choose` is, in terms of its variables."""
    boxes, sort = [boxed(bound, bound.sort) for bound in variables], f"tuple%{len(variables)}."
    return boxed(app(f"{sort}/{sort[:-1]}", *boxes), sort) if boxes[1:] else boxes[0]


def is_some(box: Term) -> Term:
    return app("is-core!option.Option./Some", unboxed(box, "core!option.Option."))


def sequences_agree(element: tuple[Term, ...], left: Term, right: Term) -> Term:
    """`left =~= right`, for sequences whose elements have the type `element`."""
    return app("ext_eq", app("false"), app("TYPE%vstd!seq.Seq.", *element), left, right)


def parameter_symbols(name: str) -> tuple[str, ...]:
    """What the constant may be called that holds a parameter at the start of its function."""
    return f"{name}!", f"{name}!@0"


def is_parameter_symbol(op: str) -> bool:
    """Whether a constant is a parameter or a type parameter, at the start of its function."""
    return op.endswith((*parameter_symbols(""), "&", "&.", NO_PARAMETER))


def is_declared_on_use(op: str) -> bool:
    """Whether a symbol is that of a function or a datatype, which a log has only if its module needs it."""
    return op.endswith((".", ".?", "%%")) or "./" in op


def own_variable(number: int) -> Variable:
    """A boxed variable that no log has, and that gets a name of our choice."""
    return variable(f"own%{number}$", BOXED)


def has_type(box: Term, type_: Term) -> Term:
    return app(HAS_TYPE, box, type_)


def as_type(box: Term, type_: Term) -> Term:
    """A value of a type, which is `box` if that has the type."""
    return app("as_type", box, type_)


def with_typed_closures(formula: Term) -> Term:
    """Put each closure in the wrapper from which Z3 knows that it has a type."""

    def wrap(term: Term, args: list[Term]) -> Term:
        return app("mk_fun", rebuild(term, args)) if sense(term) is Sense.CLOSURE else rebuild(term, args)

    return fold(formula, wrap)


def zero_product_law() -> Term:
    """Return the axiom that a product with a factor 0 is 0. Verus has Z3 reason about no product."""
    factors, zero = [variable(name, "Int") for name in ("left%", "right%")], number(0)
    product = app("Mul", *factors)
    law = implies(disjoin(app("=", each, zero) for each in factors), app("=", product, zero))
    return binder("forall", factors, [law, app(PATTERN, product)])
