"""What a query's piece takes from the sources, so that it is still good after an edit to something else.

It takes the text of its own function, the declarations by which it finds names, and the lines that it cites.
The first two go into its key. The last are known only afterwards, and are looked up again when it is reused.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

from lift.cache import code_version, digest
from lift.checking.memo import remembered
from lift.errors import VcotError
from lift.lifter.pieces import Piece, Result
from lift.lifter.printer.notes import Citation, Note
from lift.verus.scopes.sources import Sources
from lift.verus.source import Function, Source, walk
from lift.verus.spans import LogSpan

#: A stretch of a file: how many functions start before its end, how many stretches have that number before
#: it, and the hash of its text. The functions are among the declarations, so they keep their numbers.
_Mark = tuple[int, int, str]


@dataclass(frozen=True)
class Kept:
    piece: Piece
    #: For each line that it names, the stretch that had it, and how far into that it was.
    lines: Mapping[tuple[str, int], tuple[_Mark, int]]


class Landmarks:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._run = sources, sources.run
        self._stretches = cache(lambda file: _Stretches(sources[file]))

    def declarations(self) -> dict[str, str]:
        """A hash for each file, in which no contract, body, comment or white space has a part."""
        files = sorted(self._run.program.files.items())
        key = ("declarations", code_version())
        return {file: remembered((*key, file, text), partial(self._declared, file)) for file, text in files}

    def _declared(self, file: str) -> str:
        with suppress(VcotError):  # A file that cannot be parsed is reported if a query needs it.
            if file.endswith(".rs"):
                return digest(" ".join(_declared(self._sources[file])))
        return digest(self._run.program.files[file])

    def around(self, span: LogSpan | None) -> object:
        """The lines of the function at a span, and where among them it is."""
        file, function = self._sources.function_at(span)
        if span is None or file is None:
            return span
        source = self._sources[file]
        first, last = _lines(source, function) if function else (span.line, span.end_line)
        text = source.text[source.offset(first, 1) : source.offset(last + 1, 1)]
        return span.path, text, span.line - first, span.column

    def kept(self, piece: Piece) -> Kept:
        named = {(cited.file, cited.line) for cited in piece.citations() if cited.file and cited.line}
        for span in (span for result in piece.results for span in _spans(result)):
            if span and (file := self._run.file_of(span.path)):
                named |= {(file, span.line), (file, span.end_line)}
        return Kept(piece, {(file, line): self._stretches(file).at(line) for file, line in sorted(named)})

    def moved(self, kept: Kept) -> Piece | None:
        """The piece with today's lines. None if one that it names was edited."""
        new = {}
        for (file, line), (mark, offset) in kept.lines.items():
            if (start := self._stretches(file).starts.get(mark)) is None:
                return None
            new[file, line] = start + offset

        def span(old: LogSpan | None) -> LogSpan | None:
            if old is None or not (file := self._run.file_of(old.path)):
                return old
            return old._replace(line=new[file, old.line], end_line=new[file, old.end_line])

        def cite(old: tuple[Citation, ...]) -> tuple[Citation, ...]:
            return tuple(replace(c, line=new[c.file, c.line]) if c.file and c.line else c for c in old)

        def note(old: Note) -> Note:
            return replace(old, premises=cite(old.premises))

        def result(old: Result) -> Result:
            goal, unit = old.obligation, replace(old.unit, span=span(old.unit.span))
            if origin := goal.origin:
                goal = replace(goal, origin=replace(origin, span=span(origin.span), at=span(origin.at)))
            return replace(old, unit=unit, obligation=goal, closing=cite(old.closing))

        is_in_place = all(line == new[file, line] for file, line in new)
        return kept.piece if is_in_place else kept.piece.copy(note, result)


class _Stretches:
    """A file, cut where each function starts and ends, and where its body starts."""

    def __init__(self, source: Source) -> None:
        cuts = {1, source.position(len(source.text))[0] + 1}
        for function in source.functions:
            first, last = _lines(source, function)
            cuts |= {first, last + 1, source.position(function.body.start)[0] + 1 if function.body else first}
        #: The first line of each.
        self.starts: dict[_Mark, int] = {}
        seen = Counter[int]()
        for first, after in pairwise(sorted(cuts)):
            start, end = source.offset(first, 1), source.offset(after, 1)
            number = bisect_right(source.functions, end - 1, key=lambda function: function.start)
            self.starts[number, seen[number], digest(source.text[start:end])] = first
            seen[number] += 1
        self._marks = list(self.starts)

    def at(self, line: int) -> tuple[_Mark, int]:
        mark = self._marks[bisect_right(self._marks, line, key=self.starts.__getitem__) - 1]
        return mark, line - self.starts[mark]


def _lines(source: Source, function: Function) -> tuple[int, int]:
    return source.position(function.start)[0], source.position(function.end - 1)[0]


def _spans(result: Result) -> Iterator[LogSpan | None]:
    origin = result.obligation.origin
    yield from (result.unit.span, *((origin.span, origin.at) if origin else ()))


def _declared(source: Source) -> Iterator[str]:
    """A body that has an item of its own stays, as that may implement a trait."""
    starts = [item.start for item in source.items if item.kind != "use"]
    hidden = [
        (function.signature.end, function.end)
        for function in source.functions
        if bisect_right(starts, function.signature.end) == bisect_right(starts, function.end - 1)
    ]
    for token in walk(source.tokens):
        before = bisect_right(hidden, token.start, key=lambda span: span[0])
        if not (before and token.start < hidden[before - 1][1]):
            yield token.text
