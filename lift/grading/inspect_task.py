"""An Inspect AI task: `inspect eval lift/vcot -T dataset=DIR --model PROVIDER/NAME`."""

from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import anyio
import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, Model, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.util import concurrency

from lift.errors import VcotError
from lift.grading.accuracy import WEIGHTS
from lift.grading.answer import JUDGE_KEY, mended
from lift.grading.grade import grade
from lift.grading.result import Grade, not_graded
from lift.tasks.dataset import read_tasks
from lift.tasks.model import Task
from lift.tasks.prompts import prompt_of
from lift.verus.toolchain import find_toolchain

_AGAIN = (
    "Reply with a corrected answer. It replaces the last one, so give every function that you change or add."
)
_JUDGE_PROMPT = """\
An answer to a Verus proof task does not compile. Leave its syntax aside. Do its steps make the reference's \
argument, or another complete one, with no step missing, false or merely assumed?

<task>
{source}
</task>

<reference>
{reference}
</reference>

<answer>
{answer}
</answer>

End your reply with a line that says either VERDICT: RIGHT or VERDICT: WRONG."""


def vcot(
    dataset: str, dimension: str | None = None, judge: str | Model | None = None, turns: int = 1
) -> inspect_ai.Task:
    """Fill the holes of a vcot dataset. `judge` names a model that may give level 2.

    With more `turns` than one, an answer below level 3 gets the grader's feedback and another try.
    """
    if not isinstance(turns, int) or turns < 1:
        raise VcotError(f"`turns` is {turns!r}", remedy="Give a whole number, 1 or more")
    find_toolchain()  # Before any tokens are paid for.
    path = str(Path(dataset).absolute())
    samples = [
        Sample(
            prompt_of(task),
            id=task.task_id,
            metadata={"program": task.program, "dimension": task.dimension, "bucket": task.bucket},
        )
        for task in _tasks(path).values()
        if dimension in (None, task.dimension)
    ]
    if not samples:
        raise VcotError("has no such task", dataset, "Check the dataset and the dimension")
    solving = generate() if turns == 1 else with_feedback(path, turns)
    return inspect_ai.Task(samples, solver=solving, scorer=level(path, judge))


# Inspect puts the package's name before a task's, except when the package is installed editable.
for _name in ("vcot", "lift/vcot"):
    inspect_ai.task(name=_name)(vcot)


@solver
def with_feedback(dataset: str, turns: int) -> Solver:
    """Ask again, with the feedback, until an answer has level 3 or the turns are used up."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        for _ in range(turns - 1):
            state = await generate(state)
            found = await _graded(dataset, state)
            if found.level in (3, None) or state.completed:
                return state
            state.messages.append(ChatMessageUser(content=f"{found.feedback}\n\n{_AGAIN}"))
        return await generate(state)

    return solve


@scorer(metrics=[mean(), stderr(cluster="program")])
def level(dataset: str, judge: str | Model | None = None) -> Scorer:
    """Score the weight of an answer's level, so that the mean is the paper's accuracy."""

    async def score(state: TaskState, target: Target) -> Score:
        task, reply = _tasks(dataset)[str(state.sample_id)], state.output.completion
        found = await _graded(dataset, state)
        details = asdict(found) | {"turns": sum(message.role == "assistant" for message in state.messages)}
        if judge and found.syntax is False and await _is_right(judge, task, reply):
            details |= {"level": 2, JUDGE_KEY: str(judge)}
        if found.level is None:
            return Score.unscored(explanation=found.reason, metadata=details)
        return Score(value=WEIGHTS[details["level"]], explanation=found.reason, metadata=details)

    return score


async def _graded(dataset: str, state: TaskState) -> Grade:
    async with concurrency("verus", 1):  # The parser and the table of terms serve one thread at a time.
        return await anyio.to_thread.run_sync(_grade, dataset, str(state.sample_id), state.output.completion)


@lru_cache(maxsize=256)
def _grade(dataset: str, task_id: str, reply: str) -> Grade:
    try:
        return grade(_tasks(dataset)[task_id], mended(reply))
    except Exception as error:  # A fault of ours must not end an evaluation that has been paid for.
        return not_graded(f"{type(error).__name__}: {error}")


async def _is_right(judge: str | Model, task: Task, reply: str) -> bool:
    reference = task.reference[slice(*task.part)] if task.part else task.reference
    prompt = _JUDGE_PROMPT.format(source=prompt_of(task), reference=reference, answer=reply)
    said = (await get_model(judge).generate(prompt)).completion
    return said.strip().rstrip("*.").endswith("VERDICT: RIGHT")


@lru_cache(maxsize=1)
def _tasks(dataset: str) -> dict[str, Task]:
    return {task.task_id: task for task in read_tasks(Path(dataset))}
