"""Runs a stage over a stream of items: in parallel, through the cache, and in order."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, TypeVar

import cloudpickle

from lift import cache
from lift.errors import VcotError
from lift.packing import pack, unpack
from lift.pipeline.execution import cluster, executors
from lift.pipeline.execution.sharing import Effort, Progress, Tally
from lift.verus.process import cores

K = TypeVar("K")
T = TypeVar("T")
R = TypeVar("R")

_TELL_SECONDS = 1.0
"""How often the progress within a program is told."""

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
    _shared: Callable[[], executors.Executor] | None = field(default=None, repr=False, compare=False)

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
            yield replace(self, _shared=self._shared or start)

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
        """For each `(tag, item)` yield `(tag, stage(item))`, or the error that it raised or the item was.

        `stage` is a module's function or a `partial` of one. It and the items must hold all their content,
        and no paths. `tools` names whatever else decides the result, such as Verus's version. Errors are
        never cached, nor results that `keep` rejects, such as those that a time-out shaped.
        """
        prefix = cache.digest((cache.code_version(), stage, tools)) if self.cache else ""
        waiting: deque[tuple[K, Future[bytes]]] = deque()
        running: dict[Future[bytes], str] = {}
        started, executor = 0, None

        def collect(block: bool) -> None:
            while (
                not (done := wait(running, _TELL_SECONDS * block, FIRST_COMPLETED).done) and block and running
            ):
                if executor:
                    executor.tally.tell()
            for future in done:
                if key := running.pop(future):
                    result = unpack(future.result())
                    if not isinstance(result, VcotError) and keep(result):
                        cache.store(key, future.result())
            if executor:
                executor.tally.tell()
            if self.progress:
                self.progress(label, started - len(running), total)

        def ready() -> Iterator[tuple[K, Any]]:
            while waiting and waiting[0][1] not in running:
                tag, future = waiting.popleft()
                yield tag, _placed(unpack(future.result()), tag)

        with self.session() as session:
            assert session._shared
            for tag, item in items:
                key = ""
                known = pack(item) if isinstance(item, VcotError) else None
                if known is None and self.cache:
                    key = cache.digest((prefix, item))
                    known = cache.load(key)
                if known is None:
                    executor = session._shared()
                    future = executor.submit(cloudpickle.dumps((stage, item, self.cache)))
                    running[future] = key
                else:
                    future = Future()
                    future.set_result(known)
                waiting.append((tag, future))
                started += 1
                collect(block=False)
                yield from ready()
                while executor and (len(running) >= executor.slots or len(waiting) > _WINDOW + len(running)):
                    collect(block=True)
                    yield from ready()
            while waiting:
                collect(block=True)
                yield from ready()

    def _executor(self) -> AbstractContextManager[executors.Executor]:
        tally = Tally(self.progress, self.effort)
        if self.scheduler:
            return cluster.dask(self.scheduler, tally)
        if self.jobs == 0:
            return executors.in_process(tally)
        return executors.local(self.jobs or cores(), tally)


DEFAULT_RUNNER = Runner()


def _placed(result: object, tag: object) -> object:
    """An error that names no place gets its item's name."""
    if isinstance(result, VcotError) and not result.place and isinstance(tag, str):
        result.place = tag
    return result
