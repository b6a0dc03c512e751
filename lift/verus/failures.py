"""The functions whose proofs Verus rejects, as its logs show them.

Verus asks Z3 for a reason or a model after any answer but `unsat`, so a log tells which queries failed.
Only a bit-vector query leaves no such trace.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from lift.errors import VcotError
from lift.kernel.symbols import LABEL
from lift.verus.logs import REPEATED, Log
from lift.verus.programs import Program
from lift.verus.source import Function, parsed
from lift.verus.spans import log_span

#: What a log has after a query that Z3 did not prove.
FAILED = re.compile(r"^ *\((?:get-model|get-info :reason-unknown)\)", re.MULTILINE)
_HEADING = re.compile(r"^;; ((?:Function|Spec|Check)-[\w-]+) (.+)\n;; (.+)$", re.MULTILINE)
_RULED_OUT = re.compile(rf"\(get-model\)\s*\(assert\s*\(not ({re.escape(LABEL)}\d+)\)")


@dataclass(frozen=True)
class Failure:
    """A function that does not verify, with its first error. The place is in the function's own text."""

    function: str
    file: str
    line: int
    column: int
    message: str
    #: The spans of all queries in that text, as the logs have them.
    queries: tuple[str, ...] = ()
    #: The functions that verify and are written in that text: inside it, or by the same macro.
    shared_with: tuple[str, ...] = ()

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        """Read one back from a table or from JSON."""
        place = str(stored["file"]), int(stored["line"]), int(stored["column"])
        lists = (tuple(map(str, stored[key])) for key in ("queries", "shared_with"))
        return cls(str(stored["function"]), *place, str(stored["message"]), *lists)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    @property
    def error(self) -> VcotError:
        remedy = f"Left out with it, as part of its text: {', '.join(self.shared_with)}"
        problem = f"`{self.function}` does not verify: {self.message}"
        return VcotError(problem, self.place, remedy if self.shared_with else "")

    def text(self, program: Program) -> "Text":
        """Return where the function is written."""
        return text_at(program, self.file, self.line, self.column)

    def moved(self, original: Program, lifted: Program) -> Self:
        """Return it with its place in a lifted program, which has its text unchanged."""
        own, source = self.text(original), parsed(original.files[self.file], self.file)
        rank = source.text.count(code := own.code(original), 0, own.start)
        starts = [match.start() for match in re.finditer(re.escape(code), lifted.files[self.file])]
        if rank >= len(starts):
            return self
        offset = starts[rank] + source.offset(self.line, self.column) - own.start
        line, column = parsed(lifted.files[self.file], self.file).position(offset)
        return replace(self, line=line, column=column)


class Text(NamedTuple):
    """Where a function is written. For a constant, or one that a macro makes up, that is an item."""

    file: str
    start: int
    end: int
    function: Function | None

    def holds(self, other: "Text") -> bool:
        return self.file == other.file and self.start <= other.start and other.end <= self.end

    def code(self, program: Program) -> str:
        return program.files[self.file][self.start : self.end]


class Asked(NamedTuple):
    """A query of a log. `error` is empty unless the log shows that it failed."""

    function: str
    span: str
    error: str
    has_obligation: bool
    is_bit_vector: bool
    #: The labels of the obligations that Verus has reported.
    refuted: tuple[str, ...]


def text_at(program: Program, file: str, line: int, column: int) -> Text:
    """Return the innermost function around a place, or else the innermost item, or else the file."""
    source = parsed(program.files[file], file)
    offset = source.offset(line, column)
    function = source.function_at(offset)
    part = function or next((item for item in source.items[::-1] if item.start <= offset < item.end), None)
    return Text(file, part.start, part.end, function) if part else Text(file, 0, len(source.text), None)


def asked_in(logs: Iterable[Log]) -> Iterator[Asked]:
    """Yield the queries that decide Verus's verdict. No formula is read for that."""
    for log in logs:
        head, *parts = _HEADING.split(log.smt)
        is_bit_vector = ";; query spun off because: bitvector" in head
        for kind, function, span, script in zip(*(parts[n::4] for n in range(4)), strict=True):
            if "(check-sat)" in script and not re.fullmatch(REPEATED, kind):
                has_obligation, refuted = (
                    f"(declare-const {LABEL}" in script,
                    tuple(_RULED_OUT.findall(script)),
                )
                yield Asked(function, span, _error_in(script), has_obligation, is_bit_vector, refuted)


def _error_in(script: str) -> str:
    """Verus rules out the label of a failed obligation, whose comment is the error."""
    if not FAILED.search(script):
        return ""
    label = _RULED_OUT.search(script)
    if said := label and re.search(rf";; (.+)\n *\(declare-const {re.escape(label[1])} ", script):
        return said[1]
    return "Z3 does not prove it" if "(get-model)" in script else "Resource limit (rlimit) exceeded"


def logged_failures(
    program: Program, logs: Iterable[Log], file_of: Callable[[str], str | None], blamed: Collection[Text] = ()
) -> tuple[Failure, ...] | None:
    """Return the functions with a failed query, each at that query. None if one is not in the program.

    A bit-vector query counts as failed if its function is `blamed` by one of Verus's errors.
    """
    queries = list(asked_in(logs))
    if not blamed and not any(query.error for query in queries):
        return ()
    texts, firsts = defaultdict[Text, list[Asked]](list), dict[tuple[Text, str], Failure]()
    for query in queries:
        span = log_span(query.span)
        if span and (file := file_of(span.path)):
            texts[text := text_at(program, file, span.line, span.column)].append(query)
            if query.error or (query.is_bit_vector and text in blamed):
                first = Failure(query.function, file, span.line, span.column, query.error)
                firsts.setdefault((text, query.function), first)
        elif query.error:
            return None
    failed, found = {function for _, function in firsts}, []
    for (text, _), failure in firsts.items():
        inside = [query for other, own in texts.items() if text.holds(other) for query in own]
        others = {query.function for query in inside} - failed
        spans = {query.span for query in inside}
        found.append(replace(failure, queries=tuple(sorted(spans)), shared_with=tuple(sorted(others))))
    return tuple(sorted(found, key=lambda each: (each.file, each.line, each.column, each.function)))


def passed_over(logs: Iterable[Log], failures: Iterable[Failure]) -> tuple[Log, ...]:
    """Mark the queries of failing functions, so that a reader of the logs does not get them."""
    spans = tuple(span for failure in failures for span in failure.queries)
    return tuple(replace(log, passed_over=spans) for log in logs)


def proves_something(logs: Iterable[Log], failures: Iterable[Failure]) -> bool:
    """Tell whether a function that verifies has an obligation."""
    spans = {span for failure in failures for span in failure.queries}
    return any(query.has_obligation and query.span not in spans for query in asked_in(logs))
