"""How much of a program an audit saw, and so where the lack of a finding means that there is none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lift.audit.case import Case
from lift.audit.findings import NOT_CHECKED, UNDECIDED, Finding


@dataclass(frozen=True)
class Coverage:
    #: The checks that ran on all of the program, or on all but the functions in `gaps`.
    checks: frozenset[str]
    #: A check, and the file and function in which it did not finish.
    gaps: frozenset[tuple[str, str, str]]
    #: What the checks had to go by, each of which lets some of them see more.
    means: tuple[str, ...]
    #: Verus's flags, which decide what code there is to see.
    flags: tuple[str, ...]

    def has_run(self, check: str, file: str | None, function: str | None) -> bool:
        """Whether a check ran to its end on a function."""
        return check in self.checks and (check, file, function) not in self.gaps


def coverage_of(case: Case, checks: Iterable[str], findings: Sequence[Finding]) -> Coverage:
    """Only a check that takes functions one by one can have a gap in one function alone."""
    gaps = [finding for finding in findings if finding.check in (NOT_CHECKED, UNDECIDED)]
    everywhere = {name for gap in gaps if not gap.is_local for name in gap.unfinished}
    means = {
        "logs": case.has_all_logs,
        "verus": case.verdict,
        "verified": case.verdict and case.verdict.ok,
        "running": case.may_run and not case.met_clock,
    }
    return Coverage(
        frozenset(checks) - everywhere,
        frozenset((name, g.place.file, g.place.function or "") for g in gaps for name in g.unfinished),
        tuple(name for name, is_there in means.items() if is_there),
        case.program.flags,
    )
