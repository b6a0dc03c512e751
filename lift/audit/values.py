"""A function's arguments and result as terms, and conditions on them that can be said in both languages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lift.smt.terms import FALSE, TRUE, Term, app, conjoin, negate, number, value_of
from lift.verus.encoding.building import boxed, extremes, is_some, sequences_agree, tuple_field, unboxed
from lift.verus.encoding.data import ARRAY_SORT, data_terms
from lift.verus.encoding.library import SEQ_INDEX, SEQ_LEN, VIEW
from lift.verus.encoding.symbols import BOXED, CURRENT, FUTURE, HAS_TYPE
from lift.verus.encoding.types import type_terms
from lift.verus.types import CHAR, SEQ, VEC, Type

_OPTION = "core::option::Option"
STRINGS = ("str", "alloc::string::String")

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
        return boxed(self.term, ARRAY_SORT if self.kind.name == "array" and self.sort != BOXED else self.sort)

    @property
    def scalar(self) -> Term | None:
        """The integer or Boolean that it is."""
        sort = "Int" if self.kind.is_integer else "Bool" if self.kind.name == "bool" else None
        return None if sort is None else self.term if self.sort == sort else unboxed(self.term, sort)

    @property
    def code_point(self) -> Term | None:
        """The number of the character that it is."""
        return None if self.kind != CHAR else self.term if self.sort == "Int" else unboxed(self.term, "Int")

    @property
    def spelled(self) -> str:
        """Its text with any references taken off."""
        return "*" + self.text if self.type.name == "&" else self.text

    @property
    def before(self) -> "Value":
        """What the function is given."""
        if self.type.name != "&mut":
            return self
        return Value(f"old({self.text})", Type("&", self.type.args), app(CURRENT, self.boxed), BOXED)

    @property
    def after(self) -> "Value":
        """What a `&mut` argument is left as."""
        return Value(f"final({self.text})", Type("&", self.type.args), app(FUTURE, self.boxed), BOXED)

    @property
    def parts(self) -> list["Value"]:
        """The fields of a tuple, or else itself."""
        if self.kind.name != "tuple":
            return [self]
        return [
            Value(f"{self.text}.{index}", type_, tuple_field(self.boxed, len(self.kind.args), index), BOXED)
            for index, type_ in enumerate(self.kind.args)
        ]

    @property
    def view(self) -> "View | None":
        own = data_terms(self.kind)
        if own is None or self.kind.name not in (VEC, SEQ, "slice", "array", *STRINGS):
            return None
        element = CHAR if self.kind.name in STRINGS else self.kind.args[0]
        is_seq = self.kind.name == SEQ
        term = self.boxed if is_seq else app(VIEW, *own, self.boxed)
        return View(self.text + "@" * (not is_seq), element, data_terms(element) or (), term)

    def equals(self, constant: Term) -> Condition:
        return Condition(app("=", self.scalar or self.term, constant), f"{self.spelled} == {_said(constant)}")

    def is_in_range(self, constant: Term) -> bool:
        if (found := value_of(constant)) is None:
            return self.kind.name == "bool" and constant in (TRUE, FALSE)
        return self.kind.holds(found)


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
        term = app(SEQ_INDEX, *self.element_terms, self.term, boxed(number(index), "Int"))
        return Value(f"{self.text}[{index}]", self.element, term, BOXED)


def typed(value: Value) -> Term:
    """What is known of a value from its type."""
    terms = type_terms(value.kind)
    return app(HAS_TYPE, value.boxed, terms[1]) if terms else TRUE


def plain_values(value: Value, numerals: Sequence[int] = ()) -> Iterator[Condition]:
    """Conditions that each pin a value to one of the simplest, or most extreme, that its type has."""
    name = value.kind.name
    if name == "bool":
        yield from (value.equals(truth) for truth in (FALSE, TRUE))
    elif value.scalar:
        small = map(number, dict.fromkeys([0, 1, -1, *numerals]))
        yield from map(value.equals, filter(value.is_in_range, small))
        if name not in ("int", "nat"):
            ends = dict(zip(("MIN", "MAX"), extremes(value.kind), strict=True))
            for end in ("MAX", "MIN")[: 1 + (name[0] == "i")]:
                yield Condition(app("=", value.scalar, ends[end]), f"{value.spelled} == {name}::{end}")
    elif view := value.view:
        yield view.length.equals(number(0))
    elif name == _OPTION:
        yield Condition(negate(is_some(value.boxed)), f"{value.text} is None")


def same(value: Value, other: Value) -> Condition | None:
    """That two values are equal, or are vectors or slices with the same elements."""
    ours, theirs = value.view, other.view
    if ours and theirs and ours.element == theirs.element:
        return Condition(
            sequences_agree(ours.element_terms, ours.term, theirs.term), f"{ours.text} =~= {theirs.text}"
        )
    if value.kind != other.kind:
        return None
    sides = (value.scalar, other.scalar) if value.scalar and other.scalar else (value.boxed, other.boxed)
    return Condition(app("=", *sides), f"{value.spelled} == {other.spelled}")


def _said(constant: Term) -> str:
    return constant.op if value_of(constant) is None else str(value_of(constant))
