"""The types that samples can be made of, and the conditions that pin a term to a sample."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lift.audit.contracts import Contract
from lift.audit.evaluation.samples import Built, Sample
from lift.audit.values import STRINGS, Condition, Value
from lift.smt.terms import FALSE, TRUE, app, number
from lift.verus.encoding.data import field_of, is_variant
from lift.verus.sst import Sst
from lift.verus.types import CHAR, VEC, Type

_DEPTH = 4


@dataclass(frozen=True)
class Shape:
    """A type that samples can be made of: a scalar, a sequence with an `element`, or one with `variants`."""

    type: Type
    element: "Shape | None" = None
    variants: Mapping[str, Mapping[str, "Shape"]] = field(default_factory=dict)

    @property
    def kind(self) -> Type:
        return self.type.bare

    @property
    def length(self) -> int | None:
        """That of an array."""
        return int(self.kind.args[1].label) if self.kind.name == "array" else None

    def holds(self, value: int) -> bool:
        return 32 <= value < 127 if self.kind == CHAR else self.kind.holds(value)

    def path(self, variant: str) -> str:
        """A variant as Rust writes it."""
        name = self.kind.name.rpartition("::")[2]
        is_bare = self.kind.name.startswith("core::") and name in ("Option", "Result")
        return variant if is_bare or variant in ("", name) else f"{name}::{variant}"

    def written(self, variant: str, fields: list[str]) -> str:
        """An expression or a pattern."""
        names = list(self.variants[variant])
        if names and not names[0].isdecimal():
            return f"{self.path(variant)} {{ {', '.join(map('{}: {}'.format, names, fields))} }}"
        inside = ", ".join(fields) + "," * (not variant and len(fields) == 1)
        return f"{self.path(variant)}({inside})" if fields or not variant else self.path(variant)


def shape_of(type_: Type, sst: Sst, depth: int = _DEPTH) -> Shape | None:
    kind = type_.args[0] if type_.name == "&" else type_
    if kind.name in ("bool", "char") or kind.is_integer:
        return Shape(type_)
    if not depth:
        return None
    if kind.name in (VEC, "slice", "array", *STRINGS):
        element = shape_of(CHAR if kind.name in STRINGS else kind.args[0], sst, depth - 1)
        is_sized = kind.name != "array" or kind.args[1].name == "const"
        return Shape(type_, element) if element and is_sized else None
    if kind.name == "tuple":
        fields = {"": [(str(index), arg) for index, arg in enumerate(kind.args)]}
    elif (datatype := sst.datatype(kind.name)) and datatype.is_plain and not datatype.has_invariant:
        given = dict(zip(datatype.type_parameters, kind.args, strict=False))
        fields = {
            name: [(key, each.with_parameters(given)) for key, each in variant.fields]
            for name, variant in datatype.variants.items()
        }
    else:
        return None
    variants: dict[str, dict[str, Shape]] = {name: {} for name in fields}
    for name, own in fields.items():
        for key, each in own:
            if (shape := shape_of(each, sst, depth - 1)) is None:
                return None
            variants[name][key] = shape
    return Shape(type_, variants=variants) if variants else None


def shown(sample: Sample, shape: Shape) -> str:
    if isinstance(sample, Built):
        fields = map(shown, sample.fields, shape.variants[sample.variant].values())
        return shape.written(sample.variant, list(fields))
    if isinstance(sample, tuple):
        assert shape.element is not None
        elements = [shown(each, shape.element) for each in sample]
        if shape.kind.name in STRINGS:
            return '"' + "".join(each[1:-1] for each in elements) + '"'
        return f"[{', '.join(elements)}]"
    if shape.kind == CHAR:
        is_plain = shape.holds(sample) and chr(sample) not in "\\'\""
        return f"'{chr(sample)}'" if is_plain else f"'\\u{{{sample:x}}}'"
    return str(sample).lower()


def pinned(contract: Contract, value: Value, shape: Shape, sample: Sample) -> Iterator[Condition]:
    """What the log has no words for is left out, as the specification cannot speak of it either."""
    own: list[Condition | None] = []
    if isinstance(sample, Built):
        own = [has_variant(value, shape, sample.variant)]
        parts = zip(fields_of(contract, value, shape, sample.variant), sample.fields, strict=True)
        own += [pin for (part, inner), each in parts if part for pin in pinned(contract, part, inner, each)]
    elif not isinstance(sample, tuple):
        own = [has_value(value, shape, sample)]
    elif (view := value.view) and shape.element:
        own = [view.length.equals(number(len(sample)))]
        own += [
            pin for n, each in enumerate(sample) for pin in pinned(contract, view[n], shape.element, each)
        ]
    return (pin for pin in own if pin and contract.can_state(pin.term))


def has_value(value: Value, shape: Shape, sample: int) -> Condition:
    constant = (TRUE if sample else FALSE) if isinstance(sample, bool) else number(sample)
    equation = app("=", value.code_point or value.scalar or value.term, constant)
    return Condition(equation, f"{value.spelled} == {shown(sample, shape)}")


def has_variant(value: Value, shape: Shape, variant: str) -> Condition | None:
    if len(shape.variants) == 1:
        return None
    return Condition(is_variant(value.boxed, shape.kind, variant), f"{value.text} is {variant}")


def fields_of(
    contract: Contract, value: Value, shape: Shape, variant: str
) -> Iterator[tuple[Value | None, Shape]]:
    for name, inner in shape.variants[variant].items():
        found = field_of(value.boxed, shape.kind, variant, name, contract.sorts)
        text = f"{value.text}.{name}" if len(shape.variants) == 1 else f"{value.text}->{variant}_{name}"
        yield Value(text, inner.type, *found) if found else None, inner
