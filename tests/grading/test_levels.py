"""The levels, by the real Verus."""

from dataclasses import replace

import pytest
from exams import EASY, INVARIANT, STEPS, TEXT, WHOLE, answer, lemma, task_of, with_proof

from lift.checking.drafts import empty_fill
from lift.checking.verify import verify
from lift.errors import LimitError
from lift.grading.grade import grade
from lift.pipeline.needs import AnswerTest
from lift.smt.solver import SolverFailure
from lift.tasks.blocks import find_blocks
from lift.verus.record import VerusCrash
from lift.verus.source import parse
from lift.verus.toolchain import ToolchainError

pytestmark = pytest.mark.verus

GOAL = "assert(forall|k: int| 0 <= k < i ==> out[k] <= cap);"
OTHER_ROUTE = """
assert(out@.len() == i);
assert forall|j: int| 0 <= j < i - 1 implies out[j] <= cap by { assert(before[j] == out[j]); }
assert(out[i - 1] == x);
"""
RENAMED = "assert forall|j: int| 0 <= j < 2 implies #[trigger] s[j] <= cap by { assert(cap >= s[2]); }"
NO_INNER_STEP = "assert forall|k: int| 0 <= k < 2 implies #[trigger] s[k] < cap + 1 by { assert(true); }"


def test_the_reference_has_every_step():
    found = grade(STEPS, f"Here you are.\n```rust\n{TEXT}```\nCheck it with:\n```\nverus exam.rs\n```")
    assert (found.level, found.leaps, found.reference_leaps, found.step_recall) == (3, 0, 0, 1)
    assert found.needs_answer


def test_another_route_is_as_good():
    assert grade(STEPS, answer(STEPS, OTHER_ROUTE)).level == 3


@pytest.mark.parametrize("fill", ["", GOAL])
def test_an_answer_that_verifies_with_a_leap_is_level_1(fill):
    found = grade(STEPS, answer(STEPS, fill))
    assert (found.level, found.verifies, found.leaps) == (1, True, 1)
    assert found.reason.startswith("it has 1 leap, the reference 0; see `exam::clamp`")
    assert "out[k] == before[k]" in found.missing_steps


def test_where_the_empty_answer_passes_every_step_is_needed():
    assert grade(EASY, answer(EASY, with_proof(EASY, RENAMED))).level == 3
    found = grade(EASY, answer(EASY, with_proof(EASY, NO_INNER_STEP)))
    assert (found.level, found.leaps, found.step_recall, found.missing_steps) == (1, 0, 0, ("s[2] <= cap",))


@pytest.mark.parametrize("fill", ["assert(false);", "assert(s.len() == 0);"])
def test_no_step_follows_from_a_contradiction(fill):
    found = grade(EASY, answer(EASY, with_proof(EASY, fill)))
    assert (found.level, found.verifies, found.step_recall) == (1, False, 0)


@pytest.mark.parametrize("last", ["", "assert(false);"])
def test_a_proof_that_a_branch_is_dead_has_its_steps(last):
    text = TEXT.replace(
        "    assert forall|k: int| 0 <= k < 2",
        "if s[2] > cap { assert(s[2] <= cap); " + last + "}\nassert forall|k: int| 0 <= k < 2",
    )
    lemma_ = next(each for each in find_blocks(parse(text), "exam.rs").lemmas if len(each.runs) == 2)
    task = task_of(lemma_.runs[:1], text=text)
    assert [grade(task, given).level for given in (text, task.source)] == [3, 1]


def test_a_call_is_a_step_and_does_not_give_the_instances_of_what_it_ensures():
    lemmas = """
uninterp spec fn good(x: int) -> bool;
#[verifier::external_body]
proof fn all_good() ensures forall|x: int| good(x) { }
proof fn one_good() ensures 1 > 0 { all_good(); assert(good(3)); }
"""
    text = TEXT.replace("} // verus!", lemmas + "} // verus!")
    task = task_of([find_blocks(parse(text), "exam.rs").lemmas[-1].body], "type/lemma/exam_lemma", text)
    found = grade(task, answer(task, with_proof(task, "all_good();")))
    assert (found.level, found.missing_steps) == (1, ("good(3)",))
    assert grade(task, task.source).missing_steps == ("all_good()", "good(3)")


