"""The rows of `grades.parquet`."""

import pytest
from exams import STEPS

from lift.grading.answer import Answer
from lift.grading.grade import Grade
from lift.grading.table import grade_row


@pytest.mark.parametrize(
    ("grade", "level"),
    [(Grade(0, "", syntax=False), 2), (Grade(0, "", rejected=True), 0), (Grade(1, "", syntax=True), 1)],
)
def test_a_judge_counts_only_for_an_answer_that_does_not_compile(grade, level):
    row = grade_row(STEPS, Answer("t", "", "m", 0, "", judged_right_by="judge/x"), grade, "1")
    assert (row["level"], row["judge"]) == (level, "judge/x" if level == 2 else None)
