"""Grade one answer to one task."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lift.checking.assess import ANSWER_BUDGET, Assessment, assess, empty_fills, ground_truth, passes
from lift.checking.fragments import fragment
from lift.checking.probes import Claim
from lift.errors import VcotError
from lift.grading.compare import Written, compare
from lift.grading.fills import Fill, find_fills
from lift.grading.functions import FunctionGrade, failed_functions, grade_functions
from lift.grading.refutations import Refutation, refutations
from lift.grading.rejection import Rejection
from lift.grading.replies import answered_files
from lift.grading.screen import screen
from lift.grading.shapes import shaped
from lift.limits import ANSWER_BYTES
from lift.tasks.model import Hole, Task
from lift.tasks.steps import parsed
from lift.verus.releases import require_call_check
from lift.verus.toolchain import find_toolchain


@dataclass(frozen=True)
class Grade:
    """`level` is None for an answer that could not be graded. So is a measure that was not reached."""

    level: int | None
    reason: str
    rejected: bool = False
    syntax: bool | None = None
    verifies: bool | None = None
    leaps: int | None = None
    reference_leaps: int | None = None
    step_recall: float | None = None
    missing_steps: tuple[str, ...] = ()
    #: False if the empty answer to this task gets level 3.
    needs_answer: bool | None = None
    functions: tuple[FunctionGrade, ...] = ()
    refutations: tuple[Refutation, ...] = ()


def grade(task: Task, answer: str | Mapping[str, str]) -> Grade:
    """Only a Verus that is missing or too old raises. Any other fault that is not the answer's gives None."""
    require_call_check(find_toolchain().verus_version)
    try:
        result = _grade_or_reject(task, answer)
        if task.dimension == "whole" and not result.functions:
            result = replace(result, functions=failed_functions(task, result.level or 0, result.reason))
    except VcotError as error:
        return Grade(None, f"not graded: {error}", needs_answer=task.needs_answer)
    return result


def _grade_or_reject(task: Task, answer: str | Mapping[str, str]) -> Grade:
    try:
        return _grade(task, answer)
    except Rejection as rejection:
        if rejection.is_syntax:
            return Grade(0, f"syntax error: {rejection.reason}", syntax=False, needs_answer=task.needs_answer)
        return Grade(0, f"rejected: {rejection.reason}", rejected=True, needs_answer=task.needs_answer)


def screened(task: Task, answer: str | Mapping[str, str]) -> list[Fill]:
    """All that happens before Verus is called: an answer's pieces, ready for a fresh copy of the task."""
    if sum(map(len, [answer] if isinstance(answer, str) else answer.values())) > ANSWER_BYTES:
        raise VcotError(f"the answer is past the limit of {ANSWER_BYTES:,} characters")
    fills, holed = find_fills(task, answered_files(task, answer)), task.holed.files
    for fill in fills:
        screen(fill, task.solved)
    after = [holed[fill.hole.file][fill.hole.end :][:200] for fill in fills]
    return [
        replace(f, text=shaped(f, _in_exec(task, f.hole), rest)) for f, rest in zip(fills, after, strict=True)
    ]


def _in_exec(task: Task, hole: Hole) -> bool:
    trail = parsed(task.solved.files[hole.file], hole.file).trail(hole.reference_start)
    return not (trail and trail[-1][0].ghost)


def _grade(task: Task, answer: str | Mapping[str, str]) -> Grade:
    reference = ground_truth(task.solved)
    if not reference.verifies:
        said = reference.verdict.errors[0]
        raise VcotError(f"this Verus rejects the task's own reference ({said.place}: {said.message})")
    task = replace(task, flags=reference.verdict.flags)
    fills = screened(task, answer)
    found = assess(task.holed, task.solved, [f.hole for f in fills], [f.text for f in fills], ANSWER_BUDGET)
    if not found.compiles:
        return Grade(0, _first_error(found), syntax=False, verifies=False, needs_answer=task.needs_answer)
    if found.verdict.solved:
        compare(found.verdict.run, reference.verdict.run, _written(fills))
    return _judge(task, fills, found, reference)


def _written(fills: Sequence[Fill]) -> Written:
    contracts = set()
    for fill in fills:
        is_free = fill.hole.kind in ("lemma", "helper") and not fill.hole.keeps_contract
        # The first function of any other fill is the task's own, or the frame that it is parsed in.
        functions = fragment(fill.hole.kind, fill.text).source.functions[0 if is_free else 1 :]
        contracts |= {function.name for function in functions}
    return Written(contracts, {fill.hole.function for fill in fills if fill.hole.kind == "body"})


def _judge(task: Task, fills: Sequence[Fill], found: Assessment, reference: Assessment) -> Grade:
    is_sound = passes(found, reference)
    measured = Grade(
        1,
        "",
        syntax=True,
        verifies=found.verifies,
        leaps=len(found.leaps) if found.verifies else None,
        reference_leaps=len(reference.leaps),
        needs_answer=task.needs_answer,
    )
    # The empty answer costs a run of its own, and can tell nothing more about one that has every step.
    empty, missing, empty_passes = None, list[Claim](), False
    if task.needs_answer and is_sound and not found.missing and not found.unasked:
        measured = replace(measured, step_recall=1.0)
    else:
        empty = assess(task.holed, task.solved, task.holes, empty_fills(task.holes), ANSWER_BUDGET)
        empty_passes = passes(empty, reference)
        counted = empty.missing if empty.verdict.solved else list(found.follows)
        missing = [step for step in counted if found.follows.get(step) is False]
        unknown = [step for step in counted if step not in found.follows]
        if is_sound and empty_passes and unknown and not missing:
            raise VcotError(f"Verus could not test the step {_quoted(task, unknown[0])} against this answer")
        recall = None if unknown else 1 - len(missing) / len(counted) if counted else 1.0
        measured = replace(
            measured,
            step_recall=recall,
            missing_steps=tuple(step.text for step in missing),
            needs_answer=not empty_passes or bool(counted),
        )
    if task.dimension == "whole" and found.verdict.solved:
        functions = grade_functions(task, fills, found, reference, empty)
        measured = replace(measured, functions=functions, refutations=refutations(task, fills, found))
    lacks = f"; it lacks the step {_quoted(task, missing[0])}" if missing else ""
    if not found.verifies:
        return replace(measured, reason=_first_error(found) + lacks)
    if not is_sound:
        return replace(measured, reason=_leap_reason(found, reference) + lacks)
    if empty_passes and missing:
        return replace(measured, reason=f"it verifies, but so does the empty answer{lacks}")
    caveat = "" if measured.needs_answer else "; the empty answer would too"
    return replace(measured, level=3, reason=f"it verifies with no more leaps than the reference{caveat}")


def _first_error(found: Assessment) -> str:
    error = found.verdict.errors[0]
    place = f" at {error.span.file}:{error.span.line}" if error.span else ""
    what = "it does not verify" if found.compiles else "it does not compile"
    return f"{what}: {error.message.splitlines()[0]}{place}"


def _leap_reason(found: Assessment, reference: Assessment) -> str:
    excess = Counter(leap.function for leap in found.leaps) - Counter(x.function for x in reference.leaps)
    worst = excess.most_common(1)[0][0]
    count = len(found.leaps)
    return f"it has {count} leap{'s' * (count != 1)}, the reference {len(reference.leaps)}; see `{worst}`"


def _quoted(task: Task, step: Claim) -> str:
    hole = task.holes[step.hole]
    text = step.text if len(step.text) <= 120 else step.text[:117] + "..."
    return f"`{text}` of the hole at {hole.file}:{hole.line}"