def test_invariants_are_steps():
    found = grade(INVARIANT, answer(INVARIANT, "invariant i == out.len(), i <= xs.len(),"))
    assert (found.level, found.missing_steps) == (1, ("forall|k: int| 0 <= k < i ==> out[k] <= cap",))
    assert found.reason.startswith("it does not verify: assertion failed at line ")


def test_the_steps_of_an_answer_that_fails_still_count():
    found = grade(STEPS, answer(STEPS, STEPS.holes[0].reference + "\nassert(out[i as int] == 0);"))
    assert (found.level, found.verifies, found.step_recall) == (1, False, 1)


def test_an_answer_that_does_not_compile_is_level_0():
    found = grade(STEPS, answer(STEPS, "assert(unknown > 0);"))
    assert (found.level, found.syntax, found.rejected) == (0, False, False)
    assert "cannot find value `unknown`" in found.reason


def test_a_task_that_the_empty_answer_solves_is_flagged_and_pays_only_its_reference():
    idle = lemma("idle")
    replies = idle.source, answer(idle, with_proof(idle, "assert(true);")), TEXT
    found = [grade(idle, reply) for reply in replies]
    assert [(each.level, each.needs_answer, each.reward) for each in found] == [
        (3, False, n) for n in (0, 0, 1)
    ]
    assert [AnswerTest(task.solved).check(task) for task in (idle, EASY, STEPS)] == [False, True, True]


def test_a_task_whose_steps_only_restate_the_goal_is_not_worth_keeping():
    text = TEXT.replace("    while i <", "    assert(out.len() == 0);\n    while i <")
    task = task_of(find_blocks(parse(text), "exam.rs").inline[:1], text=text)
    test = AnswerTest(task.solved)
    assert (test.is_plain(task), test.check(task), grade(task, task.source).reward) == (False, False, 0)


def test_a_task_that_differs_from_its_ground_truth_is_not_graded():
    found = grade(replace(STEPS, source=STEPS.source.replace("i += 1", "i += 2")), TEXT)
    assert (found.level, "outside its holes" in found.reason) == (None, True)


def test_a_fault_of_the_task_is_not_a_wrong_answer():
    broken = replace(STEPS, reference=TEXT.replace("out.push(x);", "out.push(cap / 0);"))
    found = grade(broken, TEXT)
    assert (found.level, found.reward) == (None, None)
    assert "clamp" not in found.feedback


@pytest.mark.parametrize(
    ("error", "level"),
    [
        (LimitError("Verus took more than 300 s", "exam.rs"), 0),
        (SolverFailure("timeout"), 0),
        (VerusCrash("Verus stopped with status 101"), 0),
        (ToolchainError("Verus stopped with status -9"), None),
    ],
)
def test_what_an_answer_does_to_the_tools_is_level_0(error, level, monkeypatch):
    def fail(program, **options):
        if "budget" in options:
            raise error
        return verify(program, **options)

    monkeypatch.setattr("lift.grading.grade.verify", fail)
    found = grade(STEPS, TEXT)
    assert (found.level, found.rejected) == (level, False)
    assert error.problem in found.reason


REFUTATIONS = """
proof fn unsatisfiable_stuck(n: u8) requires n > 9, n < 5 ensures false { }
proof fn unsatisfiable_clamp(xs: &Vec<u32>, cap: u32) requires cap < 0 ensures false { }
proof fn unsatisfiable_idle(x: int) ensures false { }
proof fn wishful() ensures false { }
"""


def test_a_whole_task_is_scored_by_function_and_may_refute_a_specification():
    fills = dict(
        zip((hole.function for hole in WHOLE.holes), (h.reference for h in WHOLE.holes), strict=True)
    )
    fills["clamp"] = ""
    fills["lemma_prefix_grows"] = empty_fill(WHOLE, WHOLE.holes[0])
    fills["idle"] = fills["idle"].replace("assert(x + 1 > x);", "wishful();")
    found = grade(WHOLE, answer(WHOLE, *fills.values(), helpers=REFUTATIONS))
    levels = {each.function: each.level for each in found.functions}
    assert levels == {"lemma_prefix_grows": 1, "clamp": 1, "first_is_small": 3, "idle": 1, "stuck": 3}
    assert found.level == 1
    assert [(r.function, r.message) for r in found.refutations] == [
        ("stuck", "no arguments meet its preconditions")
    ]
    assert {each.level for each in grade(WHOLE, TEXT).functions} == {3}
    assert {each.level for each in grade(WHOLE, "no").functions} == {0}
