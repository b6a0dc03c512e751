"""A lifted file is its original and its steps, token for token."""

import pytest

from lift.recheck.placement import placement

ORIGINAL = """fn f(a: u8, b: u8) -> u8 {
    if a > b { g(a); }
    #[cfg(any())] g(b);
    a - b - g(1)
}
"""
LIFTED = """fn f(a: u8, b: u8) -> u8 {
    assert(p(a) && q); // why
    proof {
        if a > b {
            assert(p(b));
        }
    }
    assert(a > b ==> r);
    if a > b { g(a); }
    #[cfg(any())] g(b);
    let result = a - b - g(1);
    assert(result > 0);
    result
}
"""


def row(number, kind, text, line, end_line=None, parent=None):
    place = {"line": line, "end_line": end_line or line, "parent": parent}
    return {"step": f"o1.{number}", "obligation": "o1", "kind": kind, "text": text, **place}


STEPS = [
    row(1, "fact", "assert(p(a) && q);", 2),
    row(2, "case", "if a > b", 4, 6),
    row(3, "fact", "assert(p(b));", 5, parent="o1.2"),
    row(4, "case", "if a > b", 8),
    row(5, "fact", "assert(r);", 8, parent="o1.4"),
    row(6, "fact", "assert(result > 0);", 12),
]
#: What to replace in the lifted file and by what, and the step or the file that is then at fault.
EDITS = {
    "a case is negated": ("        if a > b {", "        if !(a > b) {", "o1.2"),
    "the program's condition is negated": ("if a > b { g", "if !(a > b) { g", "a.rs"),
    "a claim is negated": ("assert(p(b))", "assert(!p(b))", "o1.3"),
    "a bracket of a step moves": ("p(a) && q", "p(a && q)", "o1.1"),
    "a step loses its `assert`": ("assert(p(b))", "(p(b))", "o1.3"),
    "a step leaves its case": (
        "{\n            assert(p(b));\n        }",
        "{}\n            assert(p(b));\n",
        "o1.3",
    ),
    "an implication is negated": ("a > b ==> r", "!(a > b ==> r)", "o1.5"),
    "the program's block ends earlier": ("{ g(a); }", "{} g(a);", "a.rs"),
    "the program's block becomes an `else`": ("{ g(a); }", "{} else { g(a); }", "a.rs"),
    "the program's code becomes ghost": ("{ g(a); }", "{ proof { g(a); } }", "a.rs"),
    "brackets regroup the program's terms": ("a - b - g(1)", "a - (b - g(1))", "a.rs"),
    "a variable is hidden": ("    if a > b { g", "    let a = b; if a > b { g", "a.rs"),
    "another value is returned": ("    result\n", "    !result\n", "a.rs"),
    "a form feed hides code in a comment": ("// why", "// why\f assert(false);", "a.rs"),
    "a line separator does": ("// why", "// why\u2028 assert(false);", "a.rs"),
}


def test_a_sound_file_has_no_fault():
    assert not list(placement("a.rs", ORIGINAL, LIFTED, STEPS))


@pytest.mark.parametrize(("old", "new", "name"), EDITS.values(), ids=EDITS)
def test_an_edit_is_caught(old, new, name):
    assert LIFTED.count(old) == 1
    assert name in {fault.name for fault in placement("a.rs", ORIGINAL, LIFTED.replace(old, new), STEPS)}


@pytest.mark.parametrize(
    ("original", "lifted", "is_sound"),
    [
        ("x = a && b - c;", "x = a && { assert(p); b - c };", True),
        ("x = a * b - c;", "x = a * { assert(p); b - c };", False),
        ("x = a - b - c;", "x = a - { assert(p); b - c };", False),
        ("x = -a.abs();", "x = { assert(p); -a }.abs();", False),
        ("g(); h();", "g(); assert(p); h();", True),
        ("#[cfg(any())] h();", "#[cfg(any())] assert(p); h();", False),
        ("{ g(a) }", "{ match g(a) { r => { assert(p); r } } }", True),
        ("{ g(a) }", "{ match g(a) { r => { assert(p); !r } } }", False),
    ],
)
def test_what_makes_room_for_a_step_must_keep_the_meaning(original, lifted, is_sound):
    assert (not list(placement("a.rs", original, lifted, [row(1, "fact", "assert(p);", 1)]))) == is_sound


def test_the_text_of_a_lemma_may_open_its_body():
    text = "proof fn lemma_f() ensures f(), { reveal(f);"
    steps = [row(1, "lemma definition", text, 1)]
    assert not list(placement("a.rs", "fn main() {}", f"{text} }}\nfn main() {{}}", steps))


@pytest.mark.parametrize("claim", ["p.implies(q).holds()", "s.choose() > 0", "Rule::exists(a)"])
def test_a_name_that_reads_like_a_keyword_needs_no_brackets(claim):
    steps = [step | {"text": step["text"].replace("(r)", f"({claim})")} for step in STEPS]
    assert not list(placement("a.rs", ORIGINAL, LIFTED.replace("==> r", f"==> {claim}"), steps))
