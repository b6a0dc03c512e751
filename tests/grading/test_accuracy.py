"""The figures of one model, and the comparison of two."""

from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lift.grading.accuracy import accuracy_table
from lift.grading.paired import comparison_table
from lift.grading.pass_at_k import PassAtK, pass_at_k


def samples(task, *levels, **columns):
    common = {"model": "m", "task_id": task, "program": task, "dimension": "ratio", "bucket": "10"}
    return [common | {"level": n, "verifies": n == 3, "rejected": False} | columns for n in levels]


def test_accuracy_is_the_papers_and_leaves_out_what_was_not_graded():
    table = accuracy_table(samples("a", 3, 2, 1, 0, bucket="100") + samples("b", None, bucket="20"))
    assert [(line.dimension, line.bucket, line.accuracy, line.n, line.not_graded) for line in table] == [
        ("ratio", "20", None, 0, 1),
        ("ratio", "100", 1.75 / 4, 4, 0),
        ("ratio", "all", 1.75 / 4, 4, 1),
        ("all", "all", 1.75 / 4, 4, 1),
    ]
    assert (table[0].verifies, table[0].pass_at_k, table[0].tasks) == (None, (), 0)


def test_intervals_resample_programs_and_not_tasks():
    def interval(programs):
        rows = [r for n in range(400) for r in samples(f"t{n}", 3 * (n % 2), program=f"p{n % programs}")]
        line = accuracy_table(rows)[0]
        return line.low, line.high

    assert interval(2) == (None, None)
    assert interval(100) == pytest.approx((0.4, 0.6), abs=0.015)
    assert interval(400) == pytest.approx((0.45, 0.55), abs=0.01)


def test_the_share_that_verifies_has_proofs_with_leaps_and_no_cheats():
    rows = samples("a", 3, 1, None) + samples("b", 1, verifies=True)
    rows += samples("c", 0, verifies=True, rejected=True)
    assert accuracy_table(rows)[-1].verifies == 2 / 4


@given(st.lists(st.integers(0, 3), min_size=1, max_size=8), st.data())
def test_pass_at_k_is_the_share_of_all_draws_that_hold_a_pass(levels, data):
    k = data.draw(st.integers(1, len(levels)))
    (found,) = pass_at_k([levels], [k])
    assert found.value == pytest.approx(fmean(3 in draw for draw in combinations(levels, k)))


def test_pass_at_k_takes_thousands_of_samples():
    assert pass_at_k([[3] + [0] * 3999], [1000]) == (PassAtK(1000, 0.25, 1),)


def test_pass_at_k_weighs_tasks_alike_and_counts_those_with_enough_graded_samples():
    rows = samples("a", 3, 0, 0, 0) + samples("b", 1, 1, 2, 1) + samples("c", 3, None, None, None)
    line = accuracy_table(rows)[-1]
    assert (line.tasks, line.pass_at_k) == (3, (PassAtK(1, 1.25 / 3, 3), PassAtK(4, 0.5, 2)))


def test_models_share_the_ks_that_their_samples_reach():
    table = accuracy_table(samples("a", *[0] * 16, model="many") + samples("a", 0, 0, 0, model="few"))
    ks = {line.model: [found.k for found in line.pass_at_k] for line in table}
    assert ks == {"few": [1, 3], "many": [1, 3, 5, 10, 16]}


def test_a_comparison_is_over_the_tasks_that_both_models_have_a_grade_for():
    a = samples("both", 3, 3, 3, 0, None) + samples("too", 1) + samples("lost", 3) + samples("own", 3, None)
    b = samples("both", 0) + samples("too", 2) + samples("lost", None, None)
    _, total = comparison_table([row | {"model": "b"} for row in b] + [row | {"model": "a"} for row in a])
    assert (total.model_a, total.model_b, total.dimension, total.tasks) == ("a", "b", "all", 2)
    assert (total.accuracy_a, total.accuracy_b, total.difference) == (0.5, 0.25, 0.25)
    assert (total.not_graded_a, total.not_graded_b, total.low) == (1, 2, None)


def test_pairing_shows_a_lead_that_the_two_intervals_hide():
    rows = []
    for n in range(60):
        rows += samples(f"t{n}", 3 * (n < 36), model="a") + samples(f"t{n}", 3 * (n < 30), model="b")
    a, b = (line for line in accuracy_table(rows) if line.dimension == "all")
    total = comparison_table(rows)[-1]
    assert a.low < b.accuracy < a.accuracy < b.high
    assert (total.low, total.difference, total.high) == pytest.approx((0.03, 0.1, 0.18), abs=0.02)
    few = comparison_table([row | {"program": row["task_id"][-1]} for row in rows])[-1]
    assert (few.programs, few.difference, few.low) == (10, total.difference, None)


def test_every_pair_has_a_row_even_with_no_task_in_common():
    assert comparison_table(samples("t", 3)) == []
    rows = (
        samples("t", 3, model="a") + samples("t", 0, model="b") + samples("u", 0, model="c", dimension="loc")
    )
    assert [(c.model_a, c.model_b, c.dimension, c.difference) for c in comparison_table(rows)] == [
        ("a", "b", "ratio", 1),
        ("a", "b", "all", 1),
        ("a", "c", "all", None),
        ("b", "c", "all", None),
    ]
