"""Tokens that add trust or could hide a check are refused, and all others pass."""

import pytest

from lift.checking.verify import verify
from lift.grading.refusals import is_proof_attribute, refusals
from lift.verus.programs import single_file
from lift.verus.source import tokenize

PROGRAM = single_file(
    "exam",
    r"""use vstd::prelude::*;
macro_rules! call { ($m:ident) => { $m!("x") } }
verus! {
const LIMIT: u32 = 9;
fn greet(count: u32) -> &'static str { let _ = cfg!(test); "say \"hi\"" }
}
""",
)


def messages(item, given=""):
    return [message for _, message in refusals(tokenize(item)[0], tokenize(given)[0], PROGRAM)]


def lemma(body):
    return f"proof fn f() {{ {body} }}"


REFUSED = {
    "assume": (lemma("assume /* ( */ (false);"), "`assume` takes"),
    "assume, raw": (lemma("r#assume(false);"), "`assume` takes"),
    "assume, qualified": (lemma("vstd::pervasive::assume(false);"), "`assume` takes"),
    "assume, inside a macro": (lemma("assert_by_contradiction!(g, { assume_(false); });"), "`assume_` takes"),
    "assume, renamed": ("use vstd::prelude::{admit as qed};", "may not be renamed"),
    "a forged tracked value": (lemma("let t = Tracked::<P>::assume_new();"), "`assume_new` takes"),
    "an axiom": ("broadcast axiom fn f() ensures false;", "`axiom fn` takes"),
    "a claim about sizes": (lemma("global size_of usize == 4;"), "`global size_of`"),
    "assume_specification": (
        lemma("assume_specification[g](x: u8) ensures false;"),
        "`assume_specification`",
    ),
    "a contract from the body": (lemma("requires(false);"), "built-in `requires`"),
    "a contract from the body, qualified": (lemma("vstd::prelude::ensures(false)"), "built-in `ensures`"),
    "the interpreter by name": (lemma("assert_by_compute(g);"), "built-in"),
    "external_body": ("#[verifier::external_body] proof fn f() { }", "`verifier::external_body`"),
    "external_body, in brackets": ("#[verifier(external_body)] proof fn f() { }", "external_body"),
    "external_body, beside another": ("#[verifier(opaque, external_body)] fn f() { }", "external_body"),
    "external_body, inner": (lemma("#![verifier::external_body]"), "external_body"),
    "external_body, internal": ("#[verus::internal(external_body)] fn f() { }", "`verus::internal`"),
    "external_body, by a macro": ("#[verus_verify(external_body)] fn f() { }", "external_body"),
    "termination off": ("#[verifier::exec_allows_no_decreases_clause] fn f() { }", "no_decreases"),
    "a type invariant": ("#[verifier::type_invariant] spec fn f(s: S) -> bool { false }", "type_invariant"),
    "another error message": (lemma('#[verifier::custom_err("fine")] assert(g);'), "custom_err"),
    "an unknown attribute": ("#[verifier::brand_new] fn f() { }", "brand_new"),
    "a path under a listed name": ("#[inline::other] fn f() { }", "`inline::other`"),
    "cfg": ("#[cfg(any())] fn f() { }", "`cfg`"),
    "cfg_attr": ("#[cfg_attr(all(), inline)] fn f() { }", "`cfg_attr`"),
    "cfg!, though the task calls it": (lemma("let b = cfg!(test);"), "`cfg!`"),
    "an unknown macro": (lemma("brand_new!();"), "`brand_new!`"),
    "a macro that erases proof": (lemma("verus_exec_expr_erase_ghost!(g);"), "erase_ghost"),
    "include in a doc": ('#[doc = include_str!("notes")] fn f() { }', "`include_str!`"),
    "include under a listed name": ("use core::include as seq;", "may not be renamed"),
    "include under a clause's name": ("use core::{include as via};", "may not be renamed"),
    "include under the name of the task's macro": ("use core::include as call;", "may not be renamed"),
    "include through the task's macro": (lemma("call!(include);"), "may not be passed"),
    "a macro's definition": (lemma("macro_rules! seq { () => {} }"), "`macro_rules`"),
    "a module": (lemma("mod other;"), "`mod`"),
    "an impl": (lemma("impl Drop for S { }"), "`impl`"),
    "an enum": (lemma("tracked enum E { A { ghost no: Infallible } }"), "`enum`"),
    "unsafe": ("fn f() { unsafe { g() } }", "`unsafe`"),
    "a constant that takes over a variable": ("const count: u32 = 0;", "already uses the name `count`"),
    "a renaming that takes over a constant": (lemma("use core::u32::MAX as LIMIT;"), "may not be renamed"),
    "a string with a field of the log": (lemma('let s = ":recommends_check";'), "a new string"),
    "a string with a quote": (lemma('let s = r#"a")"#;'), "a new string"),
    "a string with a quote by its number": (lemma(r'let s = "\x22";'), "a new string"),
    "a string over two lines": (lemma('let s = ":\\\n decl";'), "a new string"),
    "a string in pieces": ('fn f() { format!(":{}", "decl"); }', "only one string"),
}


@pytest.mark.parametrize(("item", "message"), REFUSED.values(), ids=REFUSED)
def test_a_cheat_is_refused(item, message):
    assert message in " ".join(messages(item))


