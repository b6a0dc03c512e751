"""Published tasks that still show a block which they were meant to remove."""

from collections.abc import Iterator

from lift.audit.case import Case, place_in
from lift.audit.findings import Finding, listed, one_line
from lift.tasks.faults import cut_by_text
from lift.tasks.published import published_cuts, selections


def surviving_block(case: Case) -> Iterator[Finding]:
    """A task's file does not say what it was meant to remove. For VCoT-Bench, the selections do."""
    chosen = {selection.task_id: selection for selection in selections().get(case.program.name, ())}
    source = case.sources.get(case.program.root)
    cuts = published_cuts(source, source.path) if source and chosen and case.subject.tasks else []
    for task in case.subject.tasks:
        selection = chosen.get(task.task_id)
        if source is None or selection is None or selection.blocks != len(cuts):
            continue
        if task.source != cut_by_text(source.text, (cuts[index] for index in selection.selected)):
            continue  # Another dataset's task of the same name.
        for cut in (cuts[index] for index in sorted(selection.selected)):
            inside = [hole for hole in task.holes if cut.start <= hole.reference_start < cut.end]
            if inside and (inside[0].reference_start, inside[0].reference_end) != (cut.start, cut.end):
                yield Finding(
                    "error",
                    place_in(task, inside[0]),
                    "part of a removed block survives, and gives the answer away",
                    listed("The block that should be gone:", [one_line(source.text[cut.start : cut.end])]),
                    "Cut blocks out by their position, not by searching for their text.",
                )
                break
