"""Name the ghost snapshots that a query's steps need."""

from collections.abc import Mapping

from lift.render.edits import Passage
from lift.render.names import Declarations, Snapshot
from lift.render.notes import Note
from lift.verus.encoding import source_name

_SUFFIXES = ("before", "between", *(f"between{n}" for n in range(2, 1000)))


def name_snapshots(
    declarations: Declarations, wanted: Mapping[Snapshot, str]
) -> tuple[list[Passage], dict[object, Note]]:
    """`wanted` gives the first obligation that needs each. One that is in scope serves for a later one."""
    passages: list[Passage] = []
    notes: dict[object, Note] = {}
    taken: dict[Snapshot, Note] = {}
    for snapshot in sorted(wanted, key=lambda s: (s.statement.start, s.value)):
        twin = next((other for other in taken if _serves(other, snapshot)), None)
        if twin is None:
            variable = source_name(snapshot.symbol)
            stem = variable + "_value" * any(other.symbol == snapshot.symbol and _sees(other, snapshot) for other in taken)
            used = {declarations.snapshots[other] for other in taken if _sees(other, snapshot)} | declarations.words
            name = next(f"{stem}_{suffix}" for suffix in _SUFFIXES if f"{stem}_{suffix}" not in used)
            code = (f"let {name} = {snapshot.value};",)
            note = Note(f"{wanted[snapshot]}.{name}", "snapshot", code, f"{variable} as it is at this point")
            taken[snapshot], declarations.snapshots[snapshot] = note, name
            passages.append(Passage(declarations.layout.file, "before", snapshot.block, snapshot.statement, [note]))
        else:
            declarations.snapshots[snapshot] = declarations.snapshots[twin]
        notes[snapshot] = taken[twin or snapshot]
    return passages, notes


def _sees(earlier: Snapshot, later: Snapshot) -> bool:
    return earlier.block.start <= later.statement.start < earlier.block.end


def _serves(earlier: Snapshot, later: Snapshot) -> bool:
    return (earlier.symbol, earlier.value) == (later.symbol, later.value) and _sees(earlier, later)
