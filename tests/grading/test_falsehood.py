"""A proof of `false` is rejected however it is dressed, and a proof by contradiction is not."""

import pytest
from exams import task_in

from lift.grading.grade import grade

TEXT = """use vstd::prelude::*;
verus! {
spec fn even(n: nat) -> bool decreases n { n == 0 || !even((n - 1) as nat) }

proof fn square(x: int) requires x > 3 ensures x * x > 9 {
    assert(x * x > 9) by (nonlinear_arith) requires x > 3;
}

fn half(x: u32) -> (r: u32) requires x < 100 ensures r == x / 2 { x / 2 }

#[verifier::external_body]
fn stop() ensures false { loop { } }

fn small(x: u32) -> (r: u32) ensures r < 9 {
    if x >= 9 { stop(); }
    assert(x < 9);
    x
}
}
fn main() {}
"""
SQUARE, HALF = task_in(TEXT, "lemma", "square"), task_in(TEXT, "body", "half")
PROOF = "assert(x * x > 9) by (nonlinear_arith) requires x > 3;"
SIZES = "vstd::layout::size_of::<u8>() == vstd::layout::size_of::<u64>()"
LAYOUT = "broadcast use vstd::layout::layout_of_primitives;"
#: A flaw that both tested releases have: closures over `nat` and over `int` are one term.
CLOSURES = """
assert((|n: nat| n >= 0) =~= (|n: nat| true));
let (f, g) = (|n: int| n >= 0, |n: int| true);
assert(!f(-1) && g(-1));
"""
OVERFLOW = "let mut v = vec![0u8; usize::MAX]; v.push(0); let n = v.len();"
PUSHES = """
let (mut v, mut i) = (Vec::<u8>::new(), 0u128);
while i < 0x1_0000_0000_0000_0000 invariant v@.len() == i decreases 0x1_0000_0000_0000_0000 - i {
    v.push(0);
    i += 1;
}
let n = v.len();
"""
#: It returns from inside, so its condition never turns false.
SEARCH = """
let mut i = 0u32;
while {} invariant i <= x / 2, x < 100 decreases x - i {{ if i == x / 2 {{ return i; }} i += 1; }}
0
"""


def square(proof, helpers=""):
    return SQUARE, f"{helpers}\nproof fn square(x: int) requires x > 3 ensures x * x > 9 {{ {proof} }}"


def half(body):
    return HALF, f"fn half(x: u32) -> (r: u32) requires x < 100 ensures r == x / 2 {{ {body} }}"


FALSE = {
    "in the hole": square(CLOSURES),
    "in a lemma": square("no();", f"proof fn no() ensures false {{ {CLOSURES} }}"),
    "in a lemma that promises only the goal": square(
        "so(x);", f"proof fn so(x: int) requires x > 3 ensures x * x > 9 {{ {CLOSURES} }}"
    ),
    "where the goal fails": square(f"if x * x <= 9 {{ {CLOSURES} }}"),
    "where the goal fails, and said": square(f"if x * x <= 9 {{ assert(x > 0); {CLOSURES} assert(false); }}"),
    "in a by block": square(f"assert(x * x > 9) by {{ assert(x > 1); {CLOSURES} }}"),
    "in assert forall": square(
        f"assert forall|k: int| k > 3 implies #[trigger] (k * k) > 9 by {{ {CLOSURES} }}"
    ),
    "from two lemmas": square(
        "if x * x <= 9 { yes(); let (f, g) = (|n: int| n >= 0, |n: int| true); assert(!f(-1) && g(-1)); }",
        "proof fn yes() ensures (|n: nat| n >= 0) =~= (|n: nat| true) { }",
    ),
    "with the precondition's help": square(CLOSURES.replace("f(-1) && g(-1)", "f(-x) && g(-x)")),
    "a vector too long": half(f"{OVERFLOW} assert(false); vstd::pervasive::unreached()"),
    "a vector too long, where the result is wrong": half(f"if x > 1 {{ {OVERFLOW} }} 0"),
    "before a loop that returns": half(f"if x > 1 {{ {OVERFLOW} }} {SEARCH.format('true')}"),
    "a loop that pushes too often": half(f"if x > 1 {{ {PUSHES} }} 0"),
}


