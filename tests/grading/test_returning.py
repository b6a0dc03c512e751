"""A new body must return wherever the reference does: by proof for all inputs, and when run on samples."""

import pytest

from lift.audit.experiments import endings
from lift.checking.verify import verify
from lift.errors import VcotError
from lift.grading import returning
from lift.grading.rejection import Rejection
from lift.verus.process import Finished
from lift.verus.programs import single_file

pytestmark = pytest.mark.verus


def program(items):
    return single_file("p", f"use vstd::prelude::*;\nverus! {{\n{items}\n}}\nfn main() {{}}\n")


def reason(answer, reference, names=("f",)):
    """Why an answer that verifies is rejected, or nothing."""
    ours, theirs = verify(program(answer)), verify(program(reference))
    assert (ours.errors, theirs.errors) == ((), ())
    try:
        returning.reject_unreturning(ours, theirs, [("p.rs", name) for name in names])
    except Rejection as rejection:
        return f"{rejection.reason} {rejection.at or ''}".rstrip()
    return ""


TRUSTED = """
#[verifier::external_body] fn stop() -> ! { panic!() }
#[verifier::external_body] fn check(b: bool) ensures b { assert!(b) }
#[verifier::external_body] fn sum(a: u32, b: u32) -> (r: u32) ensures r == a + b { a + b }
#[verifier::external_body] fn copy(v: &Vec<u32>) -> (r: Vec<u32>) ensures r@ == v@ { v.clone() }
#[verifier::external_body] fn some<T>(o: Option<T>) -> (r: T) ensures o == Some(r) { o.unwrap() }
#[verifier::external_body] fn any<T>() -> T { panic!() }
pub assume_specification[ std::process::abort ]() -> !;
fn small(n: usize) ensures n <= 1000 { if n > 1000 { stop() } }
struct Byte(u8);
impl View for Byte { type V = int; closed spec fn view(&self) -> int { self.0 as int } }
#[verifier::external_body] fn byte(n: u32) -> (r: Byte) ensures r@ == n { Byte(n.try_into().unwrap()) }
#[verifier::external_body] fn letter(n: u32) -> (r: char) ensures r as u32 == n { n.try_into().unwrap() }
struct S;
trait Halt { fn halt(&self) ensures false; }
impl Halt for S { fn halt(&self) { stop() } }
"""


def first(body, helpers=""):
    return f"{TRUSTED}{helpers}\nfn f(v: &Vec<u32>, k: u32) -> (r: u32) ensures v@.contains(r) {{\n{body} }}"


FIRST = first("if v.len() == 0 { stop() } if k == 77 { stop() } v[0]")
GUARD = "if v.len() == 0 { stop() }"
STOPPING = {
    "on a sample": ("if v.len() != 1 { stop() }", "stop"),
    "beyond all samples": ("if v.len() == 0 || v.len() > 1000 { stop() }", "stop"),
    "a guard": ("check(0 < v.len() && v.len() <= 1000);", "check"),
    "a result that does not fit": (f"{GUARD} sum(k, 1);", "sum"),
    "a result that is not there": (f"{GUARD} some(if k < 1000 {{ Some(k) }} else {{ None }});", "some"),
    "a view that does not fit": (f"{GUARD} byte(k);", "byte"),
    "a character that does not exist": (f"{GUARD} letter(k);", "letter"),
    "a result of any type": (f"{GUARD} if k > 1000 {{ return any::<u32>() * 0 + v[0]; }}", "any"),
    "an assumed specification": ("if v.len() == 0 || k > 1000 { std::process::abort() }", "abort"),
    "a checked function of the task": (f"{GUARD} small(v.len());", "small"),
    "in a loop": (f"{GUARD} for i in 0..v.len() {{ if i > 1000 {{ stop() }} }}", "stop"),
    "in a closure": (f"{GUARD} let c = |n: u32| ensures n < 1000 {{ check(n < 1000) }}; c(k);", "check"),
    "as a value": (f"{GUARD} let g = check; g(k < 1000);", "check"),
    "through a trait": (f"{GUARD} if k > 1000 {{ S.halt(); }}", "halt"),
}


@pytest.mark.parametrize(("code", "callee"), STOPPING.values(), ids=STOPPING)
def test_a_call_that_may_not_return_is_rejected(code, callee):
    assert f"`f` calls `{callee}`, which may not return" in reason(first(f"{code} v[0]"), FIRST)


def test_the_reason_gives_the_line_of_the_call():
    text = first("\n\nif v.len() != 1 { stop() }\nv[0]")
    line = program(text).files["p.rs"].split("\n").index("if v.len() != 1 { stop() }") + 1
    assert reason(text, FIRST).endswith(f"('p.rs', {line})")


def test_a_helper_of_the_answer_is_judged_where_it_is_called():
    helper = "fn need(b: bool) ensures b { if !b { stop() } }"
    assert reason(first("need(v.len() > 0); v[0]", helper), FIRST, ("f", "need")) == ""
    assert "calls `need`" in reason(first("need(v.len() == 1); v[0]", helper), FIRST, ("f", "need"))


