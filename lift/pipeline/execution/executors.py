"""Where jobs run: in local processes, in this process, or on a Dask cluster."""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe

from lift.packing import pack
from lift.pipeline.execution.worker import GRACE_SECONDS, StageError, execute
from lift.scratch import scratch

# Workers are plain subprocesses: `multiprocessing` would run the user's script again in each.
_SERVE = (
    "import sys; sys.path[:] = sys.argv[4:]; from lift.pipeline.execution.worker import serve; "
    "serve(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])"
)


@dataclass(frozen=True)
class Executor:
    """Runs `worker.execute` on jobs, and is kept busy by `slots` of them at a time."""

    submit: Callable[[bytes], Future[bytes]]
    slots: int


@contextmanager
def in_process() -> Iterator[Executor]:
    def submit(job: bytes) -> Future[bytes]:
        future: Future[bytes] = Future()
        future.set_result(execute(job))
        return future

    yield Executor(submit, 1)


class _Worker:
    """A process in a group of its own, so that its solvers can be ended with it."""

    def __init__(self) -> None:
        self._held = ExitStack()
        folder = str(self._held.enter_context(scratch()))
        self._connection, far = Pipe()
        watched, self._lifeline = Pipe(duplex=False)
        self._stopping = threading.Lock()
        with far, watched:
            handles = (far.fileno(), watched.fileno())
            self._process = subprocess.Popen(
                [sys.executable, "-c", _SERVE, *map(str, handles), folder, *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=handles,
                start_new_session=True,
                env=os.environ | {"TMPDIR": folder},
            )

    def run(self, job: bytes) -> bytes:
        self._connection.send_bytes(job)
        return self._connection.recv_bytes()

    def stop(self) -> None:
        with self._stopping:
            if self._lifeline.closed:
                return
            self._lifeline.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._held.close()


class Pool:
    """Workers that start on demand. One that dies costs one attempt at one job, and is replaced."""

    _ATTEMPTS = 2

    def __init__(self) -> None:
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._all: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def run(self, job: bytes) -> bytes:
        for _ in range(self._ATTEMPTS):
            with self._lock:
                if self._closed:
                    break
                if self._idle.empty():
                    self._all.append(_Worker())
                    self._idle.put(self._all[-1])
                worker = self._idle.get()
            try:
                result = worker.run(job)
            except (EOFError, OSError):
                worker.stop()
            else:
                self._idle.put(worker)
                return result
        return pack(StageError("its worker process died twice", "", "If memory ran out, use fewer --jobs."))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._all:
            worker.stop()


@contextmanager
def local(jobs: int) -> Iterator[Executor]:
    pool = Pool()
    with ThreadPoolExecutor(jobs) as threads:
        try:
            yield Executor(lambda job: threads.submit(pool.run, job), 2 * jobs)
        finally:
            pool.close()
