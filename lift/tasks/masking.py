"""Cuts the tasks of one program."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from lift.tables import Row
from lift.tasks.describe import describe
from lift.tasks.leaks import leaks
from lift.tasks.model import Cut, Hole, Task, punch
from lift.tasks.needs import answer_test
from lift.tasks.selection import Plan, file_plans, whole_plans
from lift.tasks.survey import Survey, survey
from lift.verus.programs import Program

DUPLICATE = "repeats another task"
LEAK = "gives its answer away"
NO_ANSWER_NEEDED = "needs no answer"
UNDECIDED = "Verus could not check within its limits"
NO_BLOCKS = "has no proof to remove"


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
    if not any(found.units(file) for file in found.blocks) and not (whole and found.blocks):
        return Masked([], [LeftOut(program.name, None, NO_BLOCKS)])
    versions = {"verus_version": subject.verus_version, "z3_version": subject.z3_version}
    needs_answer: Callable[[Task], bool | None] | None = None
    if verify:
        run, needs_answer = answer_test(program)
        program, versions = run.program, {"verus_version": run.verus_version, "z3_version": run.z3_version}
    masked, seen = Masked(), set[str]()
    for plan, stem, units in _plans(program, found, seed, whole):
        task_id = f"{plan.dimension}/{plan.bucket}/{stem}_{plan.suffix}"
        reasons = []
        for cuts in plan.choices:
            # The specifications of a `whole` task are frozen, those of its lemmas too.
            chosen = cuts if plan.dimension == "whole" else found.without_unused_contracts(cuts)
            task = _task(program, task_id, plan, chosen)
            if (key := fingerprint(task)) in seen:
                reasons.append(DUPLICATE)
            elif plan.dimension != "whole" and any(leaks(program.files, task.holes)):
                reasons.append(LEAK)
            elif needs_answer and not (verdict := needs_answer(task)):
                reasons.append(UNDECIDED if verdict is None else NO_ANSWER_NEEDED)
            else:
                seen.add(key)
                task = replace(task, needs_answer=True if needs_answer else None, details=versions)
                masked.tasks.append(describe(task, units, subject.steps))
                break
        else:
            masked.left_out.append(LeftOut(program.name, task_id, reasons[0]))
    return masked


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
        units = [unit for file in found.blocks for unit in found.units(file)]
        yield from ((plan, program.name, units) for plan in whole_plans(found))
    for file in found.blocks:
        stem = f"{program.name}/{file.removesuffix('.rs')}" if is_crate else program.name
        units = found.units(file)
        yield from ((plan, stem, units) for plan in file_plans(found, file, f"{seed}/{stem}"))


def _task(program: Program, task_id: str, plan: Plan, cuts: Sequence[Cut]) -> Task:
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
