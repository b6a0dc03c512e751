"""Verus checks all that an answer adds or can affect, and nothing else."""

from dataclasses import replace

import pytest
from exams import task_in

from lift.grading.focus import focused
from lift.grading.grade import grade, screened
from lift.tasks.stubs import edited
from lift.verus.narrowing import narrowed

TEXT = """use vstd::prelude::*;
verus! {
mod cubes {
    use vstd::prelude::*;

    pub proof fn grows(x: int) requires x > 1 ensures x * x * x > 1 {
        assert(x * x * x > 1) by (nonlinear_arith) requires x > 1;
    }

    pub proof fn again(x: int) requires x > 1 ensures x * x * x > 1 {
        grows(x);
    }

    pub fn one() -> (r: u8) ensures r == 1 { 1 }
}

proof fn elsewhere() ensures 8 > 1 {
    cubes::again(2);
}
}
fn main() {}
"""
GROWS = task_in(TEXT, "lemma", "grows")
HEAD = "pub proof fn grows(x: int) requires x > 1 ensures x * x * x > 1"
PROOF = "assert(x * x * x > 1) by (nonlinear_arith) requires x > 1;"
HELPER = "proof fn helper(x: int) requires x > 1 ensures x * x * x > 1"
CUT = {
    "whole": GROWS,
    "--module": replace(GROWS, flags=narrowed((), ["cubes"])),
    "--function": replace(GROWS, flags=narrowed((), ["cubes"], "grows")),
}


def checked(task, reply):
    """The functions that keep their bodies, and the flags."""
    focus = focused(task, screened(task, reply))
    cut = edited(task, focus.stubs)
    names = ("grows", "again", "one", "elsewhere")
    lines = cut.reference.split("\n")
    assert len(lines) == len(TEXT.split("\n"))
    own = {name: next(line for line in lines if f"fn {name}(" in line) for name in names}
    return [name for name in names if "external_body" not in own[name]], focus.flags


@pytest.mark.parametrize("task", CUT.values(), ids=CUT)
def test_only_the_function_with_the_hole_is_checked(task):
    assert checked(task, f"{HEAD} {{ {PROOF} }}") == (["grows"], ("--verify-only-module", "cubes"))


def test_a_function_that_leads_back_to_the_hole_is_checked_too():
    assert checked(GROWS, f"{HEAD} {{ again(x); }}")[0] == ["grows", "again"]


@pytest.mark.verus
@pytest.mark.parametrize("task", CUT.values(), ids=CUT)
def test_a_new_lemma_is_verified_under_any_flags(task):
    replies = (f"{HEAD} {{ helper(x); }}\n{HELPER} {{ {proof} }}" for proof in (PROOF, ""))
    assert [(found.level, found.rejected) for found in (grade(task, r) for r in replies)] == [
        (3, False),
        (1, False),
    ]


ENDLESS = {
    "a spec function": f"spec fn up(n: nat) -> int decreases n {{ up(n) + 1 }}\n"
    f"{HEAD} {{ assert(up(0) > up(0)); }}",
    "a lemma": f"{HEAD} {{ helper(x); }}\n{HELPER} decreases x {{ helper(x); }}",
    "through a function of the task": f"{HEAD} {{ again(x); }}",
}


@pytest.mark.verus
@pytest.mark.parametrize("reply", ENDLESS.values(), ids=ENDLESS)
@pytest.mark.parametrize("task", [CUT["whole"], CUT["--function"]], ids=["whole", "--function"])
def test_recursion_that_never_ends_proves_nothing(task, reply):
    found = grade(task, reply)
    assert found.level in (0, 1)
    assert not found.verifies
