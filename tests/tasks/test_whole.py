"""A `whole` task removes all proof, and what it leaves still compiles."""

import re
from pathlib import Path

import pytest

from lift.tasks.layout import task_of_texts
from lift.tasks.masking import Subject, mask
from lift.tasks.model import MARKERS, Task
from lift.verus.programs import Program, single_file
from lift.verus.record import run_verus

FORMS = (Path(__file__).parent / "ghosts.rs").read_text()


def whole(program: Program, bucket: str = "proof") -> Task:
    [task] = (task for task in mask(Subject(program), whole=True).tasks if task.bucket == bucket)
    assert task.restores
    return task


def shown(text: str) -> str:
    """A task's text on one line, with `?` for each marker."""
    return " ".join(re.sub("|".join(map(re.escape, MARKERS.values())), "?", text).split())


BODIES = {
    "a let that only proof uses": ("let ghost g = v@; v.pop(); assert(g.len() > 0);", "? v.pop(); ?"),
    "a let that only an invariant uses": (
        "let ghost g = v@; while c invariant g == v@, decreases n { }",
        "? while c ? decreases n { }",
    ),
    "neighbours are one hole": (
        "broadcast use a::b; let ghost g = 1; reveal(s); let h = Ghost(2); assert_seqs_equal!(a, b); b();",
        "? b();",
    ),
    "a wrapped value, with its assignments": (
        "let mut g: Ghost<int>= Ghost::<int>(0); a(); g = Ghost(g@ + 1); b(); assert(g@ == 1);",
        "? a(); ? b(); ?",
    ),
    "a wrapped value that code uses": (
        "let mut g = Ghost(0); assert(p); g = Ghost(1); a(g);",
        "let mut g = Ghost(0); ? g = Ghost(1); a(g);",
    ),
    "a call that gives a ghost value is code": (
        "let Ghost(g) = a(); let h = Ghost(1).b(); s.g = Ghost(2); assert(g);",
        "let Ghost(g) = a(); let h = Ghost(1).b(); s.g = Ghost(2); ?",
    ),
    "what a decreases needs, and what that needs": (
        "let ghost f = 1; let ghost x = 2; let ghost g = f; loop invariant x > 0, decreases g { }",
        "let ghost f = 1; ? let ghost g = f; loop ? decreases g { }",
    ),
    "a shadowed let": ("let ghost g = 1; let ghost g = 2; a(Ghost(g));", "? let ghost g = 2; a(Ghost(g));"),
    "a field or a new variable of the same name": (
        "let ghost g = 1; a(s.g); for g in 0..1 { a(g); } let g = 2; a(g); assert(p);",
        "? a(s.g); for g in 0..1 { a(g); } let g = 2; a(g); ?",
    ),
    "an update that compiles without": (
        "let ghost mut g = 0; proof { g = 1; } a(Ghost(g));",
        "let ghost mut g = 0; ? a(Ghost(g));",
    ),
    "a first value": (
        "let ghost g; proof { l(); let k = 1; if c { g = k; l(); } else { g = 2 } } a(Ghost(g));",
        "let ghost g; proof { ? let k = 1; if c { g = k; ? } else { g = 2 } } a(Ghost(g));",
    ),
    "a tracked value that was moved": (
        "let tracked mut t = m(); a(Tracked(t)); proof { l(); t = m(); } a(Tracked(t));",
        "let tracked mut t = m(); a(Tracked(t)); proof { ? t = m(); } a(Tracked(t));",
    ),
    "an assumption keeps its meaning": (
        "let ghost mut g = 0; proof { g = 1; l(); s.h@ = 2; assume(g == s.h@); l() }",
        "let ghost mut g = 0; proof { g = 1; ? s.h@ = 2; assume(g == s.h@); ? }",
    ),
    "arms and closures without braces": (
        "match c { A => assert(p), B => proof { l(); } C => a() } let k = |x: u8| proof { l(); };",
        "match c { A => { ? }, B => { ? } C => a() } let k = |x: u8| { ? };",
    ),
    "proof inside a value that stays": (
        "a(Ghost({ l(); let k = 1; if c { l(); k } else { 2 } })); assert(p);",
        "a(Ghost({ ? let k = 1; if c { ? k } else { 2 } })); ?",
    ),
    "a nested function": ("fn g() { assert(p); } assert(q);", "fn g() { ? } ?"),
    "a function nested in proof": ("proof { proof fn l() { assert(p); } l(); }", "?"),
}


