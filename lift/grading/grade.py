"""Grade one answer to one task."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Final

from lift.checking.assess import Assessment, assess, ground_truth
from lift.checking.fragments import fragment
from lift.checking.verify import verify
from lift.errors import LimitError, ParseError, VcotError
from lift.grading.compare import Written, checks_all, compare
from lift.grading.falsehood import reject_exhaustion, reject_falsehood
from lift.grading.feedback import Lines, feedback
from lift.grading.fills import Fill, Pieces, find_fills
from lift.grading.flaws import reject_flaws, reject_wrong_casts
from lift.grading.focus import focused
from lift.grading.functions import failed_functions
from lift.grading.levels import first_error, judge
from lift.grading.provers import DISTRUSTED, demoted, guarded
from lift.grading.rejection import Rejection
from lift.grading.replies import answered_files
from lift.grading.result import Grade, not_graded
from lift.grading.screen import screen
from lift.grading.shapes import shaped
from lift.limits import ANSWER_BYTES
from lift.smt.solver import SolverFailure
from lift.tasks.model import Hole, Task
from lift.tasks.steps import parsed
from lift.verus.faults import VerusCrash
from lift.verus.releases import require_call_check
from lift.verus.toolchain import find_toolchain

__all__ = ["NOT_CHECKABLE", "Grade", "grade", "screened"]

NOT_CHECKABLE: Final = "not checkable"


def grade(task: Task, answer: str | Mapping[str, str]) -> Grade:
    """Only a Verus that is missing or too old raises. Any other fault that is not the answer's gives None."""
    require_call_check(find_toolchain().verus_version)
    try:
        result = _grade_or_reject(task, answer)
        if task.dimension == "whole" and not result.functions:
            result = replace(result, functions=failed_functions(task, result.level or 0, result.reason))
    except VcotError as error:
        return replace(not_graded(str(error)), needs_answer=task.needs_answer)
    return result


def screened(task: Task, answer: str | Mapping[str, str]) -> Pieces:
    """All that happens before Verus is called: an answer's pieces, ready for a fresh copy of the task."""
    if sum(map(len, [answer] if isinstance(answer, str) else answer.values())) > ANSWER_BYTES:
        raise Rejection(f"it has more than {ANSWER_BYTES:,} characters", "past a limit")
    holed = task.holed.files
    for file in {hole.file for hole in task.holes}:
        parsed(task.solved.files[file], file)  # A fault here is the task's.
    with _answers_fault():
        pieces = find_fills(task, answered_files(task, answer))
        for fill in pieces.fills:
            screen(fill, task)
            reject_flaws(fill)
        fills = [
            replace(f, text=shaped(f, _in_exec(task, f.hole), holed[f.hole.file][f.hole.end :][:200]))
            for f in pieces.fills
        ]
        trusted = demoted(task, fills)
    return replace(pieces, fills=trusted, is_demoted=trusted != fills)


def _in_exec(task: Task, hole: Hole) -> bool:
    trail = parsed(task.solved.files[hole.file], hole.file).trail(hole.reference_start)
    return not (trail and trail[-1][0].ghost)


@contextmanager
def _answers_fault() -> Iterator[None]:
    """The tools have coped with the task's reference, so what they cannot cope with now is the answer's."""
    try:
        yield
    except RecursionError:
        raise Rejection("the code is nested too deeply", "past a limit") from None
    except LimitError as error:
        raise Rejection(error.problem, "past a limit") from error
    except SolverFailure as error:
        raise Rejection(f"Z3 gave no answer ({error.problem})", "past a limit") from error
    except (VerusCrash, ParseError) as error:
        raise Rejection(error.problem, NOT_CHECKABLE) from error


@contextmanager
def _unless_the_reference_crashes(task: Task) -> Iterator[None]:
    """The reference's verdict may come from the cache, and so from a day on which the machine worked."""
    try:
        yield
    except VerusCrash:
        try:
            verify(task.solved, adapt=False, keep=False)
        except (VerusCrash, LimitError) as error:
            raise VcotError(f"Verus now fails on the task's own reference too ({error.problem})") from error
        raise


def _grade_or_reject(task: Task, answer: str | Mapping[str, str]) -> Grade:
    try:
        return _grade(task, answer)
    except Rejection as rejection:
        return Grade(
            0,
            f"{rejection.kind}: {rejection.reason}",
            rejected=rejection.kind == "rejected",
            syntax=False if rejection.kind == "syntax error" else None,
            needs_answer=task.needs_answer,
            reward=0.0,
            feedback=f"{rejection.kind.capitalize()}: {rejection.reason}.",
            timed_out=rejection.kind == "past a limit",
        )


def _grade(task: Task, answer: str | Mapping[str, str]) -> Grade:
    pieces = screened(task, answer)
    lines = Lines(task, pieces)
    task, fills, reference = _setting(task, pieces.fills)
    with _answers_fault(), _unless_the_reference_crashes(task):
        found = assess(
            task.holed, task.solved, [f.hole for f in fills], [guarded(f).text for f in fills], keep=False
        )
        if found.compiles and found.verdict.solved:
            compare(found.verdict.run, reference.verdict.run, _written(fills))
            reject_wrong_casts(found, reference)
            reject_falsehood(task, fills, found, reference, lines)
            reject_exhaustion(fills, found, reference, lines)
            found.settle()
    if found.compiles:
        result = judge(task, fills, found, reference)
    else:
        result = Grade(0, first_error(found), syntax=False, verifies=False, reward=0.0)
        result = replace(result, needs_answer=task.needs_answer)
    note = f"\n{DISTRUSTED}" * (pieces.is_demoted and not found.verifies)
    return replace(result, feedback=feedback(result, found, lines) + note)


def _setting(task: Task, fills: list[Fill]) -> tuple[Task, list[Fill], Assessment]:
    """The task for Verus, and its reference: cut down to what the answer affects, if they can be."""
    with suppress(VerusCrash):
        if focus := focused(task, fills) if task.restores else None:
            reference = ground_truth(focus.task.solved)
            if reference.verifies and checks_all(reference.verdict.run, focus.holed):
                return replace(focus.task, flags=reference.verdict.flags), focus.fills, reference
    reference = ground_truth(task.solved)
    if not reference.verifies:
        said = reference.verdict.errors[0]
        raise VcotError(f"this Verus rejects the task's own reference ({said.place}: {said.message})")
    return replace(task, flags=reference.verdict.flags), fills, reference


def _written(fills: Sequence[Fill]) -> Written:
    contracts = set()
    for fill in fills:
        is_free = fill.hole.kind in ("lemma", "helper") and not fill.hole.keeps_contract
        source = fragment(fill.hole.kind, fill.text).source
        # The first function of any other fill is the task's own, or the frame that it is parsed in.
        contracts |= {function.name for function in source.functions[0 if is_free else 1 :]}
        contracts |= {item.name for item in source.items if item.kind == "const"}
    return Written(contracts, {fill.hole.function for fill in fills if fill.hole.kind == "body"})
