"""Tells whether a task needs an answer, with as few runs of Verus as it can."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from lift.checking.assess import ground_truth, needs_answer, telling_gaps
from lift.errors import LimitError
from lift.tasks.model import Cut, Task
from lift.tasks.regions import Regions
from lift.verus.programs import Program
from lift.verus.record import accepted


class AnswerTest:
    """The test for the tasks of one program, which Verus must accept."""

    def __init__(self, program: Program, blocks: Sequence[Cut]) -> None:
        self.run = accepted(ground_truth(program).verdict)
        self._blocks = blocks

    def is_plain(self, task: Task) -> bool:
        """Whether it removes a step that follows from nothing before it, and so surely needs an answer."""
        removed = Regions.of_holes(hole for hole in task.holes if hole.kind != "body")
        return any(removed.cover(cut.file, cut.start, cut.end) for cut in self._telling)

    def check(self, task: Task) -> bool | None:
        """Put the empty answer to Verus. None if that passes a limit."""
        with suppress(LimitError):
            return needs_answer(task.holed, task.solved, task.holes)
        return None

    @cached_property
    def _telling(self) -> list[Cut]:
        with suppress(LimitError):
            told = telling_gaps(self.run.program, self._blocks)
            return [cut for cut, is_telling in zip(self._blocks, told, strict=True) if is_telling]
        return []
