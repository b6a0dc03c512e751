"""Work that takes several jobs, which other workers may do: a *flow* yields them, and is sent their results.

A flow runs in the driver, so it does little itself. No job starts another.
"""

import math
from collections.abc import Callable, Generator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

R = TypeVar("R")

#: The characters of queries that make a job of a second or two. Less is not worth another worker's start.
JOB_SIZE = 100_000
#: Each job is sent with its whole log, so a fixed number of them keeps that cost in proportion.
_MOST_JOBS = 48

#: How many workers this machine has for the command.
workers = ContextVar("workers", default=1)


@dataclass(frozen=True)
class Job:
    #: A `partial` of a module's function, which holds all its inputs.
    work: Callable[[], Any]
    #: Under a label, progress counts so many functions as done when the job is.
    label: str = ""
    functions: int = 0
    #: What it costs, compared with the jobs beside it. The largest go first.
    size: int = 0
    #: In the same unit, the work that will follow it, for the estimate of the time left.
    later: int = 0


#: The first error among some jobs is raised in the flow.
Flow: TypeAlias = Generator[Sequence[Job], list[Any], R]


def job_count(size: int, items: int) -> int:
    """Return into how many jobs to cut the work on some queries or functions."""
    return max(1, min(math.ceil(size / JOB_SIZE), items, _MOST_JOBS))


def as_one_job(work: Callable[[], R]) -> Flow[R]:
    results: list[R] = yield [Job(work)]
    return results[0]


def in_place(flow: Flow[R]) -> R:
    """Run a flow, with all its jobs, in this process."""
    try:
        jobs = next(flow)
        while True:
            jobs = flow.send([job.work() for job in jobs])
    except StopIteration as end:
        result: R = end.value
        return result
