"""Tells whether leaving a task's holes empty would be a right answer."""

from collections.abc import Callable

from lift.checking.leaps import find_leaps
from lift.checking.verify import verify
from lift.tasks.model import Task
from lift.verus.programs import Program
from lift.verus.record import accepted
from lift.verus.runs import Run


def answer_test(program: Program) -> tuple[Run, Callable[[Task], bool]]:
    run = accepted(verify(program))

    def needs_answer(task: Task) -> bool:
        empty = verify(task.holed)
        return not empty.ok or len(find_leaps(empty.run)) > len(find_leaps(run))

    return run, needs_answer
