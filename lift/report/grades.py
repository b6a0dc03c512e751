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
    "is (N3 + 0.5 N2 + 0.25 N1) / N over the graded answers. Its 95% intervals come from resampling "
    "programs, and too few programs give none. pass@k is the chance that one of k samples is at level 3."
)
_FIGURES = (
    Column("Accuracy (%)", "number"),
    Column("Not graded", "number"),
    Column("95% interval"),
    Column("Verifies (%)", "number"),
    *(Column(name, "number") for name in ("N", "N3", "N2", "N1", "N0", "Tasks")),
)
_BUCKET = tuple(Column(name, facet=True) for name in ("Model", "Dimension", "Bucket"))
_COMPARISON = (
    *(Column(name, facet=True) for name in ("A", "B", "Dimension")),
    *(Column(name, "number") for name in ("A (%)", "B (%)", "A minus B")),
    Column("95% interval"),
    Column("Not graded (A; B)"),
    Column("Shared tasks", "number"),
)
_ANSWERS = (
    Column("Task", "code"),
    Column("Model", facet=True),
    Column("Sample", "number"),
    Column("Dimension", facet=True),
    Column("Level", "badge", facet=True),
    Column("Answer"),
    Column("Reward", "number"),
    Column("Reason", "details"),
)


def write_grades(
    site: Site,
    grades: Sequence[Row],
    accuracy: Sequence[Row],
    comparison: Sequence[Row],
    tasks: Mapping[str, str],
    answers: Sequence[str | None],
) -> None:
    """`tasks` has the address of each task in the report, and `answers` that of each grade's answer."""
    models = list(dict.fromkeys(row["model"] for row in accuracy))
    estimates: dict[str, dict[str, dict[str, charts.Estimate]]] = defaultdict(lambda: {m: {} for m in models})
    for row in accuracy:
        if (value := row["accuracy"]) is not None:
            bounds = (value, value) if row["low"] is None else (row["low"], row["high"])
            estimates[row["dimension"]][row["model"]][row["bucket"]] = charts.Estimate(value, *bounds)
    figures = [
        _marked(
            charts.lines(_TITLES[name], AXES[name], BUCKETS[name], estimates[name]), name, models, accuracy
        )
        for name in BUCKETS
        if name in estimates
    ]
    ks = sorted({found["k"] for row in accuracy for found in row["pass_at_k"]})
    columns = (*_FIGURES, *(Column(f"pass@{k} (%)", "number") for k in ks))
    totals = [(row["model"], *_figures(row, ks)) for row in accuracy if row["dimension"] == "all"]
    buckets = [
        (row["model"], row["dimension"], row["bucket"], *_figures(row, ks))
        for row in accuracy
        if row["dimension"] != "all"
    ]
    tables = {
        "Models": table((Column("Model", "code"), *columns), totals),
        "Comparison": table(_COMPARISON, [*map(_compared, comparison)]),
        "Buckets": table((*_BUCKET, *columns), buckets),
        "Answers": table(
            _ANSWERS, [_answer(r, tasks, link) for r, link in zip(grades, answers, strict=True)]
        ),
    }
    site.page("grades.html", "list.html", section="grades", lead=_LEAD, figures=figures, tables=tables)


def _marked(
    figure: charts.Figure, dimension: str, models: Sequence[str], accuracy: Sequence[Row]
) -> charts.Figure:
    """The chart, with the count of answers not graded at each point that has any."""
    counts = {(r["model"], r["bucket"]): r["not_graded"] for r in accuracy if r["dimension"] == dimension}
    for model, line in zip(models, figure["data"], strict=True):
        own = [counts.get((model, bucket)) for bucket in BUCKETS[dimension]]
        line["text"] = [f"{count:,} not graded" if count else "" for count in own]
        line |= {"mode": "lines+markers+text", "textposition": "top center", "cliponaxis": False}
    return figure


def _figures(row: Row, ks: Sequence[int]) -> tuple[object, ...]:
    interval = None if row["low"] is None else f"{row['low']:.1%} to {row['high']:.1%}"
    passes = {found["k"]: _pass(found, row["tasks"]) for found in row["pass_at_k"]}
    return (
        _percent(row["accuracy"]),
        row["not_graded"],
        interval,
        _percent(row["verifies"]),
        *(row[name] for name in ("n", "n3", "n2", "n1", "n0", "tasks")),
        *(passes.get(k) for k in ks),
    )


def _pass(found: Row, tasks: int) -> object:
    value = _percent(found["value"])
    return value if found["tasks"] == tasks else f"{value:g} ({found['tasks']:,} of the tasks)"


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 1)


def _compared(row: Row) -> tuple[object, ...]:
    interval = None if row["low"] is None else f"{100 * row['low']:+.1f} to {100 * row['high']:+.1f}"
    shares = (_percent(row[name]) for name in ("accuracy_a", "accuracy_b", "difference"))
    lost = f"{row['not_graded_a']:,}; {row['not_graded_b']:,}"
    return row["model_a"], row["model_b"], row["dimension"], *shares, interval, lost, row["tasks"]


def _answer(row: Row, tasks: Mapping[str, str], link: str | None) -> tuple[object, ...]:
    task = row["task_id"]
    level = "not graded" if row["level"] is None else f"level {row['level']}"
    reason = "\n".join([row["reason"] or "", *(f"missing: {step}" for step in row["missing_steps"] or ())])
    return (
        Link(task, tasks[task]) if task in tasks else task,
        row["model"],
        row["sample"],
        row["dimension"],
        level,
        link and Link("open", link),
        row["reward"],
        reason,
    )
