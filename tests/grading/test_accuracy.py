"""The figures of one model, and the comparison of two."""

import pytest

from lift.grading.accuracy import accuracy_table


def rows(*grades):
    return [
        {"model": "m", "dimension": "ratio", "bucket": b, "program": p, "level": level}
        for b, p, level in grades
    ]


def test_accuracy_is_the_papers_and_leaves_out_what_was_not_graded():
    table = accuracy_table(
        rows(("100", "a", 3), ("100", "b", 2), ("100", "c", 1), ("100", "d", 0), ("20", "a", None))
    )
    assert [(line.dimension, line.bucket, line.accuracy, line.n, line.not_graded) for line in table] == [
        ("ratio", "20", None, 0, 1),
        ("ratio", "100", 1.75 / 4, 4, 0),
        ("ratio", "all", 1.75 / 4, 4, 1),
        ("all", "all", 1.75 / 4, 4, 1),
    ]


def test_intervals_resample_programs_and_not_tasks():
    few = accuracy_table(rows(*[("10", f"p{n % 2}", 3 * (n % 2)) for n in range(100)]))[0]
    many = accuracy_table(rows(*[("10", f"p{n}", 3 * (n % 2)) for n in range(100)]))[0]
    assert (few.low, few.accuracy, few.high) == (0, 0.5, 1)
    assert (many.low, many.high) == pytest.approx((0.4, 0.6), abs=0.015)
