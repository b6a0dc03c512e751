"""The level and the reward of an answer that compiles, and does not cheat."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from lift.checking.assess import Assessment, assess, empty_fills, passes
from lift.checking.goals import goal_fill
from lift.checking.probes import Claim
from lift.grading.fills import Fill
from lift.grading.functions import grade_functions
from lift.grading.refutations import refutations
from lift.grading.result import Grade
from lift.tasks.model import Hole, Task
from lift.tasks.steps import parsed
from lift.verus.programs import Program
from lift.verus.source import Span

#: An answer that verifies starts at the first, and the steps of any answer earn up to the second.
_VERIFIES, _STEPS = 0.5, 0.4


def judge(task: Task, fills: Sequence[Fill], found: Assessment, reference: Assessment) -> Grade:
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
    empty, missing, is_short = None, list[Claim](), False
    if task.needs_answer and is_sound and not found.missing and not found.unasked:
        measured = replace(measured, step_recall=1.0)
    else:
        empty = _blank(task, empty_fills(task.holes))
        counted = empty.missing if empty.verdict.solved else list(found.follows)
        missing = [step for step in counted if not found.follows.get(step)]
        is_short = passes(empty, reference) and bool(missing)
        measured = replace(
            measured,
            step_recall=1 - len(missing) / len(counted) if counted else 1.0,
            missing_steps=tuple(step.text for step in missing),
            needs_answer=task.needs_answer or _needs_answer(task, empty, reference),
        )
    if task.dimension == "whole" and found.verdict.solved:
        functions = grade_functions(task, fills, found, reference, empty)
        measured = replace(measured, functions=functions, refutations=refutations(task, fills, found))
    if is_sound and not is_short:
        caveat = "" if measured.needs_answer else "; so would an empty answer, or the goal restated"
        reason = f"it verifies with no more leaps than the reference{caveat}"
        return replace(measured, level=3, reward=1.0, reason=reason)
    assert empty is not None
    if not found.verifies:
        reason = first_error(found)
    else:
        reason = "it verifies, but so does the empty answer" if is_sound else _leap_reason(found, reference)
    lacks = f"; it lacks the step {_quoted(task, missing[0])}" if missing else ""
    return replace(measured, reason=reason + lacks, reward=_reward(found, empty, reference))


def _reward(found: Assessment, empty: Assessment, reference: Assessment) -> float:
    """Only what the empty answer lacks counts: the reference's steps, and by any route the leaps closed."""
    steps = sum(bool(found.follows.get(step)) for step in empty.missing) / max(len(empty.missing), 1)
    if not found.verifies:
        return _STEPS * steps
    if not empty.verifies:
        return _VERIFIES + _STEPS * (steps + 1 / (1 + max(len(found.leaps) - len(reference.leaps), 0))) / 2
    opened = len(empty.leaps) - len(reference.leaps)
    closed = min(max(len(empty.leaps) - len(found.leaps), 0) / opened, 1) if opened > 0 else 0
    return _VERIFIES + _STEPS * (steps + closed) / 2 if steps or closed else 0.0


def _needs_answer(task: Task, empty: Assessment, reference: Assessment) -> bool:
    """Whether neither the empty answer gets level 3, nor the goal restated."""
    if passes(empty, reference) and not empty.missing:
        return False
    fills = [
        _goal(task, hole, blank) for hole, blank in zip(task.holes, empty_fills(task.holes), strict=True)
    ]
    goal = _blank(task, fills)
    has_steps = not passes(empty, reference) or all(goal.follows.get(step) for step in empty.missing)
    return not (passes(goal, reference) and has_steps)


def _goal(task: Task, hole: Hole, blank: str) -> str:
    source = parsed(task.solved.files[hole.file], hole.file)
    return goal_fill(source, hole.kind, Span(hole.reference_start, hole.reference_end)) or blank


def _blank(task: Task, fills: Sequence[str]) -> Assessment:
    """An answer of our own, which is the same for every answer to the task."""
    holed, solved = (tuple(program.files.items()) for program in (task.holed, task.solved))
    return _assessed(holed, solved, task.root, task.flags, task.holes, tuple(fills), task.outside())


@lru_cache(maxsize=32)
def _assessed(
    holed: tuple[tuple[str, str], ...],
    solved: tuple[tuple[str, str], ...],
    root: str,
    flags: tuple[str, ...],
    holes: tuple[Hole, ...],
    fills: tuple[str, ...],
    _outside: str,
) -> Assessment:
    return assess(Program("", dict(holed), root, flags), Program("", dict(solved), root, flags), holes, fills)


def first_error(found: Assessment) -> str:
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
