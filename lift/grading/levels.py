"""The level and the reward of an answer that compiles, and does not cheat."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property

from lift.checking.checked import Checked, Name
from lift.checking.exam import Exam
from lift.checking.goals import Goal, function_of_hole
from lift.checking.spelling import spelling_of
from lift.grading.feedback import FAILS, LEAPS, LOST, RIGHT, TOO_LITTLE, Lines, listed
from lift.grading.result import FunctionGrade, Grade
from lift.tasks.model import Task

#: An answer that verifies and gains a goal starts at the first, and its goals earn up to the second.
_VERIFIES, _GOALS = 0.5, 0.4
#: The most that steps earn with no goal. They only rank answers that would otherwise tie.
_STEPS = 0.05
_RIGHT = "it verifies with no more leaps than the reference"


class Judge:
    def __init__(self, exam: Exam, found: Checked, lines: Lines) -> None:
        self._exam, self._found, self._lines, self._asked = exam, found, lines, exam.standard
        self._attempt, self._reference = exam.attempt(found)
        lacking = set(self._attempt.lacks(self._asked.steps, self._asked.defeats_junk, self._reference))
        self._missing = [step for step in self._asked.steps if step in lacking]
        may_not_return = {name for name in exam.freedom.bodies if not exam.is_proved(found, name)}
        failed = frozenset(goal for goal in self._asked.failed if goal.function not in may_not_return)
        self._proved = failed - self._attempt.unmet(failed, False, self._reference)

    @cached_property
    def _closed(self) -> frozenset[Goal]:
        goals = (self._asked.open - self._asked.failed) | self._proved
        return goals - self._attempt.unmet(goals, True, self._reference)

    def grade(self) -> Grade:
        asked, found, (fault, feedback) = self._asked, self._found, self._fault(None)
        recall = 1 - len(self._missing) / max(len(asked.steps), 1)
        faults = {name: self._fault(name)[0] for name in graded_functions(self._exam.task)}
        return Grade(
            1 if fault else 3,
            fault or _RIGHT + "; so would an empty answer, or one of copies" * (not asked.defeats_junk),
            syntax=True,
            verifies=found.verdict.ok,
            leaps=len(found.leaps()) if found.verdict.ok else None,
            reference_leaps=len(self._exam.truth.leaps()),
            step_recall=recall,
            missing_steps=tuple(step.text for step in self._missing),
            needs_answer=asked.defeats_junk,
            functions=tuple(
                FunctionGrade(*name, 1 if own else 3, own or _RIGHT) for name, own in faults.items()
            ),
            reward=self._reward(recall * bool(asked.steps))
            if fault
            else float(asked.asks_something or self._adds_something()),
            feedback=listed(feedback, self._items(feedback)),
        )

    def _fault(self, name: Name | None) -> tuple[str, str]:
        """Say why the answer, or one function of it, is not at level 3, and how its feedback starts."""
        asked, found, exam = self._asked, self._found, self._exam

        def count(goals: Collection[Goal]) -> int:
            return sum(name in (None, goal.function) for goal in goals)

        reached = name and exam.with_helpers(found, name)
        for error in (e for at, e in found.errors.items() if not (reached and at) or at in reached):
            return f"it does not verify: {self._lines.of_error(error)}", FAILS
        if any(self._lost(name)):
            return f"it drops or alters a claim of the task, `{self._lost(name)[0]}`", LOST
        leaps = found.leaps(reached)
        allowed = len(exam.truth.leaps(name and exam.with_helpers(exam.truth, name)))
        if len(leaps) > allowed:
            worst = Counter(leap.function for leap in leaps).most_common(1)[0][0]
            counted = f"{len(leaps)} leap{'s' * (len(leaps) > 1)}"
            return f"it has {counted}, the reference {allowed}; see `{worst}`", LEAPS
        closed, closable, open_ = map(count, (self._closed, asked.closable, asked.open))
        if closed < closable or count(self._proved) < count(asked.failed):
            return f"it closes {closed} of the task's {open_} open goals, the reference {closable}", LEAPS
        if not (count(asked.failed) or closable or closed == open_ > 0):
            for step in (step.text[:120] for step in self._missing if name in (None, step.function)):
                return f"it verifies, but so does an answer with no steps; it lacks `{step}`", TOO_LITTLE
        return "", RIGHT

    def _lost(self, name: Name | None) -> list[str]:
        """Quote the goals in the task's ghost code that the answer should meet, and does not even state."""
        unmet = (self._asked.failed - self._proved) | (self._asked.closable - self._closed)
        unmet = unmet.difference(self._attempt.given.values())
        unmet = frozenset(goal for goal in unmet if name in (None, goal.function))
        checks = (check for goal, check in self._reference.ghost_goals.items() if goal in unmet)
        return [check.function.text_of(check.origin.span) for check in checks]

    def _items(self, feedback: str) -> list[str]:
        if feedback == FAILS:
            return list(map(self._lines.of_error, self._found.verdict.errors))
        if feedback == LOST:
            return [f"`{text}`" for text in self._lost(None)]
        return [] if feedback == RIGHT else list(self._lines.of_leaps(self._found))

    def _reward(self, steps: float) -> float:
        """Count the goals gained, less those broken. The part of one more never outweighs a whole one."""
        failed, verifies = len(self._asked.failed), self._found.verdict.ok
        gained = len(self._closed if verifies else self._proved)
        met = [goal for goal in self._asked.met if gained and goal.kind != "ghost"]
        gained = max(gained - len(self._attempt.unmet(met, verifies, self._reference)), 0)
        if not verifies:
            return (_GOALS - _STEPS) * (gained / failed) ** 2 + _STEPS * steps if failed else 0.0
        if not (self._proved or gained):
            return _STEPS * steps
        part = 1 / (1 + len(self._found.leaps())) if failed else steps
        return _VERIFIES + _GOALS * (gained + part / 2) / (len(self._asked.open) + 1 / 2)

    def _adds_something(self) -> bool:
        """If the empty answer is at level 3 too, only a closed goal or the reference itself is more."""
        programs = (self._found.run.program, self._exam.task.solved, self._exam.empty.program)
        files = {hole.file for hole in self._exam.task.holes}
        ours, theirs, empty = ([spelling_of(each.files[file]) for file in files] for each in programs)
        return bool(self._closed) or ours == theirs != empty


def graded_functions(task: Task) -> Collection[Name]:
    """Return the functions of a whole task that get a level: those with a hole and a contract."""
    holes = (hole for hole in task.holes if hole.kind != "lemma" or hole.keeps_contract)
    return dict.fromkeys(function_of_hole(task, hole) for hole in holes if task.dimension == "whole")
