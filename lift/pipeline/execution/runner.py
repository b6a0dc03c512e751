"""Runs a stage over a stream of items: in parallel, through the cache, and in order."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Generic, TypeVar

from lift import cache
from lift.errors import VcotError
from lift.jobs import Flow, as_one_job
from lift.packing import unpack
from lift.pipeline.execution import cluster, executors
from lift.pipeline.execution.scheduler import Effort, Progress, Scheduler
from lift.pipeline.execution.worker import failure
from lift.verus.process import cores

K = TypeVar("K")
T = TypeVar("T")
R = TypeVar("R")

_WINDOW = 256
"""How many packed results may wait behind a slow one. This bounds the driver's memory."""


@dataclass(frozen=True)
class Runner:
    """How a command does its work. No setting changes what it writes.

    `jobs` is the number of local worker processes: None for one per core, 0 to work in this process.
    `scheduler` is the address of a Dask scheduler to use instead.
    """

    jobs: int | None = None
    scheduler: str | None = None
    cache: bool = True
    progress: Progress | None = None
    effort: Effort | None = None
    _shared: Scheduler | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        is_count = isinstance(self.jobs, Integral) and not isinstance(self.jobs, bool) and self.jobs >= 0
        for name, is_right, remedy in (
            ("jobs", is_count, "Give a whole number: 0 to work in this process, or None for one per core"),
            ("scheduler", isinstance(self.scheduler, str), "Give a Dask scheduler's address, as text"),
            ("cache", isinstance(self.cache, bool), "Give True or False"),
            ("progress", callable(self.progress), "Give a function of a label and two counts"),
            ("effort", callable(self.effort), "Give a function of a label and a fraction"),
        ):
            if not is_right and (value := getattr(self, name)) is not None:
                raise VcotError(f"`{name}` is {value!r}", "Runner", remedy)

    @contextmanager
    def session(self) -> Iterator["Runner"]:
        """A runner whose maps share one set of workers, which starts at the first result not in the cache."""
        with ExitStack() as stack:
            start = functools.cache(lambda: stack.enter_context(self._executor()))
            yield replace(
                self, _shared=self._shared or Scheduler(start, self.cache, self.progress, self.effort)
            )

    def map(
        self,
        stage: Callable[[T], R],
        items: Iterable[tuple[K, T | VcotError]],
        *,
        label: str,
        total: int | None = None,
        tools: object = None,
        keep: Callable[[R], bool] = lambda _: True,
    ) -> Iterator[tuple[K, R | VcotError]]:
        """As `run`, for a stage that is one job."""
        return self.run(
            functools.partial(_one_job, stage), items, label=label, total=total, tools=tools, keep=keep
        )

    def run(
        self,
        stage: Callable[[T], Flow[R]],
        items: Iterable[tuple[K, T | VcotError]],
        *,
        label: str,
        total: int | None = None,
        tools: object = None,
        keep: Callable[[R], bool] = lambda _: True,
    ) -> Iterator[tuple[K, R | VcotError]]:
        """For each `(tag, item)` yield the tag with the result of `stage(item)`, or with an error.

        `stage` is a module's function or a `partial` of one. It and the items must hold all their content,
        and no paths. `tools` names whatever else decides the result, such as Verus's version. Errors are
        never cached, nor results that `keep` rejects, such as those that a time-out shaped.
        """
        prefix = cache.digest((cache.code_version(), stage, tools)) if self.cache else ""
        waiting: deque[_Item[K]] = deque()
        finished, told = 0, 0

        def finish(item: _Item[K], key: str, result: Any, is_settled: bool, data: bytes) -> None:
            nonlocal finished
            if key and is_settled and not isinstance(result, VcotError) and keep(result):
                cache.store(key, data)
            item.data, item.result, finished = data, result if item is waiting[0] else None, finished + 1

        def ready(*, block: bool) -> Iterator[tuple[K, Any]]:
            nonlocal told
            scheduler.work(block=block and not waiting[0].data)
            if self.progress and (finished != told or not finished):
                self.progress(label, told := finished, total)
            while waiting and waiting[0].data:
                done = waiting.popleft()
                yield (
                    done.tag,
                    _placed(unpack(done.data)[0] if done.result is None else done.result, done.tag),
                )

        with self.session() as session:
            assert session._shared
            scheduler = session._shared
            for tag, item in items:
                waiting.append(_Item(tag))
                key = cache.digest((prefix, item)) if self.cache and not isinstance(item, VcotError) else ""
                if isinstance(item, VcotError):
                    finish(waiting[-1], "", item, False, failure(item))
                elif known := key and cache.load(key):
                    finish(waiting[-1], "", None, True, known)
                else:
                    scheduler.start(stage(item), functools.partial(finish, waiting[-1], key))
                yield from ready(block=False)
                while waiting and (
                    sum(bool(each.data) for each in waiting) > _WINDOW or not scheduler.has_room()
                ):
                    yield from ready(block=True)
            while waiting:
                yield from ready(block=True)

    def _executor(self) -> AbstractContextManager[executors.Executor]:
        if self.scheduler:
            return cluster.dask(self.scheduler)
        return executors.in_process() if self.jobs == 0 else executors.local(self.jobs or cores())


@dataclass
class _Item(Generic[K]):
    tag: K
    #: Its packed result, once it has one. Only the first in line keeps that unpacked too.
    data: bytes = b""
    result: Any = None


def _one_job(stage: Callable[[T], R], item: T) -> Flow[R]:
    return as_one_job(functools.partial(stage, item))


DEFAULT_RUNNER = Runner()


def _placed(result: object, tag: object) -> object:
    """An error that names no place gets its item's name."""
    if isinstance(result, VcotError) and not result.place and isinstance(tag, str):
        result.place = tag
    return result
