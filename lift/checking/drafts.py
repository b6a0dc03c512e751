"""The programs that we make of a task ourselves, and that know which of their text is the task's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from lift.checking.verify import Verdict, verify
from lift.limits import ANSWER_MEMORY_MB, ANSWER_SECONDS
from lift.tasks.model import MARKERS, Hole, Task, splice
from lift.tasks.stubs import Edit, function_around
from lift.verus.process import Budget
from lift.verus.programs import Program
from lift.verus.source import parsed

#: A task is of no use if it cannot be checked within what an answer to it will get.
ANSWER_BUDGET = Budget(ANSWER_SECONDS, ANSWER_MEMORY_MB)
_GIVEN, _ADDED = "0", "1"


@dataclass(frozen=True)
class Draft:
    program: Program
    #: For each character of a file, whether the task gives it.
    marks: Mapping[str, str]

    def edited(self, edits: Mapping[str, Iterable[Edit]]) -> "Draft":
        files, marks = dict(self.program.files), dict(self.marks)
        for file, own in ((file, list(own)) for file, own in edits.items()):
            before = marks.get(file, _GIVEN * len(files[file]))
            marks[file] = splice(before, ((start, end, _ADDED * len(text)) for start, end, text in own))
            files[file] = splice(files[file], own)
        return Draft(self.program.with_files(files), marks)

    def given_offset(self, file: str, offset: int) -> int | None:
        """Count the task's characters before one, which is the same in every draft. None if it is added."""
        if (marks := self.marks.get(file)) is None:
            return offset
        return marks.count(_GIVEN, 0, offset) if marks[offset] == _GIVEN else None

    @cached_property
    def verdict(self) -> Verdict:
        return verify(self.program, adapt=False, budget=ANSWER_BUDGET)


def filled(task: Task, texts: Iterable[str]) -> Draft:
    edits: dict[str, list[Edit]] = {}
    for hole, text in zip(task.holes, texts, strict=True):
        edits.setdefault(hole.file, []).append((hole.reference_start, hole.reference_end, text))
    return Draft(task.solved, {}).edited(edits)


def empty_fill(task: Task, hole: Hole) -> str:
    """Return the fill that says nothing, yet compiles: where a value is due, Verus cannot prove it."""
    function = function_around(parsed(task.solved.files[hole.file], hole.file), hole.reference_end - 1)
    has_value = bool(function and function.return_type)
    if hole.kind != "lemma":  # A published marker is a comment that takes the rest of its line along.
        value = "vstd::pervasive::unreached()" if has_value and hole.kind == "body" else " "
        return hole.placeholder.replace(MARKERS[hole.kind], value)
    head = hole.placeholder[:-1] if hole.placeholder.endswith("}") else hole.placeholder + "{"
    return head + "vstd::pervasive::proof_from_false() " * has_value + "}"
