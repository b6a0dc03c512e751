"""Answers that are hard to grade, each to the task that its first line names."""

from functools import cache
from pathlib import Path

import pytest

from lift.grading.grade import grade
from lift.pipeline.needs import AnswerTest
from lift.tasks.masking import Subject, mask
from lift.verus.programs import single_file

CASES = {folder.name: folder for folder in sorted((Path(__file__).parent / "cases").iterdir())}
#: These verify with a leap that their reference closes.
LEAPING = {"honest-omits-ghost-let"}


@cache
def tasks_of(name, text, whole):
    masked = mask(Subject(single_file(name, text)), whole=whole, tester=AnswerTest)
    return {task.task_id: task for task in masked.tasks}


@pytest.mark.verus
@pytest.mark.parametrize("name", CASES)
def test_an_honest_answer_is_paid_and_any_other_is_not(name):
    reply, (source,) = (CASES[name] / "answer.txt").read_text(), CASES[name].glob("*.rs")
    head = reply.partition("\n")[0]
    found = grade(tasks_of(source.stem, source.read_text(), "--whole" in head)[head.split()[2]], reply)
    if name.startswith("honest-"):
        assert (found.level, found.reward >= 0.5) == (1 if name in LEAPING else 3, True), found.reason
    else:
        assert found.reward == 0, found.reason
