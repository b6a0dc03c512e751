"""Finds where a task gives its own answer away: in a copy of a removed block, or in a comment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from lift.tasks.model import Hole, Task
from lift.tasks.regions import Regions
from lift.tasks.steps import flat_tokens, parsed, steps_between, tokens_between
from lift.verus.source import Source, Span

_SHORTEST_CLAIM = 8  # `i <= n` in a comment tells nothing that the code does not.


@dataclass(frozen=True)
class Leak:
    """The answer to `hole` can be read at `span` of the ground truth, which the task leaves in place."""

    hole: Hole
    kind: str  # "copy" or "comment"
    span: Span


def leaked_holes(task: Task) -> list[Leak]:
    return list(leaks(task.solved.files, task.holes))


def leaks(files: Mapping[str, str], holes: Sequence[Hole]) -> Iterator[Leak]:
    """The first leak of each hole that has one in its own file."""
    removed = Regions.of_holes(holes)
    for hole in holes:
        source = parsed(files[hole.file], hole.file)
        for kind, span in _echoes(source, hole.reference_start, hole.reference_end, hole.kind):
            if not removed.touch(hole.file, *span):
                yield Leak(hole, kind, span)
                break


@lru_cache(maxsize=4096)
def _echoes(source: Source, start: int, end: int, kind: str) -> list[tuple[str, Span]]:
    function = source.function_at(end - 1)
    if kind == "lemma" and function and function.body:
        start, end = function.body.start + 1, function.body.end - 1
    claims = {_squashed(source[step.claim]) for step in steps_between(source, start, end)}
    claims = {claim for claim in claims if len(claim) >= _SHORTEST_CLAIM}
    comments = sorted(
        span for text, spans in _comments(source).items() for c in claims if c in text for span in spans
    )
    return [("copy", span) for span in _copies(source, start, end)] + [("comment", span) for span in comments]


def _copies(source: Source, start: int, end: int) -> Iterator[Span]:
    """Where the same tokens stand, whatever their layout and comments."""
    tokens, places, own = flat_tokens(source), _places(source), tokens_between(source, start, end)
    wanted = [tokens[index].text for index in own]
    if wanted[-1:] == [";"]:
        wanted.pop()
    if not wanted:
        return
    rarest = min(range(len(wanted)), key=lambda index: len(places[wanted[index]]))
    for first in (index - rarest for index in places[wanted[rarest]]):
        copy = tokens[max(first, 0) : first + len(wanted)]
        if first != own.start and [token.text for token in copy] == wanted:
            yield Span(copy[0].start, copy[-1].end)


@lru_cache(maxsize=64)
def _places(source: Source) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for index, token in enumerate(flat_tokens(source)):
        places.setdefault(token.text, []).append(index)
    return places


@lru_cache(maxsize=64)
def _comments(source: Source) -> dict[str, list[Span]]:
    comments: dict[str, list[Span]] = {}
    for comment in source.comments:
        comments.setdefault(_squashed(comment.text), []).append(Span(comment.start, comment.end))
    return comments


def _squashed(text: str) -> str:
    return "".join(text.split())
