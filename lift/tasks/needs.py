"""Tells whether a task needs an answer, with as few runs of Verus as it can."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from lift.checking.assess import ground_truth, needs_answer, telling_gaps
from lift.errors import LimitError
from lift.limits import LARGE_PROGRAM_CHARACTERS, MASK_RLIMIT, MASK_RUNS
from lift.tasks.model import Cut, Task
from lift.tasks.regions import Regions
from lift.verus.programs import Program
from lift.verus.record import accepted


class AnswerTest:
    """The test for the tasks of one program, which Verus must accept."""

    def __init__(self, program: Program, blocks: Sequence[Cut]) -> None:
        self.run = accepted(ground_truth(program).verdict)
        self._blocks = blocks
        is_large = sum(map(len, program.files.values())) > LARGE_PROGRAM_CHARACTERS
        self._effort = MASK_RLIMIT if is_large else None
        self._runs_left = MASK_RUNS if is_large else math.inf

    def is_plain(self, task: Task) -> bool:
        """Whether it removes a step that follows from nothing before it, and so surely needs an answer."""
        removed = Regions.of_holes(hole for hole in task.holes if hole.kind != "body")
        return any(removed.cover(cut.file, cut.start, cut.end) for cut in self._telling)

    def check(self, task: Task) -> bool | None:
        """Put the empty answer to Verus. None if that, or an earlier check, passes a limit."""
        if self._runs_left:
            self._runs_left -= 1
            with self._within_limits():
                return needs_answer(task.holed, task.solved, task.holes, effort=self._effort)
        return None

    @cached_property
    def _telling(self) -> list[Cut]:
        with self._within_limits():
            told = telling_gaps(self.run.program, self._blocks, self._effort)
            return [cut for cut, is_telling in zip(self._blocks, told, strict=True) if is_telling]
        return []

    @contextmanager
    def _within_limits(self) -> Iterator[None]:
        try:
            yield
        except LimitError:
            self._runs_left = 0
