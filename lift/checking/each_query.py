"""Ask the same of each query of a run, on all workers if the run is large."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

from lift.smt.script import Query
from lift.spreading import Asked, shares_by_log, spread
from lift.verus.contents import queries_of
from lift.verus.runs import Log

R = TypeVar("R")

#: A log, an index among its queries, and that query.
Numbered = tuple[Log, int, Query]


def numbered(logs: Iterable[Log]) -> list[Numbered]:
    return [(log, *pair) for log in logs for pair in enumerate(queries_of(log))]


def of_each(ask: Callable[[Log, int, Query], R], queries: Sequence[Numbered], label: str) -> list[R]:
    """`ask` is a module's function or a `partial` of one, and gets a log without its AIR and SST."""
    shares = shares_by_log(
        [Asked(n, log, function_of(query), query.size) for log, n, query in queries], _bare
    )
    return list(chain.from_iterable(spread(partial(_ask_each, ask), shares, label)))


def function_of(query: Query) -> str:
    return heading(query).partition(" ")[2]


def heading(query: Query) -> str:
    """The kind of a query and its function, as in `Function-Def crate::f`."""
    headings = [text for text in query.comments if text.startswith(("Function-", "Spec-Termination"))]
    return headings[-1] if headings else ""


def _ask_each(ask: Callable[[Log, int, Query], R], log: Log, indices: Sequence[int]) -> list[R]:
    return [ask(log, index, queries_of(log)[index]) for index in indices]


def _bare(log: Log) -> Log:
    return replace(log, air=None, sst=None)
