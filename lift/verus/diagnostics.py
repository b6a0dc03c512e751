"""Read the messages that Verus prints under `--error-format=json`."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from lift.verus.programs import Program
from lift.verus.runs import file_key


@dataclass(frozen=True)
class Span:
    """Lines and columns count characters from 1, after any BOM; `end_column` is just past the end.

    `file` is a key of the program's files, or None in code that is not the program's.
    """

    file: str | None
    line: int
    column: int
    end_line: int
    end_column: int
    label: str
    primary: bool


@dataclass(frozen=True)
class Diagnostic:
    """`spans` has the primary ones first. A span inside a foreign macro is moved to the macro's use."""

    level: str
    message: str
    code: str | None
    spans: tuple[Span, ...]
    notes: tuple[str, ...]
    rendered: str

    @property
    def span(self) -> Span | None:
        """The place in the program that the message is most about."""
        return next((span for span in self.spans if span.file is not None), None)

    @property
    def place(self) -> str:
        return f"{self.span.file}:{self.span.line}:{self.span.column}" if self.span else ""


def read_diagnostics(output: str, program: Program) -> tuple[Diagnostic, ...]:
    """Take rustc's messages, bare or as Cargo wraps them, less its closing counts."""
    found = []
    for record in json_lines(output):
        message = record["message"] if record.get("reason") == "compiler-message" else record
        if "level" in message and "spans" in message and not _is_summary(message):
            spans = [_span(span, program) for span in message["spans"]]
            found.append(
                Diagnostic(
                    "error" if message["level"].startswith("error") else message["level"],
                    message["message"],
                    (message.get("code") or {}).get("code"),
                    tuple(sorted(spans, key=lambda span: not span.primary)),
                    tuple(child["message"] for child in message["children"]),
                    message.get("rendered") or message["message"],
                )
            )
    return tuple(found)


def still_running(diagnostics: Iterable[Diagnostic]) -> str:
    """The place of the first slow check that Verus has announced, and has not said to be finished."""
    slow: list[str] = []
    for note in (found for found in diagnostics if found.level == "note"):
        if " has been running for " in note.message:
            slow.append(note.place)
        elif " finished in " in note.message and note.place in slow:
            slow.remove(note.place)
    return next(iter(slow), "")


def json_lines(output: str) -> Iterator[dict[str, Any]]:
    for line in output.split("\n"):
        if line.startswith('{"'):
            try:
                yield json.loads(line)
            except ValueError:
                continue


def _is_summary(message: dict[str, Any]) -> bool:
    text = message["message"]
    closing = text.startswith("aborting due to") or text.endswith(("warning emitted", "warnings emitted"))
    return message["level"] == "failure-note" or (closing and not message["spans"])


def _span(span: dict[str, Any], program: Program) -> Span:
    at = span
    while file_key(at["file_name"], program) is None and at.get("expansion"):
        at = at["expansion"]["span"]
    return Span(
        file_key(at["file_name"], program),
        at["line_start"],
        at["column_start"],
        at["line_end"],
        at["column_end"],
        span.get("label") or "",
        span["is_primary"],
    )
