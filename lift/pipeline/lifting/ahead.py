"""Count leaps while Verus is still at work on a crate, which would else leave the other workers idle.

The counts only go into the cache. The count proper finds them there, so nothing depends on how far this gets.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lift.checking.leaps import query_leaps
from lift.errors import VcotError
from lift.files import read_bytes
from lift.limits import LEAP_RLIMIT, LOG_BYTES
from lift.smt.script import Query, queries
from lift.smt.solver import Z3
from lift.spreading import WORTH_SPREADING
from lift.verus.process import Wait

_POLL_SECONDS = 0.5
_QUERY_END = b"\n(pop)\n"


class _Ended(Exception):
    """Verus has, so all workers can share what is left."""


def count_ahead(z3: Z3, folder: Path, has_ended: Wait) -> None:
    """A query that is under way when Verus ends is given up, so no large one is begun."""

    def go_on() -> None:
        if has_ended(0):
            raise _Ended

    logs = _Growing(folder)
    with suppress(_Ended):
        while not has_ended(_POLL_SECONDS):
            for query in (query for query in logs.new_queries() if query.size < WORTH_SPREADING):
                go_on()
                with suppress(VcotError):  # The count proper meets it again, and reports it.
                    query_leaps(z3, query, budget=LEAP_RLIMIT, before_attempt=go_on)


class _Growing:
    """The SMT logs in a folder that Verus is writing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        #: Of each log, its size when it was last read, and how many whole queries it had.
        self._seen: dict[Path, tuple[int, int]] = {}

    def new_queries(self) -> Iterator[Query]:
        for path in sorted(self._folder.glob("*.smt2")):
            with suppress(OSError, UnicodeError, VcotError):
                yield from self._new_in(path)

    def _new_in(self, path: Path) -> list[Query]:
        size, count = self._seen.get(path, (0, 0))
        if path.stat().st_size == size:
            return []
        data = read_bytes(path, LOG_BYTES)
        whole, end, _ = data.rpartition(_QUERY_END)
        found = queries((whole + end).decode())
        self._seen[path] = len(data), len(found)
        return sorted(found[count:], key=lambda query: query.size)
