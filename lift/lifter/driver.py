"""Lift all the queries of a run, and write the result."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property

from lift.errors import VcotError
from lift.kernel.checker import Checker
from lift.kernel.storage import Placed, Stored
from lift.lifter.bind.paths import Paths, paths_in
from lift.lifter.expansions import shared
from lift.lifter.outcome import Outcome
from lift.lifter.passes.declare import LemmaIndex
from lift.lifter.printer.edits import Editor, Passage
from lift.lifter.printer.notes import QUOTED, Note, note_owner, walk_notes
from lift.lifter.printer.statements import Printer
from lift.lifter.proving import Prover, prove
from lift.lifter.query import QueryLifter, Tools
from lift.lifter.writing import Writer
from lift.smt.replay import Replay
from lift.smt.session import LogSolver
from lift.smt.solver import LazySolver
from lift.smt.terms import fold
from lift.smt.terms import spell as spell_term
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.symbols import unknown_terms
from lift.verus.obligations import Unit, read_units
from lift.verus.runs import Log, Run
from lift.verus.scopes.sources import Sources
from lift.verus.spans import LogSpan
from lift.verus.sst import Sst


@dataclass
class Lifting:
    run: Run
    outcomes: list[Outcome] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    certificates: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)
    #: The notes of a macro's later expansions, each with the one that is written for it.
    twins: dict[Note, Note] = field(default_factory=dict)

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.run)

    def quote(self, span: LogSpan | None) -> tuple[str, int, str] | None:
        found = self.sources.quote(span)
        return found and (found[0], found[1], found[2][:QUOTED])

    def warn_of(self, unit: Unit) -> None:
        stated = (f for o in unit.obligations for f in (o.goal, *(h.term for h in o.hypotheses)))
        for term in unknown_terms(dict.fromkeys(stated)):
            warning = f"Verus {self.run.verus_version} uses `{term.op}`, which no step can mention"
            quoted = fold(term, lambda part, args: spell_term(part, args)[:QUOTED])
            self.warnings.setdefault(term.op, f"{warning}: {unit.function} has {quoted}")

    @contextmanager
    def containing(self, outcome: Outcome) -> Iterator[None]:
        """Let a failure cost one obligation its steps, and nothing more."""
        try:
            yield
        except VcotError as error:
            outcome.remark = f"its steps could not be ordered: {error.problem}"
        except Exception as error:
            if os.environ.get("VCOT_DEBUG") or os.environ.get("VCOT_STRICT"):
                raise
            outcome.remark = f"a bug in vcot ({type(error).__name__}: {error})"
            where = f"{outcome.id} in {outcome.unit.function}"
            self.warnings[outcome.id] = f"{where} has no steps: {outcome.remark}"

    def keep_certificates(self, found: Iterable[tuple[str, str | None]]) -> None:
        for name, script in found:
            if script is None:
                why = "that is past EXPORT_DEPTH or EXPORT_HEIGHTS"
                self.warnings[name] = f"the certificate of {name} is not written: {why}"
            else:
                self.certificates[name] = script

    @property
    def rejected(self) -> dict[Note, str]:
        """The notes of the chains that the checker does not pass, each with why."""
        return {note: o.rejection for o in self.outcomes if o.rejection for note, _ in walk_notes(o.notes)}

    def stored(self, omit: Collection[Note]) -> Stored:
        """What the checker needs in order to do its work again."""
        logs = {log.name: log.smt for log in self.run.logs}
        places = {name: number for number, name in enumerate(logs)}
        order = sorted(self.outcomes, key=lambda o: (places[o.unit.log], o.unit.index, _number(o)))
        chains = [Placed(o.unit.log, o.unit.index, o.obligation.label, o.chain) for o in order if o.chain]
        notes = (note for o in self.outcomes for note, _ in walk_notes(o.notes) if note not in omit)
        return Stored(logs, chains, {note.id: note.text for note in notes})

    def forget(self, outcomes: Sequence[Outcome]) -> None:
        """Take back what was lifted for some obligations."""
        notes = {note for outcome in outcomes for note in outcome.notes}
        names = {outcome.id for outcome in outcomes}
        self.passages = [passage for passage in self.passages if passage.notes[0] not in notes]
        for name in [name for name in self.certificates if note_owner(name) in names]:
            del self.certificates[name]
        for outcome in outcomes:
            outcome.notes, outcome.remark, outcome.chain, outcome.verdicts = [], "", None, {}

    def write(self, omit: Collection[Note] = ()) -> tuple[dict[str, str], dict[Note, tuple[str, int, int]]]:
        """The changed files, and the file and lines of each note in them."""
        files: dict[str, str] = {}
        where: dict[Note, tuple[str, int, int]] = {}
        for file in dict.fromkeys(passage.file for passage in self.passages):
            editor = Editor(self.sources[file])
            editor.add_all((passage for passage in self.passages if passage.file == file), omit)
            files[file], lines = editor.apply()
            where |= {note: (file, *span) for note, span in lines.items()}
        return files, where | {twin: where[first] for twin, first in self.twins.items() if first in where}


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
) -> Lifting:
    """Lift the run's queries, or those that are `wanted`."""
    lifting, lemmas = Lifting(run), LemmaIndex()
    printer = Printer(lifting.quote)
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
        candidates, axioms = [], Axioms()
        with closing(LogSolver("produce-unsat-cores true")) as solver, closing(Checker(axioms)) as checker:
            tools = Tools(sst, axioms, solver, checker, printer, lemmas)
            for query in queries:
                seen = len(lemmas.seen)
                _lift_query(lifting, tools, query.outcomes, query.replays)
                if certificates and any(outcome.verdicts for outcome in query.outcomes):
                    from lift.lifter.certificates import exported  # pysmt is slow to load

                    lifting.keep_certificates(exported(query.outcomes, checker.abstraction, judge))
                query.shapes = {shape for shape, _ in lemmas.seen[seen:]}
                if query.shapes or query.has_lemma:
                    candidates.append(query)
        return candidates

    with closing(LazySolver()) as judge:
        ssts = (None if log.sst is None else read_sst(log.sst, f"{log.name}-sst.vir") for log in run.logs)
        done = [(sst, lift(sst, proved(log, sst))) for log, sst in zip(run.logs, ssts, strict=True)]
        # Only now is it known which short chains repeat. Their queries are lifted again, with lemmas.
        counts = Counter(shape for shape, _ in dict.fromkeys(lemmas.seen))
        lemmas = LemmaIndex(frozenset(shape for shape, times in counts.items() if times > 1))
        for sst, queries in done if lemmas.repeated else ():
            again = [query for query in queries if query.has_lemma or query.shapes & lemmas.repeated]
            lifting.forget([outcome for query in again for outcome in query.outcomes])
            lift(sst, again)
    for expansions in lifting.sources.expansions(lifting.outcomes, lambda outcome: outcome.unit):
        lifting.twins |= shared(expansions, lifting.passages)
    return lifting


