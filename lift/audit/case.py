"""One program under audit, and what several checks want to know of it, worked out when first asked."""

import re
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING

from lift.audit.findings import NOT_CHECKED, Finding, Place
from lift.audit.prover import Prover
from lift.checking.spelling import qualified
from lift.checking.trust import Logged, Trust, own_functions, trusted_in
from lift.checking.verify import Verdict, verify
from lift.confinement import why_code_may_not_run
from lift.errors import ParseError
from lift.kernel.paths import Goal, paths
from lift.kernel.symbols import closure_defined
from lift.limits import SOLVER_RLIMIT
from lift.smt.pruning import pruned
from lift.smt.script import Command
from lift.smt.solver import own_z3
from lift.smt.terms import Term
from lift.tasks.model import Hole, Task
from lift.tasks.scope import checked_functions
from lift.tasks.steps import ProofStatement, steps_between
from lift.verus.contents import contents_of, last_name
from lift.verus.diagnostics import Diagnostic, Span
from lift.verus.encoding.library import is_made_up
from lift.verus.failures import Failure
from lift.verus.obligations import Unit, read_unit, read_units
from lift.verus.programs import Program
from lift.verus.runs import Run
from lift.verus.scopes.sources import read_sources
from lift.verus.settings import Setting, setting_of
from lift.verus.source import Function, Source
from lift.verus.spans import LogSpan, log_span
from lift.verus.sst import shared_sst
from lift.verus.switches import goal_index
from lift.verus.verdicts import failures_of

if TYPE_CHECKING:
    from lift.tables import Row  # pyarrow is slow to load

#: A file, a function or none, and whether that is named as a task's holes name it.
_Named = tuple[str, str | None, bool]


@dataclass(frozen=True)
class Subject:
    """A program, with whatever else its input says of it."""

    program: Program
    #: Logs that came with it. They serve when Verus does not.
    run: Run | None = None
    #: The program that it should only add proof to.
    original: Program | None = None
    #: Whether one was asked for, and not found.
    lacks_original: bool = False
    #: If we lifted it: its rows, and the certificates that were written out.
    steps: tuple["Row", ...] = ()
    obligations: tuple["Row", ...] = ()
    certificates: Mapping[str, str] = field(default_factory=dict)
    #: The functions that its run or its lift says do not verify. They serve when Verus does not.
    failures: tuple[Failure, ...] = ()
    #: The tasks whose ground truth it is.
    tasks: tuple[Task, ...] = ()
    #: For each of them that repeats another, the id of the first.
    repeats: Mapping[str, str] = field(default_factory=dict)


