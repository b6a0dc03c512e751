"""Lift one run: from its logs to a checked program and its rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from textwrap import shorten
from typing import Literal

from lift.lifter.driver import lift_queries
from lift.lifter.lifting import Lifting
from lift.lifter.printer.notes import QUOTED, Note, walk_notes
from lift.mishaps import mishaps
from lift.pipeline.lifting.leaps import leaps_left
from lift.pipeline.lifting.proofs import cached_proofs
from lift.pipeline.lifting.queries import lift_by_query
from lift.pipeline.lifting.rows import Row, obligation_rows, step_rows
from lift.pipeline.lifting.stepless import stepless
from lift.pipeline.lifting.withdrawal import check_lifting, is_exhaustion, unused
from lift.verus.programs import Program
from lift.verus.runs import UNKNOWN_VERSION, Run

Detail = Literal["complete", "outline"]


@dataclass(frozen=True)
class Lifted:
    program: Program
    #: None if Verus did not check it.
    verified: bool | None
    steps: list[Row]
    obligations: list[Row]
    certificates: dict[str, str]
    #: The chains and their queries, as the checker reads them back.
    chains: bytes
    #: False if a clock or a crash shaped the result, so that another try may give another.
    settled: bool
    warnings: tuple[str, ...]
    #: The functions that got no steps, each with why.
    stepless: dict[str, str]


def lift_run(
    run: Run, *, verify: bool, detail: Detail = "complete", certificates: bool = False, by_query: bool = False
) -> Lifted:
    """With `by_query`, the steps of each query are cached, and other workers help. The result is the same."""
    before = mishaps()
    lift = lift_by_query if by_query else partial(lift_queries, prover=cached_proofs)
    lifting = lift(run, certificates=certificates)
    omit = partial(_omitted, lifting, detail)
    checked, omitted = check_lifting(lifting, omit) if verify else None, omit()
    withdrawn = lifting.rejected | (checked.withdrawn if checked else {})
    files, where = lifting.write({*omitted, *withdrawn})
    leaps = leaps_left(lifting, checked.verdict.run, where) if checked else {}
    is_foreign = bool(
        checked and run.verus_version not in (UNKNOWN_VERSION, checked.verdict.run.verus_version)
    )
    warnings = [
        *_rejections(lifting),
        *_withdrawals(lifting, checked.withdrawn if checked else {}, is_foreign),
    ]
    if is_foreign and checked and (checked.withdrawn or any(leaps.values())):
        releases = f"Verus {run.verus_version}, and checked with {checked.verdict.run.verus_version}"
        warnings.append(
            f"it was recorded with {releases}. Lift its source for steps that fit this one's vstd"
        )
    uncounted = dict.fromkeys(o.unit.function for o in lifting.outcomes if checked and o.id not in leaps)
    warnings += (f"the leaps of {name} are not all counted: that is past Z3's limit" for name in uncounted)
    return Lifted(
        checked.verdict.run.program if checked else run.program.with_files(files),
        True if checked else None,
        list(step_rows(lifting, where, withdrawn, omitted)),
        list(obligation_rows(lifting, {*omitted, *withdrawn}, leaps)),
        lifting.certificates,
        lifting.stored(omitted),
        mishaps() == before and (checked is None or checked.settled),
        (*lifting.warnings.values(), *warnings),
        stepless(lifting.outcomes, where),
    )


def _rejections(lifting: Lifting) -> Iterator[str]:
    for outcome in lifting.outcomes:
        if outcome.rejection:
            chain = f"the chain of {outcome.id} in {outcome.unit.function}"
            yield f"the checker does not pass {chain}, so it is not inserted: {outcome.rejection}"


def _withdrawals(lifting: Lifting, withdrawn: Mapping[Note, str], is_foreign: bool) -> Iterator[str]:
    """One warning for each function and error. A run `is_foreign` if another release of Verus recorded it."""
    groups: dict[tuple[str, str], list[Note]] = {}
    for outcome in lifting.outcomes:
        for note, _ in walk_notes(outcome.notes):
            if note in withdrawn and note.certificate is not None:
                groups.setdefault((outcome.unit.function, withdrawn[note]), []).append(note)
    for (function, error), notes in groups.items():
        if is_exhaustion(error):
            yield f"withdrew {len(notes):,} of the steps of {function}, to keep it within its resource limit"
        else:
            more = f" and {len(notes) - 1:,} more" if notes[1:] else ""
            text = shorten(notes[0].text, QUOTED)
            blame = "" if is_foreign else ", which is a bug in vcot"
            yield f"withdrew `{text}`{more} from {function}{blame}. Verus said: {error}"


def _omitted(lifting: Lifting, detail: Detail) -> set[Note]:
    """An outline keeps the claims that stand by themselves, and leaves their proofs to the solver."""
    if detail == "complete":
        return set()
    notes = [(note, parent) for passage in lifting.passages for note, parent in walk_notes(passage.notes)]
    omitted: set[Note] = set()
    for note, parent in notes:
        stands = note.kind in (
            "forall",
            "lemma",
            "call",
            "conclusion",
            "snapshot",
            "name",
            "lemma definition",
        )
        alone = note.kind in ("fact", "definition") and not any(premise.step for premise in note.premises)
        if parent or not (stands or alone) or any(need in omitted for need in note.needs):
            omitted.add(note)
    omitted |= set(unused((note for note, _ in notes), omitted))
    return omitted | {twin for twin, first in lifting.twins.items() if first in omitted}
