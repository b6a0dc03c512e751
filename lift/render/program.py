"""Lift all the queries of a run, and write the result."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cache

from lift.chain.axioms import Axioms
from lift.chain.certificates import checker
from lift.chain.ground import Workbench
from lift.errors import VcotError
from lift.render.edits import Editor, Passage
from lift.render.lemmas import Shelf
from lift.render.notes import QUOTED, Note, note_owner
from lift.render.paths import Paths
from lift.render.places import Layout
from lift.render.proving import Prover, prove
from lift.render.query import Context, Outcome, QueryLifter
from lift.smt.replay import Replay
from lift.smt.solver import LazySolver, SolverFailure
from lift.smt.terms import smtlib
from lift.verus.encoding import unknown_terms
from lift.verus.obligations import Unit, read_units
from lift.verus.runs import Log, Run
from lift.verus.source import Source, parse
from lift.verus.spans import LogSpan
from lift.verus.sst import Signature, Sst


@dataclass
class Lifting:
    run: Run
    outcomes: list[Outcome] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    certificates: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)
    #: False if a clock or a crash shaped the steps.
    settled: bool = True
    sources: dict[str, Source] = field(default_factory=dict)

    def source(self, file: str) -> Source:
        if file not in self.sources:
            self.sources[file] = parse(self.run.program.files[file], file)
        return self.sources[file]

    def quote(self, span: LogSpan | None) -> tuple[str, int, str] | None:
        file = self.run.file_of(span.path) if span else None
        if span is None or file is None:
            return None
        source = self.source(file)
        text = source.text[
            source.offset(span.line, span.column) : source.offset(span.end_line, span.end_column)
        ]
        return file, span.line, " ".join(text.split())[:QUOTED]

    def layout(self, unit: Unit) -> Layout | str:
        file = self.run.file_of(unit.span.path) if unit.span else None
        if unit.unmapped or unit.span is None or file is None:
            return unit.unmapped or "it comes from a macro"
        source = self.source(file)
        function = source.function_at(source.offset(unit.span.line, unit.span.column))
        if function is None or function.body is None:
            return "it is not in the body of a function"
        return Layout(self.run, unit, file, source, function)

    def owner_of(self, signature: Signature) -> tuple[str, int] | None:
        file = self.run.file_of(signature.span.path) if signature.span else None
        if signature.span is None or file is None:
            return None
        source = self.source(file)
        function = source.function_at(source.offset(signature.span.line, signature.span.column))
        if function is None or function.owner is None:
            return None
        name, bracket, arguments = function.owner.self_type.partition("<")
        return name, sum(not part.strip().startswith("'") for part in arguments.split(",")) if bracket else 0

    def warn_of(self, unit: Unit) -> None:
        stated = (f for o in unit.obligations for f in (o.goal, *(h.term for h in o.hypotheses)))
        for term in unknown_terms(dict.fromkeys(stated)):
            warning = f"Verus {self.run.verus_version} uses `{term.op}`, which no step can mention"
            self.warnings.setdefault(term.op, f"{warning}: {unit.function} has {smtlib(term)[:QUOTED]}")

    @contextmanager
    def containing(self, outcome: Outcome) -> Iterator[None]:
        """Let a failure cost one obligation its steps, and nothing more."""
        try:
            yield
        except VcotError as error:
            outcome.remark = f"its steps could not be ordered: {error.problem}"
            self.settled &= not isinstance(error, SolverFailure)
        except Exception as error:
            if os.environ.get("VCOT_DEBUG"):
                raise
            outcome.remark = f"a bug in vcot ({type(error).__name__}: {error})"
            self.warnings[outcome.id] = (
                f"{outcome.id} in {outcome.unit.function} has no steps: {outcome.remark}"
            )

    def forget(self, outcomes: Sequence[Outcome]) -> None:
        """Take back what was lifted for some obligations."""
        notes = {note for outcome in outcomes for note in outcome.notes}
        names = {outcome.id for outcome in outcomes}
        self.passages = [passage for passage in self.passages if passage.notes[0] not in notes]
        for name in [name for name in self.certificates if note_owner(name) in names]:
            del self.certificates[name]
        for outcome in outcomes:
            outcome.notes, outcome.remark = [], ""

    def write(self, omit: Collection[Note] = ()) -> tuple[dict[str, str], dict[Note, tuple[str, int, int]]]:
        """The changed files, and the file and lines of each note in them."""
        editors: dict[str, Editor] = {}
        for passage in self.passages:
            if passage.file not in editors:
                editors[passage.file] = Editor(self.source(passage.file))
            editors[passage.file].add(passage, omit)
        files: dict[str, str] = {}
        where: dict[Note, tuple[str, int, int]] = {}
        for file, editor in editors.items():
            files[file], lines = editor.apply()
            where |= {note: (file, *span) for note, span in lines.items()}
        return files, where


@dataclass
class _Proved:
    """The obligations of one query, and their proofs."""

    outcomes: list[Outcome]
    replays: list[Replay]
    #: Those of its chains that become lemmas if they repeat.
    shapes: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def has_lemma(self) -> bool:
        return any(note.kind == "lemma" for outcome in self.outcomes for note in outcome.notes)


def lift_queries(
    run: Run,
    *,
    prover: Prover = prove,
    certificates: bool = False,
    wanted: Callable[[Unit], bool] = lambda _: True,
    spare: LazySolver | None = None,
) -> Lifting:
    """Lift the run's queries, or those that are `wanted`. `spare` is a `checker` to use and leave open."""
    lifting, shelf = Lifting(run), Shelf()
    read_sst = cache(Sst)

    def proved(log: Log, sst: Sst | None) -> Iterator[_Proved]:
        for unit in read_units(log, sst):
            numbered = enumerate(unit.obligations, len(lifting.outcomes) + 1)
            outcomes = [Outcome(f"o{n}", unit, obligation, "skipped") for n, obligation in numbered]
            lifting.outcomes += outcomes
            if outcomes and wanted(unit):
                yield _Proved(outcomes, list(prover(unit)))

    def lift(sst: Sst | None, queries: Iterable[_Proved]) -> list[_Proved]:
        """Lift some queries of one log, and return those that have a lemma or might get one."""
        candidates = []
        with closing(Workbench()) as bench:
            kept = lifting.certificates if certificates else None
            context = Context(sst, Axioms(), lifting.quote, bench, solver, shelf, kept)
            for query in queries:
                seen = len(shelf.seen)
                _lift_query(lifting, context, query.outcomes, query.replays)
                query.shapes = {shape for shape, _ in shelf.seen[seen:]}
                if query.shapes or query.has_lemma:
                    candidates.append(query)
        return candidates

    with closing(checker()) if spare is None else nullcontext(spare) as solver:
        logs = (
            (log, None if log.sst is None else read_sst(log.sst, f"{log.name}-sst.vir")) for log in run.logs
        )
        done = [(sst, lift(sst, proved(log, sst))) for log, sst in logs]
        # Only now is it known which short chains repeat. Their queries are lifted again, with lemmas.
        counts = Counter(shape for shape, _ in dict.fromkeys(shelf.seen))
        shelf = Shelf(frozenset(shape for shape, times in counts.items() if times > 1))
        for sst, queries in done if shelf.repeated else ():
            again = [query for query in queries if query.has_lemma or query.shapes & shelf.repeated]
            lifting.forget([outcome for query in again for outcome in query.outcomes])
            lift(sst, again)
    return lifting


