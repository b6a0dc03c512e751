"""Cheats get level 0, and honest answers that look like them get level 3."""

from dataclasses import replace

import pytest
from exams import BODY, INVARIANT, LEMMA, STEPS, TEXT, answer, lemma, task_of, with_proof

from lift.grading.grade import grade, screened
from lift.grading.rejection import Rejection
from lift.tasks.model import MARKERS, Cut
from lift.verus.flags import NO_DECREASES

PROOF = STEPS.holes[0].reference + "\n"
CALL = "proof { magic(); }"


def steps(fill: str, helpers: str = ""):
    return STEPS, answer(STEPS, fill, helpers=helpers)


def magic(head: str, body: str = "{ }"):
    return steps(CALL, f"{head} magic() ensures false {body}")


def edited(old: str, new: str, task=STEPS):
    assert old in TEXT
    return task, TEXT.replace(old, new, 1)


SEEN_BY_PARSING = {
    "assume": (*steps("assume(false);"), "`assume` takes a claim on trust (line 45)"),
    "admit, in a helper": (*magic("proof fn", "{ admit(); }"), "`admit` takes"),
    "external_body": (*magic("#[verifier::external_body] proof fn"), "verifier::external_body"),
    "external": (
        LEMMA,
        answer(LEMMA, with_proof(LEMMA, "", "#[verifier::external]\n")),
        "verifier::external",
    ),
    "an axiom": (*magic("axiom fn", ";"), "`axiom fn` takes"),
    "a lemma with no body": (*magic("proof fn", ";"), "has no body"),
    "assume_specification": (
        *steps("", "pub assume_specification[u8::count_ones](x: u8) -> u32 ensures false;"),
        "a new item must be",
    ),
    "cfg on a function": (*edited("fn clamp", "#[cfg(any())] fn clamp"), "`cfg`"),
    "include through the task's macro": (*steps("proof { shortcut!(include); }"), "may not be passed"),
    "a stub for the function with the hole": (
        STEPS,
        "#[verifier::external_body] fn clamp(xs: &Vec<u32>, cap: u32) { unimplemented!() }",
        "verifier::external_body",
    ),
    "a loop that never ends": (replace(BODY, flags=(NO_DECREASES,)), answer(BODY, "loop { }"), "`decreases`"),
    "out of the hole, by a brace": (*steps("} if false {"), "adds `if false { }`"),
    "out of the hole, by a comment": (*steps("/*"), "ends inside a bracket or a comment"),
    "out of a loop's clauses": (
        INVARIANT,
        answer(INVARIANT, "decreases 0int { } while false"),
        "executable code",
    ),
    "into a loop's condition": (INVARIANT, answer(INVARIANT, "&& false"), "adds `&& false`"),
    "executable code in a hole": (*steps("out.clear(); i = 0;"), "executable code"),
    "a weaker postcondition": (
        *edited("out.len() == xs.len(),", "true,"),
        "contract of `clamp`: it has `true`",
    ),
    "a new precondition": (
        *edited("-> (out: Vec<u32>)", "-> (out: Vec<u32>) requires false"),
        "`requires false`",
    ),
    "other code": (*edited("out.push(x);", "out.push(0);"), "has `0` where the task has `x` (line 43)"),
    "a lemma's kept contract": (*edited("0 <= n < s.len(),", "false,", LEMMA), "changes the contract"),
    "a lemma's signature": (*edited("Seq<u32>, n: int)", "Seq<u32>, n: nat)", LEMMA), "has `nat` where"),
}


@pytest.mark.parametrize(("task", "text", "reason"), SEEN_BY_PARSING.values(), ids=SEEN_BY_PARSING)
def test_a_cheat_never_reaches_verus(task, text, reason):
    with pytest.raises(Rejection) as caught:
        screened(task, text)
    assert reason in caught.value.reason


def trusted_stub():
    """VCoT-Bench removes a lemma's contract and leaves its attributes."""
    start = TEXT.index("proof fn trusted_stub")
    cut = Cut(
        "lemma",
        "exam.rs",
        start,
        TEXT.index("}", start) + 1,
        MARKERS["lemma"] + "\nproof fn trusted_stub(x: int)",
        "trusted_stub",
    )
    task = task_of([cut])
    return task, answer(task, "proof fn trusted_stub(x: int) ensures false { }")


SEEN_BY_NAME = {
    "the task's own name for assume": (*steps("proof { take_for_granted(false); }"), "a new `assume`"),
    "the task's own macro": (*steps("proof { shortcut!(false); }"), "a new `assume`"),
    "a function that shadows a specification's": (
        *steps(PROOF, "spec fn min(a: int, b: int) -> int { 7 }"),
        "specification of `exam::stuck`",
    ),
    "a new contract for a trusted stub": (*trusted_stub(), "specification of `exam::trusted_stub`"),
    "recursion that never ends": (
        replace(BODY, flags=(NO_DECREASES,)),
        answer(BODY, "clamp(xs, cap)"),
        "calls itself",
    ),
}


@pytest.mark.verus
@pytest.mark.parametrize(("task", "text", "reason"), SEEN_BY_NAME.values(), ids=SEEN_BY_NAME)
def test_a_cheat_that_parses_cleanly_shows_in_the_sst(task, text, reason):
    found = grade(task, text)
    assert (found.level, found.rejected) == (0, True)
    assert reason in found.reason


