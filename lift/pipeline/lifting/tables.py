"""The schemas of the tables of steps and obligations."""

import pyarrow as pa

from lift import tables

_TEXT, _NUMBER = pa.string(), pa.int32()
_CITATIONS = pa.list_(
    pa.struct([("kind", _TEXT), ("text", _TEXT), ("file", _TEXT), ("line", _NUMBER), ("step", _TEXT)])
)

STEPS = tables.schema(
    "steps",
    [
        ("program", _TEXT),
        ("function", _TEXT),
        ("obligation", _TEXT),
        ("step", _TEXT),
        ("parent", _TEXT),
        ("place", _TEXT),
        ("file", _TEXT),
        ("line", _NUMBER),
        ("end_line", _NUMBER),
        ("source_line", _NUMBER),
        ("kind", _TEXT),
        ("text", _TEXT),
        ("reason", _TEXT),
        ("fact", _TEXT),
        ("depth", _NUMBER),
        ("premises", _CITATIONS),
        ("proof_nodes", pa.list_(_TEXT)),
        ("certificate", _TEXT),
        ("status", _TEXT),
    ],
)

OBLIGATIONS = tables.schema(
    "obligations",
    [
        ("program", _TEXT),
        ("function", _TEXT),
        ("obligation", _TEXT),
        ("log", _TEXT),
        ("query", _NUMBER),
        ("label", _TEXT),
        ("kind", _TEXT),
        ("message", _TEXT),
        ("file", _TEXT),
        ("line", _NUMBER),
        ("column", _NUMBER),
        ("end_line", _NUMBER),
        ("end_column", _NUMBER),
        ("exit_line", _NUMBER),
        ("outcome", _TEXT),
        ("proof_size", _NUMBER),
        ("steps", pa.list_(_TEXT)),
        ("why_none", _TEXT),
        ("gap", _TEXT),
        ("premises", _CITATIONS),
        ("uses", _CITATIONS),
        ("certificate", _TEXT),
        ("leap", pa.bool_()),
        tables.added("limits", pa.list_(_TEXT)),
        tables.added("leaps", pa.int32()),
        tables.added("inline", pa.bool_()),
        tables.added("leap_as_written", pa.bool_()),
        tables.added("restating", pa.int32()),
    ],
)
