"""Compare a program with its original, token by token, leaving out proof and whatever is only layout."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from lift.audit.case import Case
from lift.audit.findings import one_line
from lift.checking.spelling import qualified
from lift.verus.scopes.sources import read_sources
from lift.verus.source import Block, Function, Node, Source
from lift.verus.source.essence import essence, flattened
from lift.verus.source.ghosts import ghost_spans


def counterparts(case: Case) -> Iterator[tuple[Source, Source]]:
    """Each file of the original with the same file now. Two single files go together whatever their names."""
    original = case.subject.original
    for file, theirs in read_sources(original, {}).items() if original else ():
        assert original is not None
        now = case.program.root if file == original.root else file
        if now not in case.unparsed:
            yield theirs, case.sources.get(now) or Source("", case.program.root, (), (), (), ())


def paired(theirs: Source, ours: Source) -> Iterator[tuple[Function | None, Function | None]]:
    """Functions by their full name; those that share one go in order."""
    left: dict[str, list[Function]] = {}
    for function in ours.functions:
        left.setdefault(qualified(function), []).append(function)
    for function in theirs.functions:
        same = left.get(qualified(function))
        yield function, same.pop(0) if same else None
    yield from ((None, function) for rest in left.values() for function in rest)


def executable(source: Source, body: Block) -> list[Node]:
    return essence(source.nodes_between(body.start, body.end), ghost_spans(source, body))


def differences(
    theirs: Source, before: Sequence[Node], ours: Source, after: Sequence[Node]
) -> list[tuple[str, int, str]]:
    """The lines on which tokens differ: "-" in the original or "+" now, an offset, and the line."""
    (old, old_offsets), (new, new_offsets) = _words(before), _words(after)
    lines: dict[tuple[str, int], tuple[str, int, str]] = {}
    for change, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        sides = (("-", theirs, old_offsets[a:b]), ("+", ours, new_offsets[c:d])) if change != "equal" else ()
        for sign, source, offset in ((sign, text, one) for sign, text, offsets in sides for one in offsets):
            line = source.position(offset)[0]
            text = source.text[source.offset(line, 1) : source.offset(line + 1, 1)]
            lines.setdefault((sign, line), (sign, offset, f"{sign} line {line}: {one_line(text)}"))
    return list(lines.values())


def _words(nodes: Sequence[Node]) -> tuple[list[str], list[int]]:
    tokens = flattened(nodes)
    return [token.text for token in tokens], [token.start for token in tokens]
