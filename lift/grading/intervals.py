"""Means with 95% intervals. The tasks of one program stand or fall together, so programs are resampled."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

FEWEST_PROGRAMS = 30
"""With fewer, an interval may miss the true mean more than 1 time in 10: see docs/results.md."""

_RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    mean: float | None
    low: float | None
    high: float | None
    programs: int


def estimate(scores: Iterable[tuple[str, float]], fewest: int = FEWEST_PROGRAMS) -> Estimate:
    """The mean of `scores`, each of which comes with its program."""
    by_program: dict[str, list[float]] = defaultdict(list)
    for program, score in scores:
        by_program[program].append(score)
    programs = [(math.fsum(own), len(own)) for _, own in sorted(by_program.items())]
    low, high = _interval(programs) if len(programs) >= fewest else (None, None)
    return Estimate(_mean(programs) if programs else None, low, high, len(programs))


def _mean(programs: Sequence[tuple[float, int]]) -> float:
    totals, counts = zip(*programs, strict=True)
    return math.fsum(totals) / int(sum(counts))


def _interval(programs: Sequence[tuple[float, int]]) -> tuple[float, float] | tuple[None, None]:
    draw = random.Random(0).random  # Only `random()` gives the same numbers in every Python release.
    means = sorted(
        _mean([programs[int(draw() * len(programs))] for _ in programs]) for _ in range(_RESAMPLES)
    )
    low, high = means[_RESAMPLES // 40], means[-1 - _RESAMPLES // 40]
    # Programs that all score alike show no spread, and "100% to 100%" would claim a certainty.
    return (None, None) if math.isclose(low, high, abs_tol=1e-12) else (low, high)
