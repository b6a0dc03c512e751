"""What a task asks of an answer. It is fixed beforehand, by what answers that do no work leave undone.

Masking and grading both use this, so that a task is kept by the very rule that will grade it.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from lift.cache import code_version
from lift.checking.attempt import Attempt, Drafted, Step
from lift.checking.checked import Checked, Name
from lift.checking.drafts import Draft, empty_fill, filled
from lift.checking.goals import Freedom, Goal
from lift.checking.junk import junk_answer
from lift.checking.memo import remembered
from lift.tasks.model import Task
from lift.tasks.stubs import Edit
from lift.verus.source import walk
from lift.verus.toolchain import find_toolchain

_LABEL = re.compile(r"'\w+\s*:\s*\Z")


@dataclass(frozen=True)
class Standard:
    """What junk leaves to do or, if that is nothing, what the empty answer does."""

    failed: frozenset[Goal]
    #: The goals that fail or are leaps, and those of them that the reference closes.
    open: frozenset[Goal]
    closable: frozenset[Goal]
    steps: tuple[Step, ...]
    #: The goals that the empty answer and the reference close. An answer that breaks one cannot rest on it.
    met: frozenset[Goal]
    defeats_junk: bool = False
    #: Whether junk proves all the goals that the empty answer fails.
    junk_verifies: bool = False

    @property
    def asks_something(self) -> bool:
        return bool(self.failed or self.closable or self.steps)


class Exam:
    """`truth` is the task's ground truth, which verifies. Answers get the flags that it needs."""

    def __init__(self, task: Task, truth: Checked) -> None:
        self.task, self.truth = replace(task, flags=truth.verdict.flags), truth
        self.freedom = Freedom.of(task)
        self._draft = filled(self.task, (hole.reference for hole in task.holes))
        self.empty = filled(self.task, (empty_fill(task, hole) for hole in task.holes))
        self.reference = Drafted(truth, self._draft, self.freedom)
        self._variants = {self._draft.program.digest(): self.reference}

    @cached_property
    def standard(self) -> Standard:
        tools, task = find_toolchain(), (self.task.solved.digest(), self.task.holes, self.truth.effort)
        key = ("standard", code_version(), tools.identity, tools.z3_version, task)
        return remembered(key, self._against_junk)

    @cached_property
    def against_empty(self) -> Standard:
        goals = open_ = failed = frozenset(self.reference.given.values())
        if empty := self._drafted(self.empty):
            open_ = frozenset(empty.unmet(open_, True, self.reference))
            failed = frozenset(empty.unmet(open_, False, self.reference))
            # Verus may give up on a function of which each goal can be proved alone.
            others = self.freedom.functions - self.freedom.contracts - {goal.function for goal in failed}
            failed |= {Goal(name, "all") for name in others if name in empty.checked.errors}
        open_ |= failed
        closed = (goals | open_) - self.reference.unmet(goals | open_, True, self.reference)
        return Standard(failed, open_, closed & open_, self._steps(False), closed - open_)

    def _against_junk(self) -> Standard:
        plain = self.against_empty
        failed, open_ = plain.failed, plain.open
        names = {goal.function for goal in open_} - self.freedom.bodies
        if names and (draft := junk_answer(self.empty, names)) and (junk := self._drafted(draft)):
            failed = frozenset(junk.unmet(failed, False, self.reference))
            open_ = failed | junk.unmet(open_ - failed, True, self.reference)
        # An invariant that no goal needs may well be a copy.
        steps = (s for s in self._steps(True) if s.kind != "invariant" or failed or plain.closable & open_)
        found = Standard(failed, open_, plain.closable & open_, tuple(steps), plain.met, defeats_junk=True)
        found = found if found.asks_something else plain
        return replace(found, junk_verifies=bool(plain.failed and not failed))

    def _drafted(self, draft: Draft) -> Drafted | None:
        verdict = draft.verdict
        return Drafted(Checked(verdict, self.truth.effort), draft, self.freedom) if verdict.solved else None

    def _steps(self, with_goals: bool) -> tuple[Step, ...]:
        return tuple(dict.fromkeys(self.reference.telling_steps(with_goals)))

    def attempt(self, answer: Checked) -> tuple[Attempt, Drafted]:
        """Return an answer with its goals found, and the reference to hold it against.

        Claims are compared query by query, so that reference isolates the same loops as the answer.
        """
        edits: dict[str, list[Edit]] = {}
        for name in (self.freedom.functions - self.freedom.bodies) & self.truth.functions.keys():
            ours, theirs = self.truth.functions[name], answer.functions.get(name)
            for number, loop in enumerate(ours.loops):
                if theirs and (is_isolated := number in theirs.claims) != (number in ours.claims):
                    at = len(_LABEL.sub("", ours.source.text[: loop.head]))
                    attribute = f"#[verifier::loop_isolation({str(is_isolated).lower()})] "
                    edits.setdefault(name[0], []).append((at, at, attribute))
        draft = self._draft.edited(edits)
        if (key := draft.program.digest()) not in self._variants:
            self._variants[key] = self._drafted(draft) or self.reference
        added = answer.functions.keys() - self.truth.functions.keys()
        return self._variants[key].answered_by(answer, added, self.standard.met), self._variants[key]

    def with_helpers(self, checked: Checked, name: Name) -> list[Name]:
        """Return a function, and those that it leans on whose contracts the task does not give."""
        given, reached = self.truth.functions.keys() - self.freedom.contracts, [name]
        helpers = {
            key: own.function for key, own in checked.functions.items() if key not in given and own.function
        }
        for own in map(checked.functions.get, reached):
            words = {node.text for node in walk(own.nodes if own else ())}
            used = (key for key, f in helpers.items() if f.name in words or "broadcast" in f.modifiers)
            reached += [key for key in used if key not in reached]
        return reached

    def is_proved(self, checked: Checked, name: Name) -> bool:
        return checked.verdict.ok or not checked.errors.keys() & {None, *self.with_helpers(checked, name)}
