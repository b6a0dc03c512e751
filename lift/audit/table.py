"""`findings.parquet`, `trust.parquet` and `strength.parquet`."""

from collections.abc import Iterator

import pyarrow as pa

from lift.audit.findings import Finding
from lift.audit.reliance import Reliance
from lift.audit.strength import Strength
from lift.tables import Row, added, schema

FINDINGS_FILE = "findings.parquet"
FINDINGS = schema(
    "findings",
    [
        ("subject", pa.string()),
        ("program", pa.string()),
        ("file", pa.string()),
        ("task_id", pa.string()),
        ("function", pa.string()),
        ("line", pa.int32()),
        ("check", pa.string()),
        ("severity", pa.string()),
        ("message", pa.string()),
        ("evidence", pa.string()),
        ("proof", pa.string()),
        ("proof_checked", pa.bool_()),
        ("remedy", pa.string()),
        added("code", pa.string()),
        added("accepted", pa.bool_()),
        added("fingerprint", pa.string()),
    ],
)
TRUST_FILE = "trust.parquet"
TRUST = schema(
    "trust",
    [
        ("program", pa.string()),
        ("file", pa.string()),
        ("function", pa.string()),
        ("line", pa.int32()),
        ("kind", pa.string()),
        ("item", pa.string()),
        ("item_file", pa.string()),
        ("item_line", pa.int32()),
        ("through", pa.list_(pa.string())),
    ],
)
STRENGTH_FILE = "strength.parquet"
_COUNTS = ("wrong_results", "wrong_results_rejected", "mutants", "mutants_rejected")
STRENGTH = schema(
    "strength",
    [
        ("program", pa.string()),
        ("file", pa.string()),
        ("function", pa.string()),
        ("line", pa.int32()),
        ("strength", pa.float64()),
        *((name, pa.int32()) for name in _COUNTS),
        ("reason", pa.string()),
    ],
)


def finding_row(program: str, subject: str, finding: Finding, accepted: bool) -> Row:
    """`subject` is the file as the user knows it. A finding about a task has the task's id instead."""
    place, proof = finding.place, finding.proof
    return {
        "subject": place.task_id or subject,
        "program": program,
        "file": place.file,
        "task_id": place.task_id,
        "function": place.function,
        "line": place.line,
        "check": finding.check,
        "severity": finding.severity,
        "message": finding.message,
        "evidence": finding.evidence,
        "proof": proof.text if proof else None,
        "proof_checked": proof.checked if proof else None,
        "remedy": finding.remedy,
        "code": finding.code,
        "accepted": accepted,
        "fingerprint": finding.fingerprint,
    }


def trust_rows(program: str, reliance: Reliance) -> Iterator[Row]:
    own = reliance.function
    for ground in reliance.grounds:
        yield {
            "program": program,
            "file": own.file,
            "function": own.function,
            "line": own.line,
            "kind": ground.kind,
            "item": ground.item,
            "item_file": ground.place.file if ground.place else None,
            "item_line": ground.place.line if ground.place else None,
            "through": list(ground.through),
        }


def strength_row(program: str, strength: Strength) -> Row:
    own = strength.function
    return {
        "program": program,
        "file": own.file,
        "function": own.function,
        "line": own.line,
        "strength": strength.value,
        **{name: getattr(strength, name) for name in _COUNTS},
        "reason": strength.reason or None,
    }
