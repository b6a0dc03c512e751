"""What has been lifted from a run, and the files that it makes."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from lift.errors import VcotError
from lift.kernel.storage import Placed, Stored
from lift.lifter.outcome import Outcome
from lift.lifter.printer.edits import Editor, Passage
from lift.lifter.printer.notes import QUOTED, Note, note_owner, walk_notes
from lift.smt.terms import fold
from lift.smt.terms import spell as spell_term
from lift.verus.encoding.symbols import unknown_terms
from lift.verus.obligations import Unit
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources
from lift.verus.spans import LogSpan


@dataclass
class Lifting:
    run: Run
    outcomes: list[Outcome] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    certificates: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)
    #: The notes of a macro's later expansions, each with the one that is written for it.
    twins: dict[Note, Note] = field(default_factory=dict)
    #: Lifts the queries of some obligations again, into lemmas. False if that was done, or cannot be.
    set_apart: Callable[[Collection[str]], bool] = lambda _: False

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
        order = sorted(self.outcomes, key=lambda o: (places[o.unit.log], o.unit.index, o.number))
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
            outcome.closing, outcome.limits = (), ()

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
