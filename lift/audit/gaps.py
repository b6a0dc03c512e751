"""What an audit was asked to examine and could not, as `not-checked` findings.

Each is an error, so that the audit does not pass, unless the user chose the gap or another error covers it.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from lift.audit import checks
from lift.audit.case import Case, place_in, place_of_error
from lift.audit.checks.broken_task import broken_task
from lift.audit.checks.contradictory_invariants import contradictory_invariants
from lift.audit.checks.stray_hole import stray_hole
from lift.audit.checks.unused_step import unused_step
from lift.audit.declared import declared_trust
from lift.audit.findings import NOT_CHECKED, Finding, Place, Severity
from lift.errors import ParseError, VcotError
from lift.tasks.scope import checked_functions
from lift.verus.narrowing import only_modules
from lift.verus.obligations import Unit
from lift.verus.scopes.sources import read_sources

_COMPILES, _VERIFIES = map(checks.name_of, checks.OF_VERDICT)


def gaps_in_input(case: Case, wanted: Collection[str], may_lack_verus: bool) -> Iterator[Finding]:
    """Report the wanted checks that lack Verus, a log, an original, or a file that they can read."""
    for gap in (
        *_without_verus(case, may_lack_verus),
        *_unreadable(case),
        *_unmatched(case),
        *_unanswerable(case, wanted),
    ):
        yield from _of_wanted(gap, wanted)


def gaps_in_proofs(case: Case, wanted: Collection[str]) -> Iterator[Finding]:
    """Report each function with a query that does not hold, which the checks of proofs pass over."""
    names = [*checks.names_of(checks.OF_PROOFS), *[_VERIFIES] * (case.verdict is None)]
    if not set(names) & set(wanted):
        return
    errors = case.verdict.errors if case.verdict else ()
    places = (case.place_of_span(span) for error in errors for span in error.spans)
    rejected = {
        (place.file, place.function) for place in (*places, *map(case.place_of_failure, case.failures))
    }
    seen = set()
    for unit in (unit for unit in case.units if not _is_proved(case, unit)):
        place = case.place(unit.span)
        if (function := (place.file, place.function)) in seen:
            continue
        seen.add(function)
        if function in rejected:  # `does-not-verify` has the error.
            gap = _gap(names, place, "Verus rejects this proof", "Repair it, and audit it again.", "note")
        else:
            remedy = "Audit it with Verus, and repair every proof that Verus rejects."
            gap = _gap(names, place, "Z3 does not prove this function again from its log", remedy)
        yield from _of_wanted(replace(gap, is_local=bool(place.function)), wanted)


def gaps_in_logs(case: Case, wanted: Collection[str]) -> Iterator[Finding]:
    """Report logs that have none of the program's code, and queries that cannot be tied to their source."""
    if case.run and not case.run.logs and _has_code_to_verify(case):
        names = checks.names_of([*checks.OF_CONTRACT, *checks.OF_LOGS, *checks.OF_PLACED_LOGS])
        remedy = "If a `cfg` hides the code, pass that with --verus-flag."
        yield from _of_wanted(_gap(names, Place(case.program.root), "Verus verified nothing", remedy), wanted)
    names = checks.names_of((contradictory_invariants, unused_step))
    for unit in case.units if case.has_all_logs and set(names) & set(wanted) else ():
        if unit.unmapped and unit.obligations:
            # Elsewhere it can hide only notes.
            has_loop = any(obligation.kind == "invariant" for obligation in unit.obligations)
            remedy = "Use a release of Verus that `vcot doctor` accepts."
            gap = _gap(names, case.place(unit.span), unit.unmapped, remedy, "error" if has_loop else "note")
            yield from _of_wanted(replace(gap, is_local=bool(gap.place.function)), wanted)


def _has_code_to_verify(case: Case) -> bool:
    checked = checked_functions(case.program, case.sources)
    return any(
        function in checked and function.in_verus and function.mode != "spec" and function.body
        for source, function in case.functions()
        if not declared_trust(source, function)
    )


def _is_proved(case: Case, unit: Unit) -> bool:
    try:
        return case.is_proved(unit)
    except VcotError:  # The check that meets it next says why it stopped.
        return False


