"""The reward, the feedback, and the grader that a trainer keeps."""

import pytest
from exams import EASY, STEPS, TEXT, answer, task_in, with_proof

import lift
from lift.grading.grade import grade
from lift.tasks.prompts import prompt_of

REFERENCE = STEPS.holes[0].reference
FIRST = "assert(out.len() == before.len() + 1);"
SECOND = "assert forall|k: int| k == i - 1 implies out[k] == x by { }"
THIRD = "assert(forall|k: int| 0 <= k < i - 1 ==> out[k] == before[k]);"
FALSE = "assert(out[0] == 7);"


@pytest.mark.verus
def test_a_proof_ranks_above_more_steps_and_those_above_fewer():
    ranked = [REFERENCE, FIRST + SECOND + THIRD, FIRST + SECOND, FALSE]
    rewards = [grade(STEPS, answer(STEPS, fill)).reward for fill in ranked]
    assert rewards == sorted(set(rewards), reverse=True)
    assert (rewards[0], rewards[-1]) == (1, 0) and rewards[1] <= 0.1


JUNK = ["", "assert(true);" * 20, "assert(false);", "assert(nowhere);", "proof { assume(false); }"]


@pytest.mark.verus
@pytest.mark.parametrize("fill", JUNK, ids=["empty", "padding", "false", "unknown name", "assume"])
def test_what_adds_nothing_earns_nothing(fill):
    assert grade(STEPS, answer(STEPS, fill)).reward == 0


@pytest.mark.verus
@pytest.mark.parametrize(
    "reply",
    [
        answer(STEPS, f"const ONE: usize = 1; assert(ONE == 1);\n{REFERENCE}"),
        TEXT + "verus! { proof fn extra() ensures 1 > 0 { } }",
        TEXT.replace("fn main() {}", ""),
    ],
    ids=["a local const", "a second verus!", "no main"],
)
def test_a_harmless_difference_keeps_full_marks(reply):
    found = grade(STEPS, reply)
    assert (found.level, found.reward) == (3, 1), found.reason


@pytest.mark.verus
def test_feedback_names_the_lines_of_the_reply():
    reply = f"I think:\n\n```rust\n{FIRST}\n{FALSE}\n```"
    assert f"assertion failed at line 5, `{FALSE}`" in grade(STEPS, reply).feedback
    goal = "assert(forall|k: int| 0 <= k < i ==> out[k] <= cap);"
    assert f"leap in the assertion at line 5, `{goal}`" in grade(STEPS, reply.replace(FALSE, goal)).feedback


@pytest.mark.verus
@pytest.mark.parametrize(
    ("task", "text"),
    [(STEPS, answer(STEPS, "")), (STEPS, answer(STEPS, FALSE)), (EASY, answer(EASY, with_proof(EASY, "")))],
    ids=["a leap", "an error", "a missing step"],
)
def test_feedback_never_quotes_the_reference(task, text):
    found = grade(task, text)
    secrets = [step for step in found.missing_steps if step not in task.source]
    assert secrets
    assert not [step for step in secrets if step in found.feedback]


@pytest.mark.verus
def test_a_task_that_the_restated_goal_solves_is_flagged():
    text = TEXT.replace("assert(s[2] <= cap);", "")
    task = task_in(text, "lemma", "first_is_small")
    found = grade(task, text)
    assert (found.level, found.needs_answer) == (3, False)


def test_the_prompt_says_what_a_leap_is():
    assert all(words in prompt_of(STEPS) for words in ("two or more facts at once", "axioms", "vstd"))


@pytest.mark.verus
def test_a_grader_serves_a_trainer(dataset):
    own = STEPS.task_id
    with lift.Grader(dataset, runner=lift.Runner(jobs=2)) as grader:
        row = next(row for row in grader.prompts() if row["task_id"] == own)
        assert STEPS.source.strip() in row["prompt"][0]["content"]
        batch = grader.grade_batch([(own, TEXT), (own, "No."), (own, {"exam.rs": STEPS.source}), (own, TEXT)])
        assert [each.level for each in batch] == [3, 0, 1, 3]
        chats = [[{"role": "assistant", "content": text}] for text in (TEXT, None)]
        assert grader.reward(prompts=[], completions=[*chats, TEXT], task_id=[own] * 3) == [1, 0, 1]
        with pytest.raises(lift.VcotError, match="has no task 'nowhere'"):
            grader.grade("nowhere", TEXT)
        grader.close()
        assert grader.grade(own, TEXT).reward == 1