class Case:
    def __init__(
        self,
        subject: Subject,
        with_verus: bool,
        may_run: bool = False,
        verdict: Verdict | None = None,
        is_thorough: bool = True,
    ) -> None:
        """`verdict` is Verus's, if that is known."""
        #: Whether its functions may be compiled and run.
        self.may_run = may_run and with_verus and not why_code_may_not_run()
        #: Whether checks also look where they seldom find anything.
        self.is_thorough = is_thorough
        #: Whether a time-out shaped some finding.
        self.met_clock = False
        self.subject = subject
        self.program = subject.program
        self.verdict = verdict or (verify(subject.program) if with_verus else None)
        self.run = self.verdict.run if self.verdict and self.verdict.solved else subject.run
        self.prover = Prover(self.run.z3 if self.run else own_z3())
        self._seeded: dict[int, Prover] = {}
        self.unparsed: dict[str, ParseError] = {}
        self.sources = read_sources(subject.program, self.unparsed)
        self._contents = cache(contents_of)
        self._trust: dict[str, list[Trust]] = {}
        self._proved: dict[Unit, bool] = {}
        self._settings: dict[Unit, Setting] = {}
        #: Whether its units are those of one function.
        self.is_narrowed = False

    def narrowed(self, queries: Iterable[tuple[int, int]]) -> "Case":
        """The case of some queries, by their log's position and their index. It shares the provers."""
        _ = self.logged, self.lifted_lines, self.failures  # so that all its copies share them
        case, logs = copy(self), self.run.logs if self.run else ()
        entries = ((contents := self._contents(logs[log]), contents.entries[index]) for log, index in queries)
        case.units = [read_unit(contents, entry, contents.sst) for contents, entry in entries]
        case._proved, case._settings, case.is_narrowed = {}, {}, True
        return case

    def seeded_prover(self, seed: int) -> Prover:
        return self._seeded.setdefault(seed, Prover(self.prover.z3, seed))

    def close(self) -> None:
        for prover in (self.prover, *self._seeded.values()):
            prover.close()

    @property
    def has_all_logs(self) -> bool:
        """Whether it has a run with the AIR and SST logs, which tie a query to the source."""
        return self.run is not None and all(log.sst and log.air for log in self.run.logs)

    def functions(self) -> Iterator[tuple[Source, Function]]:
        return ((source, function) for source in self.sources.values() for function in source.functions)

    def is_asked_for(self, finding: Finding) -> bool:
        """Whether `--module` and `--function` leave it in. What stops Verus stops it for every module."""
        place = finding.place
        if finding.check == NOT_CHECKED and not finding.is_local:
            return True
        blocks_all = self.verdict is not None and not self.verdict.solved and finding.severity == "error"
        return blocks_all or (place.file, place.function, bool(place.task_id)) not in self._left_out

    @cached_property
    def _left_out(self) -> set[_Named]:
        checked = checked_functions(self.program, self.sources)
        places = {True: set[_Named](), False: set[_Named]()}
        for source, function in self.functions():
            names = ((qualified(function), False), (function.name, True), (None, False))
            places[function in checked] |= {(source.path, name, in_task) for name, in_task in names}
        return places[False] - places[True] - {(self.program.root, None, False)}

    @cached_property
    def logged(self) -> dict[str, Logged]:
        return own_functions(self.run) if self.run else {}

    @cached_property
    def trust(self) -> list[Trust]:
        return [trust for path in self.logged for trust in self.trust_in(path)]

    def trust_in(self, path: str) -> list[Trust]:
        """Return what one of the program's functions itself takes on trust."""
        if path not in self._trust:
            self._trust[path] = list(trusted_in(self.logged[path], self.run)) if self.run else []
        return self._trust[path]

    def is_trusted(self, path: str) -> bool:
        """Tell whether a function is the program's own, and its contract rests on trust."""
        return path in self.logged and any(each.kind != "assume_termination" for each in self.trust_in(path))

    @cached_property
    def unproved(self) -> set[str]:
        """The functions whose contracts rest on trust."""
        return set(filter(self.is_trusted, self.logged))

    @cached_property
    def failures(self) -> tuple[Failure, ...]:
        """The functions that are known not to verify."""
        return (failures_of(self.verdict) or ()) if self.verdict else self.subject.failures

    @cached_property
    def _failed_queries(self) -> set[LogSpan | None]:
        return {log_span(span) for failure in self.failures for span in failure.queries}

    def is_in_failure(self, span: LogSpan | None) -> bool:
        """Whether the query at a span is in the text of a function that does not verify."""
        return span in self._failed_queries

    def fails(self, path: str) -> bool:
        return self.is_in_failure(log_span(self.logged[path].span))

    @cached_property
    def lifted_lines(self) -> set[tuple[str, int]]:
        """The lines that lifting added."""
        placed = (row for row in self.subject.steps if row["line"] is not None)
        return {(row["file"], line) for row in placed for line in range(row["line"], row["end_line"] + 1)}

    @cached_property
    def units(self) -> list[Unit]:
        logs = self.run.logs if self.run else ()
        ssts = {log.sst: shared_sst(log.sst, log.name) for log in logs if log.sst}
        return [unit for log in logs for unit in read_units(log, ssts.get(log.sst or ""))]

    def units_of(self, path: str) -> list[Unit]:
        """Return the units of one function. Unless all have been read, only its namesakes' are."""
        if "units" in vars(self):
            return [unit for unit in self.units if unit.path == path]
        heading = re.compile(rf"^;; (?:Function|Spec)-\S+ .*\b{re.escape(last_name(path))}$", re.MULTILINE)
        logs = (self._contents(log) for log in (self.run.logs if self.run else ()) if heading.search(log.smt))
        entries = (
            (c, e) for c in logs for e in c.entries.values() if last_name(e.function) == last_name(path)
        )
        return [unit for c, entry in entries if (unit := read_unit(c, entry, c.sst)).path == path]

    def own_setting(self, unit: Unit) -> Setting:
        """Return the setting for questions in a query's own terms. Z3 loads it in a fraction of the time."""
        return setting_of(pruned(unit.query))

    def setting(self, unit: Unit) -> Setting:
        if unit not in self._settings:
            self._settings[unit] = setting_of(unit.query)
        return self._settings[unit]

    def typed_setting(self, unit: Unit) -> Setting:
        """A query's setting without the function's preconditions."""
        return setting_of(unit.query, self.requires(unit))

    def is_body(self, unit: Unit) -> bool:
        """Whether a query is that of the body of one of the program's functions, and not of a loop, say."""
        return unit.path in self.logged and unit.span == log_span(self.logged[unit.path].span)

    def requires(self, unit: Unit) -> list[Command]:
        """The preconditions in the query of a function's body: its last assertions before the goal."""
        count = len(self.logged[unit.path].requires) if self.is_body(unit) else 0
        commands = unit.query.commands[: goal_index(unit.query)]
        asserted = (c for c in reversed(commands) if c.head == "assert" and not closure_defined(c))
        return list(islice(asserted, count))[::-1]

    def is_proved(self, unit: Unit) -> bool:
        """Whether a query holds: Verus says so, or Z3 proves it again from the log."""
        if not unit.obligations or (self.verdict and self.verdict.ok):
            return True
        if self.verdict and self.failures and not self.is_in_failure(unit.span):
            return True
        if unit not in self._proved:
            limit = rlimit_of(unit)
            self._proved[unit] = self.prover.refutes(self.setting(unit), [denial(unit)], limit) or (
                bool(unit.prover) and self.prover.refutes_alone(unit.query, limit)
            )
        return self._proved[unit]

    def locate(self, span: LogSpan | None) -> tuple[Source, int] | None:
        """Where a span of the logs starts, if that is in the program's own text."""
        file = self.run.file_of(span.path) if self.run and span else None
        source = self.sources.get(file or "")
        return (source, source.offset(span.line, span.column)) if source and span else None

    def place(self, *spans: LogSpan | None) -> Place:
        """The place of the first span that is the program's own."""
        found = next(filter(None, map(self.locate, spans)), None)
        return place_at(*found) if found else Place(self.program.root)

    def place_of_function(self, path: str) -> Place:
        """One that `assume_specification` describes has no name but its path."""
        place = self.place(log_span(self.logged[path].span))
        return replace(place, function=place.function or readable(path))

    def place_of_failure(self, failure: Failure) -> Place:
        at = failure.line, failure.column
        return self.place_of_span(Span(failure.file, *at, *at, "", True))

    def place_of(self, diagnostic: Diagnostic) -> Place:
        return self.place_of_span(diagnostic.span)

    def place_of_span(self, span: Span | None) -> Place:
        if span is None or span.file is None:
            return Place(self.program.root)
        source = self.sources.get(span.file)
        return (
            place_at(source, source.offset(span.line, span.column))
            if source
            else Place(span.file, None, span.line)
        )

    def text_of(self, span: Span) -> str:
        """The program's text in a span of a diagnostic; empty if it is a library's."""
        if (source := self.sources.get(span.file or "")) is None:
            return ""
        return source.text[
            source.offset(span.line, span.column) : source.offset(span.end_line, span.end_column)
        ]

    def step_at(self, span: LogSpan | None) -> tuple[Source, ProofStatement] | None:
        """The assertion, invariant or lemma call that a span starts in."""
        source, offset = self.locate(span) or (None, 0)
        function = source.function_at(offset) if source else None
        if source is None or function is None or function in source.templates:  # it has several expansions
            return None
        steps = steps_between(source, function.start, function.end)
        return next(((source, s) for s in reversed(steps) if s.span.start <= offset < s.span.end), None)


def readable(path: str) -> str:
    return "::".join(part for part in path.split("::") if not is_made_up(part))


def place_at(source: Source, offset: int) -> Place:
    function = source.function_at(offset)
    name = qualified(function) if function else None
    return Place(source.path, name, source.position(offset)[0], offset=offset)


def place_of_error(file: str, error: ParseError) -> Place:
    return Place(file, None, int(error.place.rsplit(":", 2)[1]))


def place_in(task: Task, hole: Hole | None = None) -> Place:
    if hole is None:
        return Place(task.file, task_id=task.task_id)
    return Place(hole.file, hole.function or None, hole.line, task.task_id)


def denial(unit: Unit) -> Term:
    """The assertion that Z3 must refute for a query to hold."""
    return unit.query.commands[goal_index(unit.query)].term


def goals(unit: Unit) -> dict[str, Goal]:
    """Each obligation by its label, in the very terms that Verus wrote, so that triggers still match."""
    return {goal.label: goal for goal in paths(denial(unit).args[0]).goals} if unit.obligations else {}


def rlimit_of(unit: Unit) -> int:
    return unit.query.rlimit or SOLVER_RLIMIT
