"""What has been lifted from a run, and the files that it makes."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from lift.chain.storage import Part, joined
from lift.lifter.pieces import Result
from lift.lifter.printer.edits import Editor, Passage
from lift.lifter.printer.notes import Note, walk_notes
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources


@dataclass
class Lifting:
    run: Run
    sources: Sources
    outcomes: list[Result] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    #: Those of each query, with its log and index.
    chains: list[tuple[str, int, Part]] = field(default_factory=list)
    certificates: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)
    #: The notes that repeat others in their place, each with the one that is written for it.
    twins: dict[Note, Note] = field(default_factory=dict)
    #: Lifts the queries of some obligations again, into lemmas, after which all notes are new objects.
    #: False if that was done, or cannot be.
    set_apart: Callable[[Collection[str]], bool] = lambda _: False

    def clear(self) -> None:
        self.outcomes, self.passages, self.chains = [], [], []
        self.certificates, self.warnings, self.twins = {}, {}, {}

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

    def stored(self, omit: Collection[Note]) -> bytes:
        """What the checker needs in order to do its work again."""
        notes = (note for o in self.outcomes for note, _ in walk_notes(o.notes) if note not in omit)
        logs = {log.name: log.smt for log in self.run.logs}
        return joined(logs, self.chains, {note.id: note.text for note in notes})

    def write(self, omit: Collection[Note] = ()) -> tuple[dict[str, str], dict[Note, tuple[str, int, int]]]:
        """The changed files, and the file and lines of each note in them."""
        files: dict[str, str] = {}
        where: dict[Note, tuple[str, int, int]] = {}
        for file in dict.fromkeys(passage.file for passage in self.passages):
            editor = Editor(self.sources[file])
            editor.add_all([passage for passage in self.passages if passage.file == file], omit)
            files[file], lines = editor.apply()
            where |= {note: (file, *span) for note, span in lines.items()}
        return files, where | {twin: where[first] for twin, first in self.twins.items() if first in where}
