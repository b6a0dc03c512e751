"""What the specifications of `programs/loose.rs` leave open."""

import pytest

from lift.audit import checks
from lift.audit.case import Subject
from lift.audit.examine import examine
from lift.audit.experiments.changes import changes
from lift.audit.experiments.shapes import Shape
from lift.verus.programs import load_program, single_file
from lift.verus.types import VEC, Type

OURS = [*map(checks.name_of, checks.OF_SPECIFICATIONS), "narrow-precondition"]
CASES = {
    "upper_bound": ("warning loose-specification", "the value of `r`"),
    "open_length": ("warning loose-specification", "how many elements `final(out)` has"),
    "same_total": ("warning loose-specification", "how many elements `r` has"),
    "Span::widen": ("warning loose-specification", "the value of `final(self).start`"),
    "text::one_way": ("warning loose-specification", "which variant `r` is"),
    "trusted": ("warning loose-specification", "the value of `r`"),
    "any_index": ("note loose-specification", "which of several values `r` has"),
    "any_order": ("note loose-specification", "the order of `r`"),
    "idle_unless_found": ("note loose-specification", "the value of `r.1`"),
    "scratch_space": ("note loose-specification", "anything about `final(room)`"),
    "generic": ("note not-checked", "could not try"),  # Z3 finds no result at another type.
    "has_zero": ("warning vacuous-exists", "over an implication"),
    "all_pairs_ordered": ("warning narrow-precondition", "v@[0] == v@[1]"),
    "only_empty": ("warning narrow-precondition", "v@.len() == 0"),
    "only_four": ("warning narrow-precondition", "n == 4"),
    "parsed": ("warning placeholder-definition", "has one value"),
    "forgotten": ("warning placeholder-definition", "has one value"),
    "anything": ("note placeholder-definition", "has one value"),
    "is_near": ("note placeholder-definition", "ignores `b`"),
}


def ours(findings):
    return [found for found in findings if found.check in (*OURS, "not-checked")]


@pytest.mark.parametrize("function", CASES)
def test_what_is_left_open(findings_of, function):
    (found,) = [f for f in ours(findings_of("loose")) if f.place.function == function]
    assert f"{found.severity} {found.check}" == CASES[function][0]
    assert CASES[function][1] in found.message


def test_no_other_function_is_reported(findings_of):
    assert {found.place.function for found in ours(findings_of("loose"))} == set(CASES)


def test_without_verus_both_results_meet_the_specification(findings_of):
    (found,) = [f for f in ours(findings_of("loose")) if f.place.function == "upper_bound"]
    given, first, second, why = found.evidence.splitlines()
    assert given == "Input: a = 7, b = 7"
    results = {int(line.rpartition(" = ")[2]) for line in (first, second)}
    assert len(results) == 2
    assert results <= set(range(14, 29))
    assert why == "The function was not run, as running is off."


def test_a_change_stays_within_the_type():
    byte = Shape(Type("u8"))
    found = [each for change in changes((255, 0), Shape(Type(VEC), byte), []) for each in change.samples]
    assert (254, 0) in found
    assert all(0 <= element <= 255 for each in found for element in each)


@pytest.mark.verus
def test_a_finding_has_what_the_function_returns_and_a_checked_proof(programs):
    found = examine(Subject(load_program(programs / "loose.rs")), with_verus=True, only=OURS).findings
    by_name = {each.place.function: each for each in found}
    assert {name: f"{each.severity} {each.check}" for name, each in by_name.items()} == {
        name: case[0] for name, case in CASES.items()
    } | {"generic": "note loose-specification"}
    assert {name for name, each in by_name.items() if not each.proof} == {"has_zero", "forgotten"}
    assert all(each.proof.checked for each in found if each.proof)
    second_lines = {
        "upper_bound": "The function gives: r = 14",
        "same_total": "The function gives: r = [5, 1]",
        "Span::widen": "The function gives: final(self) = Span { start: 7, end: 2 }",
        "text::one_way": "The function gives: r = None",
        "trusted": "The function gives: r = 8",
    }
    assert {name: by_name[name].evidence.splitlines()[1] for name in second_lines} == second_lines


@pytest.mark.verus
@pytest.mark.parametrize("may_run", [True, False])
def test_trusted_code_runs_only_with_leave_and_cannot_write_outside_its_folder(tmp_path, may_run):
    mark = tmp_path / "mark"
    text = f"""use vstd::prelude::*;
verus! {{
#[verifier::external_body]
fn touch() {{ let _ = std::fs::write("{mark}", ""); }}
fn f(a: u8) -> (r: u16) ensures a < r < a + 9 {{ touch(); a as u16 + 1 }}
}}
fn main() {{}}
"""
    (found,) = examine(Subject(single_file("p", text)), with_verus=True, only=OURS, may_run=may_run).findings
    assert ("The function gives" in found.evidence) == may_run
    assert not mark.exists()
