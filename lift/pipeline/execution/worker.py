"""The far side of an executor: runs one stage on one item, in a process that dies with its driver."""

import gc
import os
import pickle
import shutil
import signal
import sys
import threading
import time
import traceback
from functools import partial
from multiprocessing.connection import Connection

from lift import cache
from lift.errors import VcotError
from lift.packing import pack
from lift.smt.spares import end_spares, keep_spares
from lift.spreading import Channel, Request, through, workers

GRACE_SECONDS = 2.0
"""How long a worker that is told to stop has to stop its solvers itself."""

_YOUNG_OBJECTS = 500_000
"""Terms are many and long-lived, so at Python's default of 700 the collector takes a tenth of the time."""


class StageError(VcotError):
    """A stage crashed: a fault of ours or of the machine, never of the input."""


def execute(job: bytes, channel: Channel) -> bytes:
    """Run a pickled `(stage, item, whether to use the cache)`, and pack its result or its error."""
    try:
        stage, item, cached = pickle.loads(job)
        with cache.in_use(cached), through(channel):
            return pack(stage(item))
    except VcotError as error:
        return pack(error)
    except MemoryError:
        return pack(StageError("ran out of memory", "", "Use fewer --jobs, or a larger machine."))
    except OSError as error:
        return pack(StageError(str(error), "", "Check the disk's space and permissions, and run again."))
    except Exception as error:
        if os.environ.get("VCOT_DEBUG"):
            traceback.print_exc()
        remedy = "This is a bug in vcot; VCOT_DEBUG=1 shows where."
        return pack(StageError(f"internal error ({type(error).__name__}: {error})", "", remedy))


def serve(channel: int, lifeline: int, scratch: str, jobs: int) -> None:
    """Answer jobs until the driver closes `lifeline`, which the system does for a driver that is killed.

    The process must lead its own group, as it ends by killing the group and removing `scratch`.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_watch, args=(lifeline, scratch), daemon=True).start()
    os.set_inheritable(channel, False)
    gc.set_threshold(_YOUNG_OBJECTS)
    keep_spares()
    workers.set(jobs)
    try:
        with Connection(channel) as connection:
            while True:
                connection.send(execute(connection.recv_bytes(), partial(_hand_out, connection)))
    finally:
        end_spares()
        _end(scratch)


def _hand_out(connection: Connection, request: Request) -> list[bytes]:
    connection.send(request)
    return list(connection.recv())


def _watch(lifeline: int, scratch: str) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    _end(scratch)


def _end(scratch: str) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)
