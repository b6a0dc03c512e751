"""A program as Verus checked it: its leaps, and the obligations of each function with their places."""

from bisect import bisect_left
from collections.abc import Container, Iterable
from functools import cached_property, partial

from lift.checking.claims import Claim, Claims, Queries, origin_of
from lift.checking.each_query import Numbered
from lift.checking.leaps import Leap, leaps_of
from lift.checking.spelling import qualified
from lift.checking.trust import own_functions
from lift.checking.verify import Verdict
from lift.kernel.goals import Goals
from lift.tasks.stubs import function_around
from lift.verus.air import Event
from lift.verus.align import Origin
from lift.verus.contents import Contents, Entry
from lift.verus.diagnostics import Diagnostic
from lift.verus.obligations import Unit, read_unit
from lift.verus.runs import Run
from lift.verus.source import Block, Function, Source, Span, parse, parsed, walk
from lift.verus.source.essence import essence
from lift.verus.source.ghosts import ghost_spans, type_annotations
from lift.verus.spans import LogSpan, log_span

#: A file, and a function's name with its inline modules, type and trait.
Name = tuple[str, str]


class Check:
    """An obligation. It has no `label` if Verus left it out of the query, as after `assert(false)`."""

    def __init__(
        self, function: "CheckedFunction", unit: Unit, event: Event | None, label: str | None
    ) -> None:
        self.function, self.unit, self.event, self.label = function, unit, event, label
        self.origin, self.loop = origin_of(event), function.loop_of(unit)
        self.place = function.position(self.origin.at), self.origin.position

    @property
    def claim(self) -> Claim | None:
        context = self.function.claims.get(self.loop)
        return context.by_event.get(self.event) if context and self.event else None

    def is_among(self, leaps: Iterable[Leap]) -> bool:
        return any((x.log, x.query, x.label) == (self.unit.log, self.unit.index, self.label) for x in leaps)


class Checked:
    """`effort` limits Z3's resource count for the leaps of each query."""

    def __init__(self, verdict: Verdict, effort: int | None = None) -> None:
        self.verdict, self.run, self.effort = verdict, verdict.run, effort
        self.logged = own_functions(self.run)
        self._leaps: dict[Name, list[Leap]] = {}

    @cached_property
    def functions(self) -> dict[Name, "CheckedFunction"]:
        """Those that have a query. One that a macro writes goes by Verus's name for it."""
        found: dict[Name, CheckedFunction] = {}
        for contents in map(Contents, self.run.logs):
            for entry in contents.entries.values():
                span = log_span(entry.span)
                written = self._written_at(self.run.file_of(span.path), *span[1:3]) if span else None
                name = name_of(*written) if written else ("", entry.function)
                if name not in found:
                    found[name] = CheckedFunction(self.run, name, *(written or (parse(""), None)))
                found[name].entries.append((contents, entry))
        return found

    def _written_at(self, file: str | None, line: int, column: int) -> tuple[Source, Function] | None:
        source = parsed(self.run.program.files[file], file) if file else None
        function = source.function_at(source.offset(line, column)) if source else None
        return (source, function) if source and function and function not in source.templates else None

    def checks(self, names: Container[Name]) -> list[Check]:
        return [check for name, own in self.functions.items() if name in names for check in own.checks]

    def queries(self, names: Iterable[Name]) -> list[Numbered]:
        entries = (pair for name in names if name in self.functions for pair in self.functions[name].entries)
        return [(contents.log, entry.index, entry.query) for contents, entry in entries]

    def leaps(self, names: Container[Name] | None = None) -> list[Leap]:
        """Return the leaps of some functions, or of all. An obligation that fails is one too."""
        wanted = [name for name in self.functions if names is None or name in names]
        new = [name for name in wanted if name not in self._leaps]
        ask = partial(leaps_of, self.run.z3, self.effort)
        self._leaps |= {n: [leap for each in self.queries([n]) for leap in ask(*each)] for n in new}
        return [leap for name in wanted for leap in self._leaps[name]]

    @cached_property
    def errors(self) -> dict[Name | None, Diagnostic]:
        """The first error of each function, and under None one that is in no function.

        A failed call also has a span at the callee's clause, and a failed exit at a trait's.
        """
        found: dict[Name | None, Diagnostic] = {}
        for error in self.verdict.errors:
            is_exit = error.message.startswith("postcondition")
            spans = sorted((s for s in error.spans if s.file), key=lambda span: span.primary == is_exit)
            written = self._written_at(spans[0].file, spans[0].line, spans[0].column) if spans else None
            found.setdefault(written and name_of(*written), error)
        return found


