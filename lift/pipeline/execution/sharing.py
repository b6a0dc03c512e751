"""The near side of `lift.spreading`: run the shares that a stage hands out, and count them as they finish."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import chain, islice
from uuid import uuid4

from lift.spreading import Request, Share

Progress = Callable[[str, int, int | None], None]
"""Told a stage's label, how many items are finished, and how many there are if that is known."""

Effort = Callable[[str, float], None]
"""Told a label that counts functions, and which part of their work is done, just before `Progress` is."""

#: Told a name for a request and its label. Then its functions done and in all, and the same of its size.
Report = Callable[[str, str, int, int, int, int], None]

#: A share is small if it takes this many to make up the work of one slot.
_SMALL = 16


def fan_out(
    request: Request, submit: Callable[[bytes], Future[bytes]], slots: int, report: Report
) -> list[bytes]:
    """A job holds its own copy of a log, so only `slots` of them are made at a time."""
    todo = ((number, request.shares[number]) for number in in_turn(request.shares, slots))
    running, results = dict[Future[bytes], int](), dict[int, bytes]()
    name, done, total = uuid4().hex, 0, sum(share.functions for share in request.shares)
    worked, size = 0, sum(share.size for share in request.shares)
    report(name, request.label, done, total, worked, size)
    while len(results) < len(request.shares):
        running |= {submit(request.job(share)): n for n, share in islice(todo, slots - len(running))}
        for future in wait(running, None, FIRST_COMPLETED).done:
            results[number := running.pop(future)] = future.result()
            done += request.shares[number].functions
            worked += request.shares[number].size
        report(name, request.label, done, total, worked, size)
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

    def __init__(self, progress: Progress | None, effort: Effort | None = None) -> None:
        self._progress, self._effort, self._lock = progress, effort, threading.Lock()
        self._requests: dict[str, dict[str, tuple[int, ...]]] = {}

    def report(self, name: str, label: str, *counts: int) -> None:
        with self._lock:
            self._requests.setdefault(label, {})[name] = counts

    def tell(self) -> None:
        """The requests with one label count together, until all of them are done."""
        with self._lock:
            sums = {
                label: [*map(sum, zip(*own.values(), strict=True))] for label, own in self._requests.items()
            }
            self._requests = {label: self._requests[label] for label, (a, b, *_) in sums.items() if a < b}
        for label, (done, total, worked, size) in sums.items():
            if self._effort:
                self._effort(label, worked / size if done < total and size else 1.0)
            if self._progress:
                self._progress(label, done, total)
