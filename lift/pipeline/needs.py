"""Tells whether a task needs an answer, with as few runs of Verus as it can."""

import math
from contextlib import suppress

from lift.checking.checked import Checked
from lift.checking.exam import Exam
from lift.checking.verify import verify
from lift.errors import LimitError
from lift.limits import LARGE_PROGRAM_CHARACTERS, MASK_RLIMIT, MASK_RUNS
from lift.tasks.model import Task
from lift.tasks.retiring import Retirement
from lift.verus.programs import Program
from lift.verus.record import accepted
from lift.verus.runs import Run
from lift.verus.verdicts import Verdict, failures_of


class AnswerTest:
    """The test for the tasks of one program, in which something must verify."""

    def __init__(self, program: Program) -> None:
        verdict = verify(program)
        self.run = accepted(verdict)
        self.failures, self.retirement = self.run.failures, None
        if self.failures and (found := _retired(self.run)):
            self.retirement, verdict = found
            self.run = verdict.run
        self._is_large = sum(map(len, program.files.values())) > LARGE_PROGRAM_CHARACTERS
        self._runs_left = MASK_RUNS if self._is_large else math.inf
        self._truth = Checked(verdict, MASK_RLIMIT if self._is_large else None)

    def is_plain(self, task: Task) -> bool:
        """Tell whether it removes a step that nothing in it gives, and so surely needs an answer.

        Only Verus can tell whether copied clauses do for the invariants of a loop. That takes too long in a
        large program.
        """
        steps = Exam(task, self._truth).reference.telling_steps(with_goals=True)
        if self._is_large:
            return any(steps)
        return task.dimension != "whole" and any(step.kind != "invariant" for step in steps)

    def check(self, task: Task) -> bool | None:
        """Put the empty answer and junk to Verus. None if that, or an earlier check, passes a limit."""
        if self._runs_left:
            self._runs_left -= 1
            with suppress(LimitError):
                standard = Exam(task, self._truth).standard
                return standard.defeats_junk and not standard.junk_verifies
            self._runs_left = 0
        return None


def _retired(run: Run) -> tuple[Retirement, Verdict] | None:
    """Retire the functions that fail until Verus accepts the rest. None if a run finds no more to retire."""
    retirement, failures = Retirement(run.program), run.failures
    while retirement.add(failures):
        if (verdict := verify(retirement.program)).ok:
            return retirement, verdict
        failures = failures_of(verdict) or ()
    return None
