"""The values that are tried for a quantifier's variable when there are too many to try them all."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, product

from lift.audit.evaluation.library import Unknown, bounds_of
from lift.audit.evaluation.samples import Built, Sample, leaves
from lift.verus.types import CHAR, SEQ, VEC, Type

Bounds = tuple[int | None, int | None]
#: The most numbers, and the most other values, that are tried for a quantifier with one variable.
_NUMBERS, _OTHERS = 48, 400
_ALPHABET = 7


def is_number(type_: Type) -> bool:
    return type_.is_integer or type_ == CHAR


class Candidates:
    def __init__(self, samples: Sequence[Sample]) -> None:
        """`samples` are the values that a formula is about. A witness is likely made of their parts."""
        parts = list(dict.fromkeys(part for sample in samples for part in leaves(sample)))
        self._numbers = [part for part in parts if type(part) is int]
        self._sequences = [part for part in parts if isinstance(part, tuple)]
        self._longest = max(map(len, self._sequences), default=2)

    def of(self, type_: Type, bounds: Bounds, variables: int) -> Iterator[Sample]:
        """Yield values of a type, fewer the more `variables` there are. A sequence's length has `bounds`."""
        most = _NUMBERS if is_number(type_) else _OTHERS
        return islice(self._values(type_, bounds), max(round(most ** (1.5 / (variables + 0.5))), 3))

    def _values(self, type_: Type, bounds: Bounds) -> Iterator[Sample]:
        if is_number(type_):
            return self._integers(*bounds)
        if type_.name == "bool":
            return iter((False, True))
        if type_.name in (SEQ, VEC):
            return self._sequences_of(type_.args[0].bare, *bounds)
        if type_.name == "tuple":
            return (Built("", each) for each in product(*(self._alphabet(arg.bare) for arg in type_.args)))
        raise Unknown

    def _integers(self, low: int | None, high: int | None) -> Iterator[int]:
        start = max(low, 0) if low is not None and (high is None or high >= 0) else min(high or 0, 0)
        near = (number + step for step in (1, -1) for number in self._numbers)
        first = chain((start, start + 1), self._numbers, range(start, start + 6), (start - 1,), near)
        found = dict.fromkeys(chain(first, range(start, start + _NUMBERS), range(start, start - 4, -1)))
        return (n for n in found if (low is None or low <= n) and (high is None or n <= high))

    def _alphabet(self, type_: Type) -> list[Sample]:
        if type_.is_integer:  # Indices and counts, and then the values at hand.
            return list(dict.fromkeys([*range(4), *filter(type_.holds, self._numbers), 4, 5]))[:_ALPHABET]
        bounds = bounds_of(type_) if type_ == CHAR else (None, None)
        return list(islice(self._values(type_, bounds), _ALPHABET))

    def _sequences_of(self, element: Type, low: int | None, high: int | None) -> Iterator[Sample]:
        shortest, alphabet = max(low or 0, 0), self._alphabet(element)
        longest = max(shortest, self._longest) + 1
        lengths = range(shortest, (longest if high is None else min(longest, high)) + 1)
        yield from (
            each
            for each in self._sequences
            if len(each) in lengths and all(type(part) is int and element.holds(part) for part in each)
        )
        for length in lengths if shortest <= _OTHERS else ():
            width = next((n for n in range(len(alphabet), 2, -1) if n**length <= _OTHERS), 2)
            yield from product(alphabet[:width], repeat=length)
