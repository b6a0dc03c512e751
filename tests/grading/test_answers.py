"""Reading answers, finding the code in them, and the table of accuracy. None of this needs Verus."""

import json
from dataclasses import replace

import pytest
from exams import INVARIANT, LEMMA, STEPS, TEXT, answer, task_of
from hypothesis import given
from hypothesis import strategies as st

from lift.checking.assess import empty_fills
from lift.checking.spelling import spelling
from lift.errors import VcotError
from lift.grading.accuracy import accuracy_table
from lift.grading.answer import Answer
from lift.grading.grade import Grade, screened
from lift.grading.reading import read_answers
from lift.grading.rejection import Rejection
from lift.grading.replies import answered_files
from lift.grading.table import grade_row
from lift.tasks.published import published_cuts
from lift.verus.source import parse, tokenize

CODE = "verus! { fn a() {} }"
REPLIES = {
    "bare": CODE,
    "fenced": f"Sure.\n```rust\n{CODE}\n```\nThat is all.",
    "with CRLF": f"Sure.\r\n```rust\r\n{CODE}\r\n```\r\n",
    "indented, with tildes": f"1. The code:\n   ~~~\n   {CODE}\n   ~~~",
    "after a draft": f"```rust\nverus! {{ draft }}\n```\nBetter:\n```rust\n{CODE}\n```",
    "before an excerpt": f"```rust\n{CODE}\n```\nNote\n```rust\nassert(one_long_name == another);\n```",
    "cut off before its fence": f"```rust\n{CODE}",
}


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_the_program_is_found_in_a_reply(reply):
    assert answered_files(STEPS, reply)["exam.rs"].strip() == CODE


def test_the_files_of_a_crate_go_by_their_paths():
    task = replace(STEPS, dimension="whole", files={"a/lib.rs": "", "data/lib.rs": "", "b.rs": ""})
    reply = "**data/lib.rs**\n```rust\none\n```\n"
    reply += "```rust\n// a/lib.rs\ntwo\n```\n```rust b.rs\nthree\n```\n```\nrun\n```"
    assert answered_files(task, reply) == {
        "data/lib.rs": "one",
        "a/lib.rs": "// a/lib.rs\ntwo",
        "b.rs": "three",
    }
    with pytest.raises(Rejection, match=r"no file c\.rs"):
        answered_files(task, {"c.rs": ""})


PUBLISHED = published_cuts(parse(TEXT), "exam.rs")[1:]  # The first is the trusted stub.


@given(st.sets(st.sampled_from(PUBLISHED), min_size=1))
def test_the_pieces_of_a_reference_give_the_reference(cuts):
    task = task_of(list(cuts))
    rebuilt = task.filled([fill.text for fill in screened(task, TEXT)]).files["exam.rs"]
    assert spelling(tokenize(rebuilt)[0]) == spelling(tokenize(TEXT)[0])


@given(st.text("{}();#[]!/*\"' \nab", max_size=12), st.sampled_from([STEPS, INVARIANT, LEMMA]))
def test_any_fill_is_taken_or_rejected_and_never_changes_the_rest(text, task):
    try:
        fills = screened(task, answer(task, text))
    except Rejection:
        return
    assert [function.name for function in parse(task.filled([fills[0].text]).files["exam.rs"]).functions] == [
        function.name for function in parse(TEXT).functions
    ]


def test_a_statement_that_is_left_open_cannot_swallow_the_next():
    assert screened(STEPS, answer(STEPS, "let ghost x ="))[0].text == "let ghost x =;"


def test_a_helper_goes_beside_what_the_answer_put_it_beside():
    fills = screened(STEPS, STEPS.source.replace("fn clamp", "proof fn new() { } // why\nfn clamp"))
    assert [(fill.hole.kind, fill.text) for fill in fills] == [
        ("assertion", empty_fills(STEPS.holes)[0]),
        ("helper", "\nproof fn new() { }\n"),
    ]
    assert STEPS.source[fills[1].hole.start :].startswith("} // verus!")


def test_a_bad_line_costs_only_itself(tmp_path):
    lines = [
        json.dumps({"task_id": "a", "answer": "x\u2028y"}, ensure_ascii=False),
        "",
        "{broken",
        json.dumps({"task_id": "a"}),
        json.dumps({"task_id": "a", "answer": 3}),
        json.dumps({"task_id": "a", "answer": "\ud800"}),
        json.dumps({"task_id": "a", "answer": "", "sample": "first"}),
        json.dumps({"task_id": "b", "answer": None, "model": "m", "sample": "2"}),
    ]
    path = tmp_path / "my answers.jsonl"
    path.write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    found = list(read_answers(path))
    assert [error.place for error in found if isinstance(error, VcotError)] == [
        f"{path}:{n}" for n in range(3, 8)
    ]
    assert [a for a in found if isinstance(a, Answer)] == [
        Answer("a", "x\u2028y", "unnamed", 0, f"{path}:1"),
        Answer("b", None, "m", 2, f"{path}:8"),
    ]


@pytest.mark.parametrize(
    ("grade", "level"),
    [(Grade(0, "", syntax=False), 2), (Grade(0, "", rejected=True), 0), (Grade(1, "", syntax=True), 1)],
)
def test_a_judge_counts_only_for_an_answer_that_does_not_compile(grade, level):
    row = grade_row(STEPS, Answer("t", "", "m", 0, "", judged_right_by="judge/x"), grade, "1")
    assert (row["level"], row["judge"]) == (level, "judge/x" if level == 2 else None)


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
