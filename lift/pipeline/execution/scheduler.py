"""Advance the flows of a command as their jobs finish, and keep an executor busy with those jobs."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from lift.errors import VcotError
from lift.jobs import Flow, Job
from lift.packing import pack, unpack
from lift.pipeline.execution.executors import Executor
from lift.pipeline.execution.worker import guarded

Progress = Callable[[str, int, int | None], None]
"""Told a stage's label, how many items are finished, and how many there are if that is known."""

Effort = Callable[[str, float], None]
"""Told a label that counts functions, and which part of their work is done, just before `Progress` is."""

#: Told a flow's result or error, whether no crash or clock had a part in it, and both of these packed.
Finish = Callable[[Any, bool, bytes], None]

#: How often the executor is asked whether it has room, as it has when a worker joins a cluster.
_POLL_SECONDS = 1.0


@dataclass(eq=False)
class _Running:
    flow: Flow[Any]
    finish: Finish
    jobs: Sequence[Job] = ()
    #: The packed results of those that are done, by their position.
    results: dict[int, bytes] = field(default_factory=dict)
    is_settled: bool = True


class Scheduler:
    """The executor starts at the first job. A flow's next jobs go ahead of those of the flows after it."""

    def __init__(
        self,
        executor: Callable[[], Executor],
        is_cached: bool,
        progress: Progress | None,
        effort: Effort | None,
    ) -> None:
        self._executor, self._is_cached, self._progress, self._effort = executor, is_cached, progress, effort
        self._queues: dict[_Running, deque[int]] = {}
        self._submitted: dict[Future[bytes], tuple[_Running, int]] = {}
        #: By their label, the functions and the size of the jobs so far, until all of them are done.
        self._tallies: dict[str, Counter[str]] = {}

    def start(self, flow: Flow[Any], finish: Finish) -> None:
        self._queues[running := _Running(flow, finish)] = deque()
        self._advance(running)

    def has_room(self) -> bool:
        waiting = len(self._submitted) + sum(map(len, self._queues.values()))
        return not waiting or waiting < self._executor().slots()

    def work(self, *, block: bool) -> None:
        """Submit what there is room for, and take in the jobs that are done. With `block`, wait for one."""
        self._submit()
        for future in wait(self._submitted, _POLL_SECONDS if block else 0, FIRST_COMPLETED).done:
            running, position = self._submitted.pop(future)
            running.results[position] = future.result()
            self._count([], [running.jobs[position]])
            if len(running.results) == len(running.jobs):
                self._advance(running)

    def _submit(self) -> None:
        """A job holds its own copy of its inputs, so only those that can run soon are made."""
        for running, queue in self._queues.items():
            while queue and len(self._submitted) < self._executor().slots():
                job = cloudpickle.dumps((running.jobs[position := queue.popleft()].work, self._is_cached))
                self._submitted[self._executor().submit(job)] = running, position

    def _advance(self, running: _Running) -> None:
        answers = [unpack(running.results[position]) for position in range(len(running.jobs))]
        running.is_settled &= all(is_settled for _, is_settled in answers)
        values, packed = [value for value, _ in answers], running.results.get(0)
        has_ended, outcome = _resume(running.flow, values if running.jobs else None)
        while not has_ended and not outcome:
            has_ended, outcome = _resume(running.flow, values := [])
        if has_ended:
            del self._queues[running]
            is_packed = len(values) == 1 and outcome is values[0] and running.is_settled
            data = packed if packed and is_packed else pack((outcome, running.is_settled))
            running.finish(outcome, running.is_settled, data)
        else:
            running.jobs, running.results = outcome, {}
            self._queues[running].extend(sorted(range(len(outcome)), key=lambda n: -outcome[n].size))
            self._count(outcome, [])

    def _count(self, new: Sequence[Job], finished: Sequence[Job]) -> None:
        for label in dict.fromkeys(job.label for job in (*new, *finished) if job.label):
            tally = self._tallies.setdefault(label, Counter())
            for job in (job for job in new if job.label == label):
                tally.update(left=1, functions=job.functions, size=job.size + job.later)
            for job in (job for job in finished if job.label == label):
                tally.update(left=-1, done=job.functions, worked=job.size)
            if not tally["left"]:
                del self._tallies[label]
            if self._effort:
                self._effort(label, tally["worked"] / max(tally["size"], 1) if tally["left"] else 1.0)
            if self._progress:
                self._progress(label, tally["done"], tally["functions"])


def _resume(flow: Flow[Any], values: list[Any] | None) -> tuple[bool, Any]:
    """Return whether a flow has ended, and then its result or its error, or else its next jobs."""

    def step() -> tuple[bool, Any]:
        error = next((value for value in values or () if isinstance(value, VcotError)), None)
        try:
            return False, flow.throw(error) if error else next(flow) if values is None else flow.send(values)
        except StopIteration as end:
            return True, end.value

    found = guarded(step)
    return (True, found) if isinstance(found, VcotError) else found
