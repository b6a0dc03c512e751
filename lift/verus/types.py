"""Verus types, and how the SST writes them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lift.smt.sexpr import Sexpr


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

    @property
    def parts(self) -> Iterator["Type"]:
        """The type, and all that it is made of."""
        yield self
        for arg in self.args:
            yield from arg.parts

    @property
    def bounds(self) -> tuple[int | None, int | None]:
        """The least and the greatest integer that the type holds on every machine."""
        if self.name in ("int", "nat") or not self.is_integer:
            return (0 if self.name == "nat" else None), None
        bits = 32 if self.name.endswith("size") else int(self.name[1:])
        return (0, 2**bits - 1) if self.name[0] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)

    @property
    def holds_mutable_reference(self) -> bool:
        return any(part.name == "&mut" for part in self.parts)

    def holds(self, number: int) -> bool:
        low, high = self.bounds
        return self.is_integer and (low is None or low <= number) and (high is None or number <= high)

    def with_parameters(self, values: Mapping[str, "Type"]) -> "Type":
        if self.name == "param":
            return values.get(self.label, self)
        if not self.args or not values:
            return self
        return Type(self.name, tuple(arg.with_parameters(values) for arg in self.args), self.label)

    def match(self, other: "Type", values: dict[str, "Type"]) -> bool:
        """Whether some parameters, which are added to `values`, make this type `other`."""
        if self.name == "param":
            return values.setdefault(self.label, other) == other
        same = (self.name, self.label, len(self.args)) == (other.name, other.label, len(other.args))
        return same and all(a.match(b, values) for a, b in zip(self.args, other.args, strict=True))


WRAPPERS = frozenset(["&", "Box", "Rc", "Arc", "Ghost", "Tracked"])
UNSIZED = ("slice", "str")
INTEGERS = frozenset(
    ["int", "nat", *(sign + bits for sign in "ui" for bits in ("8", "16", "32", "64", "128", "size"))]
)
UNKNOWN, BOOL, INT, NAT = Type("?"), Type("bool"), Type("int"), Type("nat")
CHAR, REAL, USIZE = Type("char"), Type("real"), Type("usize")
SEQ, VEC = "vstd::seq::Seq", "alloc::vec::Vec"


def unquote(node: Sexpr) -> str:
    return node.strip('"') if isinstance(node, str) else ""


def sst_type(node: Sexpr) -> Type:
    def each(nodes: Sequence[Sexpr]) -> tuple[Type, ...]:
        return tuple(map(sst_type, nodes))

    match node[1:]:
        case ["Bool"]:
            return BOOL
        case ["Real"]:
            return REAL
        case ["Float", str(bits)]:
            return Type(f"f{bits}")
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
