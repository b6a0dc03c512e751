"""Which blocks each task removes."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lift.tasks.model import BUCKETS, Cut
from lift.tasks.survey import Survey
from lift.tasks.whole import whole_cuts

#: The most `ratio` tasks of a file, and of a function.
MAX_RATIO_TASKS, MAX_FUNCTION_RATIO_TASKS = 30, 10
_DRAWS = 12


@dataclass(frozen=True)
class Plan:
    """One task, as the first of `choices` that is worth solving."""

    dimension: str
    bucket: str
    suffix: str
    choices: tuple[tuple[Cut, ...], ...]


def plans(units: Sequence[Cut], lemmas: Sequence[Cut], seed: str, most: int) -> Iterator[Plan]:
    """The `type`, `loc` and `ratio` tasks. `ratio` is last, as it can draw again after a repeat."""
    inline = [cut for cut in units if cut.kind != "lemma"]
    for kind in BUCKETS["type"]:
        if cuts := lemmas if kind == "lemma" else [cut for cut in inline if cut.kind == kind]:
            yield Plan("type", kind, kind, (tuple(cuts),))
    if third := len(inline) // 3:
        parts = inline[:third], inline[third:-third], inline[-third:]
        for bucket, part in zip(BUCKETS["loc"], parts, strict=True):
            yield Plan("loc", bucket, bucket, (tuple(part),))
    count = min(len(units), most)
    for size in (-(-len(units) * index // count) for index in range(1, count + 1)):
        draws = _draws(units, size, f"{seed}/{size}")
        yield Plan("ratio", ratio_bucket(size, len(units)), f"v{size}", draws)


def whole_plans(survey: Survey) -> Iterator[Plan]:
    """Remove every proof of the program; then the body of each specified executable function too."""
    bodies = [cut for own in survey.blocks.values() for cut in own.bodies]
    if proofs := whole_cuts(survey):
        yield Plan("whole", "proof", "proof", (proofs,))
    if bodies:
        yield Plan("whole", "codeproof", "codeproof", (whole_cuts(survey, bodies),))


def ratio_bucket(removed: int, blocks: int) -> str:
    """The multiple of ten nearest to the share removed, ties going down."""
    return min(BUCKETS["ratio"], key=lambda bucket: abs(int(bucket) * blocks - 100 * removed))


def _draws(units: Sequence[Cut], size: int, seed: str) -> tuple[tuple[Cut, ...], ...]:
    # Only `random()` is promised to give the same numbers in every Python release.
    generator = random.Random(seed)
    draws = (sorted(units, key=lambda _: generator.random())[:size] for _ in range(_DRAWS))
    return tuple(dict.fromkeys(tuple(sorted(draw, key=lambda cut: cut.start)) for draw in draws))
