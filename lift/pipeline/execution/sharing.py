"""The near side of `lift.spreading`: run the shares that a stage hands out, and count them as they finish."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import chain, islice
from uuid import uuid4

from lift.spreading import Request, Share

Progress = Callable[[str, int, int | None], None]
"""Told a stage's label, how many items are finished, and how many there are if that is known."""

#: Told a name for a request, its label, how many of its functions are done, and how many it has.
Report = Callable[[str, str, int, int], None]

#: A share is small if it takes this many to make up the work of one slot.
_SMALL = 16


def fan_out(
    request: Request, submit: Callable[[bytes], Future[bytes]], slots: int, report: Report
) -> list[bytes]:
    """A job holds its own copy of a log, so only `slots` of them are made at a time."""
    todo = ((number, request.shares[number]) for number in in_turn(request.shares, slots))
    running, results = dict[Future[bytes], int](), dict[int, bytes]()
    name, done, total = uuid4().hex, 0, sum(share.functions for share in request.shares)
    while len(results) < len(request.shares):
        running |= {submit(request.job(share)): n for n, share in islice(todo, slots - len(running))}
        for future in wait(running, None, FIRST_COMPLETED).done:
            results[number := running.pop(future)] = future.result()
            done += request.shares[number].functions
        report(name, request.label, done, total)
    return [results[number] for number in range(len(results))]


def in_turn(shares: Sequence[Share[bytes, bytes]], slots: int) -> list[int]:
    """The large ones go first, so that none is left to run alone at the end.

    The others go log by log, since a worker keeps only the log that it read last.
    """
    by_size = sorted(range(len(shares)), key=lambda number: -shares[number].size)
    large = sum(share.size for share in shares) / (_SMALL * slots)
    first = [number for number in by_size if shares[number].size > large]
    logs: dict[bytes, list[int]] = {}
    for number in by_size[len(first) :]:
        logs.setdefault(shares[number].common, []).append(number)
    return [*first, *chain.from_iterable(logs.values())]


class Tally:
    """Any thread may report. The user's `progress` is called only by the one that asks for that."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._lock = progress, threading.Lock()
        self._requests: dict[str, dict[str, tuple[int, int]]] = {}

    def report(self, name: str, label: str, done: int, total: int) -> None:
        with self._lock:
            self._requests.setdefault(label, {})[name] = done, total

    def tell(self) -> None:
        """The requests with one label count together, until all of them are done."""
        with self._lock:
            sums = {
                label: [*map(sum, zip(*own.values(), strict=True))] for label, own in self._requests.items()
            }
            self._requests = {label: self._requests[label] for label, (a, b) in sums.items() if a < b}
        if self._progress:
            for label, (done, total) in sums.items():
                self._progress(label, done, total)
