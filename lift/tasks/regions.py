"""What a task removes, as a set of places that is quick to ask."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Self

from lift.tasks.model import Cut, Hole


class Regions:
    """Spans in files, none of which overlaps another."""

    def __init__(self, spans: Iterable[tuple[str, int, int]]) -> None:
        self._spans = sorted(spans)

    @classmethod
    def of_cuts(cls, cuts: Iterable[Cut]) -> Self:
        return cls((cut.file, cut.start, cut.end) for cut in cuts)

    @classmethod
    def of_holes(cls, holes: Iterable[Hole]) -> Self:
        """The holes' places in the ground truth."""
        return cls((hole.file, hole.reference_start, hole.reference_end) for hole in holes)

    def cover(self, file: str, start: int, end: int) -> bool:
        index = bisect_right(self._spans, (file, start), key=lambda span: span[:2]) - 1
        return index >= 0 and self._spans[index][0] == file and end <= self._spans[index][2]

    def touch(self, file: str, start: int, end: int) -> bool:
        index = bisect_left(self._spans, (file, end)) - 1
        return index >= 0 and self._spans[index][0] == file and start < self._spans[index][2]
