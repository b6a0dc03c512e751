"""Tell which of a task's goals and steps a program has.

A goal in ghost code is found by what it claims. Its text proves nothing: an answer can hide a variable behind
another, or put an assertion where it is never reached.
"""

from collections.abc import Collection, Container, Iterator, Mapping
from difflib import SequenceMatcher
from functools import cache, cached_property, partial
from math import inf
from typing import NamedTuple

from lift.checking.checked import Check, Checked, Name
from lift.checking.claims import Claim, Claims, Part
from lift.checking.closure import Shortfall
from lift.checking.drafts import Draft
from lift.checking.entailment import entailed
from lift.checking.goals import Freedom, Goal

_STEP_KINDS = ("assertion", "invariant", "call", "postcondition")


class Step(NamedTuple):
    """An assertion, invariant, call or lemma's conclusion in a hole of the reference."""

    function: Name
    kind: str
    text: str


class Attempt:
    """A program that fills a task's holes: the `checks` that matter, and the goal of each that is `given`.

    A proof may rest on those that are `free` even if they fall short.
    """

    def __init__(
        self, checked: Checked, checks: list[Check], given: Mapping[Check, Goal], free: Collection[Check]
    ) -> None:
        self.checked, self.checks, self.given, self._free = checked, checks, given, free
        self._shortfall = cache(partial(Shortfall, checked, checks, free))

    def unmet(self, goals: Collection[Goal], strict: bool, reference: "Drafted") -> set[Goal]:
        """Return the goals that are not proved or, if `strict`, not closed."""
        absent = set(goals).difference(self.given.values())
        wanted = [check for check, goal in self.given.items() if goal in goals]
        (shortfall := self._shortfall(strict and bool(goals))).settle(wanted)
        found = {self.given[check] for check in wanted if check in shortfall.short}
        if absent:  # What stands for a goal may not rest on one that the task has after it.
            first = min((goal.place[0] for goal in absent if goal.kind == "ghost"), default=inf)
            later = {
                check for check, goal in self.given.items() if goal.kind == "ghost" and goal.place[0] > first
            }
            shortfall = Shortfall(self.checked, self.checks, {*self._free} - later, strict)
            shortfall.settle([check for check in self.checks if check in later or check not in self._free])
        return found | {goal for goal in absent if not self._makes_up_for(goal, shortfall, reference)}

    def _makes_up_for(self, goal: Goal, shortfall: Shortfall, reference: "Drafted") -> bool:
        """Tell whether a goal holds that is no obligation here, as when an assertion is in other words."""
        if (check := reference.ghost_goals.get(goal)) is None:
            is_wrong = not self.checked.errors.keys().isdisjoint({None, goal.function})
            is_wrong |= any(each not in self._free for each in shortfall.short)
            return not is_wrong and not (shortfall.strict and self.checked.leaps([goal.function]))
        if check.claim is None or not (context := self._context(goal.function, check.loop)):
            return False
        own, known = self.checked.functions[goal.function], self._known(context, False)
        earned = (claim for claim in known if shortfall.allows(own, context.unit, claim.event))
        return list(entailed(own.run.z3, context, earned, [check.claim.parts], even_if_dead=True)) == [True]

    def lacks(self, steps: Collection[Step], with_goals: bool, reference: "Drafted") -> Iterator[Step]:
        """Yield the steps that do not follow from what it states, once for each query of theirs."""
        for place, every in reference.steps.items():
            parts = {step: own for step, own in every.items() if step in steps}
            if parts and (context := self._context(*place)):
                known, z3 = self._known(context, with_goals), self.checked.run.z3
                answers = entailed(z3, context, known, list(parts.values()), even_if_dead=False)
                yield from (step for step, follows in zip(parts, answers, strict=True) if not follows)
            else:
                yield from parts

    def _context(self, name: Name, loop: int | None) -> Claims | None:
        return self.checked.functions[name].claims.get(loop) if name in self.checked.functions else None

    def _known(self, context: Claims, with_goals: bool) -> Iterator[Claim]:
        """Yield the claims of a query, perhaps without those that the task asks it to prove."""
        goals = {c.event: c.origin for c in self.given if c.unit is context.unit and not with_goals}
        asserted = {("assertion", origin.span) for origin in goals.values()}
        for claim in context.all:
            if claim.event not in goals and (claim.origin.kind, claim.origin.span) not in asserted:
                yield claim