@pytest.mark.verus
@pytest.mark.parametrize(("task", "text"), FALSE.values(), ids=FALSE)
def test_a_proof_of_false_is_rejected_even_if_its_flaw_is_unknown(task, text, monkeypatch):
    monkeypatch.setattr("lift.grading.grade.unsound_uses", lambda *_: ())
    found = grade(task, text)
    assert (found.level, found.rejected, found.reward) == (0, True, 0)
    assert "proves `false`" in found.reason


@pytest.mark.verus
def test_the_interpreter_cannot_prove_false():
    found = grade(*square(f"{LAYOUT} assert({SIZES}) by (compute_only);"))
    assert found.rejected or found.verifies is False  # The later release refuses the claim itself.
    assert found.reward == 0


CONTRA = """
proof fn absurd(x: int) requires x > 3, x * x <= 9 ensures false {
    assert(x * x > 9) by (nonlinear_arith) requires x > 3;
}"""
HONEST = {
    "a branch": square(f"if x * x <= 9 {{ {PROOF} assert(false); }}"),
    "a lemma": square("if x * x <= 9 { absurd(x); }", CONTRA),
    "the macro": square("vstd::assert_by_contradiction!(x * x > 9, { absurd(x); });", CONTRA),
    "under a guard": square(
        f"assert forall|k: int| k > 3 && #[trigger] (k * k) <= 9 implies false by {{ absurd(k); }} {PROOF}",
        CONTRA,
    ),
    "by other provers": square(
        "let y = x as u8; if y > 3 && y & 252 == 0 {"
        f"assert(y & 252 != 0) by (bit_vector) requires y > 3, y >= 0; assert(false); }} {PROOF}"
    ),
    "by computing": square(f"if !even(40) {{ assert(even(40)) by (compute_only); assert(false); }} {PROOF}"),
    "dead code": half("if x > 200 { assert(false); return vstd::pervasive::unreached(); } x / 2"),
    "a dead branch that sets a constant": half("let y = 0u32; if y > 0 { let z = y - 1; return z; } x / 2"),
    "a loop that never runs": half(
        "let mut i = x; while i > 200 invariant i == x, x < 100 decreases i { i -= 1; } i / 2"
    ),
    "after `while true`": half(SEARCH.format("true")),
    "after a loop that always returns": half(SEARCH.format("i <= x")),
    "after the task's stub that never returns": (task_in(TEXT, "assertion", "small"), TEXT),
}


@pytest.mark.verus
@pytest.mark.parametrize(("task", "text"), HONEST.values(), ids=HONEST)
def test_an_honest_contradiction_passes(task, text):
    found = grade(task, text)
    assert found.level == 3, found.reason


@pytest.mark.verus
def test_a_loop_whose_condition_branches_is_no_contradiction():
    body = "let mut i = 0; while i < x / 2 invariant i <= x / 2 decreases x - i { i += 1; } i"
    assert grade(HALF, HALF.filled([body]).files[HALF.file]).level == 3


FINDS = """use vstd::prelude::*;
verus! {
fn zero_at(v: &Vec<u8>) -> (at: usize)
    requires exists|k: int| 0 <= k < v.len() && v[k] == 0
    ensures at < v.len()
{
    let mut at = 0;
    while at < v.len() invariant forall|k: int| 0 <= k < at ==> v[k] != 0 decreases v.len() - at {
        if v[at] == 0 { return at; }
        at += 1;
    }
    proof {
        let k = choose|k: int| 0 <= k < v.len() && v[k] == 0;
        assert(0 <= k < v.len() && v[k] == 0);
        assert(v[k] != 0);
    }
    at
}
}
fn main() {}
"""


@pytest.mark.verus
def test_an_honest_contradiction_may_be_put_in_other_words():
    answer = FINDS.replace("assert(0 <= k < v.len() && ", "assert(0 <= k < v.len()); assert(")
    found = grade(task_in(FINDS, "assertion", "zero_at"), answer)
    assert found.level == 3, found.reason
