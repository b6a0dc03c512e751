"""Break the lines that are too long."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache

from lift.chain.expressions import LEVELS, Level
from lift.verus.source import Node, tokenize

#: The most columns that an added line takes, unless a single token is longer.
WIDTH = 120
_NARROWEST = 40
_TYPE_DEPTH = 4


@lru_cache(maxsize=16_384)  # A file that is past its budget, or whose steps Verus rejects, is printed again.
def wrapped(line: str, indent: int) -> list[str]:
    """A line in pieces. All but the first are to be indented one level more, unless it is a comment."""
    room = max(WIDTH - indent - 4, _NARROWEST)
    if len(line) <= room + 4:
        return [line]
    if line.startswith("//"):
        marker, _, words = line.partition(" ")
        return textwrap.wrap(words, room, initial_indent=f"{marker} ", subsequent_indent=f"{marker} ")
    opening = "{" * line.startswith("}")  # a line may close one block and open the next
    tree, comments = tokenize(opening + line + "\n}" * line.endswith("{"))
    breaks = [(rank, offset - len(opening)) for rank, offset in _breaks(tree, 0)]
    breaks += [((0, 0), comment.start - len(opening)) for comment in comments]
    pieces, start = [], 0
    while len(line) - start > room and (later := [b for b in breaks if start + 1 < b[1] < len(line) - 1]):
        fitting = [(rank, -offset) for rank, offset in later if start + room // 3 <= offset <= start + room]
        nearest = min(
            (offset for _, offset in later),
            key=lambda offset: (offset > start + room, abs(offset - start - room)),
        )
        end = -min(fitting)[1] if fitting else nearest
        pieces.append(line[start:end].strip())
        start = end
    return [*pieces, line[start:].strip()]


def _breaks(nodes: Sequence[Node], outside: int) -> Iterator[tuple[tuple[int, int], int]]:
    """The offsets at which a line may break, each with a rank: the shallowest and loosest is the least.

    The arguments of a type are deep inside. Their angle brackets, unlike a comparison, have no space around.
    """
    depth = outside
    for before, node, after in zip([None, *nodes], nodes, [*nodes[1:], None], strict=False):
        is_spaced = before and after and before.end < node.start and node.end < after.start
        if not is_spaced and set(node.text) in ({"<"}, {">"}):
            depth = max(outside, depth + _TYPE_DEPTH * (node.text.count("<") - node.text.count(">")))
        if is_spaced and (node.text in LEVELS or node.text in ("else", "=")):
            yield (depth, LEVELS.get(node.text, Level.OPEN)), node.start
        elif node.text == ".":
            yield (depth, Level.ATOM), node.start
        elif after and node.end < after.start:
            yield (
                (depth, Level.OPEN if node.text in (",", "|") or after.text == "#" else Level.ATOM),
                after.start,
            )
        if node.children:
            yield (depth + 1, Level.PREFIX), node.children[0].start
            yield from _breaks(node.children, depth + 1)
