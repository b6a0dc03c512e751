"""Tasks that show the same text as an earlier one."""

from collections.abc import Iterator

from lift.audit.case import Case, place_in
from lift.audit.findings import Finding


def duplicate_task(case: Case) -> Iterator[Finding]:
    for task in case.subject.tasks:
        if first := case.subject.repeats.get(task.task_id):
            yield Finding(
                "warning",
                place_in(task),
                "the task repeats another, so one answer counts twice",
                f"White space aside, it is the same as {first}.",
                "Keep one of the two.",
            )
