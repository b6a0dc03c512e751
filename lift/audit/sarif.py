"""Findings as SARIF 2.1.0, which code review tools show beside the source."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from lift.audit.checks import SUMMARIES
from lift.audit.findings import NOT_CHECKED
from lift.cache import digest
from lift.errors import VcotError
from lift.tables import Row

SARIF_FILE = "findings.sarif"


def sarif(rows: Sequence[Row], failures: Sequence[VcotError], version: str) -> str:
    """`failures` are the inputs that could not be audited. They, and any gap, mark the run as failed."""
    has_gap = any(row["check"] == NOT_CHECKED and row["severity"] == "error" for row in rows)
    invocation = {
        "executionSuccessful": not (failures or has_gap),
        "toolExecutionNotifications": [{"level": "error", "message": _message(str(e))} for e in failures],
    }
    rules = [
        {"id": check, "shortDescription": {"text": SUMMARIES.get(check, "What the audit could not settle.")}}
        for check in sorted({row["check"] for row in rows})
    ]
    run = {
        "tool": {"driver": {"name": "vcot", "version": version, "rules": rules}},
        "invocations": [invocation],
        "results": [_result(row) for row in rows],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2, ensure_ascii=False) + "\n"


def _result(row: Row) -> dict[str, object]:
    parts = (row["message"], row["evidence"], row["proof"], row["remedy"])
    identity = (_uri(row), row["function"], row["check"], row["severity"], row["fingerprint"])
    location: dict[str, object] = {
        "physicalLocation": {
            "artifactLocation": {"uri": _uri(row)},
            "region": {"startLine": row["line"] or 1},
        }
    }
    if row["function"]:
        location["logicalLocations"] = [{"fullyQualifiedName": row["function"], "kind": "function"}]
    return {
        "ruleId": row["check"],
        "level": row["severity"],
        "message": _message("\n".join(filter(None, parts))),
        "locations": [location],
        "partialFingerprints": {"vcot/v2": digest(identity)[:32]},
        "suppressions": [{"kind": "external"}] * row["accepted"],
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, `[a](b)` is a link unless its brackets are escaped."""
    return {"text": re.sub(r"\[([^][]*)\](?=\()", r"\\[\1\\]", text)}


def _uri(row: Row) -> str:
    """Relative to where the audit ran, if it can be. A task is named as `vcot export` names its file."""
    path = Path(row["subject"] + ".rs" * bool(row["task_id"]))
    if path.is_absolute() and not path.is_relative_to(Path.cwd()):
        return path.as_uri()
    return quote(path.absolute().relative_to(Path.cwd()).as_posix())
