"""Time and memory of a `vcot` command, for the benchmarks beside this file."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_POLL_SECONDS = 0.1


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0
    driver_mb: float = 0
    worker_mb: float = 0  # the largest worker, together with its solvers

    def __str__(self) -> str:
        memory = (
            f"  driver {self.driver_mb:4.0f} MB  worker {self.worker_mb:4.0f} MB" if self.driver_mb else ""
        )
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU{memory}"


@contextmanager
def timed() -> Iterator[Cost]:
    """The wall time of a block, and the CPU time of the processes that it starts."""
    cost, before, start = Cost(), _children_cpu(), time.perf_counter()
    yield cost
    cost.wall, cost.cpu = time.perf_counter() - start, _children_cpu() - before


def vcot(*arguments: object, cache: Path, code: Path | None = None, statuses: tuple[int, ...] = (0,)) -> Cost:
    """Run a command, which must end with one of `statuses`. `code` is the checkout of another version."""
    return python("-m", "lift", *arguments, cache=cache, code=code, statuses=statuses)


def python(
    *arguments: object, cache: Path, code: Path | None = None, statuses: tuple[int, ...] = (0,)
) -> Cost:
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log, timed() as cost:
        environment = os.environ | {"VCOT_CACHE": str(cache)}
        process = psutil.Popen(command, cwd=code, env=environment, stdout=log, stderr=log)
        while (status := _wait(process)) is None:
            with suppress(psutil.NoSuchProcess):
                cost.driver_mb = max(cost.driver_mb, _megabytes(process))
                for worker in process.children():
                    cost.worker_mb = max(cost.worker_mb, _megabytes(worker, *worker.children(recursive=True)))
        if status not in statuses:
            log.seek(0)
            sys.exit(f"{subprocess.list2cmdline(command)} failed:\n{log.read()}")
    return cost


def _wait(process: psutil.Popen) -> int | None:
    try:
        return process.wait(_POLL_SECONDS)
    except psutil.TimeoutExpired:
        return None


def _megabytes(*processes: psutil.Process) -> float:
    return sum(process.memory_info().rss for process in processes) / 2**20


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
