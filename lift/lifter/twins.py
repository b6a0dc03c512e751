"""Steps that read the same in one place are written once. A note that is not written is a *twin*."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from lift.lifter.pieces import Result
from lift.lifter.printer.edits import Passage
from lift.lifter.printer.notes import Note, walk_notes

#: Each twin, with the note that is written for it.
Twins = dict[Note, Note]


def distinct(passages: Iterable[Passage]) -> tuple[list[Passage], Twins]:
    """A chain cannot cite a step about a value that another has chosen, so the two may come out the same."""
    kept, twins = list[Passage](), Twins()
    by_text: dict[object, list[Passage]] = {}
    for passage in passages:
        alike = by_text.setdefault(_text(passage.notes), [])
        if first := next((p for p in alike if replace(p, notes=passage.notes) == passage), None):
            twins |= _tied([passage], [first])
        else:
            alike.append(passage)
            kept.append(passage)
    return kept, twins


def shared(expansions: Sequence[Sequence[Result]], passages: list[Passage]) -> Twins:
    """A macro's definition has room for one set of steps. Keep the first expansion's if all read the same."""
    owners = [{outcome.id for outcome in outcomes} for outcomes in expansions]
    own = [[passage for passage in passages if passage.notes[0].owner in ids] for ids in owners]
    agree = len({tuple((p.style, p.block, p.statement, _text(p.notes)) for p in some) for some in own}) == 1
    gone = {id(passage) for some in own[agree:] for passage in some}
    passages[:] = [passage for passage in passages if id(passage) not in gone]
    if not agree:
        for outcome in (outcome for outcomes in expansions for outcome in outcomes if outcome.notes):
            outcome.remark = outcome.unplaced = "the expansions of its macro need different steps"
        return {}
    return {twin: first for some in own[1:] for twin, first in _tied(some, own[0]).items()}


def _text(notes: Iterable[Note]) -> tuple[object, ...]:
    return tuple((note.code, _text(note.children)) for note in notes)


def _tied(repeats: Iterable[Passage], written: Iterable[Passage]) -> Twins:
    """A twin and its note need each other, so that they are withdrawn together."""
    notes = ([note for p in some for note, _ in walk_notes(p.notes)] for some in (repeats, written))
    twins = dict(zip(*notes, strict=True))
    for twin, first in twins.items():
        twin.needs.append(first)
        first.needs.append(twin)
    return twins
