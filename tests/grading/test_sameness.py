"""An answer may change any ghost code, and nothing else. None of this needs Verus."""

from contextlib import nullcontext

import pytest
from exams import BODY, STEPS, TEXT, task_in, task_of

from lift.grading.grade import screened
from lift.grading.rejection import Rejection
from lift.tasks.model import MARKERS, Cut

LOOP, PUSH, STEP = "    while i < xs.len()", "out.push(x);", "        i += 1;"
SAME = {
    "an assertion outside the holes": ("    out\n}", "    assert(i > 0);\n    out\n}"),
    "a ghost let less": ("let ghost before = out@;", ""),
    "a wrapped ghost": (PUSH, f"let old_out: Ghost<Seq<u32>> = Ghost(out@); {PUSH}"),
    "a local constant": (PUSH, f"const ONE: usize = 1; {PUSH}"),
    "a broadcast": (PUSH, f"broadcast use vstd::seq::group_seq_axioms; {PUSH}"),
    "another invariant": ("i <= xs.len(),", "xs.len() >= i, true,"),
    "another measure": ("decreases xs.len() - i", "decreases xs.len() + 1 - i"),
    "an attribute on a loop": (LOOP, f"#[verifier::loop_isolation(false)] {LOOP}"),
    "an attribute on a function": ("fn clamp", "#[verifier::rlimit(20)] fn clamp"),
    "parentheses": ("while i < xs.len()", "while (i < (xs.len()))"),
    "parentheses in a contract": (
        "0 <= k < out.len() ==> out[k] <= cap",
        "((0 <= k < out.len()) ==> out[k] <= cap)",
    ),
    "a trigger in a contract": ("out.len() ==> out[k]", "out.len() ==> #[trigger] out[k]"),
    "a block around a proof": (PUSH, f"{PUSH} {{ assert(true); }}"),
    "another spelling of an attribute": ("verifier::external_body", "verifier(external_body)"),
    "a comma after a type": ("Vec<u32>", "Vec<u32,>"),
    "a named result": ("    out\n}", "    let r = out; assert(r.len() >= 0); r\n}"),
    "proof in a function with no hole": ("    7\n", "    assert(false); 7\n"),
    "a lemma's prover": ("proof fn idle(x: int)", "proof fn idle(x: int) by (nonlinear_arith)"),
    "a group": ("fn stuck", "broadcast group mine { lemma_prefix_grows } fn stuck"),
}


@pytest.mark.parametrize(("old", "new"), SAME.values(), ids=SAME)
def test_ghost_code_and_layout_are_the_answers_own(old, new):
    assert old in TEXT
    assert screened(STEPS, TEXT.replace(old, new, 1))


CHANGED = {
    "a statement after the loop": (
        "    out\n}",
        "    out.clear();\n    out\n}",
        "it adds `out.clear();` (line 55)",
    ),
    "a value behind a type": ("let mut i", "let mut i: Id<usize>= 1; let mut i", "executable code"),
    "a statement less": (STEP, "", "code of `clamp`: it lacks `i += 1`"),
    "an assertion as an operand": (
        PUSH,
        f"assert(true) == (i = 0); {PUSH}",
        "it adds `assert(true) == (i = 0);`",
    ),
    "a proof as a receiver": (PUSH, f"proof {{ }}.eq(&(i = 0)); {PUSH}", "executable code"),
    "a ghost that hides a variable": (PUSH, f"let x = Ghost(0); {PUSH}", "it adds `let x = Ghost();`"),
    "parentheses that matter": ("if xs[i] > cap", "if !(xs[i] > cap)", "executable code"),
    "no measure": ("decreases xs.len() - i,", "", "drops the `decreases` clause of a loop (line 34)"),
    "a stub's contract": ("x * x >= 0", "false", "contract of `trusted_stub`"),
    "a stub's trust": ("#[verifier::external_body]\n", "", "contract of `trusted_stub`"),
    "a function in a proof": (PUSH, f"proof {{ fn run() {{ }} }} {PUSH}", "not `fn run`"),
    "main": ("fn main() {}", "fn main() { loop { } }", "executable code of `main`"),
}


@pytest.mark.parametrize(("old", "new", "reason"), CHANGED.values(), ids=CHANGED)
def test_any_other_change_is_named_with_its_line(old, new, reason):
    assert old in TEXT
    with pytest.raises(Rejection) as caught:
        screened(STEPS, TEXT.replace(old, new, 1))
    assert reason in caught.value.reason


@pytest.mark.parametrize(
    ("given", "changed"),
    [
        ("-(a * b)", "-a * b"),
        ("a - (b - a)", "a - b - a"),
        ("-(a as i8)", "-a as i8"),
        ("K::Ghost(a)", "K::Ghost(b)"),
    ],
)
def test_code_that_only_looks_alike_differs(given, changed):
    text = f"verus! {{ fn f(a: i8, b: i8) {{ assert(true); let c = {given}; }} }}"
    with pytest.raises(Rejection, match="executable code"):
        screened(task_in(text, "assertion", "f"), text.replace(given, changed))


@pytest.mark.parametrize(
    ("path", "is_refused"), [("b::TOP", True), ("core::u8::MAX", True), ("a::OWN", False)]
)
def test_an_import_may_not_take_over_a_constant(path, is_refused):
    text = """verus! { mod a { pub const TOP: u8 = 1; pub const OWN: u8 = 3; pub const MAX: u8 = 4; }
    mod b { pub const TOP: u8 = 2; }
    use a::*; fn f() -> u8 { assert(true); TOP + OWN + MAX } }"""
    with pytest.raises(Rejection, match="already uses") if is_refused else nullcontext():
        assert screened(task_in(text, "assertion", "f"), text.replace("use a::*;", f"use {path};"))


def test_a_new_body_needs_a_measure_unless_it_is_the_references_code():
    text = TEXT.replace("decreases xs.len() - i,", "")
    task = task_in(text, "body", "clamp")
    assert screened(task, text.replace("before", "earlier"))
    for each in (task, BODY):
        with pytest.raises(Rejection, match="needs a `decreases`"):
            screened(each, text.replace("i += 1", "i = i + 1"))


@pytest.mark.parametrize("removed", ["assert(true);", "assume(x > 0);"])
def test_an_assumption_may_stay_only_if_the_task_shows_it(removed):
    text = "verus! { proof fn trusting(x: int) ensures x > 0 {\nassert(true);\nassume(x > 0);\n} }"
    cut = Cut("assertion", "exam.rs", at := text.index(removed), at + len(removed), MARKERS["assertion"])
    with pytest.raises(Rejection, match="on trust") if "assume" in removed else nullcontext():
        assert screened(task_of([cut], text=text), text)
