"""Lift all the queries of a run, and some of them again, until the steps fit their budget."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby

from lift.kernel.checker import Checker
from lift.lifter import budget
from lift.lifter.bind.paths import Paths, paths_in
from lift.lifter.budget import Brevity
from lift.lifter.expansions import shared
from lift.lifter.lifting import Lifting
from lift.lifter.outcome import Outcome
from lift.lifter.passes.declare import LemmaIndex
from lift.lifter.printer.notes import Note, walk_notes
from lift.lifter.printer.statements import Printer
from lift.lifter.proving import Prover, prove
from lift.lifter.query import QueryLifter, Tools
from lift.lifter.writing import Writer
from lift.smt.replay import Replay
from lift.smt.session import LogSolver
from lift.smt.solver import LazySolver
from lift.verus.encoding.axioms import Axioms
from lift.verus.obligations import Unit, read_units
from lift.verus.runs import Run
from lift.verus.scopes.layout import Layout
from lift.verus.sst import Sst


def lift_queries(
    run: Run,
    *,
    prover: Prover = prove,
    certificates: bool = False,
    wanted: Callable[[Unit], bool] = lambda _: True,
    has_budget: bool = True,
) -> Lifting:
    """Lift the run's queries, or those that are `wanted`."""
    driver = _Driver(Lifting(run), prover, certificates, has_budget)
    lifting = driver.lifting
    driver.lift(driver.read(wanted))
    driver.again(())
    driver.share_lemmas()
    for expansions in lifting.sources.expansions(lifting.outcomes, lambda outcome: outcome.unit):
        lifting.twins |= shared(expansions, lifting.passages)
    driver.fit_files()
    lifting.set_apart = driver.set_apart
    return lifting


@dataclass(eq=False)
class _Query:
    outcomes: list[Outcome]
    sst: Sst | None
    layout: Layout | str
    brevity: Brevity = Brevity.FULL
    #: Whether it was found to be past its allowance, and has no steps until it is lifted again.
    is_cut_short: bool = False
    #: Its proofs, while it is likely to be lifted again. They are too large to keep for all.
    replays: list[Replay] | None = None
    #: The limit that made it terse, and the obligations whose chains are left out even so.
    limit: str = ""
    left_out: set[str] = field(default_factory=set)
    #: Those of its chains that become lemmas if they repeat.
    shapes: list[tuple[tuple[str, ...], int]] = field(default_factory=list)

    @property
    def unit(self) -> Unit:
        return self.outcomes[0].unit

    @property
    def notes(self) -> list[Note]:
        return [note for outcome in self.outcomes for note in outcome.notes]

    @property
    def file(self) -> str | None:
        """None in a macro's definition, whose steps serve several queries and so must stay as they are."""
        layout = self.layout
        return None if isinstance(layout, str) or layout.function in layout.source.templates else layout.file


