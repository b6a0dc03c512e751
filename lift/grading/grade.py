"""Grade one answer to one task."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Final, Self

from lift.audit.flaws.uses import unsound_uses
from lift.checking.checked import Checked
from lift.checking.drafts import ANSWER_BUDGET
from lift.checking.exam import Exam
from lift.checking.verify import verify
from lift.errors import LimitError, ParseError, VcotError
from lift.grading.assumptions import require_same_assumptions
from lift.grading.compare import checks_all, compare
from lift.grading.falsehood import reject_falsehood
from lift.grading.feedback import Lines, listed
from lift.grading.focus import focused
from lift.grading.levels import Judge, graded_functions
from lift.grading.pieces import Piece, find_pieces, program_of
from lift.grading.refutations import refutations
from lift.grading.rejection import Rejection
from lift.grading.replies import answered_files
from lift.grading.result import FunctionGrade, Grade, not_graded
from lift.grading.returning import reject_unreturning
from lift.grading.sameness import accepted
from lift.limits import ANSWER_BYTES
from lift.smt.solver import SolverFailure
from lift.tasks.model import Task
from lift.tasks.stubs import Edit, edited
from lift.verus.faults import VerusCrash
from lift.verus.narrowing import only_modules
from lift.verus.releases import require_call_check
from lift.verus.source import parsed
from lift.verus.toolchain import find_toolchain

__all__ = ["NOT_CHECKABLE", "Grade", "grade", "screened"]

NOT_CHECKABLE: Final = "not checkable"


def grade(task: Task, answer: str | Mapping[str, str]) -> Grade:
    """Only a Verus that is missing or too old raises. Any other fault that is not the answer's gives None."""
    require_call_check(find_toolchain().verus_version)
    try:
        result = _grade_or_reject(task, answer)
        if not result.functions:  # An answer that never reaches the solver has no function right.
            failed = (
                FunctionGrade(*name, result.level or 0, result.reason) for name in graded_functions(task)
            )
            result = replace(result, functions=tuple(failed))
    except VcotError as error:
        return replace(not_graded(str(error)), needs_answer=task.needs_answer)
    return result


def screened(task: Task, answer: str | Mapping[str, str]) -> list[Piece]:
    """Do all that comes before Verus: find an answer's items, and see that it changes only what it may."""
    if sum(map(len, [answer] if isinstance(answer, str) else answer.values())) > ANSWER_BYTES:
        raise Rejection(f"it has more than {ANSWER_BYTES:,} characters", "past a limit")
    if not task.restores:
        raise VcotError(
            "the task differs from its ground truth outside its holes", task.task_id, "Export it again"
        )
    for file in {hole.file for hole in task.holes}:
        parsed(task.solved.files[file], file)  # A fault here is the task's.
    with _answers_fault():
        pieces = [accepted(each, task.solved) for each in find_pieces(task, answered_files(task, answer))]
    return [piece for piece in pieces if piece.is_used]


@contextmanager
def _answers_fault(lines: Lines | None = None) -> Iterator[None]:
    """The tools have coped with the task's reference, so what they cannot cope with now is the answer's."""
    try:
        yield
    except Rejection as rejection:
        rejection.reason += f" (at {lines.name(*rejection.at)})" if lines and rejection.at else ""
        raise
    except RecursionError:
        raise Rejection("the code is nested too deeply", "past a limit") from None
    except UnicodeEncodeError:
        raise Rejection("it holds half of a surrogate pair, which is no character", "syntax error") from None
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
    exam, stubs = _setting(task, pieces)
    program, lines = replace(program_of(task, pieces, stubs), flags=exam.task.flags), Lines(task, pieces)
    with _answers_fault(), _unless_the_reference_crashes(exam.task):
        found = Checked(verify(program, adapt=False, budget=ANSWER_BUDGET, keep=False))
    if not found.verdict.solved:
        errors = list(map(lines.of_error, found.verdict.errors))
        failed = Grade(
            0, f"it does not compile: {errors[0]}", False, False, False, needs_answer=task.needs_answer
        )
        return replace(failed, reward=0.0, feedback=listed("The answer does not compile.", errors))
    _ = exam.standard, exam.truth.leaps()  # A fault in finding these is not the answer's.
    with _answers_fault(lines):
        compare(exam, found, pieces)
        for file, line, flaw in unsound_uses(found.run, exam.truth.run):
            raise Rejection(f"{flaw}, so an answer may not do that", at=(file, line))
        require_same_assumptions(found, exam.truth, pieces)
        refuted = refutations(exam, found, pieces) if task.dimension == "whole" else ()
        reject_falsehood(exam, found, {(each.file, each.function) for each in refuted})
        if bodies := [name for name in exam.freedom.bodies if exam.is_proved(found, name)]:
            whole = replace(task, flags=only_modules(exam.task.flags, ()) if stubs else exam.task.flags)
            reject_unreturning(
                found.verdict, exam.truth.verdict, bodies, program_of(whole, pieces, {}), whole.solved
            )
        return replace(Judge(exam, found, lines).grade(), refutations=refuted)


def _setting(task: Task, pieces: Sequence[Piece]) -> tuple[Exam, Mapping[str, Sequence[Edit]]]:
    """Return the exam, cut down to what the answer affects if it can be, and the stubs that do that."""
    with suppress(VerusCrash):
        if focus := focused(task, pieces):
            exam = _exam(_Keyed.of(replace(edited(task, focus.stubs), flags=focus.flags)))
            if exam.truth.verdict.ok and checks_all(exam.truth, focus.holed):
                return exam, focus.stubs
    if not (exam := _exam(_Keyed.of(task))).truth.verdict.ok:
        said = exam.truth.verdict.errors[0]
        raise VcotError(f"this Verus rejects the task's own reference ({said.place}: {said.message})")
    return exam, {}


@dataclass(frozen=True)
class _Keyed:
    key: object
    task: Task = field(compare=False)

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls((task.solved.digest(), task.dimension, task.holes, find_toolchain().identity), task)


@lru_cache(maxsize=16)
def _exam(keyed: _Keyed) -> Exam:
    return Exam(keyed.task, Checked(verify(keyed.task.solved)))
