"""One answer to a task."""

from collections.abc import Mapping
from dataclasses import dataclass, field

JUDGE_KEY = "judged_right_by"


@dataclass(frozen=True)
class Answer:
    """`text` is a program or a reply, or the text of each file. It is None if the model gave nothing."""

    task_id: str
    text: str | Mapping[str, str] | None = field(repr=False)
    model: str
    sample: int
    place: str
    #: The model judge that found the meaning right, if one was asked.
    judged_right_by: str | None = None