class _Driver:
    def __init__(self, lifting: Lifting, prover: Prover, certificates: bool, has_budget: bool) -> None:
        self.lifting, self.prover = lifting, prover
        self.certificates, self.has_budget = certificates, has_budget
        self.printer, self.lemmas = Printer(lifting.quote), LemmaIndex()
        self.queries: list[_Query] = []

    def read(self, wanted: Callable[[Unit], bool]) -> Iterator[_Query]:
        lifting, read_sst = self.lifting, cache(Sst)
        for log in lifting.run.logs:
            sst = None if log.sst is None else read_sst(log.sst, f"{log.name}-sst.vir")
            for unit in read_units(log, sst):
                numbered = enumerate(unit.obligations, len(lifting.outcomes) + 1)
                outcomes = [Outcome(f"o{n}", unit, obligation, "skipped") for n, obligation in numbered]
                lifting.outcomes += outcomes
                if outcomes and wanted(unit):
                    self.queries.append(
                        _Query(outcomes, sst, "" if unit.prover else lifting.sources.layout(unit))
                    )
                    yield self.queries[-1]

    def lift(self, queries: Iterable[_Query]) -> None:
        for _, of_one_log in groupby(queries, lambda query: query.unit.log):
            axioms = Axioms()
            with (
                closing(LogSolver("produce-unsat-cores true")) as solver,
                closing(Checker(axioms)) as checker,
                closing(LazySolver()) as judge,
            ):
                tools = Tools(axioms, solver, checker, self.printer, self.lemmas)
                for query in of_one_log:
                    self._lift(query, tools)
                    if self.certificates and any(outcome.verdicts for outcome in query.outcomes):
                        from lift.lifter.certificates import exported  # pysmt is slow to load

                        self.lifting.keep_certificates(exported(query.outcomes, checker.abstraction, judge))

    def again(self, queries: Collection[_Query]) -> None:
        """Lift these again, and any that then turns out to be past its allowance."""
        self._replace(queries)
        while short := [query for query in self.queries if query.is_cut_short]:
            self._replace(short)

    def _replace(self, queries: Collection[_Query]) -> None:
        """A lemma goes with the query that defined it, and so then do the other queries that call it."""
        gone, size = set(queries), -1
        while size != len(gone):
            size, notes = len(gone), {note for query in gone for note in query.notes}
            gone.update(q for q in self.queries if any(notes.intersection(note.needs) for note in q.notes))
        self.lemmas.forget({note.id for note in notes})
        self.lifting.forget([outcome for query in gone for outcome in query.outcomes])
        self.lift(filter(gone.__contains__, self.queries))

    def share_lemmas(self) -> None:
        """Only once all are lifted is it known which short chains repeat."""
        counts = Counter(shape for query in self.queries for shape, _ in dict.fromkeys(query.shapes))
        repeated = self.lemmas.repeated = frozenset(shape for shape, times in counts.items() if times > 1)
        self.again([query for query in self.queries if any(shape in repeated for shape, _ in query.shapes)])
        for query in self.queries:
            query.replays = None

    def fit_files(self) -> None:
        while self.has_budget and self._shorten_files():
            pass

    def _shorten_files(self) -> bool:
        """Make the longest queries of each file that is past its budget terse, or else leave chains out."""
        (files, where), changed = self.lifting.write(), list[_Query]()

        def lines(notes: Iterable[Note]) -> int:
            spans = (where[note][1:] for note, _ in walk_notes(notes) if note in where)
            return len({line for first, last in spans for line in range(first, last + 1)})

        for file, text in files.items():
            own = [query for query in self.queries if query.file == file and query.notes]
            full = {query: lines(query.notes) for query in own if query.brevity is Brevity.FULL}
            excess = budget.excess(
                self.lifting.run.program.files[file], text, is_terse=not any(full.values())
            )
            for query in budget.longest(full, 2 * excess):
                query.brevity, query.limit = Brevity.TERSE, "FILE_LINES"
                changed.append(query)
            chains = {(query, o.id): lines(o.notes) for query in own for o in query.outcomes}
            for query, name in budget.longest(chains, 0 if any(full.values()) else excess):
                query.left_out.add(name)
                changed.append(query)
        self.again(changed)
        return bool(changed)

    def set_apart(self, names: Collection[str]) -> bool:
        own = (query for query in self.queries if any(outcome.id in names for outcome in query.outcomes))
        changed = [query for query in own if query.file and query.brevity is not Brevity.APART]
        for query in changed:
            query.brevity, query.limit = Brevity.APART, "VERUS_RLIMIT"
        self.again(changed)
        self.fit_files()
        return bool(changed)

    def _lift(self, query: _Query, tools: Tools) -> None:
        lifting, layout, sst = self.lifting, query.layout, query.sst
        replays = query.replays or list(self.prover(query.unit))
        for outcome, result in zip(query.outcomes, replays, strict=True):
            outcome.replay, outcome.proof_size = result.outcome, result.proof.size if result.proof else None
        if query.unit.prover:
            for outcome in query.outcomes:
                _delegate(outcome, tools)
            return
        lifting.warn_of(query.unit)
        paths = Paths() if isinstance(layout, str) or not sst else paths_in(layout, lifting.sources, sst)
        lifter = QueryLifter(query.unit, sst, tools, layout, paths, query.brevity)
        fits = self._plan(query, lifter, replays)
        query.shapes, query.is_cut_short = lifter.shapes, not fits
        query.replays = replays if query.shapes or not fits else None
        if not fits:
            query.brevity, query.limit = Brevity.TERSE, "QUERY_LINES"
            return
        writer = Writer(lifter.locals, tools.printer, tools.lemmas, sst)
        lifting.passages += writer.snapshots(lifter.planned)
        for planned in lifter.planned:
            with lifting.containing(planned.outcome):
                lifting.passages += writer.write(planned)

    def _plan(self, query: _Query, lifter: QueryLifter, replays: Sequence[Replay]) -> bool:
        """False as soon as the steps are past the query's allowance."""
        layout, is_bounded = query.layout, self.has_budget and query.brevity is Brevity.FULL
        room = budget.allowance(layout) if is_bounded and isinstance(layout, Layout) else math.inf
        pairs = zip(query.outcomes, replays, strict=True)
        for outcome, result in sorted(pairs, key=lambda pair: pair[0].number):
            if outcome.id in query.left_out:
                outcome.remark = "its steps would more than double the file"
                outcome.limits = ("LONG_FILE_LINES",)
                continue
            before = len(lifter.planned)
            with self.lifting.containing(outcome):
                lifter.plan(outcome, result)
            outcome.limits = tuple(sorted(filter(None, [*outcome.limits, query.limit])))
            room -= sum(budget.lines(planned.chain.steps) for planned in lifter.planned[before:])
            if room < 0:
                return False
        return True


def _delegate(outcome: Outcome, tools: Tools) -> None:
    """The program already says all that there is to say: which prover it is left to."""
    unit, origin = outcome.unit, outcome.obligation.origin
    quoted = tools.printer.quote(origin.span if origin else None)
    claim = quoted[2] if quoted and quoted[2] != "assert" else "..."
    reason = f"left to the {unit.prover} prover"
    outcome.notes = [Note(f"{outcome.id}.1", "prover", (f"assert({claim}) by ({unit.prover});",), reason)]
    outcome.remark = f"it is {reason}"
