"""A file of findings that a project has accepted, so that only new ones fail its CI."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from lift import limits
from lift.errors import VcotError
from lift.files import atomic, read_text
from lift.tables import Row

#: What makes a finding the same one. It has no line, so that edits elsewhere do not make it new.
KEY = ("program", "file", "task_id", "function", "check", "severity", "code")


def key_of(row: Row) -> tuple[object, ...]:
    return tuple(row.get(name) for name in KEY)


class Baseline:
    """Each entry accepts one finding."""

    def __init__(self, path: Path, may_be_missing: bool = False) -> None:
        self._path = path
        self._entries = [] if may_be_missing and not path.exists() else _read(path)
        self._left = Counter(map(key_of, self._entries))

    def accepts(self, row: Row) -> bool:
        is_known = self._left[key_of(row)] > 0
        self._left[key_of(row)] -= is_known
        return is_known

    @property
    def unused(self) -> int:
        return self._left.total()

    def write(self, rows: Iterable[Row], programs: set[str]) -> None:
        """Replace the entries of these programs. One that stays keeps what the user added to it."""
        earlier: dict[object, list[Row]] = {}
        for entry in reversed(self._entries):
            earlier.setdefault(key_of(entry), []).append(entry)
        entries = [entry for entry in self._entries if entry["program"] not in programs]
        for row in rows:
            own = earlier.get(key_of(row))
            entries.append(own.pop() if own else {name: row[name] for name in KEY if row[name] is not None})
        entries.sort(key=lambda entry: [str(part) for part in key_of(entry)])
        with atomic(self._path) as temporary:
            temporary.write_text(json.dumps(entries, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _read(path: Path) -> list[Row]:
    remedy = "Write one with --accept"
    try:
        entries = json.loads(read_text(path, limits.SOURCE_BYTES).removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise VcotError(
            f"this baseline is not JSON ({error.msg})", f"{path}:{error.lineno}", remedy
        ) from None
    if not isinstance(entries, list) or not all(map(_is_entry, entries)):
        raise VcotError(
            "a baseline is a list of objects, each with a `program` and a `check`", str(path), remedy
        )
    return entries


def _is_entry(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    return {"program", "check"} <= entry.keys() and all(
        isinstance(part, str | None) for part in key_of(entry)
    )
