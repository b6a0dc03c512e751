"""How many lines the steps may take: those of one query, and those of one file."""

from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import TypeVar

from lift import limits
from lift.chain.steps import Case, Choose, Forall, Lemma, Split, Step, walk
from lift.verus.scopes.layout import Layout

_T = TypeVar("_T")
#: The lines that a step takes besides its formula, and the characters of a formula that fill a line.
_LINES = {Split: 0, Case: 1, Choose: 2, Forall: 2, Lemma: 7}
_WIDTH = 70


class Brevity(IntEnum):
    #: Every instance, definition and bound that the proof rests on, in the cases in which it does.
    FULL = 0
    #: Only what removes a leap. An instance is stated once, with its side conditions, and not in each case.
    TERSE = 1
    #: The same, in lemmas wherever a contract can be written. Each lemma has a resource limit of its own.
    APART = 2


def lines(steps: Iterable[Step]) -> int:
    """About how many some spelled steps will take."""
    return sum(_LINES.get(type(step), 1) + step.expr.size // _WIDTH for step in walk(steps))


def allowance(layout: Layout) -> int:
    """The lines that a query's steps may take in full: as many as its function or loop has."""
    return max(limits.QUERY_LINES, layout.source.text.count("\n", layout.region.start, layout.region.end))


def excess(original: str, lifted: str, *, is_terse: bool) -> int:
    """The lines that a file's steps have past its budget. Terse steps stay in a short file, however many."""
    own = original.count("\n")
    if is_terse and own <= limits.LONG_FILE_LINES:
        return 0
    return lifted.count("\n") - own - max(own, limits.FILE_LINES)


def longest(sizes: Mapping[_T, int], wanted: int) -> Iterator[_T]:
    """The fewest whose sizes add up to what is wanted."""
    for item in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if wanted > 0 and sizes[item]:
            wanted -= sizes[item]
            yield item
