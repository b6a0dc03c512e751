"""Verus types, read from the SST or from the type arguments of SMT terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from lift.smt.sexpr import Sexpr
from lift.smt.terms import Term, value_of


@dataclass(frozen=True)
class Type:
    """`name` is a primitive, a path, a wrapper below, or: tuple, slice, array, fn, param, projection, `?`."""

    name: str
    args: tuple["Type", ...] = ()
    #: The name of a parameter, or the `trait::Name` of a projection.
    label: str = ""

    @property
    def bare(self) -> "Type":
        """The type without the references and boxes that specifications see through."""
        inner = self
        while inner.name in WRAPPERS:
            inner = inner.args[0]
        return inner

    @property
    def is_integer(self) -> bool:
        return self.name in INTEGERS

    def with_parameters(self, values: Mapping[str, "Type"]) -> "Type":
        if self.name == "param":
            return values.get(self.label, self)
        if not self.args or not values:
            return self
        return Type(self.name, tuple(arg.with_parameters(values) for arg in self.args), self.label)

    def clashes(self, other: "Type") -> bool:
        """Whether the two surely differ: where one has a datatype, the other has another known type."""
        mine, theirs = self.bare, other.bare
        if mine.name == theirs.name:
            return mine.name != "projection" and any(map(Type.clashes, mine.args, theirs.args))
        return "::" in mine.name + theirs.name and _OPEN.isdisjoint((mine.name, theirs.name))

    def match(self, other: "Type", values: dict[str, "Type"]) -> bool:
        """Whether some parameters, which are added to `values`, make this type `other`."""
        if self.name == "param":
            return values.setdefault(self.label, other) == other
        same = (self.name, self.label, len(self.args)) == (other.name, other.label, len(other.args))
        return same and all(a.match(b, values) for a, b in zip(self.args, other.args, strict=True))


WRAPPERS = frozenset(["&", "Box", "Rc", "Arc", "Ghost", "Tracked"])
_OPEN = frozenset(["?", "param", "projection"])
INTEGERS = frozenset(
    ["int", "nat", *(sign + bits for sign in "ui" for bits in ("8", "16", "32", "64", "128", "size"))]
)
UNKNOWN, BOOL, INT, NAT = Type("?"), Type("bool"), Type("int"), Type("nat")
SEQ, VEC = "vstd::seq::Seq", "alloc::vec::Vec"


def unquote(node: Sexpr) -> str:
    return node.strip('"') if isinstance(node, str) else ""


def sst_type(node: Sexpr) -> Type:
    def each(nodes: Sequence[Sexpr]) -> tuple[Type, ...]:
        return tuple(map(sst_type, nodes))

    match node[1:]:
        case ["Bool"]:
            return BOOL
        case ["Int", [_, "U" | "I" as sign, str(bits)]]:
            return Type(sign.lower() + bits)
        case ["Int", [_, str(name)]]:
            return Type(name.lower())
        case ["Datatype", [_, "Path", str(path)], list(args), *_]:
            return Type(path, each(args))
        case ["Datatype", [_, "Tuple", _], list(args), *_]:
            return Type("tuple", each(args))
        case ["Primitive", [_, "Slice" | "Array" as name], list(args)]:
            return Type(name.lower(), each(args))
        case ["Primitive", [_, "StrSlice"], _]:
            return Type("str")
        case ["Decorate", [_, str(name)], _, inner]:
            wrapper = "&" if name == "Ref" else name
            return Type(wrapper, (sst_type(inner),)) if wrapper in WRAPPERS else UNKNOWN
        case ["Boxed", inner]:
            return sst_type(inner)
        case ["MutRef", inner]:
            return Type("&mut", (sst_type(inner),))
        case ["TypParam", name]:
            return Type("param", label=unquote(name))
        case ["SpecFn", list(args), result]:
            return Type("fn", each([*args, result]))
        case ["Projection", _, list(args), _, str(trait), _, name]:
            return Type("projection", each(args), f"{trait}::{unquote(name)}")
        case ["ConstInt", str(value)]:
            return Type("const", label=value)
    return UNKNOWN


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
    if op in _SIMPLE:
        return Type(_SIMPLE[op])
    if op in _BUILT_IN:
        return Type(_BUILT_IN[op], smt_types(base.args))
    if op in ("UINT", "SINT"):
        return integer_type(op == "SINT", base.args[0])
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


def integer_type(signed: bool, bits: Term) -> Type:
    return Type(("i" if signed else "u") + ("size" if bits.op == "SZ" else bits.op))


def rust_path(symbol: str) -> str:
    """From `vstd!seq.Seq.len.?` to `vstd::seq::Seq::len`."""
    return symbol.removesuffix("?").removesuffix(".").replace("!", "::").replace(".", "::")
