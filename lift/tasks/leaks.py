"""Finds where a task gives its own answer away: in a copy of a removed block, or in a comment."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from lift.tasks.model import Hole, Task
from lift.tasks.steps import parsed, steps_between
from lift.verus.source import Node, Source, Span, walk

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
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
    for hole in holes:
        removed = [(h.reference_start, h.reference_end) for h in holes if h.file == hole.file]
        source = parsed(files[hole.file], hole.file)
        for kind, span in _echoes(source, hole.reference_start, hole.reference_end, hole.kind):
            if not any(start < span.end and span.start < end for start, end in removed):
                yield Leak(hole, kind, span)
                break


@lru_cache(maxsize=4096)
def _echoes(source: Source, start: int, end: int, kind: str) -> list[tuple[str, Span]]:
    function = source.function_at(end - 1)
    if kind == "lemma" and function and function.body:
        start, end = function.body.start + 1, function.body.end - 1
    claims = {_squashed(source[step.claim]) for step in steps_between(source, start, end)}
    claims = {claim for claim in claims if len(claim) >= _SHORTEST_CLAIM}
    comments = [span for span, text in _comments(source) if any(claim in text for claim in claims)]
    return [("copy", span) for span in _copies(source, start, end)] + [("comment", span) for span in comments]


def _copies(source: Source, start: int, end: int) -> Iterator[Span]:
    """Where the same tokens stand, whatever their layout and comments."""
    tokens, texts, places = _flat(source)
    first, after = (bisect_left(tokens, offset, key=lambda token: token.start) for offset in (start, end))
    wanted = texts[first:after]
    if wanted[-1:] == [";"]:
        wanted.pop()
    for index in places[wanted[0]] if wanted else ():
        if index != first and texts[index : index + len(wanted)] == wanted:
            yield Span(tokens[index].start, tokens[index + len(wanted) - 1].end)


@lru_cache(maxsize=16)
def _flat(source: Source) -> tuple[list[Node], list[str], dict[str, list[int]]]:
    """The tokens in order with their brackets, their texts, and the indices of each text."""
    nodes = list(walk(source.tokens))
    closers = [Node("punct", _CLOSERS[n.text], n.end - 1, n.end) for n in nodes if n.kind == "group"]
    tokens = sorted(nodes + closers, key=lambda token: token.start)
    places: dict[str, list[int]] = {}
    for index, token in enumerate(tokens):
        places.setdefault(token.text, []).append(index)
    return tokens, [token.text for token in tokens], places


@lru_cache(maxsize=16)
def _comments(source: Source) -> list[tuple[Span, str]]:
    return [(Span(comment.start, comment.end), _squashed(comment.text)) for comment in source.comments]


def _squashed(text: str) -> str:
    return "".join(text.split())
