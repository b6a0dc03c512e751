"""Tasks with nothing to fill in."""

from collections.abc import Iterator

from lift.audit.case import Case, place_in
from lift.audit.findings import Finding


def no_hole(case: Case) -> Iterator[Finding]:
    for task in case.subject.tasks:
        if not task.holes:
            evidence = "It is the ground truth itself." if task.restores else "It has no marker."
            yield Finding("error", place_in(task), "the task has no hole", evidence, "Remove the task.")
