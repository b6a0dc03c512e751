"""Cuts the tasks of one program."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from lift.tables import Row
from lift.tasks.describe import describe
from lift.tasks.leaks import leaks
from lift.tasks.model import Cut, Hole, Task, punch
from lift.tasks.needs import AnswerTest
from lift.tasks.selection import Plan, file_plans, whole_plans
from lift.tasks.survey import Survey, survey
from lift.verus.programs import Program

DUPLICATE = "repeats another task"
LEAK = "gives its answer away"
NO_ANSWER_NEEDED = "needs no answer"
UNDECIDED = "Verus could not check within its limits"
NO_BLOCKS = "has no proof to remove"
FAILED = "could not be masked"
_CHECKS_PER_TASK = 3


@dataclass(frozen=True)
class Subject:
    """A ground truth, with its rows of `steps.parquet` if we lifted it."""

    program: Program
    steps: tuple[Row, ...] = ()
    verus_version: str | None = None
    z3_version: str | None = None


@dataclass(frozen=True)
class LeftOut:
    program: str
    task_id: str | None  # None for a whole program
    reason: str


@dataclass(frozen=True)
class Masked:
    tasks: list[Task] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


def mask(subject: Subject, *, seed: int = 0, verify: bool = False, whole: bool = False) -> Masked:
    """The tasks of a program that are worth solving. A crate gets its `whole` tasks unasked.

    Without `verify`, tasks that need no answer are kept, since only Verus can tell.
    """
    program = subject.program
    found = survey(program)
    if not found.all_units() and not (whole and found.blocks):
        return Masked([], [LeftOut(program.name, None, NO_BLOCKS)])
    versions = {"verus_version": subject.verus_version, "z3_version": subject.z3_version}
    test = None
    if verify:
        test = AnswerTest(program, found.gaps())
        program = test.run.program
        versions = {"verus_version": test.run.verus_version, "z3_version": test.run.z3_version}
    masked, seen = Masked(), set[str]()
    for plan, stem, blocks in _plans(program, found, seed, whole):
        task_id = f"{plan.dimension}/{plan.bucket}/{stem}_{plan.suffix}"
        task = _first_worthy(
            (_task(program, found, task_id, plan, cuts) for cuts in plan.choices), seen, test
        )
        if isinstance(task, str):
            masked.left_out.append(LeftOut(program.name, task_id, task))
        else:
            seen.add(fingerprint(task))
            task = replace(task, needs_answer=True if test else None, details=versions)
            masked.tasks.append(describe(task, blocks, subject.steps))
    return masked


def _first_worthy(choices: Iterable[Task], seen: set[str], test: AnswerTest | None) -> Task | str:
    """The first task that is worth solving, or else what is wrong with the first."""
    reasons = []
    checks = 0
    for task in choices:
        if fingerprint(task) in seen:
            reasons.append(DUPLICATE)
        elif task.dimension != "whole" and any(leaks(task.solved.files, task.holes)):
            reasons.append(LEAK)
        elif test is None or test.is_plain(task):
            return task
        elif checks < _CHECKS_PER_TASK:
            checks += 1
            if verdict := test.check(task):
                return task
            reasons.append(UNDECIDED if verdict is None else NO_ANSWER_NEEDED)
    return reasons[0]


def fingerprint(task: Task) -> str:
    """The same for tasks that show the same text, white space aside."""
    return hashlib.sha256(b"".join(sorted(map(_digest, task.holed.files.values())))).hexdigest()


@lru_cache(maxsize=512)  # The tasks of a crate share most of its files.
def _digest(text: str) -> bytes:
    return hashlib.sha256("".join(text.removeprefix("\ufeff").split()).encode()).digest()


def _plans(program: Program, found: Survey, seed: int, whole: bool) -> Iterator[tuple[Plan, str, list[Cut]]]:
    """Each plan, with the stem of its id and the blocks that it chooses from."""
    is_crate = len(program.files) > 1
    if whole or is_crate:
        units = found.all_units()
        yield from ((plan, program.name, units) for plan in whole_plans(found))
    for file in found.blocks:
        stem = f"{program.name}/{file.removesuffix('.rs')}" if is_crate else program.name
        units = found.units(file)
        yield from ((plan, stem, units) for plan in file_plans(found, file, f"{seed}/{stem}"))


def _task(program: Program, found: Survey, task_id: str, plan: Plan, cuts: Sequence[Cut]) -> Task:
    if plan.dimension != "whole":  # There the specifications are frozen, those of lemmas too.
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
    )
