"""Finding the code in answers. None of this needs Verus."""

from dataclasses import replace

import pytest
from exams import INVARIANT, LEMMA, STEPS, TEXT, answer, assembled, is_the_reference, task_of
from hypothesis import given
from hypothesis import strategies as st

from lift.grading.rejection import Rejection
from lift.grading.replies import answered_files
from lift.tasks.published import published_cuts
from lift.verus.source import parse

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
    assert answered_files(STEPS, reply)["exam.rs"].items.strip() == CODE


def test_the_files_of_a_crate_go_by_their_paths():
    task = replace(STEPS, dimension="whole", files={"a/lib.rs": "", "data/lib.rs": "", "b.rs": ""})
    reply = "**data/lib.rs**\n```rust\none\n```\n"
    reply += "```rust\n// a/lib.rs\ntwo\n```\n```rust b.rs\nthree\n```\n```\nrun\n```"
    assert {file: code.items.strip() for file, code in answered_files(task, reply).items()} == {
        "data/lib.rs": "one",
        "a/lib.rs": "// a/lib.rs\ntwo",
        "b.rs": "three",
    }
    with pytest.raises(Rejection, match=r"no file c\.rs"):
        answered_files(task, {"c.rs": ""})


PUBLISHED = published_cuts(parse(TEXT), "exam.rs")[1:]  # The first is the trusted stub.


@given(st.sets(st.sampled_from(PUBLISHED), min_size=1))
def test_the_pieces_of_a_reference_give_the_reference(cuts):
    assert is_the_reference(task_of(list(cuts)), TEXT)


@given(st.text("{}();#[]!/*\"' \nab", max_size=12), st.sampled_from([STEPS, INVARIANT, LEMMA]))
def test_any_fill_is_taken_or_rejected_and_never_changes_the_rest(text, task):
    try:
        program = parse(assembled(task, answer(task, text))["exam.rs"])
    except Rejection:
        return
    assert [function.name for function in program.functions] == [f.name for f in parse(TEXT).functions]


def test_a_helper_goes_at_the_end_of_the_block_and_a_hole_that_is_left_out_stays_empty():
    program = assembled(STEPS, "proof fn new() { } // why")["exam.rs"]
    assert program.index("fn stuck") < program.index("\nproof fn new() { }\n} // verus!")
    assert "assert forall|k: int| 0 <= k < i" not in program
