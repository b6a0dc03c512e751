"""Lets the work on one program use every worker: a stage hands out parts, and waits for their results."""

import math
import pickle
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any, Generic, TypeVar

from lift import cache
from lift.errors import VcotError
from lift.mishaps import mishaps, note_mishap
from lift.packing import unpack

L = TypeVar("L")
S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

#: Less is a second or two of work, for which other workers need not read the log and the sources.
WORTH_SPREADING = 100_000
#: Each share is sent with its whole log, so a fixed number of them keeps that cost in proportion.
_MOST_SHARES = 48


@dataclass(frozen=True)
class Share(Generic[S, T]):
    """One part of the work. Many may have the same `common` object, which is then held only once."""

    common: S
    own: T
    #: How many functions are done when it is.
    functions: int
    #: The characters of its queries, less their contexts.
    size: int


@dataclass(frozen=True)
class Request:
    """Shares as pickles, which only the workers that run them open. Each `common` one is compressed."""

    label: str
    shares: list[Share[bytes, bytes]]
    cached: bool

    def job(self, share: Share[bytes, bytes]) -> bytes:
        return pickle.dumps((_run, share, self.cached))


#: Gives the packed result of each share's job.
Channel = Callable[[Request], list[bytes]]
_channel = ContextVar[Channel | None]("channel", default=None)
#: How many workers this machine has for the command.
workers = ContextVar("workers", default=1)


@contextmanager
def through(channel: Channel | None) -> Iterator[None]:
    token = _channel.set(channel)
    try:
        yield
    finally:
        _channel.reset(token)


def in_shares(queries: Sequence[T]) -> list[Sequence[T]]:
    """Cut up the queries or functions that go with one `common` object."""
    stride = math.ceil(len(queries) / _MOST_SHARES) or 1
    return [queries[start : start + stride] for start in range(0, len(queries), stride)]


@dataclass(frozen=True)
class Asked(Generic[T, L]):
    """What is to be done about one query."""

    own: T
    log: L
    function: str
    size: int


def shares_by_log(queries: Sequence[Asked[T, L]], common: Callable[[L], S]) -> list[Share[S, Sequence[T]]]:
    """The queries come in the order of their logs. A function is done when its last one is."""
    lasts, shares = {query.function: query for query in queries}, list[Share[S, Sequence[T]]]()
    for log, own in groupby(queries, lambda query: query.log):
        shared = common(log)
        for some in in_shares(list(own)):
            functions, size = sum(lasts[q.function] is q for q in some), sum(q.size for q in some)
            shares.append(Share(shared, [query.own for query in some], functions, size))
    return shares


def is_worth_spreading(sizes: Collection[int]) -> bool:
    return len(sizes) > 1 and sum(sizes) >= WORTH_SPREADING


def spread(
    stage: Callable[[S, T], R], shares: Sequence[Share[S, T]], label: str, *, is_large: bool = False
) -> list[R]:
    """`stage(common, own)` for each share. The first error is raised.

    They may go to other workers, so `stage` is a module's function or a `partial` of one. With
    `is_large` they are part of work that is worth spreading, and go however small they are.
    """
    channel = _channel.get()
    is_worth = (is_large and len(shares) > 1) or is_worth_spreading([share.size for share in shares])
    if channel is None or not is_worth:
        return [stage(share.common, share.own) for share in shares]
    commons = {id(share.common): share.common for share in shares}
    pickled = {key: zlib.compress(pickle.dumps((stage, common)), 1) for key, common in commons.items()}
    sent = [Share(pickled[id(s.common)], pickle.dumps(s.own), s.functions, s.size) for s in shares]
    results = []
    for answer in map(unpack, channel(Request(label, sent, cache.is_in_use()))):
        if isinstance(answer, VcotError):
            raise answer
        result, is_settled = answer
        results.append(result)
        if not is_settled:
            note_mishap()
    return results


@lru_cache(maxsize=1)
def _opened(common: bytes) -> Any:
    """What a stage works out from it may be kept for the next share, which has the very same object."""
    return pickle.loads(zlib.decompress(common))


def _run(share: Share[bytes, bytes]) -> tuple[Any, bool]:
    (stage, common), before = _opened(share.common), mishaps()
    with through(None):  # If shares could wait for shares, all workers might be waiting.
        return stage(common, pickle.loads(share.own)), mishaps() == before
