"""A grader that stays alive between answers, for training."""

import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from lift.errors import VcotError
from lift.grading.answer import mended
from lift.grading.grade import grade
from lift.grading.result import Grade, not_graded
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.tasks.chats import prompt_row, split_of
from lift.tasks.dataset import read_tasks
from lift.tasks.model import Task
from lift.verus.releases import require_call_check
from lift.verus.toolchain import find_toolchain

_Text = str | Mapping[str, str]


class Grader:
    """Grades answers to the tasks of one dataset. Its workers last until `close`, or until it is dropped."""

    def __init__(self, dataset: str | PathLike[str], *, runner: Runner = DEFAULT_RUNNER) -> None:
        require_call_check(find_toolchain().verus_version)
        self._dataset = str(dataset)
        self._tasks = {
            task.task_id: replace(task, details={key: task.details.get(key) for key in ("prompt", "split")})
            for task in read_tasks(Path(dataset))
        }
        self._runner = runner
        self._session: Runner | None = None
        self._workers, self._lock = ExitStack(), threading.Lock()
        weakref.finalize(self, self._workers.close)

    def prompts(self, split: str | None = None) -> list[dict[str, Any]]:
        """A row for each task, or each of one split: its `task_id`, and its `prompt` as a chat."""
        return [prompt_row(task) for task in self._tasks.values() if split in (None, split_of(task))]

    def grade(self, task_id: str, text: _Text) -> Grade:
        """`text` is a model's reply, or the text of each file."""
        return self.grade_batch([(task_id, text)])[0]

    def grade_batch(self, answers: Iterable[tuple[str, _Text]]) -> list[Grade]:
        """Grade pairs of a task's id and a text, on every core. The grades come in the same order."""
        keys = [(self._known(task_id), _frozen(text)) for task_id, text in answers]
        jobs = [
            (key, (self._tasks[key[0]], key[1] if isinstance(key[1], str) else dict(key[1])))
            for key in dict.fromkeys(keys)
        ]
        with self._lock:
            self._session = self._session or self._workers.enter_context(self._runner.session())
            # Training gives millions of answers, and hardly one twice.
            results = dict(self._session.map(_grade, jobs, label="grade", total=len(jobs), keep=_never))
        found = (results[key] for key in keys)
        return [each if isinstance(each, Grade) else not_graded(str(each)) for each in found]

    def reward(self, completions: Sequence[Any], task_id: Sequence[str], **_: object) -> list[float | None]:
        """A reward function for TRL's `GRPOTrainer`, which passes each column of its dataset by name."""
        texts = (each if isinstance(each, str) else each[-1].get("content") or "" for each in completions)
        return [found.reward for found in self.grade_batch(zip(task_id, texts, strict=True))]

    def close(self) -> None:
        """End the workers. A later call starts new ones."""
        with self._lock:
            self._session = None
            self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _known(self, task_id: str) -> str:
        if task_id not in self._tasks:
            raise VcotError(f"has no task {task_id!r}", self._dataset, "Use a `task_id` of `prompts()`")
        return task_id


def _frozen(text: _Text) -> str | tuple[tuple[str, str], ...]:
    if isinstance(text, str):
        return mended(text)
    if not isinstance(text, Mapping):
        raise VcotError(f"an answer is a {type(text).__name__}", remedy="Give text, or the text of each file")
    return tuple((file, mended(content)) for file, content in text.items())


def _grade(job: tuple[Task, _Text]) -> Grade:
    return grade(*job)


def _never(_: Grade) -> bool:
    return False
