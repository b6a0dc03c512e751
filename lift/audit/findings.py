"""What a check reports."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "note"]
#: The gravest first.
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
NOT_CHECKED = "not-checked"
UNDECIDED = "undecided"


@dataclass(frozen=True)
class Place:
    """`file` is a key of the program's files. In a task, `line` is one of the file with holes."""

    file: str
    function: str | None = None
    line: int | None = None
    task_id: str | None = None
    #: In characters from the start of the file, if that is known.
    offset: int | None = field(default=None, compare=False)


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
    #: All the text that it is about, if that is not just the function, item or task around its place.
    about: tuple[str, ...] = field(default=(), compare=False)
    #: If it reports a gap: the checks that did not finish, and whether only in the function at its place.
    unfinished: tuple[str, ...] = ()
    is_local: bool = False
    #: Filled in from the name of the function that found it.
    check: str = ""
    #: Filled in too: its line, a hash of all the text that it is about, and whether the line has all that.
    code: str | None = None
    fingerprint: str = ""
    is_all_in_code: bool = False


def one_line(code: str, width: int = 200) -> str:
    line = " ".join(code.split())
    return line if len(line) <= width else line[: width - 3] + "..."


def listed(heading: str, items: Iterable[object]) -> str:
    return "\n  ".join([heading, *map(str, items)])
