"""The queries of a run, and the function that each is about."""

from collections.abc import Iterable

from lift.smt.script import Query
from lift.verus.contents import queries_of
from lift.verus.runs import Log

#: A log, an index among its queries, and that query.
Numbered = tuple[Log, int, Query]


def numbered(logs: Iterable[Log]) -> list[Numbered]:
    return [(log, *pair) for log in logs for pair in enumerate(queries_of(log))]


def function_of(query: Query) -> str:
    return heading(query).partition(" ")[2]


def heading(query: Query) -> str:
    """The kind of a query and its function, as in `Function-Def crate::f`."""
    headings = [text for text in query.comments if text.startswith(("Function-", "Spec-Termination"))]
    return headings[-1] if headings else ""