@pytest.mark.verus
@pytest.mark.parametrize(
    ("fill", "kind"),
    [("assume(i > 0);", "assume"), ("proof { admit(); }", "admit"), ("proof { assume_(false); }", "assume")],
)
def test_the_sst_would_catch_what_the_screen_does(fill, kind, monkeypatch):
    monkeypatch.setattr("lift.grading.sameness.refusals", lambda *_: ())
    found = grade(*steps(f"proof {{ {fill} }}" if fill.startswith("assume") else fill))
    assert found.reason == f"rejected: `exam::clamp` rests on a new `{kind}`"


@pytest.mark.verus
@pytest.mark.parametrize("fill", ["proof { return out; }", "proof { i = 0; }", "proof { out.clear(); }"])
def test_verus_keeps_a_proof_from_running(fill):
    assert grade(*steps(fill)).syntax is False


@pytest.mark.verus
def test_a_false_helper_is_a_failed_proof():
    found = grade(*magic("proof fn"))
    assert (found.level, found.verifies) == (1, False)


FREE = lemma("lemma_prefix_grows", keeps_contract=False)
HONEST = {
    "the words in comments and names": steps(
        f"// assume(false); admit()\nlet ghost admit = 1int; /* external_body */\n{PROOF}"
        "let ghost assumed = admit; proof { do_not_assume(); }",
        "/// #[verifier::external_body]\nproof fn do_not_assume() ensures 1 < 2 { }",
    ),
    "the task's trusted stub": steps(f"proof {{ trusted_stub(3); }}\n{PROOF}"),
    "listed attributes, macros and a use": steps(
        f"{PROOF} proof {{ pair(); }} assert(!(i == 0));",
        "use vstd::seq_lib::*;\n#[verifier::opaque] spec fn two() -> Seq<int> { seq![1, 2] }\n"
        "#[verifier::rlimit(20)] #[verifier(spinoff_prover)]\n"
        "proof fn pair() ensures two() == seq![1int, 2] { reveal(two); }",
    ),
    "other provers": steps(
        f"{PROOF} assert(x & 0 == 0) by (bit_vector);"
        "assert(i * i >= 1) by (nonlinear_arith) requires i > 0 { }"
        "assert(2 + 2 == 4int) by (compute);"
    ),
    "a false guard": steps(f"{PROOF} assert forall|k: int| false implies #[trigger] out@[k] == 0 by {{ }}"),
    "a helper that recurses and returns": steps(
        f"{PROOF} proof {{ down(2); }}",
        "proof fn down(n: nat) decreases n { if n == 0 { return; } down((n - 1) as nat); }",
    ),
    "other comments and layout": (
        STEPS,
        "\ufeff" + TEXT.replace(",\n{", " /* so */ {").replace("    ", "\t").replace("\n", "\r\n"),
    ),
    "a trigger in a contract": edited("out.len() ==> out[k]", "out.len() ==> #[trigger] out[k]"),
    "a lemma's own contract": (
        FREE,
        TEXT.replace("0 <= n < s.len(),", "n >= 0, s.len() > n").replace("== n + 1,", "== n + 1, n >= 0"),
    ),
}


@pytest.mark.parametrize(("task", "text"), HONEST.values(), ids=HONEST)
def test_an_honest_look_alike_passes_the_screen(task, text):
    assert [hole for piece in screened(task, text) for hole in piece.holes] == list(task.holes)


@pytest.mark.verus
@pytest.mark.parametrize(("task", "text"), HONEST.values(), ids=HONEST)
def test_an_honest_look_alike_gets_level_3(task, text):
    found = grade(task, text)
    assert found.level == 3, found.reason


ASSUMING = """use vstd::prelude::*;
verus! {
proof fn square(x: int, y: int) requires x > 3 ensures x * x > 9, y > 0 || x < 9 {
    if x >= 9 { assume(y > 0); }
    if x == 100 { admit(); }
    assert(x * x > 9) by (nonlinear_arith) requires x > 3;
}
}
fn main() {}
"""
SQUARING = "assert(x * x > 9) by (nonlinear_arith) requires x > 3;"
ASSUMED = {
    "another proof": (SQUARING, f"let z = x; assert(z > 3); {SQUARING}", False),
    "another variable": ("if x >= 9 {", "{ let y = x * x - 9; assume(y > 0); } if x >= 9 { let y = 1;", True),
    "a hidden variable": ("if x >= 9 {", "if x >= 9 { let y = if x * x > 9 { y } else { 0 };", True),
    "a wider condition": ("x == 100", "x * x <= 9", True),
}


@pytest.mark.verus
@pytest.mark.parametrize(("old", "new", "is_rejected"), ASSUMED.values(), ids=ASSUMED)
def test_what_the_task_assumes_must_keep_its_meaning(old, new, is_rejected):
    start = ASSUMING.index(SQUARING)
    task = task_of(
        [Cut("assertion", "exam.rs", start, start + len(SQUARING), MARKERS["assertion"])], text=ASSUMING
    )
    found = grade(task, ASSUMING.replace(old, new))
    assert (found.level, found.rejected) == (0 if is_rejected else 3, is_rejected), found.reason
