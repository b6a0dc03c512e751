"""Findings as SARIF 2.1.0, which code review tools show beside the source."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from lift.audit.baseline import key_of
from lift.audit.checks import SUMMARIES
from lift.cache import digest
from lift.tables import Row

SARIF_FILE = "findings.sarif"


def sarif(rows: Sequence[Row], version: str) -> str:
    rules = [
        {"id": check, "shortDescription": {"text": SUMMARIES.get(check, "What the audit could not settle.")}}
        for check in sorted({row["check"] for row in rows})
    ]
    run = {
        "tool": {"driver": {"name": "vcot", "version": version, "rules": rules}},
        "results": [_result(row) for row in rows],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2, ensure_ascii=False) + "\n"


def _result(row: Row) -> dict[str, object]:
    parts = (row["message"], row["evidence"], row["proof"], row["remedy"])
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
        # In SARIF's plain text, `[a](b)` is a link unless its brackets are escaped.
        "message": {"text": re.sub(r"\[([^][]*)\](?=\()", r"\\[\1\\]", "\n".join(filter(None, parts)))},
        "locations": [location],
        "partialFingerprints": {"vcot/v1": digest(key_of(row))[:32]},
        "suppressions": [{"kind": "external"}] * row["accepted"],
    }


def _uri(row: Row) -> str:
    """Relative to where the audit ran, if it can be. A task is named as `vcot export` names its file."""
    path = Path(row["subject"] + ".rs" * bool(row["task_id"]))
    if path.is_absolute() and not path.is_relative_to(Path.cwd()):
        return path.as_uri()
    return quote(path.absolute().relative_to(Path.cwd()).as_posix())
