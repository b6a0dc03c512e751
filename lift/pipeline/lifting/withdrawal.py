"""Have Verus check a lifted program, and take back any step that it rejects."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from lift.checking.verify import Verdict
from lift.errors import LimitError, VcotError
from lift.lifter.lifting import Lifting
from lift.lifter.printer.notes import Note, walk_notes
from lift.limits import WITHDRAWAL_ROUNDS
from lift.pipeline.lifting.reverify import Reverifier
from lift.verus.diagnostics import Diagnostic, Span
from lift.verus.faults import VerusCrash
from lift.verus.source import parse

Where = Mapping[Note, tuple[str, int, int]]
_UNUSED = "the steps that named it were withdrawn"


@dataclass(frozen=True)
class Checked:
    verdict: Verdict
    #: Each with the error that it caused, or that a step which it names did.
    withdrawn: dict[Note, str]
    #: False if Verus ran out of time or memory, which another try may not.
    settled: bool


def check_lifting(lifting: Lifting, omitted: Callable[[], Collection[Note]]) -> Checked:
    """`omitted` gives the notes that are not to be written, which change when a query is lifted again."""
    withdrawn: dict[Note, str] = {}
    program, verify, settled = lifting.run.program, Reverifier(lifting.sources), True
    round_ = -1
    while (round_ := round_ + 1) < 2 * WITHDRAWAL_ROUNDS + 2:
        files, where = lifting.write({*omitted(), *withdrawn})
        try:
            verdict = verify(program.with_files(files))
        except (LimitError, VerusCrash) as error:
            if not where:
                raise
            withdrawn |= with_dependents(dict.fromkeys(_suspects(error, files, where), error.problem), where)
            withdrawn |= dict.fromkeys(unused(where, withdrawn), _UNUSED)
            settled = False
            continue
        if verdict.ok:
            return Checked(verdict, withdrawn, settled)
        if not where:
            break
        crowded = (
            n for e in verdict.errors if is_exhaustion(e.message) for n in _blame(e, files, where, fine=False)
        )
        if lifting.set_apart({note.owner for note in crowded}):
            withdrawn = _renewed(withdrawn, lifting)
            round_ -= 1  # nothing is withdrawn in this one
            continue
        blamed = {
            note: error.message
            for error in verdict.errors
            for note in _blame(error, files, where, fine=round_ < WITHDRAWAL_ROUNDS)
        }
        if not blamed or round_ == 2 * WITHDRAWAL_ROUNDS:
            blamed = dict.fromkeys(where, verdict.errors[0].message if verdict.errors else "Verus failed")
        withdrawn |= with_dependents(blamed, where)
        withdrawn |= dict.fromkeys(unused(where, withdrawn), _UNUSED)
    first = verdict.errors[0] if verdict.errors else None
    problem = f"Verus rejects the program even without our steps{f': {first.message}' if first else ''}"
    remedy = "Record it again with this Verus, or lift it with --no-verify"
    raise VcotError(problem, first.place if first and first.place else program.root, remedy)


def _renewed(withdrawn: Mapping[Note, str], lifting: Lifting) -> dict[Note, str]:
    """The notes that now stand for withdrawn ones. Those of a query that was lifted again get another try."""
    errors = {(note.id, note.code): error for note, error in withdrawn.items() if error != _UNUSED}
    owners = {outcome.id for outcome in lifting.outcomes if "VERUS_RLIMIT" not in outcome.limits}
    notes = [note for outcome in lifting.outcomes for note, _ in walk_notes(outcome.notes)]
    blamed = {n: errors[n.id, n.code] for n in notes if n.owner in owners and (n.id, n.code) in errors}
    found = with_dependents(blamed, notes)
    return found | dict.fromkeys(unused(notes, found) if found else (), _UNUSED)


def _blame(error: Diagnostic, files: Mapping[str, str], where: Where, *, fine: bool) -> list[Note]:
    """The innermost step at an error's place. If there is none, all the steps of that function."""
    for span in error.spans:
        hit = [
            n for n, (file, first, last) in where.items() if file == span.file and first <= span.line <= last
        ]
        if hit and fine:
            return [min(hit[::-1], key=lambda note: where[note][2] - where[note][1])]
    for span in error.spans[::-1] if "postcondition" in error.message else error.spans:
        if span.file in files and span.file is not None:
            source = parse(files[span.file], span.file)
            if function := source.function_at(source.offset(span.line, span.column)):
                first, last = source.position(function.start)[0], source.position(function.end)[0]
                if found := [
                    n for n, (file, line, _) in where.items() if file == span.file and first <= line <= last
                ]:
                    return _longer_half(found) if fine and is_exhaustion(error.message) else found
    return []


def _suspects(error: VcotError, files: Mapping[str, str], where: Where) -> list[Note]:
    """The steps of the function in which Z3 broke down or got stuck, if Verus says which, and else all."""
    for file in files:
        if at := re.search(rf"{re.escape(file)}:(\d+):(\d+): ", f"{error.place}: {error.problem}"):
            span = Span(file, int(at[1]), int(at[2]), int(at[1]), int(at[2]), "", True)
            return _blame(Diagnostic("error", "", None, (span,), (), ""), files, where, fine=False) or list(
                where
            )
    return list(where)


def is_exhaustion(message: str) -> bool:
    return "Resource limit (rlimit) exceeded" in message


def _longer_half(notes: list[Note]) -> list[Note]:
    """The longest chains, which hold half the steps. When a function is too hard, no step is at fault."""
    chains: dict[str, list[Note]] = {}
    for note in notes:
        if note.kind not in _DECLARATIONS:
            chains.setdefault(note.owner, []).append(note)
    half, total = list[Note](), sum(map(len, chains.values()))
    for chain in sorted(chains.values(), key=len, reverse=True):
        if 2 * len(half) < total:
            half += chain
    return half


def with_dependents(blamed: Mapping[Note, str], notes: Iterable[Note]) -> dict[Note, str]:
    """Add the notes that stand inside a withdrawn one or name it, and the cases that are left empty."""
    found, notes = dict(blamed), list(notes)
    size = -1
    while size != len(found):
        size = len(found)
        for note in notes:
            inside = note.children if note.kind == "case" else []
            causes = [*note.needs, *(inside if all(child in found for child in inside) else ())]
            if cause := next((other for other in (note, *causes) if other in found), None):
                found |= {inner: found.get(inner, found[cause]) for inner, _ in walk_notes([note])}
    return found


def unused(notes: Iterable[Note], gone: Collection[Note]) -> list[Note]:
    """The snapshots, names and lemmas that no remaining step refers to."""
    left = [note for note in notes if note not in gone]
    needed = [need for note in left if note.kind not in _DECLARATIONS for need in note.needs]
    for note in needed:
        needed += [need for need in (*note.needs, *note.companions) if need not in needed]
    return [
        inner
        for note in left
        if note.kind in _DECLARATIONS and note not in needed
        for inner, _ in walk_notes([note])
    ]


_DECLARATIONS = ("snapshot", "name", "lemma definition")
