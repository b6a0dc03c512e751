"""The page of an audit's findings."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import urlencode

from lift.report import charts
from lift.report.site import Column, Link, Site, page_name, table
from lift.tables import Row

_SEVERITIES = ("note", "warning", "error")  # In the order of the charts' colours.
_COLUMNS = (
    Column("Severity", "badge", facet=True),
    Column("Check", facet=True),
    Column("Subject", "code"),
    Column("Function"),
    Column("Line", "number"),
    Column("Finding", "details"),
)


def write_findings(
    site: Site, findings: Sequence[Row], programs: Collection[str], tasks: Mapping[str, str]
) -> None:
    """A finding about one of `programs` or `tasks`, which have pages, links to its place there."""
    counts = {
        name: Counter(row["check"] for row in findings if row["severity"] == name) for name in _SEVERITIES
    }
    checks = [check for check, _ in Counter(row["check"] for row in findings).most_common()]
    gravest = sorted(findings, key=lambda row: (row["severity"] != "error", row["severity"] != "warning"))
    rows = [
        (
            row["severity"],
            row["check"],
            _subject(row, programs, tasks),
            row["function"],
            row["line"],
            _text(row),
        )
        for row in gravest
    ]
    totals = ", ".join(f"{name}s: {counts[name].total():,}" for name in reversed(_SEVERITIES))
    site.page(
        "findings.html",
        "list.html",
        section="findings",
        lead=f"{totals.capitalize()}. Open a finding for its evidence."
        if rows
        else "The audit found nothing.",
        figures=[charts.bars("Findings by check", "", checks, counts)] if rows else [],
        tables={"": table(_COLUMNS, rows)},
    )


def _subject(row: Row, programs: Collection[str], tasks: Mapping[str, str]) -> object:
    subject = row["subject"]
    if subject in tasks:
        return Link(subject, tasks[subject])
    if row["program"] in programs:
        place = urlencode({key: row[key] for key in ("file", "line") if row[key]})
        return Link(subject, f"{page_name('programs', row['program'])}#{place}")
    return subject


def _text(row: Row) -> str:
    checked = "Verus accepts this proof" if row["proof_checked"] else "A proof, which Verus has not checked"
    parts = (row["evidence"], row["proof"] and f"{checked}:\n{row['proof'].rstrip()}", row["remedy"])
    return "\n".join(filter(None, (row["message"], "\n\n".join(filter(None, parts)))))
