"""Find the leaps of a run: the obligations that Z3 cannot prove with any one fact switched on.

The count means something only for a program that Verus accepts.
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from lift.checking.each_query import function_of, numbered, of_each
from lift.checking.memo import code_of, remembered
from lift.checking.switches import Attempt, Switched, SwitchedSolver, goal_text, labelled, switched
from lift.errors import LimitError
from lift.smt.script import Query
from lift.smt.solver import Z3
from lift.smt.spares import LazySolver
from lift.verus.encoding.library import is_for_loop_setup
from lift.verus.runs import Log, Run
from lift.verus.toolchain import z3_of

_SPAN = re.compile(r".+\.rs:\d+:\d+(?=: )")
#: The share of a budget that a query has from the start. The rest comes with its obligations, one by one, so
#: that a query which cannot finish stops early.
_ADVANCE = 0.15

#: Those that are leaps, and those that were not asked.
_Labels = tuple[tuple[str, ...], tuple[str, ...]]
_Hook = Callable[[], None] | None


@dataclass(frozen=True)
class Leap:
    """`query` is an index into `queries(log.smt)`, and `place` is where its function or loop starts."""

    log: str
    query: int
    label: str
    function: str
    message: str
    place: str


def find_leaps(run: Run) -> list[Leap]:
    return find_leaps_within(run, None)[0]


def find_leaps_within(run: Run, budget: int | None) -> tuple[list[Leap], list[Leap]]:
    """The leaps, and the obligations that were not asked, as their query had used up its `budget`."""
    results = of_each(partial(_leaps_within, run.z3_version, budget), numbered(run.logs), "count leaps")
    return [leap for found, _ in results for leap in found], [leap for _, left in results for leap in left]


def _leaps_within(z3: str, budget: int | None, log: Log, index: int, query: Query) -> list[list[Leap]]:
    return [_located(log, index, query, labels) for labels in _asked(z3_of(z3), query, log.name, budget)]


def leaps_of(z3: str, budget: int | None, log: Log, index: int, query: Query) -> list[Leap]:
    return _located(log, index, query, query_leaps(z3_of(z3), query, log.name, budget))


def _located(log: Log, index: int, query: Query, labels: Sequence[str]) -> list[Leap]:
    place = place_of(query)
    messages = {command.subject: "".join(command.comments[:1]) for command in query.commands}
    return [Leap(log.name, index, label, function_of(query), messages[label], place) for label in labels]


def place_of(query: Query) -> str:
    return next((match[0] for text in reversed(query.comments) if (match := _SPAN.match(text))), "")


def query_leaps(
    z3: Z3, query: Query, place: str = "", budget: int | None = None, before_attempt: _Hook = None
) -> tuple[str, ...]:
    """The labels of a query that are leaps.

    `before_attempt` may give up the search, by raising an exception.
    """
    found, left = _asked(z3, query, place, budget, before_attempt)
    if left:
        raise LimitError(f"finding the leaps takes Z3's resource count past {budget:,}", place)
    return found


def never_leaps(query: Query) -> set[str]:
    """Return the labels of what Verus checks to start a `for` loop, where no step can be written."""
    return {label for label, claim in labelled(goal_text(query)).items() if is_for_loop_setup(claim)}


def _asked(z3: Z3, query: Query, place: str, budget: int | None, hook: _Hook = None) -> _Labels:
    problem, exempt = switched(query), never_leaps(query)
    labels = [label for label in problem.labels if label not in exempt]
    code = code_of("checking/leaps.py", "checking/switches.py")
    key = ("leaps", code, z3.version, problem, labels, budget)
    return remembered(key, lambda: _solve(z3, problem, labels, place, budget, hook)) if labels else ((), ())


def _solve(
    z3: Z3, problem: Switched, labels: Sequence[str], place: str, budget: int | None, hook: _Hook
) -> _Labels:
    """To run out of budget is a result to remember too, and the dearest to find again."""
    found, done, took_one = [], 0, False
    with LazySolver(z3=z3) as process, suppress(LimitError):
        solver = SwitchedSolver(process, problem, place, hook)
        for label in labels:
            share = budget and math.ceil(budget * (_ADVANCE + (1 - _ADVANCE) * (done + 1) / len(labels)))
            facts = facts_needed(partial(solver.attempt, label, budget=share), len(problem.wiring), took_one)
            if facts is None:
                found.append(label)
            done, took_one = done + 1, bool(facts)
    return tuple(found), tuple(labels[done:])


def facts_needed(attempt: Callable[[Sequence[int]], Attempt], facts: int, expects_one: bool) -> int | None:
    """Count the facts of a proof, if one suffices. A step mostly follows a step, and a failure is dear.

    Test facts in groups. If a group fails, so does each member; if not, its core names those to try.
    """
    needs_none = cache(lambda: attempt([]).proved)
    if not expects_one and needs_none():
        return 0
    groups = [list(range(facts))]
    while groups:
        if not (group := groups.pop()):
            continue
        outcome = attempt(group)
        if outcome.proved and len(group) == 1:
            return 1
        if not outcome.used and needs_none():
            return 0
        if outcome.used:
            groups.append([fact for fact in group if fact not in outcome.used])
            groups += [[fact] for fact in outcome.used]
        elif len(group) > 1 and (outcome.proved or outcome.exhausted):
            # Facts may serve only to bring in a term, which leaves them out of the core.
            groups += [group[: len(group) // 2], group[len(group) // 2 :]]
    return None
