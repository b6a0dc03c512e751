"""The forms in which models write an answer. Each must give the same fills, and none needs Verus."""

import pytest
from exams import BLOCKS, BODY, INVARIANT, LEMMA, STEPS, TEXT, answer, assembled, is_the_reference, task_of

from lift.checking.spelling import spelling_of
from lift.grading.grade import screened
from lift.grading.rejection import Rejection
from lift.limits import ANSWER_BYTES
from lift.tasks.blocks import find_blocks
from lift.verus.source import parse

SOURCE = parse(TEXT)
CLAMP = next(SOURCE[function] for function in SOURCE.functions if function.name == "clamp")
FILL = STEPS.holes[0].reference
DRAFT = answer(STEPS, "assert(false);")
CODE = TEXT.rstrip()
HELPER = "proof fn fresh() { }"

FORMS = {
    "a fence after prose": f"Here it is: ```rust\n{CODE}\n```",
    "a fence after the thinking": f"<think>Hm.</think>```rust\n{CODE}\n```",
    "code on the opening fence's line": f"```rust {CODE}\n```",
    "a closing fence on a line of code": f"```rust\n{CODE}```",
    "a closing fence after a comment": f"```rust\n{CODE} // done```\nIt's fine.",
    "text after the closing fence": f"```rust\n{CODE}\n``` That's all (I hope.",
    "an unclosed fence in the thinking": f"<think>\n```rust\nassert(\n</think>\n```rust\n{CODE}\n```",
    "a draft in the thinking": f"<think>\n```rust\n{DRAFT}```\n</think>\n{CODE}",
    "a draft in the thinking, then a fill": f"<think>```rust\n{DRAFT}```</think>```rust\n{FILL}\n```",
    "thinking that the prompt opened": f"Let's see:\n```rust\n{DRAFT}```\n</think>\n\n{CODE}",
    "bare after prose": f"Here's the program (complete:\n\n{CODE}\n\nI hope it's right.",
    "bare in tags": f"<answer>{CODE}</answer>",
    "fenced in tags": f"<answer>\n```rust\n{CODE}\n```</answer>",
    "in a quotation": "".join(f"> {line}\n" for line in f"```rust\n{CODE}\n```".split("\n")),
    "before a snippet with verus!": f"```rust\n{CODE}\n```\nSo:\n```rust\nverus! {{ fn clamp() {{ }} }}\n```",
    "with a fence in a doc comment": f"```rust\n/// ```\n/// x\n/// ```\n{CODE}\n```",
    "with a fence in a block comment": f"Sure.\n```rust\n/*\n```\nx\n```\n*/\n{CODE}\n```",
    "with CRLF and a BOM": f"\ufeffSo:\n```rust\n{CODE}\n```\n".replace("\n", "\r\n"),
    "without main": TEXT.replace("fn main() {}", ""),
    "in two verus! blocks": TEXT.replace("fn clamp", "} verus! {\nfn clamp"),
    "in another order": TEXT.replace(CLAMP, "").replace("verus! {", "verus! {\n" + CLAMP),
    "the function": CLAMP,
    "the function, fenced": f"Only `clamp` changes.\n```rust\n{CLAMP}\n```\n```sh\nverus exam.rs\n```",
    "the function in verus!": f"use vstd::prelude::*;\nverus! {{\n{CLAMP}\n}}",
    "the function after a broken draft": f"```rust\n{CLAMP[:-40]}\n```\nAgain:\n```rust\n{CLAMP}\n```",
    "the function, then a quotation": f"```rust\n{CLAMP}\n```\nNote\n```rust\nassert(true);\n```",
    "the function, then a signature": f"```\n{CLAMP}\n```\nas in\n```\n{CLAMP[: CLAMP.index('{')]}\n```",
    "the function, then a diff": f"```rust\n{CLAMP}\n```\nSo\n```diff\n fn clamp() {{\n+ assert(x);\n```",
    "the function, then words": f"```rust\n{CLAMP}\n```\nSo\n```text\nfn clamp is right (it's easy)\n```",
    "the task, then the fill": f"The task is\n```rust\n{STEPS.source}```\nAdd\n```rust\n{FILL}\n```",
    "a draft, then the function": f"```rust\n{DRAFT}```\nNo, rather\n```rust\n{CLAMP}\n```",
    "before a sketch": f"```rust\n{CODE}\n```\nSo\n```rust\nfn clamp() {{ ... }}\n```",
    "before an example": f"```rust\n{CODE}\n```\nSo\n```rust\nfn example() {{ }}\n```",
    "the fill": FILL,
    "the fill after prose": f"Add these:\n\n{FILL}\n\nThat's all.",
    "the fill, fenced": f"```rust\n{FILL}\n```\nRun\n```\nverus exam.rs\n```",
}


