"""Temporary folders. A run that is killed cannot remove its own, so the next run does."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "vcot-"
#: Locked for as long as the folder's process lives. It also tells our folders from the user's.
_LOCK = ".vcot-scratch"


@contextmanager
def scratch(home: Path | None = None) -> Iterator[Path]:
    """A new folder in `home`, or else where the system keeps temporary files. No forked child removes it."""
    home = (home or Path(tempfile.gettempdir())).resolve()
    _sweep(home)
    folder, owner = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=home)), os.getpid()
    try:
        with (folder / "new").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (folder / "new").rename(folder / _LOCK)  # No sweep may find it unlocked.
            yield folder
    finally:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)


def _sweep(home: Path) -> None:
    for folder in home.glob(f"{_PREFIX}*"):
        with suppress(OSError), (folder / _LOCK).open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)
