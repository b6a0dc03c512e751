"""A file of findings that a project has accepted, so that only new ones fail its CI."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lift import limits
from lift.audit.coverage import Coverage
from lift.audit.findings import NOT_CHECKED, SEVERITIES, Finding
from lift.errors import VcotError
from lift.files import atomic, read_text
from lift.tables import Row

#: Where in its program a finding is. It has no line, so that edits elsewhere do not make it new.
_PLACE = ("file", "task_id", "function", "check")
_TEXTS = ("root", "program", *_PLACE, "severity", "code", "fingerprint")
_LISTS = ("found_with", "found_with_flags")


class Baseline:
    """Each entry accepts one finding: of its check, in its program and function, about its text.

    An entry with no `fingerprint` knows only its program's name and one line of code. It accepts a finding
    that is about nothing but that line, and is never dropped, as it may be another program's.
    """

    def __init__(self, path: Path, is_accepting: bool = False) -> None:
        """With `is_accepting`, every error and warning gets an entry, and the file need not exist yet."""
        self._path, self._is_accepting = path, is_accepting
        self._entries = [] if is_accepting and not path.exists() else _read(path)
        self._unmatched = defaultdict[tuple[object, ...], list[Row]](list)
        for entry in self._entries:
            self._unmatched[_place_of(entry)].append(entry)
        self._audits = defaultdict[str, list[Coverage]](list)
        self._names = set[str]()
        #: The entries with no fingerprint whose finding is about more than their line.
        self.too_short: list[Row] = []

    def accepted(self, root: Path, name: str, findings: Sequence[Finding], coverage: Coverage) -> list[bool]:
        """Say of each finding of one program whether it is accepted. `root` is the program's root file."""
        # From the baseline's folder, it is the same in every checkout and from every current folder.
        path = Path(os.path.relpath(root.parent.resolve() / root.name, self._path.parent.resolve()))
        names = {name, *("/".join(path.with_suffix("").parts[n:]) for n in range(len(path.parts)))}
        self._audits[path.as_posix()].append(coverage)
        self._names |= names
        verdicts = [False] * len(findings)
        for index, finding in sorted(enumerate(findings), key=lambda pair: _mildness(pair[1].severity)):
            if finding.check != NOT_CHECKED:
                new = _entry(path.as_posix(), name, finding, coverage)
                verdicts[index] = self._accepts(finding, new, names) and finding.severity != "note"
        return verdicts

    def _accepts(self, finding: Finding, new: Row, names: set[str]) -> bool:
        entry = self._take(new, names)
        if entry is None:
            self._entries += [new] * (self._is_accepting and finding.severity != "note")
            return self._is_accepting
        is_whole = "fingerprint" in entry or finding.is_all_in_code
        self.too_short += [entry] * (not is_whole and finding.severity != "note")
        is_as_grave = _mildness(entry.get("severity")) <= _mildness(finding.severity)
        if self._is_accepting:
            kept = {"severity": entry["severity"]} if is_as_grave else {}
            added = {key: value for key, value in entry.items() if key not in (*_TEXTS, *_LISTS)}
            entry.clear()
            entry.update(new | kept | added)
        return self._is_accepting or (is_whole and is_as_grave)

    def _take(self, new: Row, names: set[str]) -> Row | None:
        """Remove and return the entry for a finding: one with its fingerprint first, and the gravest."""
        waiting = self._unmatched[_place_of(new)]
        same = [e for e in waiting if all(e.get(key) == new[key] for key in ("root", "fingerprint"))]
        lines = (e for e in waiting if "fingerprint" not in e and e.get("code") == new.get("code"))
        fitting = same or [entry for entry in lines if entry["program"] in names]
        entry = min(fitting, key=lambda entry: _mildness(entry.get("severity")), default=None)
        waiting[:] = [other for other in waiting if other is not entry]
        return entry

    def gone(self, has_all_tasks: bool) -> list[Row]:
        """Return the entries whose check ran on their program, saw as much as before, and found nothing."""
        left = (entry for entries in self._unmatched.values() for entry in entries if "fingerprint" in entry)
        return [
            entry
            for entry in left
            if (audits := self._audits.get(entry.get("root") or ""))
            and all(_would_find(coverage, entry) for coverage in audits)
            and (has_all_tasks or not entry.get("task_id"))
        ]

    def unplaced(self) -> list[Row]:
        """Return the entries with no fingerprint that have an audited program's name, and fit no finding."""
        left = (entry for entries in self._unmatched.values() for entry in entries)
        return [entry for entry in left if "fingerprint" not in entry and entry["program"] in self._names]

    def write(self, without: Sequence[Row]) -> None:
        """Save the entries, less these. Each keeps what the user added to it."""
        dropped = set(map(id, without))
        entries = [entry for entry in self._entries if id(entry) not in dropped]
        entries.sort(key=lambda entry: [entry.get(key) or "" for key in _TEXTS])
        try:
            with atomic(self._path) as temporary:
                text = json.dumps(entries, indent=2, ensure_ascii=False) + "\n"
                temporary.write_text(text, encoding="utf-8")
        except OSError as error:
            problem = f"the baseline cannot be written ({error.strerror})"
            raise VcotError(problem, str(self._path), "Check the path and the free space") from error


def described(entry: Row) -> str:
    """Name an entry in a few words, for a note."""
    place = entry.get("task_id") or entry.get("function") or entry.get("file") or entry["program"]
    return f"{entry['check']} in {place}"


def _entry(root: str, name: str, finding: Finding, coverage: Coverage) -> Row:
    place = finding.place
    texts = (root, name, place.file, place.task_id, place.function, finding.check, finding.severity)
    values = (*texts, finding.code, finding.fingerprint, list(coverage.means), list(coverage.flags))
    pairs = zip((*_TEXTS, *_LISTS), values, strict=True)
    return {key: value for key, value in pairs if value not in (None, [])}


def _place_of(entry: Row) -> tuple[object, ...]:
    """A method's name has its trait as the source lays that out, so white space is left out of it."""
    spaceless = entry | {"function": "".join((entry.get("function") or "").split())}
    return tuple(map(spaceless.get, _PLACE))


def _would_find(coverage: Coverage, entry: Row) -> bool:
    return (
        coverage.has_run(entry["check"], entry.get("file"), entry.get("function"))
        and set(entry.get("found_with", ())) <= set(coverage.means)
        and tuple(entry.get("found_with_flags", ())) == coverage.flags
    )


def _mildness(severity: object) -> int:
    return next((rank for rank, known in enumerate(SEVERITIES) if known == severity), len(SEVERITIES))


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
    lists = [entry.get(key, []) for key in _LISTS]
    return (
        {"program", "check"} <= entry.keys()
        and all(isinstance(entry.get(key), str | None) for key in _TEXTS)
        and all(isinstance(each, list) and all(isinstance(word, str) for word in each) for each in lists)
    )
