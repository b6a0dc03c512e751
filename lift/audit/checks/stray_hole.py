"""Holes that are no block of the ground truth, such as a piece out of the middle of one."""

from collections.abc import Iterator

from lift.audit.case import Case, place_in
from lift.audit.findings import Finding, listed, one_line
from lift.tasks.layout import possible_cuts


def stray_hole(case: Case) -> Iterator[Finding]:
    is_whole = {task.dimension == "whole" for task in case.subject.tasks}
    spans = {whole: _spans(case, whole) for whole in is_whole}
    for task in case.subject.tasks:
        if not task.restores:
            yield Finding(
                "error",
                place_in(task),
                "filling the holes cannot give the ground truth",
                "The task differs from its ground truth outside its holes.",
                "Cut the task from the ground truth again.",
            )
        elif not case.unparsed:
            own = spans[task.dimension == "whole"]
            stray = [h for h in task.holes if (h.file, h.reference_start, h.reference_end) not in own]
            if stray:
                yield Finding(
                    "error",
                    place_in(task, stray[0]),
                    "the task has a hole that is not a block of the ground truth",
                    listed(
                        "These holes stand for:", (f"line {h.line}: {one_line(h.reference)}" for h in stray)
                    ),
                    "Cut blocks out by their position, not by searching for their text.",
                )


def _spans(case: Case, whole: bool) -> set[tuple[str, int, int]]:
    cuts = (cut for file, source in case.sources.items() for cut in possible_cuts(source, file, whole))
    return {(cut.file, cut.start, cut.end) for cut in cuts}
