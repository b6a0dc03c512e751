"""Give the system back the memory that this process no longer needs."""

import ctypes
import gc
import sys

#: About 100 MB of small objects. With fewer, a search for garbage frees too little for its time.
_MANY_BLOCKS = 1_000_000
#: The fewest blocks in use since the last search. What it left is alive, and no reason for another.
_alive = 0


def collect_seldom() -> None:
    """Terms are many and long-lived, so at Python's default the collector takes a tenth of the time."""
    gc.set_threshold(500_000)


def release() -> None:
    """A worker seldom collects its old garbage, and glibc keeps the pages that a long log once took."""
    global _alive
    if sys.getallocatedblocks() > _alive + _MANY_BLOCKS:
        gc.collect()
        _alive = sys.getallocatedblocks()
    _alive = min(_alive, sys.getallocatedblocks())
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
