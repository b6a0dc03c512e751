"""Tasks that show the answer to one of their holes elsewhere."""

from collections.abc import Iterator

from lift.audit.case import Case, place_in
from lift.audit.findings import Finding, one_line
from lift.tasks.leaks import leaked_holes


def leaked_answer(case: Case) -> Iterator[Finding]:
    for task in () if case.unparsed else case.subject.tasks:
        for leak in leaked_holes(task)[:1] if task.restores and task.dimension != "whole" else ():
            source = case.sources[leak.hole.file]
            line = source.position(leak.span.start)[0]
            yield Finding(
                "warning",
                place_in(task, leak.hole),
                f"the answer to this hole can be read in a {leak.kind} that the task leaves in place",
                f"Line {line} of the ground truth: {one_line(source[leak.span])}",
                f"Remove the {leak.kind} too, or leave the task out.",
            )
