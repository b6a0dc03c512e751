"""Findings as SARIF 2.1.0, with all that GitHub's code scanning needs to show them beside the source."""

import json
import re
import struct
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, reduce
from pathlib import Path
from urllib.parse import quote

from lift.audit.checks import SUMMARIES
from lift.audit.findings import NOT_CHECKED
from lift.cache import digest
from lift.errors import VcotError
from lift.tables import Row
from lift.verus.references import absolute

SARIF_FILE = "findings.sarif"

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#: GitHub hashes this many UTF-16 units from the start of a line, as digits in this base.
_WINDOW, _BASE, _END_OF_FILE = 100, 37, 0xFFFF


def sarif(findings: Sequence[tuple[Path, Row]], failures: Sequence[VcotError], version: str) -> str:
    """Each finding comes with its file. An input that was not audited, or a gap, marks the run as failed.

    Accepted findings are left out, since GitHub would raise them even if they were marked as suppressed.
    """
    shown = [(absolute(path), row) for path, row in findings if not row["accepted"]]
    has_gap = any(row["check"] == NOT_CHECKED and row["severity"] == "error" for _, row in shown)
    invocation = {
        "executionSuccessful": not (failures or has_gap),
        "toolExecutionNotifications": [{"level": "error", "message": _message(str(e))} for e in failures],
    }
    remedies: dict[str, dict[str, None]] = {}
    for _, row in shown:
        remedies.setdefault(row["check"], {})[row["remedy"]] = None
    rules, lines = [_rule(check, list(remedies[check])) for check in sorted(remedies)], cache(_lines)
    run = {
        "tool": {"driver": {"name": "vcot", "version": version, "rules": rules}},
        "invocations": [invocation],
        "results": [_result(path, row, lines) for path, row in shown],
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False) + "\n"


def _rule(check: str, remedies: Sequence[str]) -> dict[str, object]:
    summary = SUMMARIES.get(check, "What the audit could not settle.")
    return {
        "id": check,
        "shortDescription": {"text": summary},
        "fullDescription": {
            "text": f"{summary} `vcot audit` reports them as `{check}`, each with its evidence."
        },
        "help": _message("\n".join([summary, *remedies[:5]])),
    }


def _result(path: Path, row: Row, lines: Callable[[Path], list[tuple[str, str]]]) -> dict[str, object]:
    parts, uri, line = (
        (row["message"], row["evidence"], row["proof"], row["remedy"]),
        _uri(path),
        row["line"] or 1,
    )
    text, line_hash = lines(path)[line - 1] if line <= len(lines(path)) else ("", "")
    end = len(text.rstrip().encode("utf-16-le")) // 2 + 1
    start = min(len(text) - len(text.lstrip()) + 1, end)
    region = {"startLine": line, "startColumn": start, "endLine": line, "endColumn": end}
    location: dict[str, object] = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
    if row["function"]:
        location["logicalLocations"] = [{"fullyQualifiedName": row["function"], "kind": "function"}]
    ours = digest((uri, row["function"], row["check"], row["severity"], row["fingerprint"]))[:32]
    return {
        "ruleId": row["check"],
        "level": row["severity"],
        "message": _message("\n".join(filter(None, parts))),
        "locations": [location],
        "partialFingerprints": {"primaryLocationLineHash": line_hash or f"{ours[:16]}:1", "vcot/v2": ours},
    }


def _lines(path: Path) -> list[tuple[str, str]]:
    """Return each line of a file with the fingerprint that GitHub's upload computes for it."""
    lines = path.read_text(encoding="utf-8", errors="replace").split("\n") if path.is_file() else []
    packed = [re.sub("[ \t]", "", line).encode("utf-16-le") for line in lines]
    whole = "\n".encode("utf-16-le").join(packed)
    units = [*struct.unpack(f"<{len(whole) // 2}H", whole), _END_OF_FILE, *[0] * _WINDOW]
    found, start, seen = [], 0, Counter[int]()
    for line, own in zip(lines, packed, strict=True):
        value = reduce(lambda total, unit: (total * _BASE + unit) % 2**64, units[start : start + _WINDOW])
        seen[value] += 1
        found.append((line.removeprefix("\ufeff"), f"{value:x}:{seen[value]}"))
        start += len(own) // 2 + 1
    return found


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, `[a](b)` is a link unless its brackets are escaped."""
    return {"text": re.sub(r"\[([^][]*)\](?=\()", r"\\[\1\\]", text)}


def _uri(path: Path) -> str:
    """Name a file from the top of the git repository where the audit ran, or of its own, or from here."""
    here = Path.cwd()
    repositories = (folder for folder in (here, *here.parents, *path.parents) if (folder / ".git").exists())
    top = next((folder for folder in (*repositories, here) if path.is_relative_to(folder)), None)
    return quote(path.relative_to(top).as_posix()) if top else path.as_uri()
