"""Tasks to which the empty answer is a right one."""

from collections.abc import Iterator
from contextlib import suppress

from lift.audit.case import Case, place_in
from lift.audit.findings import Finding
from lift.checking.checked import Checked
from lift.checking.exam import Exam
from lift.errors import ParseError
from lift.tasks.model import Task


def needless_hole(case: Case) -> Iterator[Finding]:
    """`vcot grade` would give such an answer level 3. The ground truth's own run settles most tasks."""
    truth = Checked(case.verdict) if case.verdict else None
    for exam in (Exam(task, truth) for task in answerable(case) if truth):
        with suppress(ParseError):  # A broken task has a finding of its own.
            if not (any(exam.reference.telling_steps(with_goals=False)) or exam.against_empty.asks_something):
                yield Finding(
                    "error",
                    place_in(exam.task, exam.task.holes[0]),
                    "leaving the holes empty is a right answer",
                    "Verus accepts it, it leaves no goal open that the ground truth closes, and each removed "
                    "step follows from what is left.",
                    "Leave the task out. `vcot mask` does.",
                )


def answerable(case: Case) -> list[Task]:
    is_right = case.verdict and case.verdict.ok and not case.unparsed
    return [task for task in case.subject.tasks if task.holes and task.restores] if is_right else []
