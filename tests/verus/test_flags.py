"""The flags that a program's source shows it to need."""

import pytest

from lift.verus.flags import LIBRARY, NO_DECREASES, OLD_MUT_REFS, foreseen
from lift.verus.programs import single_file
from lift.verus.record import adapted, run_verus

MAIN, LOOP = "fn main() {}", "{ let mut i = 0u8; while i < 9 DECREASES { i += 1; } }"
ENDLESS, ENDING = LOOP.replace("DECREASES", ""), LOOP.replace("DECREASES", "decreases 9 - i")
ROWS = {
    "a program that needs none": (f"{MAIN} fn f() {ENDING}", []),
    "no main": (f"fn f() {ENDING}", [LIBRARY]),
    "a loop without decreases": (f"{MAIN} fn f() {ENDLESS}", [NO_DECREASES]),
    "a for loop": (f"{MAIN} fn f() {{ for i in 0..3u8 {{}} }}", []),
    "a loop that Verus does not read": (f"{MAIN} #[verifier::external_body] fn f() {ENDLESS}", []),
    "a loop that is allowed not to end": (
        f"{MAIN} #[verifier::exec_allows_no_decreases_clause] fn f() {ENDLESS}",
        [],
    ),
    "a bare reference": (f"{MAIN} fn f(v: &mut Vec<u8>) ensures v.len() >= 0 {{}}", [OLD_MUT_REFS]),
    "one inside old": (f"{MAIN} fn f(v: &mut Vec<u8>) ensures old(v).len() >= 0 {{}}", []),
    "one in a comment": (f"{MAIN} fn f(v: &mut Vec<u8>) ensures true /* v.len() */ && true {{}}", []),
    "all three": (
        f"fn f(v: &mut Vec<u8>) ensures v@.len() >= 0 {ENDLESS}",
        [LIBRARY, OLD_MUT_REFS, NO_DECREASES],
    ),
}


def program(items):
    return single_file("flags", f"use vstd::prelude::*;\nverus! {{ {items} }}\n")


@pytest.mark.parametrize(("items", "flags"), ROWS.values(), ids=ROWS)
def test_a_flag_is_foreseen(items, flags):
    assert list(foreseen(program(items))) == flags


@pytest.mark.verus
@pytest.mark.parametrize(("items", "flags"), ROWS.values(), ids=ROWS)
def test_verus_runs_once_and_would_have_asked_for_the_same(items, flags, monkeypatch):
    runs = []
    assert adapted(program(items), lambda each: runs.append(each) or run_verus(each)).ok
    assert len(runs) == 1
    monkeypatch.setattr("lift.verus.record.foreseen", lambda _: ())
    assert list(adapted(program(items), run_verus).flags) == flags
