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
from lift.pipeline.execution.sharing import Tally, fan_out
from lift.pipeline.execution.worker import GRACE_SECONDS, StageError, execute
from lift.scratch import scratch
from lift.spreading import Channel, Request

# Workers are plain subprocesses: `multiprocessing`, and so pebble, would fork the user's process or run their
# script again in each. loky fails every job when one worker dies. Neither ends a killed driver's solvers.
_SERVE = (
    "import sys; sys.path[:] = sys.argv[5:]; from lift.pipeline.execution.worker import serve; "
    "serve(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], int(sys.argv[4]))"
)


@dataclass(frozen=True)
class Executor:
    """Runs `worker.execute` on jobs, and is kept busy by `slots` of them at a time."""

    submit: Callable[[bytes], Future[bytes]]
    slots: int
    #: Of the shares that the jobs hand out.
    tally: Tally


@contextmanager
def in_process(tally: Tally) -> Iterator[Executor]:
    def report(name: str, label: str, *counts: int) -> None:
        tally.report(name, label, *counts)
        tally.tell()

    def submit(job: bytes) -> Future[bytes]:
        future: Future[bytes] = Future()
        future.set_result(execute(job, lambda request: fan_out(request, submit, 1, report)))
        return future

    yield Executor(submit, 1, tally)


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

    def run(self, job: bytes, channel: Channel) -> bytes:
        self._connection.send_bytes(job)
        while isinstance(reply := self._connection.recv(), Request):
            self._connection.send(channel(reply))
        return bytes(reply)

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

    def __init__(self, jobs: int = 1) -> None:
        self._jobs = jobs
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._all: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def run(self, job: bytes, channel: Channel) -> bytes:
        for _ in range(self._ATTEMPTS):
            with self._lock:
                if self._closed:
                    break
                if self._idle.empty():
                    self._all.append(_Worker(self._jobs))
                    self._idle.put(self._all[-1])
                worker = self._idle.get()
            try:
                result = worker.run(job, channel)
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
def local(jobs: int, tally: Tally) -> Iterator[Executor]:
    """A job that waits for its shares keeps its process, and gives up its core."""
    pool, cores = Pool(jobs), threading.Semaphore(jobs)

    def run(job: bytes) -> bytes:
        with cores:
            return pool.run(job, share)

    def share(request: Request) -> list[bytes]:
        cores.release()
        try:
            return fan_out(request, lambda job: helpers.submit(run, job), jobs + 1, tally.report)
        finally:
            cores.acquire()

    with ThreadPoolExecutor(jobs) as helpers, ThreadPoolExecutor(jobs) as threads:
        try:
            yield Executor(lambda job: threads.submit(run, job), 2 * jobs, tally)
        finally:
            pool.close()
