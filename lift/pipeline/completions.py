"""Reads the answers out of what a trainer passes to a reward function."""

from collections.abc import Iterable, Mapping
from typing import TypeGuard

from lift.errors import VcotError


def answers_of(completions: object, task_ids: object) -> list[tuple[object, str]]:
    """Pair each task id with the text of its completion, which is "" if the model wrote none."""
    given = _listed(completions, "completions", "Give a list, also of one completion")
    ids = _listed(task_ids, "task ids", "Keep the `task_id` column of `prompts()` in the trainer's dataset")
    if len(given) != len(ids):
        problem = f"got {len(given)} completions and {len(ids)} task ids"
        raise VcotError(problem, "reward", "Repeat a task's id for each of its completions")
    return list(zip(ids, map(_text_of, given), strict=True))


def _listed(values: object, what: str, remedy: str) -> list[object]:
    if not _is_list(values):
        raise VcotError(f"got no list of {what}", "reward", remedy)
    return list(values)


def _text_of(completion: object) -> str:
    """Return the text of a chat's last assistant message. A chat that was cut short may end with a tool's."""
    if completion is None or isinstance(completion, str):
        return completion or ""
    text = ""
    for message in _parts(completion):
        if not isinstance(message, Mapping) or (message and not {"role", "content"} & message.keys()):
            problem = f"the completion {completion!r:.60} is neither text nor a chat"
            raise VcotError(problem, "reward", "Give text, or messages with a `role` and a `content`")
        if message.get("role", "assistant") == "assistant":
            text = "".join(map(_text_of_part, _parts(message.get("content"))))
    return text


def _text_of_part(part: object) -> str:
    """Return the text of one part of a message. An image or the model's thinking has none."""
    if isinstance(part, Mapping) and part.get("type", "text") in ("text", "output_text"):
        part = part.get("text")
    return part if isinstance(part, str) else ""


def _parts(value: object) -> list[object]:
    """Return the items of a list, or else the value as the only one."""
    return list(value) if _is_list(value) else [value]


def _is_list(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
