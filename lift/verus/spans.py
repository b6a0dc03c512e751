"""Source positions as Verus's logs give them."""

import re
from typing import NamedTuple

_SPAN = re.compile(r'"?(.*):(\d{1,9}):(\d{1,9}): (\d{1,9}):(\d{1,9}) \(#(\d+)\)"?')


class LogSpan(NamedTuple):
    """Lines and columns count from 1, in characters; the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    #: Whether a macro or one of rustc's desugarings made the code.
    expanded: bool

    def holds(self, other: "LogSpan") -> bool:
        starts_after = (self.line, self.column) <= (other.line, other.column)
        ends_before = (other.end_line, other.end_column) <= (self.end_line, self.end_column)
        return self.path == other.path and starts_after and ends_before


def log_span(text: object) -> LogSpan | None:
    match = _SPAN.fullmatch(text) if isinstance(text, str) else None
    if match is None:
        return None
    return LogSpan(match[1], int(match[2]), int(match[3]), int(match[4]), int(match[5]), match[6] != "0")
