"""The page of an audit's findings."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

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
_TRUST = (
    Column("Program"),
    Column("Function"),
    Column("Kind", facet=True),
    Column("Item", "code"),
    Column("Through"),
)


def write_findings(
    site: Site,
    findings: Sequence[Row],
    programs: Collection[str],
    tasks: Mapping[str, str],
    trust: Sequence[Row] = (),
) -> None:
    """A finding about one of `programs` or `tasks`, which have pages, links to its place there."""
    counts = {
        name: Counter(row["check"] for row in findings if row["severity"] == name) for name in _SEVERITIES
    }
    checks = [check for check, _ in Counter(row["check"] for row in findings).most_common()]
    numbers: Counter[str] = Counter()
    rows = [
        (
            row["severity"],
            row["check"],
            _subject(row, numbers, programs, tasks),
            row["function"],
            row["line"],
            "\n".join(filter(None, (row["message"], shown(row)["text"]))),
        )
        for row in findings
    ]
    rows.sort(key=lambda row: (row[0] != "error", row[0] != "warning"))
    grounds = [
        (row["program"], row["function"], row["kind"], row["item"], " > ".join(row["through"]) or None)
        for row in trust
        if row["item_file"]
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
        tables={
            "": table(_COLUMNS, rows),
            "What proofs take on trust, libraries aside": table(_TRUST, grounds),
        },
    )


def _subject(row: Row, numbers: Counter[str], programs: Collection[str], tasks: Mapping[str, str]) -> object:
    """A program's page numbers its findings in the order of the table."""
    if row["task_id"]:
        return Link(row["subject"], tasks[row["task_id"]]) if row["task_id"] in tasks else row["subject"]
    if row["program"] not in programs:
        return row["subject"]
    numbers[row["program"]] += 1
    return Link(row["subject"], f"{page_name('programs', row['program'])}#finding={numbers[row['program']]}")


def shown(row: Row) -> dict[str, str]:
    """A finding, for the page of its program or task."""
    checked = "Verus accepts this proof" if row["proof_checked"] else "A proof, which Verus has not checked"
    parts = (row["evidence"], row["proof"] and f"{checked}:\n{row['proof'].rstrip()}", row["remedy"])
    return {name: row[name] for name in ("severity", "check", "message")} | {
        "text": "\n\n".join(filter(None, parts))
    }