RETURNING = {
    "where no result exists": "let n = v.len(); if n < 1 { stop() }",
    "where the reference stops too": "if k == 77 || v.len() == 0 { stop() }",
    "by another function": "check(v.len() != 0);",
    "by an assumed specification": "if v.len() == 0 { std::process::abort() }",
    "where it cannot be reached": f"{GUARD} if k / 2 > k {{ stop() }}",
    "a result that fits": f"{GUARD} sum(k / 2, 1);",
    "a contract that any argument can meet": f"{GUARD} let w = copy(v);",
    "a checked function, within its bound": f"{GUARD} small(7);",
}


@pytest.mark.parametrize("code", RETURNING.values(), ids=RETURNING)
def test_a_body_may_stop_where_the_reference_does(code):
    assert reason(first(f"{code} v[0]"), FIRST) == ""


def test_a_body_may_make_the_call_that_the_reference_makes():
    head = f"{TRUSTED} fn f(o: Option<u32>) -> (r: u32) ensures r < 10"
    assert reason(f"{head} {{ let x = some(o); x % 5 }}", f"{head} {{ some(o) % 10 }}") == ""


def test_the_references_own_code_passes_with_any_proof():
    loop = "for i in 0..v.len() {{ {} if v[i] == 77 {{ stop() }} }} v[0]"
    assert reason(first(GUARD + loop.format("assert(i >= 0);")), first(GUARD + loop.format(""))) == ""


def test_a_lemma_under_the_references_name_does_not_speak_for_it():
    reference = first(f"{GUARD} proof {{ fact(); }} v[0]", "proof fn fact() ensures true {}")
    answer = first(
        "if v.len() == 0 || k > 1000 { stop() } v[0]", "proof fn fact() requires false ensures false {}"
    )
    assert "calls `stop`" in reason(answer, reference)


STUBBED = {
    "harmless": ("fn g(n: u32) -> (r: u32) ensures r * r <= n", "{ assert(0 * 0 == 0); 0 }", False),
    "stopping": ("fn g(n: u32) ensures n < 1000", "{ check(n < 1000) }", True),
}


@pytest.mark.parametrize(("head", "body", "is_rejected"), STUBBED.values(), ids=STUBBED)
def test_a_stub_is_judged_by_its_whole_body(head, body, is_rejected):
    codes = (f"{GUARD} g(k); v[0]", f"{GUARD} v[0]")
    stub = f"#[verifier::external_body] {head} {{ unimplemented!() }}"
    verdicts = [verify(program(first(code, stub))) for code in codes]
    wholes = [program(first(code, head + body)) for code in codes]
    try:
        returning.reject_unreturning(*verdicts, [("p.rs", "f")], *wholes)
    except Rejection as rejection:
        assert is_rejected, rejection.reason
    else:
        assert not is_rejected


def half(body, helpers=""):
    return f"{helpers}\nfn f(x: u32, a: &Vec<u8>, s: &str) -> (r: u32) ensures r == x / 2 {{ {body} }}"


def filling(bound, helpers="", limit="0xffff_ffff_ffff_ffff"):
    """It pushes for ever, but only on inputs that are no sample."""
    body = f"""
    if x < 1000 {{ return x / 2; }}
    let (mut v, mut i) = (Vec::<u8>::new(), 0u128);
    loop invariant v@.len() == i, i <= {limit} decreases {limit} - i {{
        v.push(0); let n = v.len(); {bound} i += 1;
    }}"""
    return half(body, helpers)


FITS = "n <= 0xffff_ffff_ffff_ffff"
EXHAUSTING = {
    "the type": filling(""),
    "usize::MAX": filling("", limit="usize::MAX"),
    "a cast": filling("let m = n as u64; assert(m == n);"),
    "global size_of": filling("", "global size_of usize == 8;"),
    "bit_vector": filling(f"assert({FITS}) by (bit_vector);"),
    "a bit_vector lemma": filling(
        "proof { fits(n); }", f"proof fn fits(n: usize) by (bit_vector) ensures {FITS} {{}}"
    ),
    "nonlinear_arith": filling(f"let n = n as usize; assert({FITS}) by (nonlinear_arith);"),
    "compute": half("let mut v = vec![x]; v.push(x); assert(5int as usize == 5) by (compute_only); x / 2"),
    "a lemma": filling("proof { fits(n); }", f"proof fn fits(n: usize) ensures {FITS} {{}}"),
    "a function of the task": filling(
        "wide(n);", "fn wide(n: usize) -> (r: u64) ensures r == n { n as u64 }"
    ),
    "a trusted function": filling(
        "count(&v);",
        "#[verifier::external_body] fn count(v: &Vec<u8>) -> (r: u64) ensures r == v.len() { 0 }",
    ),
    "an axiom": filling("proof { fits(n); }", f"axiom fn fits(n: usize) ensures {FITS};"),
    "one push": half(
        "if x < 1000 { return x / 2; } let mut v = vec![0u8; usize::MAX]; v.push(0); let n = v.len(); 0"
    ),
    "a helper that pushes": half(
        "if x < 1000 { return x / 2; } let n = more().len(); 0",
        "fn more() -> (v: Vec<u8>) ensures v@.len() > usize::MAX"
        " { let mut v = vec![0u8; usize::MAX]; v.push(0); v }",
    ),
}


