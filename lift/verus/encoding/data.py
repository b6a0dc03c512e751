"""Terms that take a value of any data type apart."""

from lift.smt.sorts import Sorts
from lift.smt.terms import Term, app
from lift.verus.encoding.building import unboxed
from lift.verus.encoding.types import type_terms
from lift.verus.types import Type

ARRAY_SORT = "array%."
"""What the box of an array is named after. The array itself is a function."""

_PLAIN = app("$")


def data_terms(type_: Type) -> tuple[Term, Term] | None:
    """Like `type_terms`, and also for strings, arrays, tuples, structs and enums."""
    args = [data_terms(arg) for arg in type_.args]
    flat = [term for pair in args for term in pair or ()]
    if None in args:
        return None
    match type_.name:
        case "&":
            return app("REF", flat[0]), flat[1]
        case "str":
            return app("$slice"), app("STRSLICE")
        case "slice":
            return app("$slice"), app("SLICE", *flat)
        case "array":
            return _PLAIN, app("ARRAY", *flat)
        case "const":
            return _PLAIN, app("CONST_INT", app(type_.label))
        case "tuple":
            return app("DST", flat[-2]) if flat else _PLAIN, app(f"TYPE%{_sort(type_)}", *flat)
        case name if "::" in name:
            return _PLAIN, app(f"TYPE%{_sort(type_)}", *flat)
    return type_terms(type_)


def is_variant(box: Term, type_: Type, variant: str) -> Term:
    return app(f"is-{_sort(type_)}/{variant}", unboxed(box, _sort(type_)))


def field_of(box: Term, type_: Type, variant: str, name: str, sorts: Sorts) -> tuple[Term, str] | None:
    """A field and its sort. None if the log does not open the type."""
    sort = _sort(type_)
    symbol = f"{sort}/{variant or sort[:-1]}/{name}"
    rank, own = sorts.rank(symbol), data_terms(type_)
    if rank is None or own is None:
        return None
    return app(symbol, *own[1].args[: len(rank.arguments) - 1], unboxed(box, sort)), rank.result


def _sort(type_: Type) -> str:
    if type_.name == "tuple":
        return f"tuple%{len(type_.args)}."
    return type_.name.replace("::", "!", 1).replace("::", ".") + "."
