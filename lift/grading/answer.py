"""One answer to a task."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

JUDGE_KEY = "judged_right_by"
HALF_SURROGATE = re.compile(r"[\ud800-\udfff]")
"""JSON can spell one, as when a reply is cut off inside an emoji. No file or table can hold it."""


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
    #: The keys of its JSON object that mean nothing to us.
    unread_keys: tuple[str, ...] = ()


def mended(text: str) -> str:
    """`text` with U+FFFD for each half of a surrogate pair."""
    return HALF_SURROGATE.sub("\ufffd", text)