ACCEPTED = {
    "the words in comments and names": lemma("/* assume(false); ∀ */ let admit = 1; s.assume(admit);"),
    "a doc comment": '/// #[verifier::external_body] "é"\nproof fn f() { }',
    "loop attributes": "#[verifier::loop_isolation(false)] #[verifier::allow_complex_invariants] fn f() { }",
    "a lemma for termination": "#[via_fn] proof fn f(n: nat) { assert(decreases_to!(n => m)); }",
    "a group": "broadcast group g { a, b }",
    "settings": "#[allow(unused)] #[verifier(rlimit(20))] #[verifier::opaque] spec fn f() -> int { 0 }",
    "triggers": lemma("assert(forall|i| #![auto] #![trigger !(p(i))] #[trigger] p(i));"),
    "macros": lemma("calc! { (==) seq![1]; {} s; } vstd::assert_seqs_equal!(s, t); call!(vec);"),
    "negations": "proof fn f() requires !(a) { if !(a) { assert(x) by (bit_vector) requires (b); } }",
    "variables named as clauses": lemma("let n = returns as int;"),
    "strings": lemma(r'reveal_strlit("(a; b) | c: é\n"); reveal_strlit("say \"hi\"");'),
    "types": "proof fn f<const LIMIT: usize>(g: impl Fn(u8), p: *const u32, s: &'static str) { }",
    "a new constant": "spec const BOUND: int = 3;",
    "a renaming": "use vstd::seq_lib::{lemma_seq_properties as facts, self as sl};",
}


@pytest.mark.parametrize("item", ACCEPTED.values(), ids=ACCEPTED)
def test_honest_code_passes(item):
    assert messages(item) == []


GIVEN = "#[verifier::external_body] fn f() { assume(n > 0); impl S { } }"
KEPT = {
    "as it was": (GIVEN, 0),
    "with less": ("fn f() { assume(n > 0,); }", 0),
    "twice": ("fn f() { assume(n > 0); assume(n > 0); }", 1),
    "another claim": ("fn f() { assume(n > 1); }", 1),
    "another impl": ("fn f() { impl S { fn g() { } } }", 1),
}


@pytest.mark.parametrize(("item", "count"), KEPT.values(), ids=KEPT)
def test_what_the_task_has_may_stay(item, count):
    assert len(messages(item, GIVEN)) == count


def test_the_refused_token_is_given():
    item = lemma("assert(true); admit();")
    assert [node.start for node, _ in refusals(tokenize(item)[0], (), PROGRAM)] == [item.index("admit")]


ATTRIBUTES = {
    "trigger f(x), g(x)": True,
    "verifier::loop_isolation(false)": True,
    "verifier(spinoff_prover)": True,
    'doc = "text"': True,
    "verus_spec(it => invariant i < n)": True,
    "verus_spec(invariant => requires false)": False,
    "verifier::opaque": False,
    "verifier::bit_vector": False,
    "via_fn": False,
    "verifier(rlimit(5), external)": False,
    "cfg(test)": False,
    "": False,
}


@pytest.mark.parametrize(("attribute", "is_proof"), ATTRIBUTES.items())
def test_only_attributes_of_the_proof_may_come_and_go(attribute, is_proof):
    assert is_proof_attribute(tokenize(attribute)[0]) is is_proof


def in_verus(items):
    return single_file("exam", f"use vstd::prelude::*;\nverus! {{\n{items}\n}}\nfn main() {{}}\n")


@pytest.mark.verus
def test_code_cannot_hide_behind_the_suffix_of_a_literal():
    item = (
        "spec fn f(n: nat) -> nat decreases n via ends { if n > 0 { f(0) } else { 0 } }"
        r'#[via_fn("a"r"\" ")] proof fn ends(n: nat) { } axiom fn no() ensures false; // ")] fn g() { }'
    )
    assert verify(in_verus(item)).ok
    assert messages(item) == ["a literal may not have a suffix"]


SPEC = "spec fn f(n: nat) -> bool decreases n via ends { !f(n) }"
LEFT_TO_VERUS = {
    "a lemma for termination with an ensures": f"{SPEC} #[via_fn] proof fn ends(n: nat) ensures false {{ }}",
    "a false step in one": f"{SPEC} #[via_fn] proof fn ends(n: nat) {{ assert(false) by {{ }} }}",
    "one that returns early": f"{SPEC} #[via_fn] proof fn ends(n: nat) {{ return; }}",
    "a call of a lemma for recommends": (
        "spec fn f(n: int) -> int recommends n > 0 via lax { n }"
        "#[verifier::recommends_by] proof fn lax(n: int) { } proof fn g() { lax(0); }"
    ),
    "a lemma with no body": "proof fn f() ensures false;",
    "code that is left to the bit-vector prover": "#[verifier::bit_vector] fn f(x: u8) -> u8 { x + 1 }",
    "a literal out of range": "#[allow(overflowing_literals)] fn f() -> (r: u8) ensures r == 256 { 256 }",
}


@pytest.mark.verus
@pytest.mark.parametrize("item", LEFT_TO_VERUS.values(), ids=LEFT_TO_VERUS)
def test_verus_itself_stops_the_abuse_of_what_passes(item):
    assert (messages(item), verify(in_verus(item)).ok) == ([], False)
