"""Recovers the holes of a task that comes as two texts, one with markers and one without."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lift import limits
from lift.tasks.model import MARKERS, Cut, Hole, holes_of

_KINDS = {marker: kind for kind, marker in MARKERS.items()}
_MARKER = re.compile("|".join(map(re.escape, _KINDS)))


def find_holes(source: str, reference: str, file: str, cuts: Sequence[Cut]) -> tuple[Hole, ...]:
    """The holes of `source`, given the blocks that `reference` has.

    If no way of filling the markers gives the reference, each is a hole whose reference is empty.
    """
    markers = list(_MARKER.finditer(source))
    # Each entry: the holes so far as (cut, offset in the source), and where the two texts go on.
    stack: list[tuple[tuple[tuple[Cut, int], ...], int, int]] = [((), 0, 0)]
    seen: set[tuple[int, int]] = set()
    while stack and len(seen) < limits.HOLE_MATCHES:
        found, here, there = stack.pop()
        if (here, there) in seen:
            continue
        seen.add((here, there))
        marker = _MARKER.search(source, here)
        if marker is None:
            if source[here:] == reference[there:]:
                return holes_of(found, reference, source)
            continue
        for cut, start in reversed(list(_choices(source, reference, file, cuts, marker, there - here))):
            if start >= here and source[here:start] == reference[there : cut.start]:
                stack.append(((*found, (cut, start)), start + len(cut.placeholder), cut.end))
    return holes_of(((Cut(_KINDS[m[0]], file, 0, 0, m[0]), m.start()) for m in markers), reference, source)


def _choices(
    source: str, reference: str, file: str, cuts: Sequence[Cut], marker: re.Match[str], shift: int
) -> Iterator[tuple[Cut, int]]:
    """What a marker may stand for, likeliest first: the block at its place, another's text, any text."""
    kind, at = _KINDS[marker[0]], marker.start() + shift
    around = min((cut for cut in cuts if cut.start <= at < cut.end), key=lambda c: at - c.start, default=None)
    function, depth = (around.function, around.loop_depth) if around else ("", 0)
    copies = []
    for cut in cuts:
        start = marker.start() - cut.placeholder.find(marker[0])
        if cut.kind != kind or start < 0 or not source.startswith(cut.placeholder, start):
            continue
        if cut.start == start + shift:
            yield cut, start
        elif reference.startswith(reference[cut.start : cut.end], start + shift):
            end = start + shift + cut.end - cut.start
            copies.append(
                (replace(cut, start=start + shift, end=end, function=function, loop_depth=depth), start)
            )
    yield from copies
    following = _MARKER.search(source, marker.end())
    rest = source[marker.end() : following.start() if following else None]
    if kind != "lemma" and (end := reference.find(rest, at)) >= 0:
        yield Cut(kind, file, at, end, marker[0], function, depth), marker.start()
