"""Tasks whose text no answer can make whole."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.findings import Finding, Place
from lift.errors import ParseError
from lift.verus.source import tokenize


def broken_task(case: Case) -> Iterator[Finding]:
    """A marker is a comment, so one in the middle of a line takes the rest of the line with it."""
    for task in case.subject.tasks:
        for file in sorted({hole.file for hole in task.holes} - case.unparsed.keys()):
            try:
                tokenize(task.holed.files[file], file)
            except ParseError as error:
                yield Finding(
                    "error",
                    Place(file, None, int(error.place.rsplit(":", 2)[1]), task.task_id),
                    "the task's brackets or quotes do not balance",
                    f"{error.place}: {error.problem}",
                    "Put each marker on a line of its own, and cut only whole blocks.",
                )
