"""Ways to change a result, and whether a specification that allows one has likely meant to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lift.audit.evaluation.samples import Built, Sample, leaves
from lift.audit.experiments.shapes import Shape

VALUE, OTHER_VALUE, OTHER_ELEMENTS = (
    "the value of {}",
    "which of several values {} has",
    "which elements {} has",
)
LENGTH = "how many elements {} has"
_FOREIGN, _MOST_OTHERS = 77, 14


@dataclass(frozen=True)
class Change:
    #: The changed value, then any that must be allowed too before the change counts.
    samples: tuple[Sample, ...]
    #: What is free if it is allowed, with `{}` for the part.
    freedom: str
    is_meant: bool = False
    #: What follows the value's name to give the part, as in `.0[2]`.
    part: str = ""


def changes(sample: Sample, shape: Shape, inputs: Sequence[Sample]) -> Iterator[Change]:
    if isinstance(sample, Built):
        yield from _of_built(sample, shape, inputs)
    elif isinstance(sample, tuple):
        yield from _of_sequence(sample, shape, inputs)
    elif isinstance(sample, bool):
        yield Change((not sample,), "whether {} is true")
    else:
        yield from (each for each in _of_number(sample, inputs) if _fits(each, shape))


def _fits(change: Change, shape: Shape) -> bool:
    return all(isinstance(each, int) and shape.holds(each) for each in change.samples)


def _of_number(value: int, inputs: Sequence[Sample]) -> Iterator[Change]:
    """One other solution may be meant, as another divisor is. A run of them is a mere bound.

    That does not hold of positions in an input, from 0 or from 1, nor of its elements.
    """
    parts = [part for sample in inputs for part in leaves(sample)]
    positions = range(max((len(part) for part in parts if isinstance(part, tuple)), default=0))
    elements = [each for part in parts if isinstance(part, tuple) for each in part]
    choices = (positions, range(1, len(positions) + 1), elements)
    for step in (1, -1):
        run = (value + step, value + 2 * step)
        if not any(all(each in own for each in (value, *run)) for own in choices):
            yield Change(run, VALUE)
    for far in (_FOREIGN, -_FOREIGN):
        if abs(value - far) > 2 and far not in elements:
            yield Change((far, far + 1), VALUE)
    others = [value + 1, value - 1, 0, -1, -value, *positions, *(part for part in parts if type(part) is int)]
    for other in list(dict.fromkeys(others))[:_MOST_OTHERS]:
        if other != value:
            yield Change((other,), OTHER_VALUE, is_meant=True)


def _of_sequence(elements: tuple[Sample, ...], shape: Shape, inputs: Sequence[Sample]) -> Iterator[Change]:
    """The same elements in another order or number may be meant, as when a vector stands for a set."""
    assert shape.element is not None
    if shape.length is None:
        if (extra := simplest(shape.element, _FOREIGN)) not in elements:
            yield Change(((*elements, extra),), LENGTH)
        if elements and elements[-1] not in elements[:-1]:
            yield Change((elements[:-1],), LENGTH)
        if elements:
            yield Change(((*elements, elements[-1]),), "how often {} has each element", is_meant=True)
    for index in dict.fromkeys([0, len(elements) - 1] if elements else []):
        inner = [each for each in changes(elements[index], shape.element, inputs) if not each.is_meant]
        for each in inner:
            placed = tuple((*elements[:index], new, *elements[index + 1 :]) for new in each.samples)
            yield replace(each, samples=placed, part=f"[{index}]{each.part}")
    if len(elements) > 1 and elements[0] not in elements[1:]:
        yield Change(((elements[1], *elements[1:]),), OTHER_ELEMENTS)
    if (turned := (*elements[1:], *elements[:1])) != elements:
        yield Change((turned,), "the order of {}", is_meant=True)


def _of_built(sample: Built, shape: Shape, inputs: Sequence[Sample]) -> Iterator[Change]:
    for variant, fields in shape.variants.items():
        if variant != sample.variant:
            numbers = [0, *(each for each in inputs if type(each) is int)]
            others = (Built(variant, tuple(simplest(inner, n) for inner in fields.values())) for n in numbers)
            yield from (Change((other,), "which variant {} is") for other in dict.fromkeys(others))
    for index, (name, inner) in enumerate(shape.variants[sample.variant].items()):
        before, after = sample.fields[:index], sample.fields[index + 1 :]
        for each in changes(sample.fields[index], inner, inputs):
            placed = tuple(Built(sample.variant, (*before, new, *after)) for new in each.samples)
            part = f".{name}" if len(shape.variants) == 1 else f"->{sample.variant}_{name}"
            yield replace(each, samples=placed, part=part + each.part)


def simplest(shape: Shape, number: int) -> Sample:
    if shape.element:
        return (simplest(shape.element, number),) * (shape.length or 0)
    for variant, fields in shape.variants.items():
        return Built(variant, tuple(simplest(inner, number) for inner in fields.values()))
    return False if shape.kind.name == "bool" else number if shape.holds(number) else _FOREIGN
