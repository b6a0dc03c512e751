"""The paper's accuracy, (N3 + 0.5 N2 + 0.25 N1) / N, with intervals that resample programs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from lift import tables
from lift.tasks.model import BUCKETS

WEIGHTS = (0.0, 0.25, 0.5, 1.0)
_ALL = "all"
_RESAMPLES = 1000

ACCURACY_FILE = "accuracy.parquet"
ACCURACY = tables.schema(
    "accuracy",
    [
        *((name, pa.string()) for name in ("model", "dimension", "bucket")),
        *((name, pa.float64()) for name in ("accuracy", "low", "high")),
        *((name, pa.int32()) for name in ("n", "n3", "n2", "n1", "n0", "not_graded", "programs")),
    ],
)


@dataclass(frozen=True)
class Accuracy:
    """One model on one bucket, a whole dimension or everything, for which the name is `all`.

    `n` counts graded answers. `low` to `high` is a 95% interval, which takes at least two programs.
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


def accuracy_table(grades: Iterable[Mapping[str, Any]]) -> list[Accuracy]:
    """From rows of `grades.parquet`: each model's buckets, each followed by its dimension, then its total."""
    groups: dict[tuple[str, str, str], list[tuple[str, int | None]]] = defaultdict(list)
    for row in grades:
        for dimension, bucket in ((row["dimension"], row["bucket"]), (row["dimension"], _ALL), (_ALL, _ALL)):
            groups[row["model"], dimension, bucket].append((row["program"], row["level"]))
    return [_accuracy(key, groups[key]) for key in sorted(groups, key=_order)]


def _order(key: tuple[str, str, str]) -> tuple[object, ...]:
    model, dimension, bucket = key
    return model, _rank(dimension, list(BUCKETS)), _rank(bucket, BUCKETS.get(dimension, ()))


def _rank(name: str, known: Sequence[str]) -> tuple[bool, int, str]:
    return name == _ALL, known.index(name) if name in known else len(known), name


def _accuracy(key: tuple[str, str, str], grades: Sequence[tuple[str, int | None]]) -> Accuracy:
    levels = Counter(level for _, level in grades)
    scores: dict[str, list[float]] = defaultdict(list)
    for program, level in grades:
        if level is not None:
            scores[program].append(WEIGHTS[level])
    programs = [(sum(own), len(own)) for _, own in sorted(scores.items())]
    low, high = _interval(programs) if len(programs) > 1 else (None, None)
    mean, n = _mean(programs) if programs else None, len(grades) - levels[None]
    return Accuracy(
        *key, mean, low, high, n, levels[3], levels[2], levels[1], levels[0], levels[None], len(programs)
    )


def _mean(programs: Sequence[tuple[float, int]]) -> float:
    return sum(score for score, _ in programs) / sum(count for _, count in programs)


def _interval(programs: Sequence[tuple[float, int]]) -> tuple[float, float]:
    """The tasks of one program stand or fall together, so it is programs that are drawn again."""
    draw = random.Random(0).random  # Only `random()` gives the same numbers in every Python release.
    means = sorted(
        _mean([programs[int(draw() * len(programs))] for _ in programs]) for _ in range(_RESAMPLES)
    )
    return means[_RESAMPLES // 40], means[-1 - _RESAMPLES // 40]