def _without_verus(case: Case, may_lack_verus: bool) -> Iterator[Finding]:
    whole = Place(case.program.root)
    severity: Severity = "note" if may_lack_verus else "error"
    placed = checks.names_of([*checks.OF_CONTRACT, *checks.OF_PLACED_LOGS])
    names = [] if case.run else [*placed, *checks.names_of(checks.OF_LOGS)]
    names += checks.names_of(checks.OF_EMPTY_ANSWERS) if case.subject.tasks else []
    if case.verdict is None:
        why = "Verus is switched off" if may_lack_verus else "Verus is missing or switched off"
        remedy = "Set $VERUS, or audit a recorded run. For the source alone, give --no-verify and no --check."
        yield _gap([_COMPILES] * (case.run is None) + names, whole, why, remedy, severity)
    elif not case.verdict.ok:
        names += [_VERIFIES] * bool(case.run and not case.verdict.solved)
        yield _gap(names, whole, "Verus rejects the program", "Repair the program, and audit it again.")
    for binary in case.verdict.unbuilt if case.verdict else ():
        why, remedy = f"`{binary.function}`: {binary.message}", "Repair the library, and audit it again."
        yield _gap([*placed, *checks.names_of(checks.OF_LOGS)], Place(binary.file), why, remedy)
    if case.run and not case.has_all_logs:
        remedy = "Record it again with `vcot record`."
        yield _gap(placed, whole, "the run lacks an AIR or SST log", remedy, severity)


def _unreadable(case: Case) -> Iterator[Finding]:
    remedy = "Correct its syntax, or move it out of the program."
    readers = [name for name in checks.applicable(case.subject) if name not in (_COMPILES, _VERIFIES)]
    for file, error in case.unparsed.items():
        yield _gap(readers, place_of_error(file, error), f"this file is unreadable ({error.problem})", remedy)
    unparsed: dict[str, ParseError] = {}
    if case.subject.original:
        read_sources(case.subject.original, unparsed)
    for error in unparsed.values():
        why = f"the original is unreadable ({error.place}: {error.problem})"
        yield _gap(checks.names_of(checks.OF_ORIGINAL), Place(case.program.root), why, remedy)


def _unmatched(case: Case) -> Iterator[Finding]:
    """Report an original, a module or a function that is not there to be found."""
    program, whole = case.program, Place(case.program.root)
    if case.subject.lacks_original:
        why = "--against has no one original of this program's name"
        remedy = "Give the original that name, or audit this program without --against."
        yield _gap(checks.names_of(checks.OF_ORIGINAL), whole, why, remedy)
    is_narrowed = only_modules(program.flags, ()) != program.flags
    if is_narrowed and not case.run and not case.verdict and not checked_functions(program, case.sources):
        why = "--module and --function select no function"
        yield _gap(checks.applicable(case.subject), whole, why, "Check their spelling.")


def _unanswerable(case: Case, wanted: Collection[str]) -> Iterator[Finding]:
    """Report the tasks that no answer fits, unless the check that has that error is wanted too."""
    names = checks.names_of(checks.OF_ANSWERS)
    if not set(names) & set(wanted):
        return
    remedy = "Cut the task from the ground truth again."
    if checks.name_of(stray_hole) not in wanted:
        for task in (task for task in case.subject.tasks if not task.restores):
            yield _gap(names, place_in(task), "filling the holes cannot give the ground truth", remedy)
    if checks.name_of(broken_task) not in wanted:
        for broken in broken_task(case):
            yield _gap(checks.names_of(checks.OF_EMPTY_ANSWERS), broken.place, broken.message, remedy)


def _gap(names: Iterable[str], place: Place, why: str, remedy: str, severity: Severity = "error") -> Finding:
    message = f"some checks did not run: {why}"
    return Finding(severity, place, message, "", remedy, check=NOT_CHECKED, unfinished=tuple(names))


def _of_wanted(gap: Finding, wanted: Collection[str]) -> Iterator[Finding]:
    if names := tuple(name for name in gap.unfinished if name in wanted):
        yield replace(gap, evidence=", ".join(names), unfinished=names)
