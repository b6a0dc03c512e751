"""Concrete values of a function's arguments and results."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Built:
    """A tuple, a struct or an enum's value. A tuple's variant is empty."""

    variant: str
    fields: tuple["Sample", ...]


#: A character is its number, and a vector, slice, array or string is a tuple.
Sample = bool | int | tuple["Sample", ...] | Built
#: All the arguments of a call, or all that it gives back.
Samples = tuple[Sample, ...]


def inside(sample: Sample) -> Samples:
    """Return a sample's fields or elements."""
    return sample.fields if isinstance(sample, Built) else sample if isinstance(sample, tuple) else ()


def leaves(sample: Sample) -> Iterator[Sample]:
    """Yield a sample, and all that is inside it."""
    yield sample
    for inner in inside(sample):
        yield from leaves(inner)
