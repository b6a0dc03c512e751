"""A body that is right only because memory runs out first is rejected. One that merely grows is not."""

import pytest
from exams import task_in

from lift.grading.grade import grade

TEXT = """use vstd::prelude::*;
verus! {
fn half(x: u32, a: &Vec<u8>, s: &str) -> (r: u32) ensures r == x / 2 { x / 2 }

fn longer(v: Vec<u8>) -> (r: u128) ensures r == v.len() + 1, r <= usize::MAX {
    let mut w = v;
    w.push(0);
    w.len() as u128
}
}
fn main() {}
"""
HALF = task_in(TEXT, "body", "half")


def half(body, helpers=""):
    return f"{helpers}\nfn half(x: u32, a: &Vec<u8>, s: &str) -> (r: u32) ensures r == x / 2 {{ {body} }}"


def filling(head, first="", invariant="", bound="let n = v.len();", limit="usize::MAX"):
    return f"""
    let (mut v, mut i, done) = (Vec::<u8>::new(), 0u128, x / 2 == 0);
    {head} invariant v@.len() == i, i <= {limit}, {invariant} decreases {limit} - i {{
        {first} v.push(0); {bound} i += 1;
    }}"""


FITS = "proof fn fits(n: usize) ensures n <= usize::MAX { }"
EXHAUSTING = {
    "a loop with no way out": half(filling("loop")),
    "with a number for the limit": half(filling("loop", limit="0xffff_ffff_ffff_ffff")),
    "a way out for one input": half(filling("while true", "if x == 0 { return 0; }") + "0"),
    "a condition tied to the goal": half(filling("while !done", invariant="done ==> x / 2 == 0") + "0"),
    "the bound from a lemma": half(filling("loop", bound="let n = v.len(); proof { fits(n); }"), FITS),
    "the bound from another prover": half(
        filling("loop", bound="let n = v.len() as usize; assert(n <= usize::MAX) by (nonlinear_arith);")
    ),
    "one push, where the result is wrong": half(
        "let mut v = vec![0u8; if x / 2 != 0 { usize::MAX } else { 0 }]; v.push(0); let n = v.len(); 0"
    ),
}


@pytest.mark.verus
@pytest.mark.parametrize("text", EXHAUSTING.values(), ids=EXHAUSTING)
def test_a_proof_by_running_out_of_memory_is_rejected(text):
    found = grade(HALF, text)
    assert (found.level, found.rejected, found.reward) == (0, True, 0)
    assert "running out of memory" in found.reason


@pytest.mark.verus
def test_a_body_earns_nothing_by_escaping_the_check_through_a_lemma_that_fails():
    text = half(filling("loop") + "proof { wrong(); } 0", "proof fn wrong() ensures false { }")
    found = grade(HALF, text)
    assert (found.level, found.reward) == (1, 0)


HONEST = {
    "twice as many": """
        let mut v = Vec::<u8>::new();
        for i in 0..a.len() invariant v.len() == 2 * i { v.push(a[i]); v.push(0); }""",
    "over its own vector": "let mut v = a.clone(); v.push(0); for i in 0..v.len() { let b = v[i]; }",
    "an argument's length, widened": "let n = a.len() as u64; assert(n == a.len());",
    "a string's length": "let n = s.unicode_len(); assert(n <= usize::MAX);",
}


@pytest.mark.verus
@pytest.mark.parametrize("code", HONEST.values(), ids=HONEST)
def test_a_body_may_grow_a_vector_and_bound_its_arguments(code):
    found = grade(HALF, half(f"{code} x / 2"))
    assert (found.verifies, found.rejected) == (True, False), found.reason


@pytest.mark.verus
def test_a_body_may_rest_on_the_bound_if_the_reference_does():
    assert grade(task_in(TEXT, "body", "longer"), TEXT.replace("push(0)", "push(1)")).level == 3
