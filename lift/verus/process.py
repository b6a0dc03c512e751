"""Run Verus, Cargo or a compiled program confined and within limits, and leave no process behind."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lift.confinement import Access, inherited_environment, start
from lift.limits import MIB, VERUS_MEMORY_MB, VERUS_SECONDS
from lift.smt.solver import HUGE_PAGES

# The command joins the process group of a watchdog that waits on a pipe from us. When we die, even by
# `kill -9`, the pipe closes and the watchdog kills the group, Verus's solvers included.
_WATCHDOG = ["/bin/sh", "-c", "read _; kill -9 0"]
_MEMORY_SECONDS = 0.2


@dataclass(frozen=True)
class Budget:
    """Wall time for the whole command, and resident memory for each of its processes."""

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
    #: Whether we ended it for using more memory than its budget.
    too_large: bool = False


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_limited(
    command: Sequence[str],
    folder: Path,
    budget: Budget,
    access: Access,
    environment: Mapping[str, str] | None = None,
) -> Finished:
    """Run a command in `folder`. The first folder that it may write is its home and its `$TMPDIR`."""
    home = {name: str(path) for path in access.write[:1] for name in ("HOME", "TMPDIR")}
    with (
        _process_group() as group,
        _memory_watch(group, budget.megabytes) as too_large,
        start(
            command,
            access,
            cwd=folder,
            env={**HUGE_PAGES, **inherited_environment(), **home, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            process_group=group,
        ) as process,
    ):
        try:
            stdout, stderr = process.communicate(timeout=budget.seconds)
            return Finished(process.returncode, stdout, stderr, too_large.is_set())
        except subprocess.TimeoutExpired as late:
            stdout, stderr = (
                (stream or b"").decode(errors="replace") for stream in (late.stdout, late.stderr)
            )
            return Finished(None, stdout, stderr, too_large.is_set())
        finally:
            _kill(group)


@contextmanager
def _process_group() -> Iterator[int]:
    """Make a process group that ends with the block, or with us."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        _WATCHDOG, env={}, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
    ) as watchdog:
        try:
            yield watchdog.pid
        finally:
            _kill(watchdog.pid)


@contextmanager
def _memory_watch(group: int, megabytes: int) -> Iterator[threading.Event]:
    """Kill a group, and set the event, once one of its processes holds too much memory.

    A resource limit would count memory that is only reserved, and Verus reserves a stack of 1 GB for each
    thread that meets `by (compute)` or `by (bit_vector)`.
    """
    done, too_large = threading.Event(), threading.Event()

    def watch() -> None:
        while not done.wait(_MEMORY_SECONDS):
            if any(size > megabytes * MIB for size in _resident_bytes(group)):
                too_large.set()
                _kill(group)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield too_large
    finally:
        done.set()
        watcher.join()


def _resident_bytes(group: int) -> Iterator[int]:
    import psutil  # Only a command that lasts pays for the import.

    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):  # It has just ended.
            if os.getpgid(pid) == group:
                yield psutil.Process(pid).memory_info().rss


def _kill(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
