"""A lifted query as bytes, for another process or for a later run after an edit to something else.

It takes the text of its own function, the declarations by which it finds names, and the lines that it cites.
The first two go into its key. The last are known only afterwards, and are looked up again when it is reused.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any

from lift.cache import code_version, digest
from lift.chain.expressions import Expr, node
from lift.chain.storage import TermTable, terms_of
from lift.chain.uses import Use
from lift.checking.memo import remembered
from lift.errors import VcotError
from lift.kernel.symbols import LABEL
from lift.lifter.outcome import LiftedQuery
from lift.packing import pack, unpack
from lift.smt.terms import Binder, Term, Variable
from lift.verus.contents import Contents, Entry
from lift.verus.obligations import Hypothesis
from lift.verus.scopes.sources import Sources
from lift.verus.source import Block, Function, Source, Span, Statement, walk
from lift.verus.spans import LogSpan, log_span

#: A stretch of a file: how many functions start before its end, how many stretches have that number before
#: it, and the hash of its text. The functions are among the declarations, so they keep their numbers.
_Mark = tuple[int, int, str]
#: A path as the logs have it, and a line.
_Line = tuple[str, int]


@dataclass(frozen=True)
class Kept:
    log: str
    index: int
    span: LogSpan | None
    #: Its terms as a table, and the rest. Blocks, statements and offsets count from its function's start.
    terms: list[list[object]]
    packed: bytes
    #: Where each line that it names is now, and the stretch that has it, with how far into that it is.
    lines: Mapping[_Line, tuple[int, _Mark, int]]


class Keeper:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._run = sources, sources.run
        self._stretches = cache(lambda file: _Stretches(sources[file]))

    @cached_property
    def declarations(self) -> str:
        """A hash of all files, in which no contract, body, comment or white space has a part."""
        files, key = sorted(self._run.program.files.items()), ("declarations", code_version())
        return digest(
            [(file, remembered((*key, file, text), partial(self._declared, file))) for file, text in files]
        )

    def key(self, contents: Contents, entry: Entry, is_concise: bool) -> str:
        """The AIR and SST logs need only be whole: they follow from the source, and are full of positions."""
        run, query = self._run, entry.query
        setting = code_version(), run.verus_version, run.span_prefix, run.program.root, self.declarations
        labels = [c.comments[:1] for c in query.commands[query.scope or 0 :] if c.subject.startswith(LABEL)]
        heading = entry.kind, entry.function, entry.rank, entry.occurrence, contents.prover
        logs = bool(contents.checks), bool(contents.sst)
        return digest(
            (
                "query",
                is_concise,
                setting,
                query.text,
                labels,
                heading,
                self._around(log_span(entry.span)),
                logs,
            )
        )

    def keep(self, query: LiftedQuery) -> Kept:
        table, named, (start, parts) = TermTable(), dict[_Line, None](), self._parts(query.span)
        numbers = {part: number for number, part in enumerate(parts)}

        def span(own: LogSpan) -> tuple[object, ...]:
            named.update({(own.path, own.line): None, (own.path, own.end_line): None})
            return "span", *own

        splits: dict[type, Callable[[Any], tuple[object, ...]]] = {
            **dict.fromkeys([Term, Variable, Binder], lambda term: ("term", table.number(term))),
            **dict.fromkeys([Block, Statement], lambda part: ("part", numbers[part])),
            Span: lambda own: ("offsets", own.start - start, own.end - start),
            LogSpan: span,
            Expr: lambda expr: ("expr", expr.origin, expr.form, expr.type, expr.label, *expr.args),
            Use: lambda use: ("use", *(getattr(use, field.name) for field in fields(Use))),
            Hypothesis: lambda own: ("hypothesis", own.term, own.conditions, own.origin, None),
        }
        packed = pack(query, splits)
        files = ((self._run.file_of(path), path, line) for path, line in named)
        lines = {(path, line): (line, *self._stretches(file).at(line)) for file, path, line in files if file}
        return Kept(query.log, query.index, query.span, table.rows, packed, lines)

    def moved(self, kept: Kept, contents: Contents, entry: Entry) -> Kept | None:
        """Return what an earlier run has kept, with today's lines. None if one that it names was edited."""
        lines = {}
        for (path, line), (_, mark, offset) in kept.lines.items():
            if (start := self._stretches(self._run.file_of(path)).starts.get(mark)) is None:
                return None
            lines[path, line] = start + offset, mark, offset
        return replace(kept, log=contents.log.name, index=entry.index, span=log_span(entry.span), lines=lines)

    def open(self, kept: Kept) -> LiftedQuery:
        (start, parts), now = self._parts(kept.span), {old: new[0] for old, new in kept.lines.items()}

        def span(path: str, line: int, column: int, end_line: int, *rest: Any) -> LogSpan:
            return LogSpan(
                path, now.get((path, line), line), column, now.get((path, end_line), end_line), *rest
            )

        makers: dict[str, Callable[..., object]] = {
            "term": terms_of(kept.terms).__getitem__,
            "part": parts.__getitem__,
            "offsets": lambda first, last: Span(start + first, start + last),
            "span": span,
            "expr": lambda origin, *rest: node(*rest, origin=origin),
            "use": Use,
            "hypothesis": Hypothesis,
        }
        query: LiftedQuery = unpack(kept.packed, lambda kind, *args: makers[kind](*args))
        return replace(query, log=kept.log, index=kept.index)

    def _parts(self, span: LogSpan | None) -> tuple[int, list[Block | Statement]]:
        """Return where the function at a span starts, and its blocks and statements."""
        _, function = self._sources.function_at(span)
        blocks = function.body.walk() if function and function.body else ()
        parts = list[Block | Statement]()
        for block in blocks:
            parts += (block, *block.statements)
        return function.start if function else 0, parts

    def _declared(self, file: str) -> str:
        with suppress(VcotError):  # A file that cannot be parsed is reported if a query needs it.
            if file.endswith(".rs"):
                return digest(" ".join(_declared(self._sources[file])))
        return digest(self._run.program.files[file])

    def _around(self, span: LogSpan | None) -> object:
        """Return the lines of the function at a span, and where among them it is."""
        file, function = self._sources.function_at(span)
        if span is None or file is None:
            return span
        source = self._sources[file]
        first, last = _lines(source, function) if function else (span.line, span.end_line)
        text = source.text[source.offset(first, 1) : source.offset(last + 1, 1)]
        return span.path, text, span.line - first, span.column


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
