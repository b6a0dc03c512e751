"""What a query asks: its goals, and the hypotheses of each."""

from collections import Counter
from collections.abc import Container, Iterable

from lift.errors import ParseError
from lift.kernel.normal import normalize
from lift.kernel.paths import Assumption, Goal, Paths, paths
from lift.kernel.symbols import LABEL, closure_defined, is_temporary
from lift.smt.script import Query
from lift.smt.terms import TRUE, Term, conjoin, conjuncts, implies


class Goals:
    def __init__(self, query: Query, kept: Container[str] = ()) -> None:
        """`kept` are the functions that normal forms leave alone."""
        own = query.commands[query.scope or 0 :]
        #: The declaration of each goal's label.
        self.labels = {command.subject: command for command in own if command.subject.startswith(LABEL)}
        stated = [c.term for c in own if c.head == "assert" and not closure_defined(c)]
        # Someone who wanted the proof of one goal has switched the others off.
        off = {t.args[0].op: t for t in stated if t.op == "not" and t.args[0].op in self.labels}
        #: `start` is what holds from the start of the query.
        *self.start, main = [term for term in stated if term not in off.values()] or [TRUE]
        self.paths = paths(main.args[0]) if main.op == "not" else Paths()
        if sorted(goal.label for goal in self.paths.goals) != sorted(self.labels):
            place = own[-1].place if own else ""
            raise ParseError("the query is not in the form that Verus writes", place, "Record the run again")
        self.by_label = {goal.label: goal for goal in self.paths.goals if goal.label not in off}
        # `assert(e)` is `tmp = e; assert tmp; assume tmp`. Read `e` for `tmp`, and drop the assignment.
        equations = [t.args for t in self.paths.assumed if t.op == "=" and is_temporary(t.args[0])]
        goals, times = {goal.term for goal in self.paths.goals}, Counter(sides[0] for sides in equations)
        self._asserted = {name: value for name, value in equations if name in goals and times[name] == 1}
        self._kept, self._memo = kept, dict[Term, Term]()
        self._parts: dict[Assumption, list[Term]] = {}
        self._start = [Assumption(term, -1) for term in self.start]

    def encoded(self, term: Term) -> Term:
        """A goal or an assumption, or what it stands for if it is the temporary of an assertion."""
        return self._asserted.get(term, term)

    def meaning(self, term: Term) -> Term:
        """The same in normal form."""
        return normalize(self.encoded(term), self._memo, self._kept)

    def path(self, goal: Goal) -> list[Assumption]:
        """What is assumed on the way to a goal, after `start`."""
        return [a for a in goal.path if not (a.term.op == "=" and a.term.args[0] in self._asserted)]

    def hypotheses(self, goal: Goal) -> list[list[Term]]:
        """Those of a goal in order, each as its parts."""
        assumptions = [*self._start, *self.path(goal)]
        for new in (assumption for assumption in assumptions if assumption not in self._parts):
            self._parts[new] = parts_of(map(self.meaning, new.conditions), self.meaning(new.term))
        return [self._parts[assumption] for assumption in assumptions]


def parts_of(conditions: Iterable[Term], term: Term) -> list[Term]:
    """Each conjunct of a hypothesis, under the conditions of the branches in which it holds."""
    guard = conjoin(conditions)
    return [implies(guard, part) for part in conjuncts(term)]
