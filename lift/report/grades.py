"""The page of grades: accuracy by bucket with a line for each model, and every answer's verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from lift.report import charts
from lift.report.site import Column, Link, Site, table
from lift.report.tasks import AXES
from lift.tables import Row
from lift.tasks.model import BUCKETS

_TITLES = {"ratio": "By share removed", "type": "By type", "loc": "By location", "whole": "Whole crates"}
_LEAD = (
    "Level 3 is right in syntax and meaning, 2 in meaning only, 1 in syntax only and 0 in neither. Accuracy "
    "is (N3 + 0.5 N2 + 0.25 N1) / N, and its 95% intervals come from resampling programs."
)
_MODELS = (
    Column("Model", "code"),
    Column("Accuracy (%)", "number"),
    Column("95% interval"),
    *(Column(name, "number") for name in ("N", "N3", "N2", "N1", "N0", "Not graded")),
)
_ANSWERS = (
    Column("Task", "code"),
    Column("Model", facet=True),
    Column("Sample", "number"),
    Column("Dimension", facet=True),
    Column("Level", "badge", facet=True),
    Column("Reason", "details"),
)


def write_grades(
    site: Site, grades: Sequence[Row], accuracy: Sequence[Row], tasks: Mapping[str, str]
) -> None:
    """`accuracy` has the rows of `accuracy.parquet`, and `tasks` the address of each task in the report."""
    models = list(dict.fromkeys(row["model"] for row in accuracy))
    estimates: dict[str, dict[str, dict[str, charts.Estimate]]] = defaultdict(lambda: {m: {} for m in models})
    for row in accuracy:
        if (value := row["accuracy"]) is not None:
            bounds = (value, value) if row["low"] is None else (row["low"], row["high"])
            estimates[row["dimension"]][row["model"]][row["bucket"]] = charts.Estimate(value, *bounds)
    figures = [
        charts.lines(_TITLES[name], AXES[name], BUCKETS[name], estimates[name])
        for name in BUCKETS
        if name in estimates
    ]
    totals = [_total(row) for row in accuracy if row["dimension"] not in BUCKETS]
    tables = {
        "Models": table(_MODELS, totals),
        "Answers": table(_ANSWERS, [_answer(r, tasks) for r in grades]),
    }
    site.page("grades.html", "list.html", section="grades", lead=_LEAD, figures=figures, tables=tables)


def _total(row: Row) -> tuple[object, ...]:
    accuracy = None if row["accuracy"] is None else round(100 * row["accuracy"], 1)
    interval = None if row["low"] is None else f"{row['low']:.1%} to {row['high']:.1%}"
    return (
        row["model"],
        accuracy,
        interval,
        *(row[name] for name in ("n", "n3", "n2", "n1", "n0", "not_graded")),
    )


def _answer(row: Row, tasks: Mapping[str, str]) -> tuple[object, ...]:
    task = row["task_id"]
    level = "not graded" if row["level"] is None else f"level {row['level']}"
    reason = "\n".join([row["reason"] or "", *(f"missing: {step}" for step in row["missing_steps"] or ())])
    return (
        Link(task, tasks[task]) if task in tasks else task,
        row["model"],
        row["sample"],
        row["dimension"],
        level,
        reason,
    )