class Drafted(Attempt):
    """The reference, or another program of our own. Its text tells what is given.

    It knows only that, so the steps that the reference `lacks` are those that an answer has to bring.
    """

    def __init__(self, checked: Checked, draft: Draft, freedom: Freedom) -> None:
        self._draft, self._freedom = draft, freedom
        checks = checked.checks(freedom.functions)
        goals = ((check, freedom.goal_of(check) or self._ghost_goal(check)) for check in checks)
        given = {check: goal for check, goal in goals if goal}
        super().__init__(checked, checks, given, given)
        self.ghost_goals = {goal: check for check, goal in self.given.items() if goal.kind == "ghost"}

    def _ghost_goal(self, check: Check) -> Goal | None:
        name, at = check.function.name, check.function.offsets(check.origin.span)
        offset = self._draft.given_offset(name[0], at.start) if at else None
        is_given = offset is not None and self._freedom.may_be_given(check)
        return Goal(name, "ghost", (offset, check.origin.kind, check.place)) if is_given else None

    @cached_property
    def steps(self) -> dict[tuple[Name, int | None], dict[Step, list[Part]]]:
        """The parts of each step, by their function and loop."""
        found: dict[tuple[Name, int | None], dict[Step, list[Part]]] = {}
        for name, function in self.checked.functions.items():
            is_asked = name in self._freedom.functions and name not in self._freedom.bodies
            for loop, context in function.claims.items() if is_asked else ():
                for claim in (c for c in context.all if c.origin.kind in _STEP_KINDS and c.parts):
                    if self._is_removed(context, claim):
                        step = Step(name, claim.origin.kind, function.text_of(claim.origin.span))
                        found.setdefault((name, loop), {}).setdefault(step, []).extend(claim.parts)
        return found

    def telling_steps(self, with_goals: bool) -> Iterator[Step]:
        """Yield the steps that do not follow from what the task shows."""
        return self.lacks({step for own in self.steps.values() for step in own}, with_goals, self)

    def answered_by(self, answer: Checked, added: Collection[Name], met: Container[Goal]) -> Attempt:
        """Find the goals in an answer, which has some new functions. Those in ghost code keep their order."""
        checks, own = answer.checks({*self._freedom.functions, *added}), set(self.given.values())
        given = {check: goal for check in checks if (goal := self._freedom.goal_of(check)) and goal in own}
        for name in {goal.function for goal in self.ghost_goals}:
            theirs = [c for c, goal in self.given.items() if goal.function == name and goal.kind == "ghost"]
            ours = [c for c in answer.checks([name]) if c not in given and self._freedom.may_be_given(c)]
            matcher = SequenceMatcher(None, list(map(wording, theirs)), list(map(wording, ours)), False)
            for a, b, size in matcher.get_matching_blocks():
                given |= {ours[b + n]: self.given[theirs[a + n]] for n in range(size)}
        return Attempt(answer, checks, given, {check for check, goal in given.items() if goal not in met})

    def _known(self, context: Claims, with_goals: bool) -> Iterator[Claim]:
        return (each for each in super()._known(context, with_goals) if not self._is_removed(context, each))

    def _is_removed(self, context: Claims, claim: Claim) -> bool:
        at = self.checked.functions[name := context.function.name].offsets(claim.origin.span)
        if claim.origin.kind == "postcondition":
            return name in self._freedom.contracts
        return at is not None and self._draft.given_offset(name[0], at.start) is None


def wording(check: Check) -> object:
    """Return a key that is the same for obligations which claim the same at the same place."""
    parts = map(check.function.claims[check.loop].wording, check.claim.parts) if check.claim else [check]
    return check.origin.kind, check.place, *parts
