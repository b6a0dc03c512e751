"""Tell a proof of `false` from a proof by contradiction.

An honest contradiction is one between *suppositions*: preconditions, invariants, and the conditions of
branches and of `assert forall`. So the way to each dead end is replayed with its suppositions taken out.
An assertion or a call stays only if what it asks can still be proved. All that is left then holds of every
input, and if it is contradictory even so, the fault is in an axiom, in Verus, or in code that cannot return.
That a loop's condition turns false is a supposition too if the loop may `return` first.
"""

import math
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile
from typing import Literal

from lift.cache import code_version
from lift.checking.each_query import Numbered, function_of
from lift.checking.leaps import place_of
from lift.checking.memo import remembered
from lift.checking.reachability import Explorer, Way
from lift.kernel.paths import Assumption, Goal
from lift.kernel.symbols import LABEL
from lift.smt.script import Query
from lift.smt.sexpr import Sexpr
from lift.smt.terms import Term, conjoin, implies, negate
from lift.verus.air import Event
from lift.verus.align import Origin
from lift.verus.contents import contents_of, prover_of
from lift.verus.encoding.statements import is_bookkeeping
from lift.verus.obligations import Unit, read_units
from lift.verus.runs import Log, Run
from lift.verus.spans import LogSpan
from lift.verus.sst import span_of, statements_in

_HOLD_BY_THEMSELVES = ("assignment", "result", "typing", "reveal", "merge")
_BY_COMPUTE = re.compile(r"[\s)]*by\s*\(\s*compute")


#: `false` follows with no supposition; or else at every exit of a function, or of a loop's body.
Extent = Literal["absolute", "function", "loop"]


@dataclass(frozen=True)
class Contradiction:
    """`place` is where the query's function or loop starts."""

    function: str
    place: str
    extent: Extent


def contradictions_in(
    run: Run, queries: Iterable[Numbered], effort: int, questions: float = math.inf
) -> Iterator[Contradiction]:
    """`effort` limits Z3's resource count for each question, and `questions` their number for each query."""
    for log, index, query in queries:
        if prover_of(log) != "bit_vector":  # Such a query has no axioms and no calls.
            key = ("contradictions", code_version(), run.z3.version, query.text, effort, questions)
            examine = partial(_examine, run, log, index, query, effort, questions)
            extent = remembered(key, partial(examine, ()))
            if extent and (loops := _returning_loops(log, index)):  # The query does not show these.
                extent = remembered((*key, loops), partial(examine, loops))
            if extent:
                yield Contradiction(function_of(query), place_of(query), extent)


def _returning_loops(log: Log, index: int) -> tuple[LogSpan, ...]:
    """The loops of a query's function that have a `return` in them."""

    def inside(stm: Sexpr) -> Iterator[Sexpr]:
        yield stm
        for inner in statements_in(stm):
            yield from inside(inner)

    sst = contents_of(log).sst
    path = next(read_units(log, sst, {index})).path
    body = sst.check(path, "exec_proof_check").get("body") if sst and path else None
    loops = (stm for stm in inside(body) if stm[2][1] == "Loop") if body else ()
    spans = (span_of(loop) for loop in loops if any(stm[2][1] == "Return" for stm in inside(loop)))
    return tuple(filter(None, spans))


def _examine(
    run: Run, log: Log, index: int, query: Query, effort: int, questions: float, returning: Container[LogSpan]
) -> Extent | None:
    with closing(Explorer(run.z3, query, effort, questions)) as explorer:
        dead = list(explorer.dead_ends())
        messages = (c.comments[0] for c in query.commands if c.subject.startswith(LABEL) and c.comments)
        if not dead and any("postcondition" in said or "end of loop" in said for said in messages):
            return None
        unit = next(read_units(log, contents_of(log).sst, {index}))
        ends = {
            number
            for number, event in enumerate(unit.assumed)
            if event.origin and event.origin.kind == "condition" and event.origin.at in returning
        }
        if any(_Replay(explorer, unit, run, way, ends).is_contradictory() for way in dead):
            return "absolute"
        # Verus leaves the exits after an `assert(false)` out of the formula, but not out of the events.
        exits = {event: event.origin for event in unit.events if event.origin and _is_exit(event.origin)}
        labels = {obligation.label for obligation in unit.obligations if obligation.event in exits}
        paths = (goal.path for goal in explorer.goals if goal.label in labels)
        ways = ([step.formula for step in path if step.index not in ends] for path in paths)
        if exits and all(explorer.refutes([*explorer.start, *way]) for way in ways):
            return "function" if any(origin.position == "function" for origin in exits.values()) else "loop"
        return None


