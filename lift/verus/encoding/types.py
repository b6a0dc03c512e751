"""Types as the encoding passes them, and the formulas that say what type a term has."""

from collections.abc import Sequence
from functools import lru_cache

from lift.smt.terms import Binder, Term, app, outside_binders, subterms, value_of
from lift.verus.encoding.symbols import HAS_TYPE, Sense, decode, rust_path, sense
from lift.verus.types import REAL, SEQ, UNKNOWN, VEC, Type

_SIMPLE = {"BOOL": "bool", "INT": "int", "NAT": "nat", "CHAR": "char", "USIZE": "usize", "ISIZE": "isize"}
_BUILT_IN = {"STRSLICE": "str", "SLICE": "slice", "ARRAY": "array", "MUTREF": "&mut"}
_DECORATIONS = {"REF": "&", "BOX": "Box", "RC": "Rc", "ARC": "Arc", "GHOST": "Ghost", "TRACKED": "Tracked"}


def smt_types(args: Sequence[Term]) -> tuple[Type, ...]:
    """The types that a list of terms stands for: Verus passes each as a decoration, then a type."""
    return tuple(smt_type(base, decoration) for decoration, base in zip(args[::2], args[1::2], strict=False))


@lru_cache(maxsize=4096)
def smt_type(base: Term, decoration: Term | None = None) -> Type:
    if decoration is not None and decoration.op in _DECORATIONS:
        return Type(_DECORATIONS[decoration.op], (smt_type(base, decoration.args[-1]),))
    op = base.op
    if op == "REAL":
        return REAL
    if op == "FLOAT":
        return Type(f"f{base.args[0].op}")
    if op in _SIMPLE:
        return Type(_SIMPLE[op])
    if op in _BUILT_IN:
        return Type(_BUILT_IN[op], smt_types(base.args))
    if op in ("UINT", "SINT"):
        return integer_type("i" if op == "SINT" else "u", base.args[0])
    if op == "CONST_INT":
        return Type("const", label=str(value_of(base.args[0])))
    if op.startswith("TYPE%"):
        name = op.removeprefix("TYPE%")
        kind = name.partition("%")[0]
        return Type({"tuple": "tuple", "fun": "fn"}.get(kind) or rust_path(name), smt_types(base.args))
    if op.startswith("proj%"):
        trait, _, name = op.removeprefix("proj%").partition("/")
        return Type("projection", smt_types(base.args), f"{rust_path(trait)}::{name}")
    return Type("param", label=op[:-1]) if op.endswith("&") else UNKNOWN


def integer_type(sign: str, bits: Term) -> Type:
    return Type(sign + ("size" if bits.op == "SZ" else bits.op))


def named_type(term: Term) -> Type:
    """The type of a cast, a range or a bound."""
    name = decode(term.op).name
    return integer_type(name, term.args[0]) if name in ("u", "i") else Type(name)


def is_typing(term: Term) -> bool:
    """Whether a formula only says that something has its type, or that a type meets its bounds."""
    return sense(term) is Sense.TYPING


def typing(term: Term) -> tuple[Term, Type] | None:
    """The subject and the type of a typing formula."""
    if term.op == HAS_TYPE:
        return term.args[0], smt_type(term.args[1])
    return (term.args[1], named_type(term)) if sense(term) is Sense.RANGE else None


@lru_cache(maxsize=4096)
def bound_type(quantifier: Binder, bound: Term) -> Type:
    """The type of a quantifier's variable, from its guard."""
    for term in subterms(quantifier.body, children=outside_binders):
        found = typing(term)
        if found and found[0] is bound:
            return found[1]
    return UNKNOWN


def is_type_parameter(term: Term) -> bool:
    """Whether a variable or a constant stands for a type, or for its decoration."""
    return term.op.endswith(("&", "&."))


def is_associated_type(term: Term) -> bool:
    """Whether it is a type like `T::V`, or its decoration."""
    return term.op.startswith("proj%")


def type_terms(type_: Type) -> tuple[Term, Term] | None:
    """How the encoding writes the common types: a decoration, and the type itself."""
    name, inner, plain = type_.name, type_terms(type_.args[0]) if type_.args else None, app("$")
    if name in _SIMPLE.values():
        return plain, app(name.upper())
    if type_.is_integer:
        return plain, app("UINT" if name[0] == "u" else "SINT", app(name[1:]))
    if name == "param":
        return app(f"{type_.label}&."), app(f"{type_.label}&")
    if inner and name == VEC:
        return plain, app("TYPE%alloc!vec.Vec.", *inner, plain, app("TYPE%alloc!alloc.Global."))
    if inner and name in (SEQ, "&mut"):
        return plain, app("TYPE%vstd!seq.Seq." if name == SEQ else "MUTREF", *inner)
    return (app("$slice"), app("SLICE", *inner)) if inner and name == "slice" else None
