"""Executable code that differs from the original's."""

from collections.abc import Iterator

from lift.audit.case import Case, place_at
from lift.audit.comparison import counterparts, differences, executable, paired
from lift.audit.findings import Finding, Place, Severity, listed, one_line
from lift.checking.spelling import qualified

_REMEDY = "Restore the original's code, and add only ghost code to it."


def changed_code(case: Case) -> Iterator[Finding]:
    """Verus checks nothing outside `verus!`, so a change there is only a note."""
    for theirs, ours in counterparts(case):
        for before, after in paired(theirs, ours):
            both = (theirs[before] if before else "", ours[after] if after else "")
            if after is None and before and before.mode == "exec":
                place, signature = Place(ours.path, qualified(before)), one_line(theirs[before.signature])
                severity: Severity = "error" if before.in_verus else "note"
                yield Finding(
                    severity, place, "this function of the original is gone", signature, _REMEDY, about=both
                )
            elif before is None and after and after.mode == "exec":
                place, signature = place_at(ours, after.signature.start), one_line(ours[after.signature])
                severity = "warning" if after.in_verus else "note"
                yield Finding(
                    severity, place, "the original has no such function", signature, _REMEDY, about=both
                )
            elif before and after and before.mode == "exec" and before.body and after.body:
                old, new = executable(theirs, before.body), executable(ours, after.body)
                if changes := differences(theirs, old, ours, new):
                    first = next((at for sign, at, _ in changes if sign == "+"), after.signature.start)
                    where = "" if before.in_verus else ", outside `verus!`"
                    yield Finding(
                        "error" if before.in_verus else "note",
                        place_at(ours, first),
                        f"the executable code differs from the original's{where}",
                        listed("Original (-) and now (+):", (line for _, _, line in changes)),
                        _REMEDY,
                        about=both,
                    )