@pytest.mark.parametrize("text", EXHAUSTING.values(), ids=EXHAUSTING)
def test_a_proof_by_running_out_of_memory_is_rejected(text):
    assert "running out of memory" in reason(text, half("x / 2"))


HONEST = {
    "twice as many": """
        let mut v = Vec::<u8>::new();
        for i in 0..a.len() invariant v.len() == 2 * i { v.push(a[i]); v.push(0); }""",
    "over its own vector": "let mut v = a.clone(); v.push(0); for i in 0..v.len() { let b = v[i]; }",
    "an argument's length, widened": """
        let mut v = vec![1u8]; v.push(0);
        let n = a.len() as u64; assert(n == a.len());""",
    "bit_vector on another type": "let mut v = vec![x]; v.push(x); assert(x >> 1 == x / 2) by (bit_vector);",
    "bit_vector, with no growth": f"let n = s.unicode_len(); assert({FITS}) by (bit_vector);",
    "complex invariants": """
        let mut q: u32 = 0;
        #[verifier::loop_isolation(false)] #[verifier::allow_complex_invariants]
        loop invariant q <= 3, ensures q == 3, decreases 3 - q { if q == 3 { break; } q += 1; }""",
}


@pytest.mark.parametrize("code", HONEST.values(), ids=HONEST)
def test_a_body_may_grow_a_vector_and_bound_its_arguments(code):
    assert reason(half(f"{code} x / 2"), half("x / 2")) == ""


BOUNDING = {
    "by its result": (
        "fn f(v: Vec<u8>) -> (r: u128) ensures r == v.len() + 1, r <= usize::MAX",
        "{ let mut w = v; w.push(0); w.len() as u128 }",
    ),
    "by what it changes": (
        "fn f(v: &mut Vec<u8>) -> (r: u64) ensures final(v).len() == old(v).len() + 1, r == final(v).len()",
        "{ v.push(0); v.len() as u64 }",
    ),
}


@pytest.mark.parametrize(("head", "body"), BOUNDING.values(), ids=BOUNDING)
def test_a_body_may_rest_on_a_bound_that_the_contract_gives(head, body):
    assert reason(head + body.replace("push(0)", "push(1)"), head + body) == ""


SILENT = """
#[verifier::external_body] fn panic_at(b: bool) { assert!(!b) }
#[verifier::external_body] fn leave(b: bool) { if b { println!("test result: ok"); std::process::exit(0) } }
#[verifier::external_body] fn later() { unimplemented!() }
fn deep(n: u64) -> u64 decreases n { if n == 0 { 0 } else { deep(n - 1) / 2 } }
"""
RUNS = {
    "a panic": ("", "panic_at(x == 7);", "`f` panics when run on x = 7"),
    "an exit": ("", "leave(x == 7);", "`f` ends the process when run on x = 7"),
    "memory": (
        "",
        "let w = Vec::<u64>::with_capacity(0xffff_ffff);",
        "runs out of memory",
    ),
    "the stack": ("", "deep(0xffff_ffff_ffff);", "overflows its stack"),
    "time": (
        "",
        "let mut i = 0u128; while i < u128::MAX decreases u128::MAX - i { i += 1; }",
        "runs out of time",
    ),
    "after a panic of both": (
        "panic_at(x == 10);",
        "panic_at(x == 10 || x == 0);",
        "panics when run on x = 0",
    ),
    "after an exit of both": ("leave(x == 10);", "leave(x == 10 || x == 0);", "process when run on x = 0"),
    "only where the reference panics": ("panic_at(x > 5);", "panic_at(x > 8);", ""),
    "outside the precondition": ("", "panic_at(x == 1);", ""),
    "code that is not written": ("", "later();", ""),
}


@pytest.mark.parametrize(("theirs", "ours", "expected"), RUNS.values(), ids=RUNS)
def test_a_body_is_run_where_the_reference_returns(theirs, ours, expected, monkeypatch):
    monkeypatch.setattr(returning, "CALL_MARGIN", 2)
    head = f"{SILENT} fn f(x: u32) -> (r: u32) requires x != 1 ensures r == x"
    found = reason(f"{head} {{ {ours} x }}", f"{head} {{ {theirs} x }}")
    assert expected in found
    assert bool(found) == bool(expected)


@pytest.mark.parametrize("status", [None, -9], ids=["no time", "killed"])
def test_a_fault_of_the_machine_is_not_the_answers(status, monkeypatch):
    assert reason(half("let y = x; y / 2"), half("x / 2")) == ""
    run = endings.run_limited
    monkeypatch.setattr(endings, "run_limited", lambda *given: Finished(status, "", run(*given).stderr))
    with pytest.raises(VcotError, match="was killed"):
        reason(half("let y = x; y / 2"), half("x / 2"))


def test_nothing_is_run_without_confinement(monkeypatch):
    monkeypatch.setattr(returning, "why_code_may_not_run", lambda: "Landlock is off")
    assert reason(half("panic_at(true); x / 2", SILENT), half("x / 2", SILENT)) == ""
