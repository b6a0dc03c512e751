"""Cuts the tasks of one program."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from lift.limits import PROMPT_CHARACTERS
from lift.tables import Row
from lift.tasks.describe import describe
from lift.tasks.leaks import leaks, mended
from lift.tasks.model import Cut, Hole, Task, punch
from lift.tasks.prompts import new_prompt
from lift.tasks.repeats import fingerprint
from lift.tasks.retiring import Retirement
from lift.tasks.selection import MAX_FUNCTION_RATIO_TASKS, MAX_RATIO_TASKS, Plan, plans, whole_plans
from lift.tasks.survey import Survey, survey
from lift.tasks.units import Unit, units_of
from lift.verus.failures import Failure
from lift.verus.programs import Program
from lift.verus.runs import Run

DUPLICATE = "repeats another task"
LEAK = "gives its answer away"
TOO_LONG = "does not fit the limit on a prompt"
UNSEEN = "needs an item for which its prompt has no room"
NO_ANSWER_NEEDED = "needs no answer"
UNDECIDED = "Verus could not check within its limits"
NO_BLOCKS = "has no proof to remove"
FAILED = "could not be masked"
DOES_NOT_VERIFY = "does not verify"
RESTS_ON_FAILURE = "may rest on one that does not verify"
CALLS_FAILURE = "could call a function that does not verify"
NOT_RETIRED = "has a failing function that cannot be set aside"
NEEDS_VERUS = "has a failing function, which only Verus can set aside"
_CHECKS_PER_TASK = 3


@dataclass(frozen=True)
class Subject:
    """A ground truth, with its rows of `steps.parquet` if we lifted it."""

    program: Program
    steps: tuple[Row, ...] = ()
    verus_version: str | None = None
    z3_version: str | None = None
    #: The functions that its run or its lift says do not verify.
    failures: tuple[Failure, ...] = ()


@dataclass(frozen=True)
class LeftOut:
    program: str
    task_id: str | None  # None for a whole program or function
    reason: str
    function: str | None = None
    place: str | None = None
    error: str | None = None

    @property
    def kind(self) -> str:
        return "task" if self.task_id else "function" if self.function else "program"


@dataclass(frozen=True)
class Masked:
    tasks: list[Task] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    #: False if a clock or a crash stopped an audit of it.
    settled: bool = True
    #: The functions that do not verify.
    failures: tuple[Failure, ...] = ()


class AnswerTest(Protocol):
    """Tells whether the tasks of one program need an answer: at a glance, or by a check that may give up."""

    #: That of the ground truth, in which the functions that do not verify are retired if they can be.
    run: Run
    failures: tuple[Failure, ...]
    retirement: Retirement | None

    def is_plain(self, task: Task) -> bool: ...
    def check(self, task: Task) -> bool | None: ...


def mask(
    subject: Subject,
    *,
    seed: int = 0,
    tester: Callable[[Program], AnswerTest] | None = None,
    whole: bool = False,
    prompt_limit: int = PROMPT_CHARACTERS,
) -> Masked:
    """The tasks of a program that are worth solving. A crate gets its `whole` tasks unasked.

    Without a `tester`, tasks that need no answer are kept, since only Verus can tell.
    """
    program = subject.program
    found = survey(program)
    if not found.all_units() and not (whole and found.blocks):
        return _without_tasks(program, subject.failures, NO_BLOCKS)
    versions = {"verus_version": subject.verus_version, "z3_version": subject.z3_version}
    if test := tester(program) if tester else None:
        program = test.run.program
        versions = {"verus_version": test.run.verus_version, "z3_version": test.run.z3_version}
    failures, retirement = (test.failures, test.retirement) if test else (subject.failures, None)
    if failures and not retirement:
        return _without_tasks(program, failures, NOT_RETIRED if test else NEEDS_VERUS)
    masked = Masked([], _failing(program, failures), failures=failures)
    if retirement:
        found, others = survey(program), retirement.others(failures)
        masked.left_out.extend(LeftOut(program.name, None, RESTS_ON_FAILURE, *each) for each in others)
    sieve, planned = _Sieve(test, prompt_limit), list(_plans(program, found, seed, whole))
    results: dict[str, Task | str] = {}
    # A task that must be mended comes second, so that it displaces none that is sound as it is.
    for is_mending in (False, True):
        for plan, unit in planned:
            task_id = f"{plan.dimension}/{plan.bucket}/{unit.stem}_{plan.suffix}"
            if plan.bucket == "codeproof" and retirement and retirement.has_stub:
                results[task_id] = CALLS_FAILURE
            elif results.get(task_id, LEAK) == LEAK:
                choices = (_task(program, found, task_id, plan, cuts, unit) for cuts in plan.choices)
                results[task_id] = sieve.first_worthy(choices, is_mending)
    for (task_id, task), (_, unit) in zip(results.items(), planned, strict=True):
        if isinstance(task, str):
            masked.left_out.append(LeftOut(program.name, task_id, task))
        else:
            details = {**task.details, **versions, "group": unit.stem}
            task = replace(task, needs_answer=True if test else None, details=details)
            masked.tasks.append(describe(task, unit.blocks, subject.steps))
    return masked


def _without_tasks(program: Program, failures: tuple[Failure, ...], reason: str) -> Masked:
    return Masked([], [*_failing(program, failures), LeftOut(program.name, None, reason)], failures=failures)


def _failing(program: Program, failures: Iterable[Failure]) -> list[LeftOut]:
    return [LeftOut(program.name, None, DOES_NOT_VERIFY, f.function, f.place, f.message) for f in failures]


class _Sieve:
    def __init__(self, test: AnswerTest | None, prompt_limit: int) -> None:
        self._test, self._limit, self._seen = test, prompt_limit, set[str]()

    def first_worthy(self, choices: Iterable[Task], is_mending: bool) -> Task | str:
        """The first task that is worth solving, or else what is wrong with the first."""
        reasons, checks = [], 0
        for choice in choices:
            if isinstance(task := self._shown(choice, is_mending), str):
                reasons.append(task)
                continue
            verdict: bool | None = self._test is None or self._test.is_plain(task)
            if self._test and not verdict and checks < _CHECKS_PER_TASK:
                checks += 1
                verdict = self._test.check(task)
            if verdict:
                self._seen.add(fingerprint(task))
                return task
            reasons.append(UNDECIDED if verdict is None else NO_ANSWER_NEEDED)
        return reasons[0]

    def _shown(self, task: Task, is_mending: bool) -> Task | str:
        """The task with its prompt, or why it can have none."""
        if fingerprint(task) in self._seen:
            return DUPLICATE
        if task.dimension == "whole":
            return task
        if any(leaks(task)):
            if not is_mending or (whole := mended(task)) is None:
                return LEAK
            task = whole
        prompt = new_prompt(task, self._limit)
        if len(prompt.text) > self._limit:
            return TOO_LONG
        return UNSEEN if prompt.unseen else replace(task, details={"prompt": prompt.text})


def _plans(program: Program, found: Survey, seed: int, whole: bool) -> Iterator[tuple[Plan, Unit]]:
    if whole or len(program.files) > 1:
        unit = Unit(program.name, "", found.all_units(), ())
        yield from ((plan, unit) for plan in whole_plans(found))
    most = MAX_FUNCTION_RATIO_TASKS if found.by_function else MAX_RATIO_TASKS
    for unit in units_of(program, found):
        yield from ((plan, unit) for plan in plans(unit.blocks, unit.lemmas, f"{seed}/{unit.stem}", most))


def _task(program: Program, found: Survey, task_id: str, plan: Plan, cuts: Sequence[Cut], unit: Unit) -> Task:
    if plan.dimension != "whole":  # Its plans have settled which contracts go.
        cuts = found.without_unused_contracts(cuts)
    files = sorted({cut.file for cut in cuts})
    punched = [punch(program.files[file], (cut for cut in cuts if cut.file == file)) for file in files]
    holes: tuple[Hole, ...] = tuple(hole for _, own in punched for hole in own)
    return Task(
        task_id=task_id,
        program=program.name,
        dimension=plan.dimension,
        bucket=plan.bucket,
        file=files[0],
        source=punched[0][0],
        reference=program.files[files[0]],
        holes=holes,
        root=program.root,
        flags=program.flags,
        files=program.files if len(program.files) > 1 else {},
        part=unit.part,
    )
