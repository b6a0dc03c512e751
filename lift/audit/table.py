"""`findings.parquet`."""

import pyarrow as pa

from lift.tables import schema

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
