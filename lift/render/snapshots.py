"""Name the ghost snapshots that a query's steps need."""

from collections.abc import Mapping

from lift.render.edits import Passage
from lift.render.names import Declarations, Snapshot
from lift.render.notes import Note
from lift.verus.encoding import source_name
from lift.verus.source import Block

_SUFFIXES = ("before", "between", *(f"between{n}" for n in range(2, 1000)))


def name_snapshots(
    declarations: Declarations, wanted: Mapping[Snapshot, str]
) -> tuple[list[Passage], dict[Snapshot, Note]]:
    """`wanted` gives the first obligation that needs each. One that is in scope serves for a later one."""
    passages: list[Passage] = []
    notes: dict[Snapshot, Note] = {}
    taken: dict[Snapshot, Note] = {}
    for snapshot in sorted(wanted, key=lambda s: (s.statement.start, s.value)):
        twin = next((other for other in taken if _serves(other, snapshot)), None)
        if twin is None and snapshot.branch:
            used = set(declarations.snapshots.values()) | declarations.words
            name = next(
                name for n in range(1, 1000) if (name := f"took_branch{n if n > 1 else ''}") not in used
            )
            note = Note(
                f"{wanted[snapshot]}.{name}", "snapshot", (f"let mut {name} = false;",), "records a branch"
            )
            branch, file = snapshot.branch, declarations.layout.file
            setting = (
                f"{name} = true;"
                if isinstance(branch, Block) and branch.ghost
                else f"proof {{ {name} = true; }}"
            )
            taken[snapshot], declarations.snapshots[snapshot] = note, name
            note.companions.append(
                Note(f"{note.id}.set", "snapshot", (setting,), "records a branch", needs=[note])
            )
            passages.append(
                Passage(declarations.layout.file, "before", snapshot.block, snapshot.statement, [note])
            )
            if isinstance(branch, Block):
                first = branch.statements[0] if branch.statements else None
                passages.append(Passage(file, "before", branch, first, note.companions))
            else:
                passages.append(
                    Passage(
                        file, "before", snapshot.block, snapshot.statement, note.companions, operand=branch
                    )
                )
        elif twin is None:
            variable = source_name(snapshot.symbol)
            stem = variable + "_value" * (
                not snapshot.value.endswith("@")
                and any(other.symbol == snapshot.symbol and other.value != snapshot.value for other in wanted)
            )
            used = {
                declarations.snapshots[other] for other in taken if _sees(other, snapshot)
            } | declarations.words
            name = next(f"{stem}_{suffix}" for suffix in _SUFFIXES if f"{stem}_{suffix}" not in used)
            code = (f"let {name} = {snapshot.value};",)
            note = Note(f"{wanted[snapshot]}.{name}", "snapshot", code, f"{variable} as it is at this point")
            taken[snapshot], declarations.snapshots[snapshot] = note, name
            passages.append(
                Passage(declarations.layout.file, "before", snapshot.block, snapshot.statement, [note])
            )
        else:
            declarations.snapshots[snapshot] = declarations.snapshots[twin]
        notes[snapshot] = taken[twin or snapshot]
    return passages, notes


def _sees(earlier: Snapshot, later: Snapshot) -> bool:
    return earlier.block.start <= later.statement.start < earlier.block.end


def _serves(earlier: Snapshot, later: Snapshot) -> bool:
    same = (earlier.symbol, earlier.value, earlier.branch) == (later.symbol, later.value, later.branch)
    return same and _sees(earlier, later)