@pytest.mark.parametrize("reply", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_fill_at_its_line_of_the_reply(reply):
    assert is_the_reference(STEPS, reply)
    (piece,), first = screened(STEPS, reply), FILL.partition(";")[0]
    line = piece.text.line_at(piece.text.source.text.index(first, piece.item.start))
    assert first in reply.split("\n")[line - 1]


@pytest.mark.parametrize(
    "reply",
    [
        f"```rust\n{HELPER}\n```\nand\n```rust\n{FILL}\n```",
        f"```rust\n{HELPER}\n{CLAMP}\n```",
        f"{TEXT}\nverus! {{ {HELPER} }}",
        f"```rust\n// It needs `fresh`.\n{CODE}\n```\nand\n```rust\n{HELPER}\n```",
    ],
    ids=["beside a fill", "beside a function", "in a second verus!", "after the file"],
)
def test_a_new_lemma_goes_into_the_tasks_block(reply):
    expected = TEXT.replace("} // verus!", HELPER + "}")
    assert spelling_of(assembled(STEPS, reply)["exam.rs"]) == spelling_of(expected)


@pytest.mark.parametrize(
    ("task", "reply"),
    [
        (INVARIANT, INVARIANT.holes[0].reference.rstrip(",")),
        (INVARIANT, f"```\n{INVARIANT.holes[0].reference.removeprefix('invariant')}\n```"),
        (LEMMA, "assert(s.subrange(0, n).len() == n);"),
        (LEMMA, LEMMA.holes[0].reference),
        (BODY, BODY.holes[0].reference),
    ],
)
def test_each_kind_of_hole_takes_a_bare_fill(task, reply):
    assert is_the_reference(task, reply)


def test_bare_fills_go_to_the_holes_in_order():
    task = task_of(BLOCKS.inline)
    blocks = [f"```rust\n{hole.reference}\n```\n" for hole in task.holes]
    assert is_the_reference(task, "".join(blocks))
    with pytest.raises(Rejection, match="1 of the 2 holes") as caught:
        screened(task, blocks[0])
    assert caught.value.kind == "no answer"


METHODS = """verus! {
mod a { struct A; impl A { proof fn same(self) { assert(1 < 2); } } }
mod b { struct B; impl B { proof fn same(self) { assert(2 < 3); } } }
}"""


METHOD = task_of([find_blocks(parse(METHODS), "exam.rs").lemmas[1].body], text=METHODS)


@pytest.mark.parametrize(
    "reply",
    [
        "proof fn same(self) { self.method(); }\nproof fn method(self) { }\nproof fn free() { }",
        "proof fn same(self) { Self::method(); }\nproof fn method() { }\nproof fn free() { }",
        "proof fn same(self) { free(); }\nimpl B { proof fn method() { } }\nproof fn free() { }",
        "proof fn free() { }\nimpl B {\nproof fn method() { }\nproof fn same(self) { free(); } }",
    ],
)
def test_a_method_needs_no_impl_around_it(reply):
    program = parse(assembled(METHOD, reply)["exam.rs"])
    assert [(f.module, bool(f.owner), f.name) for f in program.functions[1:]] == [
        (("b",), True, "same"),
        (("b",), True, "method"),
        (("b",), False, "free"),
    ]


def test_a_new_lemma_may_stand_beside_the_modules():
    program = parse(assembled(METHOD, METHODS.replace("mod b", f"{HELPER} mod b"))["exam.rs"])
    assert [f.module for f in program.functions if f.name == "fresh"] == [()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("verus!", "#![verifier::loop_isolation(false)]\nverus!"),
        ("impl B", "#[verifier::loop_isolation(false)] impl B"),
    ],
)
def test_a_function_gets_the_loop_isolation_of_what_is_around_it(old, new):
    text = assembled(METHOD, METHODS.replace(old, new))["exam.rs"]
    assert text.count("loop_isolation") == 1
    assert "impl B { #[verifier::loop_isolation(false)] proof fn same" in text


NESTED = "assert(" + "(" * 101 + "true" + ")" * 101 + ");"
CHAINED = "proof { " + "if i == 0 { } else " * 1500 + "{ } }"
NOT_JUDGED = {
    "nothing": ("", "no answer", "no code"),
    "a refusal": ("I can't help with that; sorry (really).", "no answer", "no code"),
    "only thinking": (f"<think>{TEXT}</think>", "no answer", "no code"),
    "an empty block": ("```rust\n```", "no answer", "no code"),
    "cut off": (TEXT[:900], "syntax error", "ends inside"),
    "101 brackets": (answer(STEPS, NESTED), "past a limit", "nest"),
    "1,500 else ifs": (answer(STEPS, CHAINED), "past a limit", "nested"),
    "too long": (TEXT + " " * ANSWER_BYTES, "past a limit", "characters"),
    "a change to the function alone": (
        CLAMP.replace("<= cap,\n{", "<= 9,\n{"),
        "rejected",
        "contract of `clamp`: it has `9` where the task has `cap` (line 4)",
    ),
    "a new type": (f"struct S;\n{CLAMP}", "rejected", "adds `struct S;`"),
    "a constant that takes a name over": (answer(STEPS, "const cap: u32 = 0;"), "rejected", "name `cap`"),
}


@pytest.mark.parametrize(("reply", "kind", "reason"), NOT_JUDGED.values(), ids=NOT_JUDGED)
def test_what_is_not_judged_says_why(reply, kind, reason):
    with pytest.raises(Rejection) as caught:
        screened(STEPS, reply)
    assert caught.value.kind == kind
    assert reason in caught.value.reason
