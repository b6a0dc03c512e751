"""The far side of an executor: runs one job at a time, in a process that dies with its driver."""

import os
import pickle
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

from lift import cache, memory
from lift.errors import VcotError
from lift.jobs import workers
from lift.mishaps import mishaps
from lift.packing import pack
from lift.smt.spares import end_spares, keep_spares

R = TypeVar("R")

GRACE_SECONDS = 2.0
"""How long a worker that is told to stop has to stop its solvers itself."""


class StageError(VcotError):
    """A stage crashed: a fault of ours or of the machine, never of the input."""


def execute(job: bytes) -> bytes:
    """Run a pickled `(work, whether to use the cache)`. Pack its result or error, and if it is settled."""

    def work() -> bytes:
        (function, is_cached), before = pickle.loads(job), mishaps()
        with cache.in_use(is_cached):
            return pack((function(), mishaps() == before))

    return failure(found) if isinstance(found := guarded(work), VcotError) else found


def failure(error: VcotError) -> bytes:
    return pack((error, False))


def guarded(work: Callable[[], R]) -> R | VcotError:
    """Return the result of some work, or the error to show for whatever it raises."""
    try:
        return work()
    except VcotError as error:
        return error
    except MemoryError:
        return StageError("ran out of memory", "", "Use fewer --jobs, or a larger machine.")
    except OSError as error:
        return StageError(str(error), "", "Check the disk's space and permissions, and run again.")
    except Exception as error:
        if os.environ.get("VCOT_DEBUG"):
            traceback.print_exc()
        remedy = "This is a bug in vcot; VCOT_DEBUG=1 shows where."
        return StageError(f"internal error ({type(error).__name__}: {error})", "", remedy)


def serve(channel: int, lifeline: int, scratch: str, jobs: int) -> None:
    """Answer jobs until the driver closes `lifeline`, which the system does for a driver that is killed.

    The process must lead its own group, as it ends by killing the group and removing `scratch`.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_watch, args=(lifeline, scratch), daemon=True).start()
    os.set_inheritable(channel, False)
    memory.collect_seldom()
    keep_spares()
    workers.set(jobs)
    try:
        with Connection(channel) as connection:
            while True:
                connection.send_bytes(execute(connection.recv_bytes()))
    finally:
        end_spares()
        _end(scratch)


def _watch(lifeline: int, scratch: str) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    _end(scratch)


def _end(scratch: str) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)
