"""Tell when a task repeats another."""

import hashlib
import re
from functools import lru_cache

from lift.tasks.groups import own_names
from lift.tasks.model import MARKERS, Task, holed_offset
from lift.verus.source import parsed

_WORDS = re.compile("|".join([*map(re.escape, MARKERS.values()), r"//.*|\w+|\S"]))


def fingerprint(task: Task) -> str:
    """The same for tasks that show the same text, white space aside."""
    texts = [_holed(task)] if task.part else task.holed.files.values()
    return hashlib.sha256(b"".join(sorted(map(_digest, texts)))).hexdigest()


def structure(task: Task) -> str:
    """The same for tasks that differ only in the names that they declare, in layout and in line comments."""
    if task.dimension == "whole" and task.files:
        return fingerprint(task)
    names, numbers = own_names(parsed(task.reference, task.file)), dict[str, int]()
    words = [
        numbers.setdefault(word, len(numbers)) if word in names else word
        for word in _WORDS.findall(_holed(task).removeprefix("\ufeff"))
        if not word.startswith("//") or word in MARKERS.values()
    ]
    return hashlib.sha256(repr(words).encode()).hexdigest()


def _holed(task: Task) -> str:
    return (
        task.source[slice(*(holed_offset(task.holes, at) for at in task.part))] if task.part else task.source
    )


@lru_cache(maxsize=512)  # The tasks of a crate share most of its files.
def _digest(text: str) -> bytes:
    return hashlib.sha256("".join(text.removeprefix("\ufeff").split()).encode()).digest()
