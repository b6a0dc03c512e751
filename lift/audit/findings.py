"""What a check reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]
NOT_CHECKED = "not-checked"


@dataclass(frozen=True)
class Place:
    """`file` is a key of the program's files. In a task, `line` is one of the file with holes."""

    file: str
    function: str | None = None
    line: int | None = None
    task_id: str | None = None


@dataclass(frozen=True)
class Demonstration:
    """A `proof fn` that shows a finding to be true. It can stand at `offset` of the finding's file."""

    name: str
    text: str
    offset: int
    checked: bool = False


@dataclass(frozen=True)
class Finding:
    severity: Severity
    place: Place
    message: str
    evidence: str
    remedy: str
    proof: Demonstration | None = None
    #: Filled in from the name of the function that found it.
    check: str = ""
    #: Filled in too: the line that it is about.
    code: str | None = None


def one_line(code: str, width: int = 200) -> str:
    line = " ".join(code.split())
    return line if len(line) <= width else line[: width - 3] + "..."


def listed(heading: str, items: Iterable[object]) -> str:
    return "\n  ".join([heading, *map(str, items)])
