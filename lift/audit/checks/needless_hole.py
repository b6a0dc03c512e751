"""Tasks to which the empty answer is a right one."""

from collections.abc import Iterator
from contextlib import suppress

from lift.audit.case import Case, place_in
from lift.audit.findings import Finding
from lift.checking.assess import needs_answer
from lift.errors import ParseError
from lift.tasks.model import Cut, Task
from lift.tasks.needs import AnswerTest
from lift.tasks.survey import survey


def needless_hole(case: Case) -> Iterator[Finding]:
    """`vcot grade` would give such an answer level 3. One run settles most tasks of a program."""
    tasks = answerable(case)
    if not tasks:
        return
    test = AnswerTest(case.program, _gaps(case))
    for task in tasks:
        with suppress(ParseError):  # A broken task has a finding of its own.
            if not (
                test.is_plain(task) or needs_answer(task.holed, task.solved, task.holes, beyond_goal=False)
            ):
                yield Finding(
                    "error",
                    place_in(task, task.holes[0]),
                    "leaving the holes empty is a right answer",
                    "Verus accepts it, it has no more leaps than the ground truth, and each removed step "
                    "follows from what is left.",
                    "Leave the task out. `vcot mask` does.",
                )


def answerable(case: Case) -> list[Task]:
    is_right = case.verdict and case.verdict.ok and not case.unparsed
    return [task for task in case.subject.tasks if task.holes and task.restores] if is_right else []


def _gaps(case: Case) -> list[Cut]:
    """The blocks that the tasks remove. If they are ours, ask as `vcot mask` did: that is cached."""
    found = survey(case.program)
    holes = {(h.file, h.reference_start, h.reference_end) for task in case.subject.tasks for h in task.holes}
    removed = {span: cut for cut in case.blocks if (span := (cut.file, cut.start, cut.end)) in holes}
    ours = {(cut.file, cut.start, cut.end) for blocks in found.blocks.values() for cut in blocks.all()}
    return found.gaps() if removed.keys() <= ours else list(removed.values())