def _is_exit(origin: Origin) -> bool:
    return origin.kind == "postcondition" or origin.position == "loop"


class _Replay:
    """One way, less its suppositions. Those of the blocks and branches beside it stay where they are.

    `ends` numbers the assumptions that a loop has ended which might have returned.
    """

    def __init__(self, explorer: Explorer, unit: Unit, run: Run, way: Way, ends: Container[int]) -> None:
        self._ends = ends
        origins = (event.origin for event in unit.events if event.origin)
        self._open_loops = {origin.at for origin in origins if origin.position == "loop"}
        self._needs = cache(self._earned_by)
        self._explorer, self._unit, self._run, self._way = explorer, unit, run, way
        events = {o.label: o.event for o in unit.obligations}
        self._goals: Mapping[Goal, Event] = {g: e for g in explorer.goals if (e := events.get(g.label))}
        first = unit.obligations[0].hypotheses[: len(explorer.start)]
        self._start = [
            term for term, known in zip(explorer.start, first, strict=True) if known.kind == "typing"
        ]
        supposed = (s.term for s in way.goal.path if not s.conditions and self._needs(s) is None)
        self._out = {*supposed, *way.taken}
        self._is_proved = cache(self._proves)

    def is_contradictory(self) -> bool:
        if self._explorer.check(self._kept(self._way.goal.path, all_earned=True)) is False:
            return False  # This spares most of the proofs below.
        for goal in self._goals:  # In order, so that each finds the earlier ones settled.
            if self._goals[goal].number < self._goals.get(self._way.goal, self._goals[goal]).number:
                self._is_proved(goal)
        return self._explorer.refutes(self._kept(self._way.goal.path))

    def _proves(self, goal: Goal) -> bool:
        is_here = all(negate(step.term) not in self._out for step in goal.path if not step.conditions)
        return is_here and self._explorer.refutes([*self._kept(goal.path), negate(goal.term)])

    def _kept(self, path: Sequence[Assumption], all_earned: bool = False) -> list[Term]:
        kept = list(self._start)
        for step in path:
            needs = self._needs(step)
            if any(negate(condition) in self._out for condition in step.conditions):
                continue
            is_beside = needs is None and not step.conditions and step.term not in self._out
            if is_beside or (needs is not None and (all_earned or all(map(self._is_proved, needs)))):
                kept.append(implies(conjoin(c for c in step.conditions if c not in self._out), step.term))
        return kept

    def _earned_by(self, step: Assumption) -> list[Goal] | None:
        """The goals that earn an assumption; None for a supposition, or one of unknown origin."""
        event = self._unit.assumed[step.index] if self._unit.assumed and step.index >= 0 else None
        if event is None or (origin := event.origin) is None or step.index in self._ends:
            return None
        before = [(goal, own.origin) for goal, own in self._goals.items() if own.number < event.number]
        if origin.kind in _HOLD_BY_THEMSELVES:
            return []
        if origin.kind == "call":
            return [
                goal for goal, own in before if own and (own.at, own.callee) == (origin.at, origin.callee)
            ]
        if origin.kind == "assertion":
            # `by (prover) requires a, b` earns its claim by several goals.
            premises = takewhile(lambda pair: pair[1] and pair[1].kind == "check", reversed(before))
            return [goal for goal, _ in list(premises) or before[-1:]]
        if origin.kind == "assume":
            return [] if is_bookkeeping(event.node[1]) or self._is_computed(origin.span) else None
        # After a loop that is a query of its own, what it ends with needs only its invariants at the start.
        taken = self._way.taken
        if origin.kind == "condition" and step.conditions[: len(taken)] != taken:
            return None  # That a loop ends rules out branches inside its condition, and is no fault of them.
        entry = [goal for goal, own in before if own and (own.kind, own.at) == ("invariant", origin.at)]
        return entry if entry and origin.at not in self._open_loops else None

    def _is_computed(self, span: LogSpan | None) -> bool:
        """What `by (compute_only)` has shown is simply assumed, just as the guard of `assert forall` is."""
        if span is None or (file := self._run.file_of(span.path)) is None:
            return False
        lines = self._run.program.files[file].removeprefix("\ufeff").split("\n", span.end_line - 1)
        return _BY_COMPUTE.match(lines[-1], span.end_column - 1) is not None