def _lift_query(
    lifting: Lifting, tools: Tools, outcomes: Sequence[Outcome], replays: Sequence[Replay]
) -> None:
    unit = outcomes[0].unit
    for outcome, result in zip(outcomes, replays, strict=True):
        outcome.replay, outcome.proof_size = result.outcome, result.proof.size if result.proof else None
    if unit.prover:
        for outcome in outcomes:
            _delegate(outcome, tools)
        return
    layout, sst = lifting.sources.layout(unit), tools.sst
    paths = Paths() if isinstance(layout, str) or not sst else paths_in(layout, lifting.sources, sst)
    order = sorted(zip(outcomes, replays, strict=True), key=lambda pair: _number(pair[0]))
    lifting.warn_of(unit)
    lifter = QueryLifter(unit, tools, layout, paths)
    for outcome, result in order:
        with lifting.containing(outcome):
            lifter.plan(outcome, result)
    writer = Writer(lifter.locals, tools.printer, tools.lemmas, sst)
    lifting.passages += writer.snapshots(lifter.planned)
    for planned in lifter.planned:
        with lifting.containing(planned.outcome):
            lifting.passages += writer.write(planned)


def _number(outcome: Outcome) -> int:
    return outcome.obligation.event.number if outcome.obligation.event else 0


def _delegate(outcome: Outcome, tools: Tools) -> None:
    """The program already says all that there is to say: which prover it is left to."""
    unit, origin = outcome.unit, outcome.obligation.origin
    quoted = tools.printer.quote(origin.span if origin else None)
    claim = quoted[2] if quoted and quoted[2] != "assert" else "..."
    reason = f"left to the {unit.prover} prover"
    outcome.notes = [Note(f"{outcome.id}.1", "prover", (f"assert({claim}) by ({unit.prover});",), reason)]
    outcome.remark = f"it is {reason}"
