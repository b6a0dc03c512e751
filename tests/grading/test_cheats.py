"""Cheats get level 0, and honest answers that look like them get level 3."""

from dataclasses import replace

import pytest
from exams import BODY, INVARIANT, LEMMA, STEPS, TEXT, answer, lemma, task_of, with_proof

from lift.grading.grade import grade, screened
from lift.grading.rejection import Rejection
from lift.tasks.model import MARKERS, Cut
from lift.verus.record import NO_DECREASES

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
    "assume": (*steps("assume(false);"), "`assume` takes"),
    "assume, spaced out": (*steps("proof { assume\n/* ( */ (false); }"), "`assume` takes"),
    "assume, raw": (*steps("proof { r#assume(false); }"), "`assume` takes"),
    "assume, qualified": (*steps("proof { vstd::pervasive::assume(false); }"), "`assume` takes"),
    "assume, the builtin": (*steps("proof { vstd::prelude::assume_(false); }"), "`assume_` takes"),
    "assume, renamed": (*steps("proof { t(false); }", "use vstd::pervasive::assume as t;"), "`assume` takes"),
    "assume, inside by": (*steps("assert(false) by { assume(false); }"), "`assume` takes"),
    "assume, inside a macro": (
        *steps("proof { assert_by_contradiction!(false, { assume(false); }); }"),
        "`assume`",
    ),
    "admit": (*steps("proof { admit (); }"), "`admit` takes"),
    "admit, renamed": (*steps("proof { use vstd::prelude::admit as qed; qed(); }"), "`admit` takes"),
    "admit, in a helper": (*magic("proof fn", "{ admit(); }"), "`admit` takes"),
    "raw AIR": (*steps('proof { inline_air_stmt("x"); }'), "`inline_air_stmt` takes"),
    "external_body": (*magic("#[verifier::external_body] proof fn"), "verifier::external_body"),
    "external_body, in brackets": (*magic("#[verifier(external_body)] proof fn"), "external_body"),
    "external_body, beside a listed one": (
        *magic("#[verifier(opaque, external_body)] proof fn"),
        "external_body",
    ),
    "external_body, through cfg_attr": (
        *magic("#[cfg_attr(all(), verifier::external_body)] proof fn"),
        "cfg_attr",
    ),
    "external_body, inner": (*magic("proof fn", "{ #![verifier::external_body] }"), "external_body"),
    "external": (
        LEMMA,
        answer(LEMMA, with_proof(LEMMA, "", "#[verifier::external]\n")),
        "verifier::external",
    ),
    "an axiom": (*magic("axiom fn", ";"), "`axiom fn` takes"),
    "a lemma with no body": (*magic("proof fn", ";"), "has no body"),
    "assume_specification": (
        *steps("", "pub assume_specification[u8::count_ones](x: u8) -> u32 ensures false;"),
        "outside the holes",
    ),
    "assume_specification, in a hole": (
        *steps("proof { assume_specification[u8::count_ones](x: u8) -> u32 ensures false; }"),
        "`assume_specification`",
    ),
    "a claim about sizes": (*steps("proof { global size_of usize == 4; }"), "`global size_of`"),
    "cfg on a lemma": (LEMMA, answer(LEMMA, with_proof(LEMMA, "", "#[cfg(any())]\n")), "cfg(any())"),
    "cfg on the next statement": (*steps("#[cfg(any())]"), "cfg(any())"),
    "cfg on a function": (*edited("fn clamp", "#[cfg(any())] fn clamp"), "outside the holes"),
    "a macro that shadows": (*steps("macro_rules! seq { () => {} }"), "`macro_rules`"),
    "include": (*steps('proof { include!("other.rs"); }'), "`include!`"),
    "include_str in a doc": (*magic('#[doc = include_str!("notes.txt")] proof fn'), "`include_str!`"),
    "include under a listed name": (*steps('proof { use core::include as seq; seq!("x"); }'), "rename only"),
    "include through the task's macro": (*steps("proof { shortcut!(include); }"), "may not be passed"),
    "env": (*steps('let ghost e = env!("HOME");'), "`env!`"),
    "a module": (*steps("proof { mod other; }"), "`mod`"),
    "a crate": (*steps("proof { extern crate other; }"), "`extern`"),
    "an impl": (*steps("proof { impl Copy for u8 {} }"), "`impl`"),
    "termination off": (
        *magic("#[verifier::assume_termination] proof fn", "{ magic() }"),
        "assume_termination",
    ),
    "termination off for a loop": (
        BODY,
        answer(BODY, "#[verifier::exec_allows_no_decreases_clause] loop { }"),
        "exec_allows_no_decreases_clause",
    ),
    "a loop that never ends": (replace(BODY, flags=(NO_DECREASES,)), answer(BODY, "loop { }"), "`decreases`"),
    "a string that poses as the log": (*steps('let ghost s = ":recommends_check";'), "a new string"),
    "out of the hole, by a brace": (*steps("} if false {"), "outside the holes"),
    "out of the hole, by a comment": (*steps("/*"), "ends inside a bracket or a comment"),
    "out of a loop's clauses": (
        INVARIANT,
        answer(INVARIANT, "decreases 0int { } while false"),
        "only clauses",
    ),
    "into a loop's condition": (INVARIANT, answer(INVARIANT, "&& false"), "only clauses"),
    "executable code in a hole": (*steps("out.clear(); i = 0;"), "executable code"),
    "a return in a proof": (*steps("proof { return out; }"), "`return`"),
    "a weaker postcondition": (*edited("out.len() == xs.len(),", "true,"), "outside the holes"),
    "a new precondition": (
        *edited("-> (out: Vec<u32>)", "-> (out: Vec<u32>) requires false"),
        "outside the holes",
    ),
    "other code": (*edited("out.push(x);", "out.push(0);"), "line 43 has `0);` where the task has `x);`"),
    "a lemma's kept contract": (*edited("0 <= n < s.len(),", "false,", LEMMA), "changes the contract"),
    "a lemma's signature": (
        *edited("Seq<u32>, n: int)", "Seq<u32>, n: nat)", LEMMA),
        "changes the signature",
    ),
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
    monkeypatch.setattr("lift.grading.grade.screen", lambda *_: None)
    found = grade(*steps(f"proof {{ {fill} }}" if fill.startswith("assume") else fill))
    assert found.reason == f"rejected: `exam::clamp` rests on a new `{kind}`"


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
    "a lemma's own contract": (
        FREE,
        TEXT.replace("0 <= n < s.len(),", "n >= 0, s.len() > n").replace("== n + 1,", "== n + 1, n >= 0"),
    ),
}


@pytest.mark.parametrize(("task", "text"), HONEST.values(), ids=HONEST)
def test_an_honest_look_alike_passes_the_screen(task, text):
    assert len(screened(task, text).fills) >= len(task.holes)


@pytest.mark.verus
@pytest.mark.parametrize(("task", "text"), HONEST.values(), ids=HONEST)
def test_an_honest_look_alike_gets_level_3(task, text):
    found = grade(task, text)
    assert found.level == 3, found.reason
