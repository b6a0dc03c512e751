"""Run Verus or Cargo within limits, and leave none of its processes behind."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lift.limits import VERUS_MEMORY_MB, VERUS_SECONDS
from lift.smt.solver import HUGE_PAGES

# The command gets a process group of its own, and a watchdog that waits on a pipe from us. When we
# die, even by `kill -9`, the pipe closes and the watchdog kills the group, Verus's solvers included.
_GUARD = """
exec 3<&0
(read _ <&3; kill -9 0) >/dev/null 2>&1 &
ulimit -d "$1" 2>/dev/null
shift
exec "$@" </dev/null 3<&-
"""
#: Time enough to read what a command has printed.
_GLANCE_SECONDS = 0.002

#: Waits at most so many seconds for a command. True if that has ended, or its time is up.
Wait = Callable[[float], bool]


@dataclass(frozen=True)
class Budget:
    """Wall time for the whole command, and memory for each of its processes."""

    seconds: float = VERUS_SECONDS
    megabytes: int = VERUS_MEMORY_MB
    #: Verus has at least so many threads for its modules.
    threads: int = 1


@dataclass(frozen=True)
class Finished:
    """`status` is None if the time ran out, and negative if a signal ended the process."""

    status: int | None
    stdout: str
    stderr: str


@dataclass
class _Running:
    process: subprocess.Popen[str]
    deadline: float
    finished: Finished | None = None
    #: What it has written to its two streams so far.
    said: tuple[bytes | None, bytes | None] = None, None

    def wait(self, seconds: float) -> bool:
        if self.finished is None:
            seconds = max(_GLANCE_SECONDS, min(seconds, self.deadline - time.monotonic()))
            try:
                stdout, stderr = self.process.communicate(timeout=seconds)
                self.finished = Finished(self.process.returncode, stdout, stderr)
            except subprocess.TimeoutExpired as late:
                self.said = late.stdout, late.stderr
        return self.finished is not None or time.monotonic() >= self.deadline


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_limited(
    command: Sequence[str],
    folder: Path,
    budget: Budget,
    environment: Mapping[str, str] | None = None,
    meanwhile: Callable[[Wait], None] | None = None,
) -> Finished:
    """`meanwhile` runs while the command does. It must wait often, as only that reads the output."""
    watched, held = os.pipe()
    try:
        with subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "sh", str(budget.megabytes * 1024), *command],
            cwd=folder,
            env={**HUGE_PAGES, **os.environ, **(environment or {})},
            stdin=watched,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            process_group=0,
        ) as process:
            try:
                running = _Running(process, time.monotonic() + budget.seconds)
                if meanwhile:
                    meanwhile(running.wait)
                running.wait(budget.seconds)
                so_far = ((stream or b"").decode(errors="replace") for stream in running.said)
                return running.finished or Finished(None, *so_far)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
    finally:
        os.close(watched)
        os.close(held)
