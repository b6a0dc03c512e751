"""Put pieces together: number their obligations through, and write each lemma once under a free name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

from lift.lifter.lifting import Lifting
from lift.lifter.pieces import MARK, Piece, Result
from lift.lifter.printer.notes import Citation, Note, walk_notes
from lift.lifter.twins import distinct, shared
from lift.verus.source import walk

_ID = re.compile(rf"o{MARK}(\d+)")
_LEMMA = re.compile(rf"\b(lemma\w*){MARK}\d+")


def assemble(lifting: Lifting, pieces: Iterable[Piece]) -> list[list[Result]]:
    """Replace all that a lifting holds. Gives the results of each piece."""
    lifting.clear()
    results = list(map(_Assembly(lifting).add, pieces))
    for expansions in lifting.sources.expansions(lifting.outcomes, lambda outcome: outcome.unit):
        lifting.twins |= shared(expansions, lifting.passages)
    lifting.twins = {twin: lifting.twins.get(first, first) for twin, first in lifting.twins.items()}
    return results


@dataclass(frozen=True)
class _Final:
    """Gives a piece's text its final ids and names."""

    #: How many obligations come before it.
    before: int
    names: Mapping[str, str]

    def __call__(self, text: str) -> str:
        if MARK not in text:
            return text
        text = _ID.sub(lambda found: f"o{self.before + int(found[1])}", text)
        return _LEMMA.sub(lambda found: self.names.get(found[0], found[1]), text)

    def cite(self, citations: Iterable[Citation]) -> tuple[Citation, ...]:
        return tuple(replace(c, text=self(c.text), step=self(c.step)) if c.step else c for c in citations)

    def note(self, note: Note) -> Note:
        code, premises = tuple(map(self, note.code)), self.cite(note.premises)
        reason, operand = self(note.reason), self(note.operand)
        return replace(note, id=self(note.id), code=code, reason=reason, operand=operand, premises=premises)

    def result(self, result: Result) -> Result:
        closing, rejection = self.cite(result.closing), self(result.rejection)
        return replace(result, id=self(result.id), closing=closing, rejection=rejection)


class _Assembly:
    def __init__(self, lifting: Lifting) -> None:
        self.lifting = lifting
        self._names: dict[object, str] = {}
        self._definitions: dict[object, Note] = {}
        self._words = cache(lambda file: {token.text for token in walk(lifting.sources[file].tokens)})

    def add(self, piece: Piece) -> list[Result]:
        lifting = self.lifting
        names = {name: self._name(name, same, piece.file) for name, (_, same) in piece.lemmas.items()}
        final = _Final(len(lifting.outcomes), names)
        piece = piece.copy(final.note, final.result)
        repeats = self._drop_repeats(piece, {final(name): same for name, same in piece.lemmas.values()})
        lifting.outcomes += piece.results
        self._place(piece, repeats)
        if piece.chains:
            unit = piece.results[0].unit
            lifting.chains.append((unit.log, unit.index, piece.chains.reworded(final)))
        for key, warning in piece.warnings.items():
            lifting.warnings.setdefault(final(key), final(warning))
        gone = {note.id for note, _ in walk_notes(repeats)}
        found = ((final(name), script and final(script)) for name, script in piece.certificates.items())
        lifting.keep_certificates((name, script) for name, script in found if name not in gone)
        return piece.results

    def _name(self, marked: str, same: object, file: str | None) -> str:
        if same not in self._names:
            options = (marked.partition(MARK)[0] + f"_{number}" * (number > 1) for number in count(1))
            taken = {*self._names.values(), *self._words(file)}
            self._names[same] = next(name for name in options if name not in taken)
        return self._names[same]

    def _drop_repeats(self, piece: Piece, lemmas: Mapping[str, object]) -> dict[Note, Note]:
        """Take out the lemmas that an earlier piece has too, and give that piece's for each."""
        own = (note for result in piece.results for note in result.notes if note.id in lemmas)
        firsts = {note: self._definitions.setdefault(lemmas[note.id], note) for note in own}
        repeats = {note: first for note, first in firsts.items() if note is not first}
        for result in piece.results if repeats else ():
            result.notes = [note for note in result.notes if note not in repeats]
            for note, _ in walk_notes(result.notes):
                note.needs = [repeats.get(need, need) for need in note.needs]
        return repeats

    def _place(self, piece: Piece, repeats: Mapping[Note, Note]) -> None:
        sources = self.lifting.sources
        if spots := [spot for spot in piece.spots if spot.passage.notes[0] not in repeats]:
            file, function = sources.function_at(piece.results[0].unit.span)
            assert file and function and function.body
            blocks = list(function.body.walk())
            passages, twins = distinct(spot.within(sources[file], function, blocks) for spot in spots)
            self.lifting.passages += passages
            self.lifting.twins |= twins
