"""Where jobs run: in local processes, in this process, or on a Dask cluster."""

import os
import signal
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe

from lift.pipeline.execution.worker import GRACE_SECONDS, StageError, execute, failure
from lift.scratch import scratch

# Workers are plain subprocesses: `multiprocessing`, and so pebble, would fork the user's process or run their
# script again in each. loky fails every job when one worker dies. Neither ends a killed driver's solvers.
_SERVE = (
    "import sys; sys.path[:] = sys.argv[5:]; from lift.pipeline.execution.worker import serve; "
    "serve(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], int(sys.argv[4]))"
)

#: Held while a worker's pipes are opened or closed, and across a fork. So a child knows all that it inherits.
#: The collector may close a dropped pool at any moment, so also in a thread that holds this.
_PIPES = threading.RLock()
_POOLS: "weakref.WeakSet[Pool]" = weakref.WeakSet()


@dataclass(frozen=True)
class Executor:
    """Runs `worker.execute` on jobs, and is kept busy by `slots` of them at a time."""

    submit: Callable[[bytes], Future[bytes]]
    slots: Callable[[], int]


@contextmanager
def in_process() -> Iterator[Executor]:
    def submit(job: bytes) -> Future[bytes]:
        future: Future[bytes] = Future()
        future.set_result(execute(job))
        return future

    yield Executor(submit, lambda: 1)


class _Worker:
    """A process in a group of its own, so that its solvers can be ended with it."""

    def __init__(self, jobs: int) -> None:
        self._held = ExitStack()
        folder = str(self._held.enter_context(scratch()))
        self._connection, far = Pipe()
        watched, self._lifeline = Pipe(duplex=False)
        self._stopping = threading.Lock()
        with far, watched:
            handles = (far.fileno(), watched.fileno())
            self._process = subprocess.Popen(
                [sys.executable, "-c", _SERVE, *map(str, handles), folder, str(jobs), *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=handles,
                start_new_session=True,
                env=os.environ | {"TMPDIR": folder},
            )

    def run(self, job: bytes) -> bytes:
        self._connection.send_bytes(job)
        return self._connection.recv_bytes()

    def has_died(self) -> bool:
        """Whether an idle worker is gone. One that lives has nothing to say."""
        return self._connection.poll()

    def disown(self) -> None:
        """In a forked child, close the copies of the parent's pipes, which would keep the worker alive."""
        self._lifeline.close()
        self._connection.close()
        self._process.poll()  # It learns that this is no child of ours, and so does not warn of it.
        self._held.close()

    def stop(self) -> None:
        with self._stopping:
            if self._lifeline.closed:
                return
            with _PIPES:
                self._lifeline.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._held.close()


class Pool:
    """Workers that start on demand. One that dies at a job costs one attempt at it, and is replaced.

    In a forked child a pool is empty, and the workers stay the parent's.
    """

    _ATTEMPTS = 2

    def __init__(self, jobs: int = 1) -> None:
        self._jobs = jobs
        self._idle: deque[_Worker] = deque()
        self._all: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False
        with _PIPES:
            _POOLS.add(self)

    def run(self, job: bytes) -> bytes:
        for attempt in range(self._ATTEMPTS):
            # What killed one worker may be killing the idle ones, so a second attempt gets a new one.
            if (worker := self._take(must_be_new=attempt > 0)) is None:
                break
            try:
                result = worker.run(job)
            except (EOFError, OSError):
                self._discard(worker)
            else:
                self._idle.append(worker)
                return result
        return failure(
            StageError("its worker process died twice", "", "If memory ran out, use fewer --jobs.")
        )

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in list(self._all):
            worker.stop()

    def disown(self) -> None:
        """In a forked child, forget the parent's workers, and a lock that one of its threads may hold."""
        for worker in self._all:
            worker.disown()
        self._idle, self._all, self._lock = deque(), [], threading.Lock()

    def _take(self, must_be_new: bool) -> _Worker | None:
        """Return an idle worker that is alive, or else a new one. None if the pool is closed."""
        with self._lock:
            if self._closed:
                return None
            while self._idle and not must_be_new:
                if not (worker := self._idle.popleft()).has_died():
                    return worker
                self._discard(worker)
            with _PIPES:
                self._all.append(worker := _Worker(self._jobs))
            return worker

    def _discard(self, worker: _Worker) -> None:
        worker.stop()
        self._all.remove(worker)


def _after_fork_in_child() -> None:
    _PIPES.release()
    for pool in _POOLS:
        pool.disown()


os.register_at_fork(
    before=_PIPES.acquire, after_in_parent=_PIPES.release, after_in_child=_after_fork_in_child
)


@contextmanager
def local(jobs: int) -> Iterator[Executor]:
    pool, threads, owner = Pool(jobs), ThreadPoolExecutor(jobs), os.getpid()
    try:
        yield Executor(lambda job: threads.submit(pool.run, job), lambda: 2 * jobs)
    finally:
        if os.getpid() == owner:  # A forked child has none of the threads, and may find their locks held.
            with threads:
                pool.close()
