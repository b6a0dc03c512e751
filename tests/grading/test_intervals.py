"""How often an interval holds the true mean. Run this file for the table in docs/results.md."""

import random

import pytest

from lift.grading.intervals import FEWEST_PROGRAMS, estimate


def accuracy(draw, chance):
    """The scores of one program's 5 to 20 tasks, which share a chance of passing."""
    own = draw.betavariate(2 * chance, 2 * (1 - chance))
    return [draw.random() < own for _ in range(draw.randint(5, 20))]


def difference(draw, gap):
    """Two models meet the same difficulty in a program, and each has luck of its own with it."""
    shared = draw.betavariate(1, 1)
    first, second = ((shared + draw.betavariate(1 + lead, 1 - lead)) / 2 for lead in (2 * gap, -2 * gap))
    return [(draw.random() < first) - (draw.random() < second) for _ in range(draw.randint(5, 20))]


def one_task(draw, chance):
    return [draw.random() < chance]


WORLDS = {
    "accuracy of 50%": (accuracy, 0.5),
    "accuracy of 85%": (accuracy, 0.85),
    "accuracy of 70%, one task a program": (one_task, 0.7),
    "difference of 10 points": (difference, 0.1),
}


def coverage(world, truth, programs, trials):
    """A trial that gives no interval counts as a miss."""
    draw, held = random.Random(0), 0
    for _ in range(trials):
        found = estimate([(str(n), score) for n in range(programs) for score in world(draw, truth)], fewest=2)
        held += found.low is not None and found.low <= truth <= found.high
    return held / trials


@pytest.mark.parametrize("world", ["accuracy of 50%", "difference of 10 points"])
def test_an_interval_from_the_fewest_programs_mostly_holds_the_truth(world):
    assert 0.88 <= coverage(*WORLDS[world], FEWEST_PROGRAMS, trials=150) < 0.99


@pytest.mark.parametrize("programs", [FEWEST_PROGRAMS - 1, FEWEST_PROGRAMS])
def test_too_few_programs_give_no_interval_however_many_tasks_they_have(programs):
    found = estimate([(str(n), n % 2) for n in range(programs)] * 50)
    assert (found.programs, found.low is None) == (programs, programs < FEWEST_PROGRAMS)


@pytest.mark.parametrize("score", [0, 1 / 3, 1])
def test_programs_that_all_score_alike_give_no_interval(score):
    found = estimate([(str(n), score) for n in range(50) for _ in range(1 + n % 7)])
    assert (found.mean, found.low, found.high) == (pytest.approx(score), None, None)


if __name__ == "__main__":
    for name, case in WORLDS.items():
        cells = (f"{n}: {coverage(*case, n, trials=1000):.0%}" for n in (2, 5, 10, 15, 20, 30, 50))
        print(name, *cells, sep=" | ", flush=True)