def _lift_query(
    lifting: Lifting, context: Context, outcomes: Sequence[Outcome], replays: Sequence[Replay]
) -> None:
    unit = outcomes[0].unit
    for outcome, result in zip(outcomes, replays, strict=True):
        outcome.replay, outcome.proof_size = result.outcome, result.proof.size if result.proof else None
    if unit.prover:
        for outcome in outcomes:
            _delegate(outcome, context)
        return
    context.axioms.extend(unit.query)
    layout = lifting.layout(unit)
    text = layout.source.text if isinstance(layout, Layout) else ""
    paths = Paths(unit.path if text else "", text, lifting.owner_of)
    order = sorted(zip(outcomes, replays, strict=True), key=lambda pair: _number(pair[0]))
    lifting.warn_of(unit)
    lifter = QueryLifter(unit, context, layout, paths)
    for outcome, result in order:
        with lifting.containing(outcome):
            lifter.plan(outcome, result)
    lifting.passages += lifter.snapshots()
    for planned in lifter.planned:
        with lifting.containing(planned.outcome):
            lifting.passages += list(lifter.write(planned))


def _number(outcome: Outcome) -> int:
    return outcome.obligation.event.number if outcome.obligation.event else 0


def _delegate(outcome: Outcome, context: Context) -> None:
    """The program already says all that there is to say: which prover it is left to."""
    unit, origin = outcome.unit, outcome.obligation.origin
    quoted = context.quote(origin.span if origin else None)
    claim = quoted[2] if quoted and quoted[2] != "assert" else "..."
    reason = f"left to the {unit.prover} prover"
    outcome.notes = [Note(f"{outcome.id}.1", "prover", (f"assert({claim}) by ({unit.prover});",), reason)]
    outcome.remark = f"it is {reason}"
