"""Lift one query into a piece. No other query has a say in it, so any process may do it, in any order."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from lift.chain.checking import QueryChecker, checkers_solver
from lift.chain.storage import part_of
from lift.errors import VcotError
from lift.lifter import budget
from lift.lifter.bind.paths import Paths, paths_in
from lift.lifter.budget import Brevity
from lift.lifter.outcome import Outcome
from lift.lifter.passes.declare import LemmaIndex
from lift.lifter.pieces import MARK, Goal, Heading, Order, Piece, Result, Settings, Spot
from lift.lifter.printer.citations import quoting
from lift.lifter.printer.edits import Passage
from lift.lifter.printer.notes import QUOTED, Note
from lift.lifter.printer.statements import Printer
from lift.lifter.proving import Prover, prove
from lift.lifter.query import Groundwork, QueryLifter, Tools
from lift.lifter.writing import Writer
from lift.smt.replay import Replay
from lift.smt.session import LogSolver
from lift.smt.spares import LazySolver
from lift.smt.terms import fold, spell
from lift.verus.contents import Contents, contents_of
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.symbols import unknown_terms
from lift.verus.obligations import Unit, read_unit
from lift.verus.runs import Run
from lift.verus.scopes.layout import Layout
from lift.verus.scopes.sources import Sources
from lift.verus.sst import Sst


@lru_cache(maxsize=1)
def _axioms(_: Contents) -> Axioms:
    return Axioms()


@dataclass
class Workshop:
    run: Run
    prover: Prover = prove
    certificates: bool = False
    has_budget: bool = True
    #: The obligations of the other queries are listed, as skipped.
    wanted: Callable[[Unit], bool] = lambda _: True

    def __post_init__(self) -> None:
        self.sources = Sources(self.run)

    def lift_all(self, orders: Sequence[Order]) -> list[Piece]:
        return list(map(self.lift, orders))

    def lift(self, order: Order) -> Piece:
        log, settings = self.run.logs[order.log], order.settings
        contents = contents_of(log)
        unit = read_unit(contents, contents.entries[order.index], contents.sst)
        if not (unit.obligations and self.wanted(unit)):
            return Piece(
                settings, _results(unit, _outcomes(unit, [Replay("skipped")] * len(unit.obligations)))
            )
        lift = partial(self._within_allowance, unit, contents, list(self.prover(unit)), Groundwork())
        piece = lift(settings)
        own = frozenset(shape for shape, times in Counter(piece.shapes).items() if times > 1)
        if own and settings == Settings():
            # These repeat whatever the other queries hold, so a long query need not wait for them.
            return replace(lift(replace(piece.settings, repeated=own)), shapes=piece.shapes)
        return piece

    def _within_allowance(
        self, unit: Unit, contents: Contents, replays: Sequence[Replay], done: Groundwork, settings: Settings
    ) -> Piece:
        attempt, axioms = partial(_Attempt, self, unit, contents.sst), _axioms(contents)
        while (piece := attempt(settings, replays).piece(axioms.until(unit.query), done)) is None:
            settings = replace(settings, brevity=Brevity.TERSE, limit="QUERY_LINES")
        return piece


class _Attempt:
    def __init__(
        self, workshop: Workshop, unit: Unit, sst: Sst | None, settings: Settings, replays: Sequence[Replay]
    ) -> None:
        self.workshop, self.unit, self.sst, self.settings = workshop, unit, sst, settings
        self.replays, self.outcomes = replays, _outcomes(unit, replays)
        self.printer = Printer(quoting(workshop.sources))
        self.warnings: dict[str, str] = {}

    def piece(self, axioms: Axioms, done: Groundwork) -> Piece | None:
        """None if the steps are past the query's allowance."""
        unit, sst, sources, settings = self.unit, self.sst, self.workshop.sources, self.settings
        if unit.prover:
            for outcome in self.outcomes:
                self._delegate(outcome)
            return Piece(settings, _results(unit, self.outcomes))
        self._warn_of_terms()
        layout, lemmas = sources.layout(unit), LemmaIndex(settings.repeated)
        paths = Paths() if isinstance(layout, str) or not sst else paths_in(layout, sources, sst)
        with closing(LogSolver("produce-unsat-cores true")) as solver, closing(checkers_solver()) as judge:
            checker = QueryChecker(unit.query, axioms, judge)
            tools = Tools(axioms, solver, checker, self.printer, lemmas, done)
            lifter = QueryLifter(unit, sst, tools, layout, paths, settings.brevity)
            if not self._plan(lifter):
                return None
        passages = self._write(lifter, lemmas)
        in_order = sorted(self.outcomes, key=lambda outcome: outcome.number)
        piece = Piece(
            settings,
            _results(unit, self.outcomes),
            shapes=tuple(shape for shape, _ in dict.fromkeys(lifter.shapes)),
            lemmas=lemmas.declared,
            chains=part_of([(o.obligation.label, o.chain) for o in in_order if o.chain]),
            certificates=self._certificates(),
            warnings=self.warnings,
        )
        if isinstance(layout, str) or not (function := layout.function).body:
            return piece
        blocks = {block: number for number, block in enumerate(function.body.walk())}
        file = None if function in layout.source.templates else layout.file
        return replace(piece, file=file, spots=[Spot.of(passage, function, blocks) for passage in passages])

    def _plan(self, lifter: QueryLifter) -> bool:
        """False as soon as the steps are past the query's allowance."""
        layout, settings = lifter.layout, self.settings
        is_bounded = self.workshop.has_budget and settings.brevity is Brevity.FULL
        room = budget.allowance(layout) if is_bounded and isinstance(layout, Layout) else math.inf
        for position, outcome in sorted(enumerate(self.outcomes), key=lambda pair: pair[1].number):
            if position in settings.left_out:
                outcome.remark = "its steps would more than double the file"
                outcome.limits = ("LONG_FILE_LINES",)
                continue
            before = len(lifter.planned)
            with self._containing(outcome):
                lifter.plan(outcome, self.replays[position])
            outcome.limits = tuple(sorted(filter(None, [*outcome.limits, settings.limit])))
            room -= sum(budget.lines(planned.chain.steps) for planned in lifter.planned[before:])
            if room < 0:
                return False
        return True

    def _write(self, lifter: QueryLifter, lemmas: LemmaIndex) -> list[Passage]:
        writer = Writer(lifter.locals, self.printer, lemmas, self.sst)
        passages = list(writer.snapshots(lifter.planned))
        for planned in lifter.planned:
            with self._containing(planned.outcome):
                passages += writer.write(planned)
        return passages

    def _certificates(self) -> dict[str, str | None]:
        if not (self.workshop.certificates and any(outcome.verdicts for outcome in self.outcomes)):
            return {}
        from lift.lifter.certificates import exported  # pysmt is slow to load

        with closing(LazySolver()) as judge:
            return dict(exported(self.outcomes, self.unit.query, judge))

    @contextmanager
    def _containing(self, outcome: Outcome) -> Iterator[None]:
        """Let a failure cost one obligation its steps, and nothing more."""
        try:
            yield
        except VcotError as error:
            outcome.remark = f"its steps could not be ordered: {error.problem}"
        except (MemoryError, OSError):  # The machine's fault, which must not be kept as a result.
            raise
        except Exception as error:
            if os.environ.get("VCOT_DEBUG") or os.environ.get("VCOT_STRICT"):
                raise
            outcome.remark = f"a bug in vcot ({type(error).__name__}: {error})"
            self.warnings[outcome.id] = f"{outcome.id} in {self.unit.function} has no steps: {outcome.remark}"

    def _warn_of_terms(self) -> None:
        unit = self.unit
        stated = (f for o in unit.obligations for f in (o.goal, *(h.term for h in o.hypotheses)))
        for term in unknown_terms(dict.fromkeys(stated)):
            warning = f"Verus {self.workshop.run.verus_version} uses `{term.op}`, which no step can mention"
            quoted = fold(term, lambda part, args: spell(part, args)[:QUOTED])
            self.warnings.setdefault(term.op, f"{warning}: {unit.function} has {quoted}")

    def _delegate(self, outcome: Outcome) -> None:
        """The program already says all that there is to say: which prover it is left to."""
        prover, origin = self.unit.prover, outcome.obligation.origin
        quoted = self.printer.quote(origin.span if origin else None)
        claim = quoted[2] if quoted and quoted[2] != "assert" else "..."
        reason = f"left to the {prover} prover"
        outcome.notes = [Note(f"{outcome.id}.1", "prover", (f"assert({claim}) by ({prover});",), reason)]
        outcome.remark = f"it is {reason}"


def _outcomes(unit: Unit, replays: Sequence[Replay]) -> list[Outcome]:
    return [
        Outcome(
            f"o{MARK}{number}", unit, obligation, replay.outcome, replay.proof.size if replay.proof else None
        )
        for number, (obligation, replay) in enumerate(zip(unit.obligations, replays, strict=True), 1)
    ]


def _results(unit: Unit, outcomes: Sequence[Outcome]) -> list[Result]:
    heading = Heading(unit.log, unit.index, unit.function, unit.path, unit.span, unit.prover, unit.unmapped)
    return [
        Result(
            o.id,
            heading,
            Goal(o.obligation.label, o.obligation.message, o.obligation.kind, o.obligation.origin),
            o.replay,
            o.proof_size,
            o.notes,
            o.remark,
            o.unplaced,
            o.closing,
            o.limits,
            o.goal,
            o.certificate,
            o.rejection,
            o.chain.gap if o.chain else None,
            bool(o.inline),
        )
        for o in outcomes
    ]
