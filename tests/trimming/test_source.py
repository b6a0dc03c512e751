"""What may be removed from a source, and what is left of its layout."""

import re

import pytest

from lift.trimming.deletion import deletions, edited, offset_after, offset_before
from lift.trimming.lemmas import uncalled_lemmas
from lift.trimming.proposals import Home
from lift.trimming.removables import Proof, going_with
from lift.verus.source import Span, parse


def source_of(items):
    return parse(f"verus! {{\n{items}\n}}\n", "a.rs")


def proof_of(items):
    source = source_of(items)
    return Proof(source, source.functions[0])


def texts(proof, parts):
    return [proof.source.text[part.start : part.end] for part in proof.parts if part in parts]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("fn f() ensures p { let a = 1; g(a); assert(a > 0); }", ["assert(a > 0);"]),
        ("fn f() ensures p { proof { g(); } reveal(h); hide(h); }", ["proof { g(); }", "g();", "reveal(h);"]),
        ("fn f() ensures p { while c invariant a, b ensures d decreases n { } }", ["a", "b", "d"]),
        ("fn f() ensures p { let ghost a = 1; let tracked b = t(); }", ["let ghost a = 1;"]),
        ("fn f() ensures p { let ghost a = 1; g(Ghost(a)); }", []),
        ("fn f() ensures p { assert(x) == (i = 0); }", []),
        ("proof fn f() -> (r: int) ensures p { g(); if a { h() } else { k() } }", ["g();"]),
        ("proof fn f() ensures p { if a { g(); return; } }", ["g();"]),
        ("proof fn f() ensures p { if a { g() } }", ["if a { g() }", "g()"]),
        ("proof fn f() ensures p { assume(a); *t = g(); #[cfg(x)] h(); }", []),
        (
            "proof fn f() ensures p { assert forall|i| #[trigger] p(i) by {} }",
            ["assert forall|i| #[trigger] p(i) by {}"],
        ),
        ("proof fn f() ensures p { g(); admit(); }", []),
        ("proof fn test() { assert(a) by { assert(b); } g(); }", ["assert(b);", "g();"]),
    ],
)
def test_only_proof_is_removable(function, expected):
    proof = proof_of(function)
    assert texts(proof, set(proof.parts) - proof.fixed) == expected


def test_a_ghost_variable_goes_with_its_assignments_once_nothing_names_it():
    proof = proof_of("proof fn f() ensures p { let mut a = 0; a = a + 1; assert(a > 0); }")
    variable, assignment, assertion = proof.parts
    assert going_with(variable, set(proof.parts)) == going_with(assignment, set(proof.parts)) == set()
    assert going_with(variable, {variable, assignment}) == {variable, assignment}
    assert assertion.needs == [variable]


LAYOUTS = [
    ("a(); gone(); b();", "a(); b();"),
    ("\n  a(); // of a\n  gone(); // of gone\n  b();\n", "\n  a(); // of a\n  b();\n"),
    ("\n  a(); gone(); // of the line\n", "\n  a(); // of the line\n"),
    ("\n  // of both\n  gone();\n  b();\n", "\n  // of both\n  b();\n"),
    ("\n  // of gone\n  gone();\n  // of b\n  b();\n", "\n  // of b\n  b();\n"),
    ("\n  a();\n\n  // of both\n  gone();\n  gone();\n\n  b();\n", "\n  a();\n\n  b();\n"),
    ("\n  gone();\n\n  a();\n\n  gone();\n", "\n  a();\n"),
    ("\n  assert(x) by {\n    gone();\n  };\n", "\n  assert(x);\n"),
    ("assert forall|i| p(i) by { gone(); }", "assert forall|i| p(i) by { }"),
    ("if c { a(); } else { gone(); }", "if c { a(); }"),
    ("if c { a(); } else if gone { b(); }", "if c { a(); }"),
    ("match x { A => gone(), B => b() }", "match x { A => {}, B => b() }"),
    ("while c invariant gone, b, gone2 { }", "while c invariant b, { }"),
    (
        "\n  while c\n    invariant\n      gone, // why\n    decreases n,\n  { }\n",
        "\n  while c\n    decreases n,\n  { }\n",
    ),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("body", "expected"), LAYOUTS)
def test_what_stays_keeps_its_comments_and_layout(body, expected, line_end):
    def program(inside):
        return f"verus! {{\nproof fn f() ensures p {{{inside}}}\n}}\n".replace("\n", line_end)

    source = parse(program(body))
    parts = Proof(source, source.functions[0]).parts
    spans = [Span(p.start, p.end) for p in parts if re.match("(if )?gone", source.text[p.start :])]
    edits = deletions(source, spans)
    assert (text := edited(source.text, edits)) == program(expected)
    last = source.text.rindex("}")
    assert (offset_after(last, edits), offset_before(text.rindex("}"), edits)) == (text.rindex("}"), last)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("fn f() { gone(a()); } proof fn a() { b(); } proof fn b() { a(); }", ["a", "b"]),
        ("fn f() { gone(a()); a(); } proof fn a() { b(); } proof fn b() {}", []),
        ("fn f() {} proof fn unused() ensures p { unused(); } proof fn test() {}", ["unused"]),
        ("proof fn theorem() ensures p { gone(a()); } proof fn a() ensures p {} fn main() {}", ["a"]),
        ("fn f() { gone(a(), b()); } pub(crate) proof fn a() {} broadcast proof fn b() {}", []),
        ("fn f() { gone(a(), b()); } #[cfg(x)] proof fn a() {} impl T for S { proof fn b() {} }", []),
    ],
)
def test_a_private_lemma_goes_when_nothing_calls_it(items, expected):
    source = source_of(items)
    gone = [Span(*match.span()) for match in re.finditer(r"gone.*?;", source.text)]
    verified = {Home("a.rs", function.start) for function in source.functions}
    assert [f.name for f in uncalled_lemmas([source], verified, {"a.rs": gone}).values()] == expected
