"""Find the dead ends of a query: the ways through it whose assumptions contradict each other."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lift.kernel.paths import Assumption, Goal, paths
from lift.kernel.symbols import closure_defined
from lift.smt.script import Query
from lift.smt.session import LEAN, Session, Status
from lift.smt.solver import Z3
from lift.smt.terms import Term, negate, smtlib
from lift.verus.switches import goal_index, without_idle_axioms


@dataclass(frozen=True)
class Way:
    """The assumptions up to a goal, with one of the branches that merge before it taken for certain."""

    goal: Goal
    taken: tuple[Term, ...] = ()

    @property
    def formulas(self) -> list[Term]:
        return [*(assumption.formula for assumption in self.goal.path), *self.taken]


class TooManyQuestions(Exception):
    """An explorer was asked more than it may be."""


class Explorer:
    """A solver with the axioms of one query. Only `unsat` is an answer: what it cannot refute is alive."""

    def __init__(self, z3: Z3, query: Query, effort: int, questions: float = math.inf) -> None:
        self._questions_left = questions
        last, scope = goal_index(query), query.scope or 0
        own = [n for n in range(scope, last) if query.commands[n].head == "assert"]
        own = [n for n in own if not closure_defined(query.commands[n])]
        #: What the query assumes from its start: types and preconditions.
        self.start = [query.commands[n].term for n in own]
        main = query.commands[last].term
        self.goals = paths(main.args[0]).goals if main.op == "not" else []
        setting = without_idle_axioms(query)
        left_out = {query.commands[n] for n in (*own, last)}
        script = "\n".join(command.text for command in setting.commands if command not in left_out)
        # A contradiction may need the terms of a goal to set off its axioms.
        terms = "".join(f"(assert (wanted% {smtlib(goal.term)}))" for goal in self.goals)
        script = f"{script}(declare-fun wanted% (Bool) Bool){terms}"
        self._effort, self._session = effort, Session(LEAN + script, z3=z3)

    def refutes(self, formulas: Iterable[Term]) -> bool:
        return self.check(formulas) is True

    def dead_ends(self) -> Iterator[Way]:
        """Ways that can be taken together are tried together, which clears most queries in a few checks.

        Where Z3 runs out of resources, as in a matching loop, each half of the ways gets a quarter as many.
        """
        groups: list[tuple[set[Term], list[Way]]] = []
        for way in _ways(self.goals):
            formulas = way.formulas
            fitting = (g for g in groups if not any(negate(formula) in g[0] for formula in formulas))
            if (group := next(fitting, None)) is None:
                groups.append(group := (set(), []))
            group[0].update(formulas)
            group[1].append(way)
        pending = [(ways, self._effort) for _, ways in groups]
        while pending:
            ways, effort = pending.pop()
            refuted = self.check([*self.start, *(each for way in ways for each in way.formulas)], effort)
            if len(ways) > 1 and refuted is not False and (left := effort if refuted else effort // 4):
                pending += [(ways[len(ways) // 2 :], left), (ways[: len(ways) // 2], left)]
            elif refuted:
                yield ways[0]

    def check(self, formulas: Iterable[Term], effort: int = 0) -> bool | None:
        """Whether the formulas contradict each other; None if Z3 runs out of resources."""
        self._questions_left -= 1
        if self._questions_left < 0:
            raise TooManyQuestions
        asserted = "".join(f"(assert {smtlib(formula)})" for formula in dict.fromkeys(formulas))
        answer = self._session.check(asserted or "(assert true)", rlimit=effort or self._effort)
        return None if answer.status is Status.EXHAUSTED else answer.is_unsat

    def close(self) -> None:
        self._session.close()


def _ways(goals: Sequence[Goal]) -> Iterator[Way]:
    """The longest paths, and each merged branch. A shorter path is alive if a longer one is."""
    passed: set[Assumption] = set()
    seen: set[tuple[Term, ...]] = set()
    for goal in sorted(goals, key=lambda goal: -len(goal.path)):
        if goal.path and goal.path[-1] in passed:
            continue
        passed.update(goal.path)
        yield Way(goal)
        for taken in dict.fromkeys(step.conditions for step in goal.path if step.conditions):
            if taken not in seen:
                seen.add(taken)
                yield Way(goal, taken)
