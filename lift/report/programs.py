"""The page of a lifted program: its source with our lines marked, and the chain of each obligation."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from lift.report.captions import Captions
from lift.report.findings import shown
from lift.report.lines import highlight, original_numbers, split_lines, step_lines
from lift.report.site import Column, Link, Site, page_name
from lift.tables import Row
from lift.verus.failures import Failure
from lift.verus.programs import Program

COLUMNS = (
    Column("Program", "code"),
    Column("Verus", "badge", facet=True),
    Column("Checker", "badge", facet=True),
    Column("Obligations", "number"),
    Column("With steps", "number"),
    Column("Steps", "number"),
    Column("Unplaced", "number"),
    Column("Longest chain", "number"),
    Column("Lines added", "number"),
    Column("Leaps", "number"),
)


def write_program(
    site: Site,
    original: Program,
    lifted: Program,
    verified: bool | None,
    steps: Sequence[Row],
    obligations: Sequence[Row],
    findings: Sequence[Row] = (),
    trust: Sequence[Row] = (),
    failures: Sequence[Failure] = (),
) -> tuple[object, ...]:
    """Write the page, and return the program's row of the overview."""
    files: list[dict[str, Any]] = []
    moved = {}
    for key in sorted(
        (key for key in lifted.files if key.endswith(".rs")), key=lambda key: key != lifted.root
    ):
        lines = split_lines(lifted.files[key])
        numbers = original_numbers(split_lines(original.files[key]), lines, step_lines(steps, key))
        files.append(
            {"path": key, "lines": list(zip(highlight(lines), (n is None for n in numbers), strict=True))}
        )
        moved[key] = _lifted_numbers(numbers)
    captions = Captions(original)
    data = {
        "verified": verified,
        "moved": moved,
        "steps": _slim([captions.step(row) for row in steps]),
        "obligations": _slim([captions.obligation(row) for row in obligations]),
        "findings": [
            shown(row) | {"file": row["file"], "line": _line_of(row, original, lifted, moved)}
            for row in findings
        ],
        "trust": [
            {name: row[name] for name in ("file", "function", "kind", "item", "through")} for row in trust
        ],
    }
    path = page_name("programs", lifted.name)
    verdict = "not verified" if verified is None else "verified" if verified else "partly verified"
    site.page(
        path, "program.html", name=lifted.name, verdict=verdict, failures=failures, files=files, data=data
    )
    chains = [len(row["steps"]) for row in obligations if row["steps"]]
    certificates = {row.get("certificate") for row in (*steps, *obligations)}
    leaps = [row["leaps"] or row["leap"] for row in obligations]
    return (
        Link(lifted.name, path),
        verdict,
        next((each for each in ("failed", "unknown", "passed") if each in certificates), None),
        len(obligations),
        len(chains),
        sum(row["line"] is not None for row in steps),
        sum(row.get("status") == "unplaced" and row["kind"] != "prover" for row in steps),
        max(chains, default=0),
        sum(ours for file in files for _, ours in file["lines"]),
        None if verified is None or None in leaps else sum(leaps),
    )


def _line_of(finding: Row, original: Program, lifted: Program, moved: Mapping[str, list[int]]) -> int | None:
    """In the lifted file. The audit may have been of either version, and the line's text tells which."""
    file, line, code = finding["file"], finding["line"], finding["code"]
    if file not in moved or not line:
        return None
    texts = ["".join(split_lines(each.files[file])[line - 1 : line]) for each in (lifted, original)]
    in_lifted, in_original = (
        code is None or " ".join(text.split()).startswith(code.removesuffix("...")) for text in texts
    )
    if in_lifted and (not in_original or "lifted" in PurePath(finding["subject"]).parts):
        return int(line)
    return moved[file][line] if in_original and line < len(moved[file]) else None


def _lifted_numbers(numbers: Sequence[int | None]) -> list[int]:
    """For each line of the original, counted from 0 for none, where it stands in the lifted file."""
    moved = [0]
    for lifted, original in enumerate(numbers, 1):
        # A line that lifting rewrote, to name a tail expression, maps to the last that came from it.
        if original is not None:
            moved += [max(lifted - 1, 1)] * (original - len(moved)) + [lifted]
    return moved


def _slim(rows: Sequence[Row]) -> list[Row]:
    return [
        {key: value for key, value in row.items() if value is not None and key != "program"} for row in rows
    ]
