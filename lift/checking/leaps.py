"""Find the leaps of a run: the obligations that Z3 cannot prove with any one fact switched on.

The count means something only for a program that Verus accepts.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from lift.cache import code_version
from lift.checking.each_query import function_of
from lift.checking.memo import remembered
from lift.errors import LimitError
from lift.smt.script import Query
from lift.smt.solver import Z3
from lift.verus.encoding.quantifiers import written_in
from lift.verus.runs import Log
from lift.verus.switches import (
    Attempt,
    OutOfWork,
    Switched,
    SwitchedSession,
    enough_facts,
    never_leaps,
    switched,
)

_SPAN = re.compile(r".+\.rs:\d+:\d+(?=: )")
#: The share of a budget that a query has from the start. The rest comes with its obligations, one by one, so
#: that a query which cannot finish stops early.
_ADVANCE = 0.15

#: Those that are leaps, and those that were not asked.
Labels = tuple[tuple[str, ...], tuple[str, ...]]


@dataclass(frozen=True)
class Leap:
    """`query` is an index into `queries(log.smt)`, and `place` is where its function or loop starts."""

    log: str
    query: int
    label: str
    function: str
    message: str
    place: str


def leaps_of(z3: Z3, budget: int | None, log: Log, index: int, query: Query) -> list[Leap]:
    messages = {command.subject: "".join(command.comments[:1]) for command in query.commands}
    return [
        Leap(log.name, index, label, function_of(query), messages[label], place_of(query))
        for label in query_leaps(z3, query, log.name, budget)
    ]


def place_of(query: Query) -> str:
    return next((match[0] for text in reversed(query.comments) if (match := _SPAN.match(text))), "")


def query_leaps(z3: Z3, query: Query, place: str = "", budget: int | None = None) -> tuple[str, ...]:
    """Return the labels of a query that are leaps. To run out of `budget` raises a `LimitError`."""
    found, left = leaps_among(z3, query, place, budget)
    if left:
        raise LimitError(f"finding the leaps takes Z3's resource count past {budget:,}", place)
    return found


def leaps_among(
    z3: Z3, query: Query, place: str, budget: int | None, wanted: Mapping[str, str | None] | None = None
) -> Labels:
    """Ask all labels, or the `wanted` ones. Each of those has the function whose fact it likely takes."""
    problem, exempt = switched(query), never_leaps(query)
    likely = {
        label: None
        if wanted is None
        else [n for n, qid in enumerate(problem.qids) if written_in(qid) == wanted[label]]
        for label in problem.labels
        if label not in exempt and (wanted is None or label in wanted)
    }
    key = ("leaps", code_version(), z3.version, problem, likely, budget)
    return remembered(key, lambda: _solve(z3, problem, likely, place, budget)) if likely else ((), ())


def _solve(
    z3: Z3, problem: Switched, likely: Mapping[str, Sequence[int] | None], place: str, budget: int | None
) -> Labels:
    """To run out of budget is a result to remember too, and the dearest to find again."""
    found, labels, facts, took_one = list[str](), list(likely), len(problem.wiring), False
    with SwitchedSession(problem, place, z3) as session:

        def trial(label: str, room: float, group: Sequence[int], is_traced: bool) -> Attempt:
            if session.work > room:
                raise OutOfWork
            return session.attempt(label, group, is_traced)

        for done, (label, own) in enumerate(likely.items()):
            room = budget * (_ADVANCE + (1 - _ADVANCE) * (done + 1) / len(labels)) if budget else math.inf
            # A step mostly follows a step.
            first = range(facts if took_one else 0) if own is None else own
            try:
                enough = enough_facts(partial(trial, label, room), facts, first)
            except OutOfWork:
                return tuple(found), tuple(labels[done:])
            if enough is None:
                found.append(label)
            took_one = bool(enough)
    return tuple(found), ()
