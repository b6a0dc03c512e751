"""Each row: a piece of the original, the same piece now, and what `--against` says."""

import pytest

from lift.audit.case import Subject
from lift.audit.examine import examine
from lift.verus.programs import single_file


def compare(before, after):
    original, program = (
        single_file(name, f"verus! {{\n{text}\n}}") for name, text in (("a", before), ("b", after))
    )
    checks = ["changed-code", "changed-specification"]
    return examine(Subject(program, original=original), with_verus=False, only=checks).findings


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        ("x + 1", "x  /* one */ +\r\n1", True),
        ("g(x)", "assert(x > 0); let ghost y = x; proof { h(y); } g(x)", True),
        ("g(x)", "let y = Ghost(x); g(x)", True),
        ("while x < 3 { x += 1; }", "while (x < 3) invariant x <= 3, decreases 3 - x { x += 1; }", True),
        ("for i in 0..x { g(i); }", "for i in it: 0..x invariant i < x { g(i); }", True),
        ("if x > 0 { g(x); }", "if x > 0 { g(x); } else { assert(x == 0); }", True),
        ("g(x)", "let r = g(x); assert(r > 0); r", True),
        ("return g(x);", "let r: u8 = g(x); assert(r > 0); return r;", True),
        ("match x { 0 => 1, _ => g(x), }", "match x { 0 => { assert(x == 0); 1 } _ => g(x) }", True),
        ("match x { _ => 1 }", "let r = match x { _ => 1 }; assert(r > 0); r", True),
        ("if let Some(y) = x { y } else { 0 }", "let r = if let Some(y) = x { y } else { 0 }; r", True),
        ("a && !g(x)", "a && { proof { h(); } !g(x) }", True),
        ("a && b || c", "a && { b || c }", False),
        ("a * b + c", "(a * b) + (c)", True),
        ("a * b + c", "a * (b + c)", False),
        ("a - b - c", "a - (b - c)", False),
        ("!a && b", "!(a && b)", False),
        ("g(a, b)", "g((a, b))", False),
        ("x < 3", "x <= 3", False),
        ("g(x)", "let y = x; g(x)", False),
        ("h(g(x), g(1), 2)", "h({ let r = g(x); assert(r > 0); r }, { let r = g(1); r }, 2)", True),
        ("h(g(x), 2)", "h({ let r = g(x); h(r, 1); r }, 2)", False),
        ("g(x)", "let r = g(x); h(); r", False),
        ("g(x); h(x)", "h(x); g(x)", False),
        ('g("a b")', 'g("a  b")', False),
    ],
)
def test_code(before, after, is_same):
    found = compare(*(f"fn f(x: u8) {{ {body} }}" for body in (before, after)))
    assert [(f.severity, f.check) for f in found] == ([] if is_same else [("error", "changed-code")])


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("fn f() requires a, b {}", "pub fn f() requires b, (a), decreases n {}", []),
        (
            "fn f() ensures forall|i| v[i] > k {}",
            "fn f() ensures forall|i| #[trigger] v@[i] > (k as int) {}",
            [],
        ),
        ("fn f() {}", "fn f() {} proof fn helper() {} spec fn g() -> int { 1 }", []),
        ("fn f() requires a {}", "fn f() requires a, b {}", ["error"]),
        ("fn f() ensures a, b {}", "fn f() ensures a {}", ["error"]),
        ("fn f() ensures a {}", "fn f() requires a {}", ["error"]),
        ("fn f() ensures (a ==> b) ==> c {}", "fn f() ensures a ==> b ==> c {}", ["error"]),
        ("fn f(x: u8) {}", "fn f(x: u16) {}", ["error"]),
        ("spec fn g() -> int { 1 }", "spec fn g() -> int { 2 }", ["error"]),
        ("spec fn g() -> int { g() }", "spec fn g() -> int { proof { assert(p); } g() }", []),
        (
            "spec fn g() -> int { match x { _ => 1 } }",
            "spec fn g() -> int { match x { _ => { proof {} 1 } } }",
            [],
        ),
        ("spec fn g() -> int { 1 }", "spec fn g() -> int { proof {} 2 }", ["error"]),
        ("const N: u8 = 1;", "const N: u8 = 2;", ["error"]),
        ("struct S { a: u8 }", "struct S { a: i8 }", ["error"]),
        ("proof fn l() ensures a {}", "proof fn l() ensures b {}", ["warning"]),
        ("proof fn l() ensures a {}", "proof fn l() ensures a { assert(a); }", []),
        ("fn f() {} fn g() {}", "fn f() {}", ["error"]),
        ("fn f() {}", "fn f() {} fn g() {}", ["warning"]),
    ],
)
def test_specifications_and_items(before, after, expected):
    assert [f.severity for f in compare(before, after)] == expected


def test_an_assumption_in_a_proof_of_termination_is_not_taken_for_a_step():
    program = single_file(
        "a", "verus! { spec fn g(n: int) -> int decreases n { proof { assume(false); } g(n) } }"
    )
    (found,) = examine(Subject(program), with_verus=False, only=["unproved-assumption"]).findings
    assert (found.severity, found.place.function) == ("error", "g")


def test_the_evidence_is_the_lines_that_differ():
    (found,) = compare("fn f() {\n g(1);\n h();\n}", "fn f() {\n assert(p);\n g(2);\n h();\n}")
    assert found.place.line == 4
    assert found.evidence.splitlines()[1:] == ["  - line 3: g(1);", "  + line 4: g(2);"]
