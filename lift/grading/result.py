"""The grade of one answer."""

from dataclasses import dataclass

from lift.grading.refutations import Refutation


@dataclass(frozen=True)
class FunctionGrade:
    file: str
    function: str
    level: int
    reason: str


@dataclass(frozen=True)
class Grade:
    """`level` is None for an answer that could not be graded. So is a measure that was not reached."""

    level: int | None
    #: It may quote the reference, which `feedback` never does.
    reason: str
    rejected: bool = False
    syntax: bool | None = None
    verifies: bool | None = None
    leaps: int | None = None
    reference_leaps: int | None = None
    step_recall: float | None = None
    missing_steps: tuple[str, ...] = ()
    #: False if the empty answer to this task gets level 3, or one that only copies from the task.
    needs_answer: bool | None = None
    functions: tuple[FunctionGrade, ...] = ()
    refutations: tuple[Refutation, ...] = ()
    reward: float | None = None
    feedback: str = ""
    #: Whether the clock decided the level, so that a second try may differ.
    timed_out: bool = False


def not_graded(why: str) -> Grade:
    return Grade(
        None, f"not graded: {why}", feedback="The answer could not be graded, through no fault of its own."
    )
