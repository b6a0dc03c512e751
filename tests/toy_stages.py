"""Stages for the tests of the runner, in a module that worker processes can import."""

import os
import signal
import subprocess
import sys
import time
import uuid
from functools import partial
from pathlib import Path

from waiting import eventually

from lift.errors import ParseError
from lift.jobs import Job, workers
from lift.mishaps import note_mishap


def stamped(item, factor=1):
    """The stamp tells a result that was computed again from one that was cached."""
    return item * factor, uuid.uuid4().hex


def moody(item):
    if item == "slow":
        time.sleep(0.2)
    if item == "refuse":
        raise ParseError("is empty", "", "Fill it.")
    if item == "bug":
        raise IndexError("oops")
    if item == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return item.upper()


def company(_):
    return workers.get()


def gathered(folder):
    """Return this worker's id, once as many workers have come as the folder's name says."""
    (folder / str(os.getpid())).touch()
    eventually(lambda: len(list(folder.iterdir())) >= int(folder.name))
    return os.getpid()


def dies_once(mark):
    if not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return os.getpid()


def hang_with_a_child(report):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    Path(report + ".part").write_text(f"{os.getpid()} {child.pid}")
    Path(report + ".part").replace(report)
    time.sleep(60)


def _share(common, own):
    if own == "mishap":
        note_mishap()
    if isinstance(own, Path):  # It ends only once another share has begun.
        own.touch()
        eventually(lambda: len(list(own.parent.iterdir())) > 1)
        return os.getpid()
    return common + moody(own)


def shared_out(items):
    """A flow that gives the results with a stamp. The later jobs are larger, and so start first."""
    results = yield [Job(partial(_share, "a ", item), "parts", 2, 100 + n) for n, item in enumerate(items)]
    return results, uuid.uuid4().hex


def in_rounds(count):
    total = 0
    for _ in range(count):
        total += sum((yield []))
        total += sum((yield [Job(partial(abs, -1)), Job(partial(abs, -2))]))
    return total
