"""Finds where a task gives its own answer away: in a copy of a removed block, or in a comment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from lift.tasks.blocks import PROOF_KINDS
from lift.tasks.model import Hidden, Hole, Task
from lift.tasks.regions import Regions
from lift.tasks.steps import flat_tokens, steps_between, tokens_between
from lift.verus.source import Source, Span, parsed

_SHORTEST_CLAIM = 8  # `i <= n` in a comment tells nothing that the code does not.


@dataclass(frozen=True)
class Leak:
    """The answer to `hole` can be read at `span` of the ground truth, which the task leaves in place."""

    hole: Hole
    kind: str  # "copy" or "comment"
    span: Span


def leaked_holes(task: Task) -> list[Leak]:
    """The first leak of each hole that has one."""
    return list({leak.hole: leak for leak in reversed(list(leaks(task)))}.values())[::-1]


def leaks(task: Task) -> Iterator[Leak]:
    """Those in the hole's own file, as far as the prompt shows it."""
    hidden = Regions((task.file, start, end) for _, start, end in task.hidden)
    removed, files = Regions.of_holes(task.holes), task.solved.files
    for hole in task.holes:
        source = parsed(files[hole.file], hole.file)
        first, last = task.part or (0, len(source.text))
        for kind, span in _echoes(source, hole.reference_start, hole.reference_end, hole.kind):
            is_gone = removed.touch(hole.file, *span) or hidden.touch(hole.file, *span)
            if first <= span.start < last and not is_gone:
                yield Leak(hole, kind, span)


def mended(task: Task) -> Task | None:
    """The task with what leaks left out of its prompt; None if that is not proof, or holds a hole."""
    source, hidden = parsed(task.reference, task.file), list[Hidden]()
    removed = Regions.of_holes(task.holes)
    for leak in sorted(leaks(task), key=lambda leak: (leak.span.start, -leak.span.end)):
        found = Hidden("comment", *leak.span) if leak.kind == "comment" else _proof_around(source, leak)
        if found is None or removed.touch(task.file, found.start, found.end):
            return None
        while hidden and found.start < hidden[-1].end:
            last = hidden.pop()
            kind = max(last, found, key=lambda each: each.end - each.start).kind
            found = Hidden(kind, min(last.start, found.start), max(last.end, found.end))
        hidden.append(found)
    return replace(task, hidden=tuple(hidden))


def _proof_around(source: Source, leak: Leak) -> Hidden | None:
    """The whole statements, or the clauses of a loop, that hold a copy."""
    (start, end), trail = leak.span, source.trail(leak.span.start)
    block, statement = trail[-1] if trail else (None, None)
    if block is None or statement is None or block.mode == "spec":
        return None
    if leak.hole.kind == "invariant":
        clauses = [clause for clause in statement.clauses if clause.start < end and start < clause.end]
        return Hidden("invariant", clauses[0].start, clauses[-1].end) if clauses else None
    own = [each for each in block.statements if each.start < end and start < each.end]
    if not block.braced or not (block.ghost or all(each.kind in PROOF_KINDS for each in own)):
        return None
    return Hidden("assertion", own[0].start, own[-1].end)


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
