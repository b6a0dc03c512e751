"""A macro's definition has room for one set of steps, which must then serve every function that it writes."""

from collections.abc import Sequence

from lift.lifter.pieces import Result
from lift.lifter.printer.edits import Passage
from lift.lifter.printer.notes import Note, walk_notes


def shared(expansions: Sequence[Sequence[Result]], passages: list[Passage]) -> dict[Note, Note]:
    """Keep the first expansion's passages if all read the same, and give each other note's twin in it."""
    owners = [{outcome.id for outcome in outcomes} for outcomes in expansions]
    own = [[passage for passage in passages if passage.notes[0].owner in ids] for ids in owners]
    notes = [[(p, note) for p in some for note, _ in walk_notes(p.notes)] for some in own]
    agree = len({tuple((p.style, p.block, p.statement, n.code) for p, n in some) for some in notes}) == 1
    gone = {id(passage) for some in own[agree:] for passage in some}
    passages[:] = [passage for passage in passages if id(passage) not in gone]
    if not agree:
        for outcome in (outcome for outcomes in expansions for outcome in outcomes if outcome.notes):
            outcome.remark = outcome.unplaced = "the expansions of its macro need different steps"
        return {}
    twins = {twin: first for some in notes[1:] for (_, twin), (_, first) in zip(some, notes[0], strict=True)}
    for twin, first in twins.items():  # they are withdrawn together
        twin.needs.append(first)
        first.needs.append(twin)
    return twins