@pytest.mark.parametrize(("body", "expected"), BODIES.values(), ids=BODIES)
def test_a_body_keeps_only_the_ghost_code_that_it_needs(body: str, expected: str) -> None:
    frame = "verus! { fn f() { %s } }"
    task = whole(single_file("p", frame % body + "\nverus! { fn z() { assert(z); } }"))
    assert shown(task.source) == frame % expected + " verus! { fn z() { ? } }"


def test_a_lemma_that_assumes_loses_the_rest_of_its_proof() -> None:
    frame = "verus! { proof fn l() ensures p { %s } fn z() { %s } }"
    body = "a(); if c { b(); return; } else if d { e(); } assume(p);"
    task = whole(single_file("p", frame % (body, "proof { l(); }")))
    assert shown(task.source) == frame % ("? if c { ? return; } else if d { ? } assume(p);", "?")


LEMMA = "proof fn l() ensures secret() { assert(q); }"
USER = "fn f() { proof { l(); } a(); }"
CONTRACTS = {
    "called by removed proof": (f"{LEMMA} {USER}", False),
    "with an empty body": (f"proof fn l() ensures secret() {{ }} {USER}", False),
    "through another helper": (
        f"{LEMMA} proof fn m() ensures r {{ l(); }} {USER.replace('l()', 'm()')}",
        False,
    ),
    "called by a theorem": (f"{LEMMA} proof fn m() ensures r {{ l(); }}", False),
    "imported": (f"mod m {{ pub(crate) {LEMMA} }} use m::l; {USER}", False),
    "public in a program": (f"pub {LEMMA} {USER} fn main() {{ }}", False),
    "nested": (f"fn f() {{ {LEMMA} proof {{ l(); }} a(); }}", False),
    "with a namesake elsewhere": (f"{LEMMA} {USER} mod m {{ proof fn l() ensures r {{ a(); }} }}", False),
    "public in a library": (f"pub {LEMMA} {USER}", True),
    "called by nothing": (LEMMA, True),
    "called by itself": ("proof fn l() ensures secret() { l(); }", True),
    "called by a main with nothing to prove": (f"{LEMMA} fn main() {{ proof {{ l(); }} }}", True),
    "named like a variable": (f"{LEMMA} fn f() {{ a(); assert(forall|l: int| l == l); }}", True),
    "whose namesake is called": (f"mod m {{ {LEMMA} }} proof fn l() ensures r {{ a(); }} {USER}", True),
    "called by text that stays": (f"{LEMMA} {USER} spec fn s() -> int {{ proof {{ l(); }} 1 }}", True),
    "broadcast": (f"broadcast {LEMMA} {USER}", True),
    "of a trait": (f"trait T {{ {LEMMA} }} {USER}", True),
}


@pytest.mark.parametrize(("items", "is_shown"), CONTRACTS.values(), ids=CONTRACTS)
def test_only_a_specification_keeps_its_contract(items: str, is_shown: bool) -> None:
    task = whole(single_file("p", f"verus! {{ {items} }}"))
    assert ("secret" in task.source, "assert(q)" in task.source) == (is_shown, False)


def test_a_removed_body_takes_its_helpers_contracts_along() -> None:
    text = f"verus! {{ {LEMMA} fn f() ensures r {{ let ghost g = 1; a(Ghost(g)); proof {{ l(); }} }} }}"
    task = whole(single_file("p", text), "codeproof")
    assert shown(task.source) == "verus! { ? proof fn l() { } fn f() ensures r { ? } }"


def test_an_exported_task_is_read_with_the_same_holes() -> None:
    task = whole(single_file("p", FORMS))
    assert task_of_texts(task.task_id, "p", task.source, task.reference).holes == task.holes


@pytest.mark.verus
def test_what_is_left_compiles() -> None:
    task = whole(single_file("p", FORMS))
    assert not re.search(r"before|count|assert\(|broadcast use|x & 1", task.source)
    program = task.filled(
        [hole.reference if hole.function == "fresh" else hole.placeholder for hole in task.holes]
    )
    assert run_verus(task.solved).ok and run_verus(program).solved
