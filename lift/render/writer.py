"""Turn planned chains into notes, with their premises and certificates."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from lift.chain.certificates import Certifier, check, standalone
from lift.chain.steps import Kind, Lemma, Premise, Step, walk
from lift.render.abbreviations import abbreviate
from lift.render.citations import Quote, cite, label
from lift.render.expressions import Printer
from lift.render.notes import Citation, Note
from lift.render.notes import walk as walk_notes
from lift.render.statements import write_steps
from lift.render.syntax import Unsayable
from lift.smt.solver import LazySolver
from lift.smt.terms import Term, conjoin, implies

_DATATYPE_DEPTHS = (1, 2, 3)


@dataclass
class Writer:
    """Serves one query."""

    function: str
    certifier: Certifier
    checker: LazySolver
    quote: Quote
    #: Takes the certificates, by the id of their step or obligation, if they are wanted.
    certificates: dict[str, str] | None
    notes: dict[Step, Note] = field(default_factory=dict)
    _printers: dict[Step, Printer] = field(default_factory=dict)

    def write(self, steps: Sequence[Step], printer: Printer, ids: Iterator[str]) -> list[Note]:
        """The notes of some steps, after those that name the terms which they repeat."""
        names = [
            Note(next(ids), "name", (f"let {name} = {text};",), "a name for a repeated term")
            for name, text in (abbreviate(steps, printer) if steps else ())
        ]

        def made(step: Step, inner: Printer) -> Note:
            self._printers[step] = inner
            self.notes[step] = Note(next(ids), step.kind.value, (), "")
            return self.notes[step]

        notes = write_steps(steps, printer.with_names({}), made)
        for name in names[::-1]:  # a shorter spelling may have swallowed every use
            if any(re.search(rf"\b{name.declares}\b", note.text) for note, _ in walk_notes(notes)):
                notes.insert(0, name)
            else:
                printer.names = {t: expr for t, expr in printer.names.items() if expr.text != name.declares}
        return notes

    def lemma_writer(self, ids: Iterator[str]) -> Callable[[Lemma, Printer], list[Note]]:
        return lambda lemma, printer: self.write(lemma.steps, printer.with_names({}), ids)

    def justify(self, steps: Sequence[Step]) -> None:
        """Give the notes of steps their premises, proof nodes and certificates."""
        for step in walk(steps):
            note = self.notes[step]
            note.needs += [self.notes[other] for other in step.needs if other.kind is Kind.CHOOSE]
            inside = walk(
                step.lemma.steps if step.lemma else step.children if step.kind is Kind.CASE else [step]
            )
            note.proof_nodes = tuple(dict.fromkeys(node for s in inside if s.use for node in s.use.nodes))
            premises, claim = _what_to_certify(step)
            note.premises = self.cite(premises, self._printers[step])
            note.certificate = self.certify(note.id, note.text, premises, claim)

    def cite(self, premises: Sequence[Premise], printer: Printer) -> tuple[Citation, ...]:
        def say(term: Term) -> str | None:
            try:
                return printer.text(term)
            except Unsayable:
                return None

        return cite(premises, self.notes, self.quote, say)

    def certify(self, name: str, title: str, premises: Sequence[Premise], claim: Term) -> str:
        labelled = [(label(premise, self.notes), premise.formula) for premise in premises]
        for depth in _DATATYPE_DEPTHS:
            script = self.certifier.certificate(labelled, claim, depth)
            if (verdict := check(self.checker, script)) != "failed":
                break
        if self.certificates is not None:
            self.certificates[name] = standalone(script, f"{self.function}, {name}: {title}")
        return verdict


def link_names(notes: Sequence[Note], earlier: Iterable[Note]) -> None:
    """Record which snapshots and abbreviations, among the notes or `earlier`, the text of each note names."""
    declared = [note for note in notes if note.kind == "name"] + list(dict.fromkeys(earlier))
    for note, _ in walk_notes(notes) if declared else ():
        words = set(re.findall(r"\w+", note.text))
        note.needs += [other for other in declared if other is not note and other.declares in words]


def _what_to_certify(step: Step) -> tuple[list[Premise], Term]:
    """A case passes on what its steps give, under its condition."""
    if step.kind is not Kind.CASE:
        return step.premises, step.claim
    inner = [
        Premise(child.claim, child) for child in step.children if child.kind not in (Kind.CASE, Kind.FORALL)
    ]
    return inner, implies(step.claim, conjoin(premise.formula for premise in inner))
