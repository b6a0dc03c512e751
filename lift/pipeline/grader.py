"""A grader that stays alive between answers, for training."""

import copy
import os
import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from lift import cache
from lift.errors import VcotError
from lift.grading.answer import mended
from lift.grading.grade import grade
from lift.grading.result import Grade, not_graded
from lift.pipeline.completions import answers_of
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.tasks.chats import prompt_row, split_of
from lift.tasks.dataset import read_tasks
from lift.tasks.model import Task
from lift.verus.releases import require_call_check
from lift.verus.toolchain import find_toolchain

_Text = str | Mapping[str, str]
_GRADERS: "weakref.WeakSet[Grader]" = weakref.WeakSet()


class Grader:
    """Grades answers to the tasks of one dataset. Its workers last until `close`, or until it is dropped.

    A copy has the same tasks and starts workers of its own, be it made by `copy`, by `pickle` or by a fork.
    """

    _session: Runner | None
    _workers: ExitStack
    _lock: threading.Lock

    def __init__(self, dataset: str | os.PathLike[str], *, runner: Runner = DEFAULT_RUNNER) -> None:
        if not isinstance(dataset, str | os.PathLike):
            raise VcotError(f"`dataset` is {dataset!r:.60}", "Grader", "Give the path of a dataset's folder")
        if not isinstance(runner, Runner):
            raise VcotError(f"`runner` is {runner!r:.60}", "Grader", "Give a `lift.Runner(jobs=...)`")
        _check_environment()
        tasks = {
            task.task_id: replace(task, details={key: task.details.get(key) for key in ("prompt", "split")})
            for task in read_tasks(Path(dataset))
        }
        if not tasks:
            raise VcotError("has no tasks", str(dataset), "Give a folder in which `vcot mask` wrote some")
        self.__setstate__((str(dataset), tasks, runner))

    def prompts(self, split: str | None = None) -> list[dict[str, Any]]:
        """A row for each task, or each of one split: its `task_id`, and its `prompt` as a chat."""
        if rows := [prompt_row(task) for task in self._tasks.values() if split in (None, split_of(task))]:
            return rows
        known = " or ".join(sorted({repr(split_of(task)) for task in self._tasks.values()}))
        remedy = f"Ask for {known}. `vcot mask --test-share` makes a 'train' and a 'test' split"
        raise VcotError(f"has no split {split!r}", self._dataset, remedy)

    def grade(self, task_id: str, text: _Text | None) -> Grade:
        """`text` is a model's reply, or the text of each file. None is an empty reply."""
        return self.grade_batch([(task_id, text)])[0]

    def grade_batch(self, answers: Iterable[tuple[str, _Text | None]]) -> list[Grade]:
        """Grade pairs of a task's id and a text, on every core. The grades come in the same order."""
        keys = [(self._known(task_id), _frozen(text)) for task_id, text in answers]
        jobs = [
            (key, (self._tasks[key[0]], key[1] if isinstance(key[1], str) else dict(key[1])))
            for key in dict.fromkeys(keys)
        ]
        with self._lock:
            if self._session is None:
                _check_environment()  # A copy may have come to another machine.
                self._session = self._workers.enter_context(self._runner.session())
            # Training gives millions of answers, and hardly one twice.
            results = dict(self._session.map(_grade, jobs, label="grade", total=len(jobs), keep=_never))
        found = (results[key] for key in keys)
        return [each if isinstance(each, Grade) else not_graded(str(each)) for each in found]

    def reward(
        self, completions: Sequence[Any], task_id: Sequence[str] | None = None, **_: object
    ) -> list[float | None]:
        """A reward function for TRL's `GRPOTrainer`, which passes each column of its dataset by name."""
        answers = [(self._known(own), text) for own, text in answers_of(completions, task_id)]
        grades = iter(self.grade_batch(answer for answer in answers if answer[1].strip()))
        return [next(grades).reward if text.strip() else 0.0 for _, text in answers]

    def close(self) -> None:
        """End the workers. A later call starts new ones."""
        with self._lock:
            self._session = None
            self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[str, dict[str, Task], Runner]:
        """Leave out the workers and the callbacks, which belong to this process and change with use."""
        return self._dataset, self._tasks, replace(self._runner, progress=None, effort=None)

    def __setstate__(self, state: tuple[str, dict[str, Task], Runner]) -> None:
        self._dataset, self._tasks, self._runner = state
        self._start_afresh()
        _GRADERS.add(self)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__setstate__((self._dataset, self._tasks, self._runner))
        return twin

    def __deepcopy__(self, _: object) -> Self:
        return copy.copy(self)  # Tasks and runners never change.

    def _start_afresh(self) -> None:
        """Have no workers and a free lock, without touching any that a parent process has."""
        self._session = None
        self._workers, self._lock = ExitStack(), threading.Lock()
        weakref.finalize(self, _close_in, os.getpid(), self._workers)

    def _known(self, task_id: object) -> str:
        if not isinstance(task_id, str) or task_id not in self._tasks:
            raise VcotError(f"has no task {task_id!r}", self._dataset, "Use a `task_id` of `prompts()`")
        return task_id


def _after_fork_in_child() -> None:
    for grader in _GRADERS:
        grader._start_afresh()


os.register_at_fork(after_in_child=_after_fork_in_child)


def _close_in(owner: int, workers: ExitStack) -> None:
    if os.getpid() == owner:
        workers.close()


def _check_environment() -> None:
    """Raise for a Verus or a variable that is wrong. In a worker it would only cost the grades."""
    require_call_check(find_toolchain().verus_version)
    cache.size_limit()
    with suppress(OSError):  # A cache that cannot be reached costs only time.
        if (folder := cache.cache_folder()).is_file():
            raise VcotError("is a file", str(folder), "Set $VCOT_CACHE to a folder")
    if (waiver := os.environ.get("VCOT_UNCONFINED", "")) not in ("", "0", "1"):
        raise VcotError(f"{waiver!r} is neither 0 nor 1", "$VCOT_UNCONFINED", "Set it to 1, or unset it")


def _frozen(text: _Text | None) -> str | tuple[tuple[str, str], ...]:
    if text is None or isinstance(text, str):
        return mended(text or "")
    if not isinstance(text, Mapping) or not all(isinstance(x, str) for pair in text.items() for x in pair):
        raise VcotError(f"the answer {text!r:.60} is not text", remedy="Give text, or the text of each file")
    return tuple((file, mended(content)) for file, content in text.items())


def _grade(job: tuple[Task, _Text]) -> Grade:
    return grade(*job)


def _never(_: Grade) -> bool:
    return False
