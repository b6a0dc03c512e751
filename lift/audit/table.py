"""`findings.parquet`."""

import pyarrow as pa

from lift.audit.findings import Finding
from lift.tables import Row, schema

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
    ],
)


def finding_row(program: str, subject: str, finding: Finding) -> Row:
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
    }