class CheckedFunction:
    """The queries of one function, which are read when they are first asked for."""

    def __init__(self, run: Run, name: Name, source: Source, function: Function | None) -> None:
        self.run, self.name, self.source, self.function = run, name, source, function
        self.entries: list[tuple[Contents, Entry]] = []
        self._body = function.body if function and function.mode == "exec" else None
        self.loops = loops_in(self._body)
        self.nodes = source.nodes_between(function.start, function.end) if function else []

    @cached_property
    def units(self) -> dict[Unit, Goals]:
        units = (read_unit(contents, entry, contents.sst) for contents, entry in self.entries)
        return {unit: Goals(unit.query) for unit in units}

    @cached_property
    def checks(self) -> list[Check]:
        found = []
        for unit in self.units:
            labels = {each.event: each.label for each in unit.obligations}
            found += [Check(self, unit, e, labels.get(e)) for e in unit.events if e.node[0] == "assert"]
            found += [Check(self, unit, None, each.label) for each in unit.obligations if not each.event]
        return found

    @cached_property
    def claims(self) -> dict[int | None, Claims]:
        """What the query of each isolated loop states, and under None the function's own."""
        found: dict[int | None, Claims] = {}
        queries = Queries(self.name, self.units, found, self.is_executable)
        found |= {self.loop_of(unit): Claims(queries, unit) for unit in self.units if not unit.prover}
        return found

    def offsets(self, span: LogSpan | None) -> Span | None:
        """Return where a span is in the function's file; None if it is outside the function."""
        if span is None or self.function is None or self.run.file_of(span.path) != self.name[0]:
            return None
        start, end = self.source.offset(*span[1:3]), self.source.offset(*span[3:5])
        return Span(start, end) if self.function.start <= start < self.function.end else None

    def text_of(self, span: LogSpan | None) -> str:
        return " ".join(self.source[self.offsets(span) or Span(0, 0)].split())

    def is_executable(self, origin: Origin | None) -> bool:
        """Tell whether a statement of a query surely comes from executable code."""
        at = self.offsets(origin.span) if origin and self._body else None
        return at is not None and not any(start <= at.start < end for start, end in self._layout[0])

    def position(self, span: LogSpan | None) -> int:
        """Count the executable tokens up to the end of a span. No ghost code changes that."""
        return bisect_left(self._layout[1], at.end) if (at := self.offsets(span)) else 0

    def loop_of(self, unit: Unit) -> int | None:
        """Return the number of the loop that a query is about, if it is about one."""
        at = None if unit.prover else self.offsets(unit.span)
        is_loop = at and self._body and at.start > self._body.start
        return bisect_left(self.loops, at.start, key=lambda loop: loop.head) if at and is_loop else None

    @cached_property
    def _layout(self) -> tuple[list[Span], list[int]]:
        """The spans of its ghost code, and the offsets of its executable tokens."""
        if self._body is None:
            return [], []
        ghosts, nodes = ghost_spans(self.source, self._body), self.nodes[-1:]
        code = essence(nodes, ghosts + type_annotations(self._body))
        return ghosts, sorted(node.start for node in walk(code))


def name_of(source: Source, function: Function) -> Name:
    """A function inside another has the name of that before its own, and a `/`."""
    outer = function_around(source, function.start) or function
    return source.path, qualified(outer) + f"/{function.name}" * (outer is not function)


def words_of(source: Source, function: Function) -> set[str]:
    return {node.text for node in walk(source.nodes_between(function.start, function.end))}


def loops_in(body: Block | None) -> list[Block]:
    return sorted((b for b in (body.walk() if body else ()) if b.role == "loop"), key=lambda loop: loop.head)
