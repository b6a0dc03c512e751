"""Tasks as conversations, for supervised training and for reinforcement learning."""

from collections.abc import Iterator
from itertools import groupby

from lift.tables import Row
from lift.tasks.model import Task
from lift.tasks.prompts import prompt_of, reply_to


def split_of(task: Task) -> str:
    return task.details.get("split") or "test"


def prompt_row(task: Task) -> Row:
    return {"task_id": task.task_id, "prompt": [{"role": "user", "content": prompt_of(task)}]}


def supervised_row(task: Task) -> Row:
    chain = "\n".join(_chain(task))
    reply = f"<think>\n{chain}\n</think>\n\n" * bool(chain) + reply_to(task)
    messages = [*prompt_row(task)["prompt"], {"role": "assistant", "content": reply}]
    return {"task_id": task.task_id, "messages": messages}


def _chain(task: Task) -> Iterator[str]:
    """The removed steps in order, each with the reason that the lifter found for it."""
    for index, steps in groupby(task.details.get("steps") or (), lambda step: step["hole"]):
        yield f"Hole {index + 1}, in `{task.holes[index].function}`:"
        for step in steps:
            text = f"{'invariant ' * (step['kind'] == 'invariant')}{' '.join(step['text'].split())}"
            yield f"- `{text}`" + f": {step['reason']}" * bool(step["reason"])
