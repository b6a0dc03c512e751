"""A function's arguments and result as terms, and conditions on them that can be said in both languages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lift.smt.terms import FALSE, TRUE, Term, app, conjoin, negate, number, value_of
from lift.verus.encoding import CURRENT, FUTURE, SEQ_INDEX, SEQ_LEN, VIEW
from lift.verus.types import SEQ, VEC, Type

_PLAIN = app("$")
_BOXES = {"Int": "I", "Bool": "B"}
_SIMPLE = {"bool": "BOOL", "int": "INT", "nat": "NAT", "char": "CHAR", "usize": "USIZE", "isize": "ISIZE"}
_OPTION = "core::option::Option"

LONGEST_EXAMPLE = 4
"""Elements in a sequence of a counterexample."""


@dataclass(frozen=True)
class Condition:
    term: Term
    text: str


def together(conditions: Sequence[Condition]) -> Condition:
    return Condition(conjoin(c.term for c in conditions), " && ".join(c.text for c in conditions))


@dataclass(frozen=True)
class Value:
    """`text` is how a specification writes it."""

    text: str
    type: Type
    term: Term
    sort: str

    @property
    def kind(self) -> Type:
        return self.type.bare

    @property
    def boxed(self) -> Term:
        return (
            self.term if self.sort == "Poly" else app(_BOXES.get(self.sort, f"Poly%{self.sort}"), self.term)
        )

    @property
    def scalar(self) -> Term | None:
        """The integer or Boolean that it is."""
        sort = "Int" if self.kind.is_integer else "Bool" if self.kind.name == "bool" else None
        return (
            None if sort is None else self.term if self.sort == sort else app(f"%{_BOXES[sort]}", self.term)
        )

    @property
    def spelled(self) -> str:
        """Its text with any references taken off."""
        return "*" + self.text if self.type.name == "&" else self.text

    @property
    def before(self) -> "Value":
        """What the function is given."""
        if self.type.name != "&mut":
            return self
        return Value(f"old({self.text})", Type("&", self.type.args), app(CURRENT, self.boxed), "Poly")

    @property
    def after(self) -> "Value":
        """What a `&mut` argument is left as."""
        return Value(f"final({self.text})", Type("&", self.type.args), app(FUTURE, self.boxed), "Poly")

    @property
    def parts(self) -> list["Value"]:
        """The fields of a tuple, or else itself."""
        if self.kind.name != "tuple":
            return [self]
        tuple_ = f"tuple%{len(self.kind.args)}."
        whole = app(f"%Poly%{tuple_}", self.boxed)
        return [
            Value(f"{self.text}.{index}", type_, app(f"{tuple_}/{tuple_[:-1]}/{index}", whole), "Poly")
            for index, type_ in enumerate(self.kind.args)
        ]

    @property
    def view(self) -> "View | None":
        own = type_terms(self.kind)
        if own is None or self.kind.name not in (VEC, SEQ, "slice"):
            return None
        is_seq = self.kind.name == SEQ
        term = self.boxed if is_seq else app(VIEW, *own, self.boxed)
        return View(self.text + "@" * (not is_seq), self.kind.args[0], own[1].args[:2], term)

    def equals(self, constant: Term) -> Condition:
        return Condition(app("=", self.scalar or self.term, constant), f"{self.spelled} == {_said(constant)}")

    def is_in_range(self, constant: Term) -> bool:
        if (found := value_of(constant)) is None:
            return self.kind.name == "bool" and constant in (TRUE, FALSE)
        low, high = bounds(self.kind)
        return self.kind.is_integer and (low is None or low <= found) and (high is None or found <= high)


@dataclass(frozen=True)
class View:
    """A value as a `Seq`."""

    text: str
    element: Type
    element_terms: tuple[Term, ...]
    term: Term

    @property
    def length(self) -> Value:
        return Value(f"{self.text}.len()", Type("nat"), app(SEQ_LEN, *self.element_terms, self.term), "Int")

    def __getitem__(self, index: int) -> Value:
        term = app(SEQ_INDEX, *self.element_terms, self.term, app("I", number(index)))
        return Value(f"{self.text}[{index}]", self.element, term, "Poly")


def bounds(type_: Type) -> tuple[int | None, int | None]:
    """The integers that a type holds on every machine."""
    if type_.name in ("int", "nat") or not type_.is_integer:
        return (0 if type_.name == "nat" else None), None
    bits = 32 if type_.name.endswith("size") else int(type_.name[1:])
    return (0, 2**bits - 1) if type_.name[0] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def type_terms(type_: Type) -> tuple[Term, Term] | None:
    """How the encoding writes the common types: a decoration, and the type itself."""
    name, inner = type_.name, type_terms(type_.args[0]) if type_.args else None
    if name in _SIMPLE:
        return _PLAIN, app(_SIMPLE[name])
    if type_.is_integer:
        return _PLAIN, app("UINT" if name[0] == "u" else "SINT", app(name[1:]))
    if name == "param":
        return app(f"{type_.label}&."), app(f"{type_.label}&")
    if inner and name == VEC:
        return _PLAIN, app("TYPE%alloc!vec.Vec.", *inner, _PLAIN, app("TYPE%alloc!alloc.Global."))
    if inner and name in (SEQ, "&mut"):
        return _PLAIN, app("TYPE%vstd!seq.Seq." if name == SEQ else "MUTREF", *inner)
    return (app("$slice"), app("SLICE", *inner)) if inner and name == "slice" else None


def typed(value: Value) -> Term:
    """What is known of a value from its type."""
    terms = type_terms(value.kind)
    return app("has_type", value.boxed, terms[1]) if terms else TRUE


def plain_values(value: Value, numerals: Sequence[int] = ()) -> Iterator[Condition]:
    """Conditions that each pin a value to one of the simplest, or most extreme, that its type has."""
    name = value.kind.name
    if name == "bool":
        yield from (value.equals(truth) for truth in (FALSE, TRUE))
    elif value.scalar:
        small = map(number, dict.fromkeys([0, 1, -1, *numerals]))
        yield from map(value.equals, filter(value.is_in_range, small))
        if name not in ("int", "nat"):
            bits = app("SZ" if name.endswith("size") else name[1:])
            ends = {"MAX": app("-", app(f"{name[0]}Hi", bits), number(1)), "MIN": app("iLo", bits)}
            for end in ("MAX", "MIN")[: 1 + (name[0] == "i")]:
                yield Condition(app("=", value.scalar, ends[end]), f"{value.spelled} == {name}::{end}")
    elif view := value.view:
        yield view.length.equals(number(0))
    elif name == _OPTION:
        option = app("%Poly%core!option.Option.", value.boxed)
        yield Condition(negate(app("is-core!option.Option./Some", option)), f"{value.text} is None")


def same(value: Value, other: Value) -> Condition | None:
    """That two values are equal, or are vectors or slices with the same elements."""
    ours, theirs = value.view, other.view
    if ours and theirs and ours.element == theirs.element:
        sequence = app("TYPE%vstd!seq.Seq.", *ours.element_terms)
        return Condition(
            app("ext_eq", FALSE, sequence, ours.term, theirs.term), f"{ours.text} =~= {theirs.text}"
        )
    if value.kind != other.kind:
        return None
    sides = (value.scalar, other.scalar) if value.scalar and other.scalar else (value.boxed, other.boxed)
    return Condition(app("=", *sides), f"{value.spelled} == {other.spelled}")


def _said(constant: Term) -> str:
    return constant.op if value_of(constant) is None else str(value_of(constant))
