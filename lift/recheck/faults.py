"""What a check finds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Row = Mapping[str, Any]


class Fault(NamedTuple):
    #: The id of a step or an obligation, or the path of a file.
    name: str
    problem: str


def name_of(row: Row) -> str:
    """The id in a row of either table."""
    return str(row.get("step") or row["obligation"])
