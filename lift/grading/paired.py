"""Compare two models task by task, so that neither gains from having answered easier tasks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import pyarrow as pa

from lift import tables
from lift.grading.accuracy import ALL, WEIGHTS, levels_by_task, position
from lift.grading.intervals import estimate

COMPARISON_FILE = "comparison.parquet"
COMPARISON = tables.schema(
    "comparison",
    [
        *((name, pa.string()) for name in ("model_a", "model_b", "dimension")),
        *((name, pa.float64()) for name in ("accuracy_a", "accuracy_b", "difference", "low", "high")),
        *((name, pa.int32()) for name in ("not_graded_a", "not_graded_b", "tasks", "programs")),
    ],
)

_Grades = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Comparison:
    """Two models on the `tasks` of a dimension, or of `all`, for which each has a graded answer.

    A task counts once, with the mean of its samples. `low` to `high` is a 95% interval of A minus B.
    """

    model_a: str
    model_b: str
    dimension: str
    accuracy_a: float | None
    accuracy_b: float | None
    difference: float | None
    low: float | None
    high: float | None
    not_graded_a: int
    not_graded_b: int
    tasks: int
    programs: int


def comparison_table(grades: Iterable[Mapping[str, Any]]) -> list[Comparison]:
    """From rows of `grades.parquet`: for each pair of models, the dimensions of both and then their total."""
    groups: dict[str, dict[str, list[Mapping[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for row in grades:
        for dimension in {row["dimension"], ALL}:
            groups[row["model"]][dimension].append(row)
    return [
        _comparison((a, b, dimension), groups[a][dimension], groups[b][dimension])
        for a, b in combinations(sorted(groups), 2)
        for dimension in sorted(groups[a].keys() & groups[b].keys(), key=position)
    ]


def _comparison(key: tuple[str, str, str], rows_a: _Grades, rows_b: _Grades) -> Comparison:
    programs = {row["task_id"]: row["program"] for row in rows_a}
    answered = programs.keys() & {row["task_id"] for row in rows_b}
    a, b = _scores(rows_a), _scores(rows_b)
    tasks = a.keys() & b.keys()
    found = estimate((programs[task], a[task] - b[task]) for task in tasks)
    return Comparison(
        *key,
        accuracy_a=fmean(a[task] for task in tasks) if tasks else None,
        accuracy_b=fmean(b[task] for task in tasks) if tasks else None,
        difference=found.mean,
        low=found.low,
        high=found.high,
        not_graded_a=sum(row["level"] is None and row["task_id"] in answered for row in rows_a),
        not_graded_b=sum(row["level"] is None and row["task_id"] in answered for row in rows_b),
        tasks=len(tasks),
        programs=found.programs,
    )


def _scores(rows: _Grades) -> dict[str, float]:
    return {task: fmean(WEIGHTS[level] for level in own) for task, own in levels_by_task(rows).items()}
