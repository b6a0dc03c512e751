"""Programs that Verus accepts with all their assertions removed."""

from collections.abc import Iterator
from dataclasses import replace

from lift.audit.case import Case, place_in
from lift.audit.checks.needless_hole import answerable
from lift.audit.findings import Finding
from lift.checking.verify import verify


def verifies_empty(case: Case) -> Iterator[Finding]:
    """One task a program is tried, the one that removes every assertion. The rest would cost a run each."""
    for task in answerable(case):
        if case.verdict and (task.dimension, task.bucket) == ("type", "assertion"):
            emptied = replace(task.holed, flags=case.verdict.flags)
            if verify(emptied, adapt=False).ok:
                yield Finding(
                    "note",
                    place_in(task, task.holes[0]),
                    "Verus accepts the task with its holes left empty, so Verus alone cannot grade it",
                    f"The task verifies as it stands, with {len(task.holes)} of its blocks removed.",
                    "Grade it with `vcot grade`, which also counts leaps and removed steps.",
                )
