"""The unbiased estimate of pass@k, from Chen et al. 2021 (arXiv:2107.03374). A pass is level 3."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, multimode

_ROUND_KS = (1, 5, 10, 50, 100, 500, 1000)


@dataclass(frozen=True)
class PassAtK:
    """`value` is the mean over `tasks` tasks: those with at least `k` graded samples."""

    k: int
    value: float
    tasks: int


def choose_ks(models: Iterable[Sequence[int]]) -> list[int]:
    """Round numbers and each model's usual number of samples, given how many each of its tasks has."""
    return sorted({*_ROUND_KS, *(max(multimode(samples)) for samples in models if samples)})


def pass_at_k(tasks: Sequence[Sequence[int]], ks: Iterable[int]) -> tuple[PassAtK, ...]:
    """`tasks` has the levels of each task's graded samples. A k that no task reaches is left out."""
    chances = {k: [_chance(len(own), own.count(3), k) for own in tasks if len(own) >= k] for k in ks}
    return tuple(PassAtK(k, fmean(own), len(own)) for k, own in chances.items() if own)


def _chance(samples: int, passes: int, k: int) -> float:
    """That k of the samples, drawn without putting any back, are not all failures."""
    return 1 - math.comb(samples - passes, k) / math.comb(samples, k)
