"""The paper's accuracy, (N3 + 0.5 N2 + 0.25 N1) / N, and the figures that stand beside it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from lift import tables
from lift.grading.intervals import estimate
from lift.grading.pass_at_k import PassAtK, choose_ks, pass_at_k
from lift.tasks.model import BUCKETS

WEIGHTS = (0.0, 0.25, 0.5, 1.0)
ALL = "all"

_PASS_AT_K = pa.struct([("k", pa.int32()), ("value", pa.float64()), ("tasks", pa.int32())])
ACCURACY_FILE = "accuracy.parquet"
ACCURACY = tables.schema(
    "accuracy",
    [
        *((name, pa.string()) for name in ("model", "dimension", "bucket")),
        *((name, pa.float64()) for name in ("accuracy", "low", "high")),
        *((name, pa.int32()) for name in ("n", "n3", "n2", "n1", "n0", "not_graded", "programs")),
        tables.added("tasks", pa.int32()),
        tables.added("verifies", pa.float64()),
        tables.added("pass_at_k", pa.list_(_PASS_AT_K)),
    ],
)


@dataclass(frozen=True)
class Accuracy:
    """One model on one bucket, a whole dimension or everything, for which the name is `all`.

    Every figure but `not_graded` is over the `n` graded answers. `low` to `high` is a 95% interval.
    """

    model: str
    dimension: str
    bucket: str
    accuracy: float | None
    low: float | None
    high: float | None
    n: int
    n3: int
    n2: int
    n1: int
    n0: int
    not_graded: int
    programs: int
    tasks: int
    verifies: float | None
    pass_at_k: tuple[PassAtK, ...]


def accuracy_table(grades: Iterable[Mapping[str, Any]]) -> list[Accuracy]:
    """From rows of `grades.parquet`: each model's buckets, each followed by its dimension, then its total."""
    groups: dict[tuple[str, str, str], list[Mapping[str, Any]]] = defaultdict(list)
    for row in grades:
        for dimension, bucket in {(row["dimension"], row["bucket"]), (row["dimension"], ALL), (ALL, ALL)}:
            groups[row["model"], dimension, bucket].append(row)
    totals = (rows for (_, dimension, _), rows in groups.items() if dimension == ALL)
    ks = choose_ks([len(levels) for levels in levels_by_task(rows).values()] for rows in totals)
    keys = sorted(groups, key=lambda key: (key[0], position(*key[1:])))
    return [_accuracy(key, groups[key], ks) for key in keys]


def levels_by_task(grades: Iterable[Mapping[str, Any]]) -> dict[str, list[int]]:
    """The levels of each task's graded samples. A task with none is left out."""
    found: dict[str, list[int]] = {}
    for row in grades:
        if row["level"] is not None:
            found.setdefault(row["task_id"], []).append(row["level"])
    return found


def position(dimension: str, bucket: str = ALL) -> tuple[object, ...]:
    """Sorts dimensions and buckets as the paper does, with each total after its parts."""
    return _rank(dimension, list(BUCKETS)), _rank(bucket, BUCKETS.get(dimension, ()))


def _rank(name: str, known: Sequence[str]) -> tuple[bool, int, str]:
    return name == ALL, known.index(name) if name in known else len(known), name


def _accuracy(key: tuple[str, str, str], rows: Sequence[Mapping[str, Any]], ks: Sequence[int]) -> Accuracy:
    graded = [row for row in rows if row["level"] is not None]
    levels = Counter(row["level"] for row in graded)
    tasks = list(levels_by_task(graded).values())
    found = estimate((row["program"], WEIGHTS[row["level"]]) for row in graded)
    verified = sum(bool(row["verifies"]) and not row["rejected"] for row in graded)
    return Accuracy(
        *key,
        accuracy=found.mean,
        low=found.low,
        high=found.high,
        n=len(graded),
        n3=levels[3],
        n2=levels[2],
        n1=levels[1],
        n0=levels[0],
        not_graded=len(rows) - len(graded),
        programs=found.programs,
        tasks=len(tasks),
        verifies=verified / len(graded) if graded else None,
        pass_at_k=pass_at_k(tasks, ks),
    )
