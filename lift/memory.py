"""Give the system back the memory that this process no longer needs."""

import ctypes
import gc
import sys

#: About 100 MB of small objects. With fewer, a search for garbage frees too little for its time.
_MANY_BLOCKS = 1_000_000


def release() -> None:
    """A worker seldom collects its old garbage, and glibc keeps the pages that a long log once took."""
    if sys.getallocatedblocks() > _MANY_BLOCKS:
        gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
