"""Wrong specifications of `programs/subtle.rs` that only concrete inputs show, and each one's strength."""

import pyarrow.parquet as pq
import pytest

import lift
from lift.audit import checks
from lift.audit.case import Subject
from lift.audit.examine import examine
from lift.verus.programs import load_program, single_file

OURS = checks.names_of([*checks.OF_CONTRACT, *checks.OF_SPECIFICATIONS, *checks.OF_RUNS])
OURS.append("contradictory-axioms")

FROM_LOGS = {
    "min_cost": ("warning loose-specification", "named for an optimum"),
    "any_negative": ("warning loose-specification", "the value of `r`"),
    "two_letters": ("warning loose-specification", "the value of `r`"),
    "only_from_main": ("warning loose-specification", "the value of `r`"),
    "count": ("warning placeholder-definition", "is 0 whatever its arguments, by induction"),
    "hundreds": ("warning placeholder-definition", "is 0 wherever `digit_sum` may be called"),
    "cheap": ("warning contradictory-axioms", "cannot hold together"),
    "no_element_fits": ("error contradictory-precondition", "no arguments meet"),
}
FROM_RUNNING = {
    "zero_for_none": ("warning loose-specification", "which of several values `r` has"),
    "shortest_stay": ("warning loose-specification", "always gives the least `r`"),
    "square_root": ("warning never-returns", "does not end"),
    "wrong_distance": ("error broken-trust", "breaks this postcondition"),
    "core::num::signum": ("error broken-trust", "breaks this postcondition"),
}


def assert_reported(findings, expected):
    grave = [each for each in findings if each.check in OURS and each.severity != "note"]
    assert sorted((each.place.function, f"{each.severity} {each.check}") for each in grave) == sorted(
        (name, verdict) for name, (verdict, _) in expected.items()
    )
    assert all(expected[each.place.function][1] in each.message for each in grave)


@pytest.fixture(scope="module")
def examined(programs):
    subject = Subject(load_program(programs / "subtle.rs"))
    return examine(subject, with_verus=True, only=OURS, with_strength=True)


def test_what_the_logs_alone_show(findings_of):
    unchanged = {"never_written": ("warning loose-specification", "`final(from)")}  # Only running shows that.
    assert_reported(findings_of("subtle"), FROM_LOGS | unchanged)


def test_an_input_comes_from_main(findings_of):
    (found,) = [f for f in findings_of("subtle") if f.place.function == "only_from_main"]
    assert found.evidence.startswith("Input: code = 1828385\n")


@pytest.mark.verus
def test_what_running_adds(examined):
    assert_reported(examined.findings, FROM_LOGS | FROM_RUNNING)
    notes = {each.place.function for each in examined.findings if "leaves a choice" in each.message}
    assert notes == {"any_split", "never_written"}
    unproved = {
        f.place.function for f in examined.findings if f.place.line and not (f.proof and f.proof.checked)
    }
    assert unproved == {"cheap", "square_root"}


@pytest.mark.verus
def test_broken_trust_names_the_input_the_result_and_the_clause(examined):
    (found,) = [each for each in examined.findings if each.place.function == "core::num::signum"]
    given, result, clause = found.evidence.splitlines()
    assert (given, result) == ("Input: x = 0", "The function gives: r = 0")
    assert clause.endswith(": r == if x < 0 { -1int } else { 1 }")


@pytest.mark.verus
def test_strength_orders_specifications_by_what_they_reject(examined):
    by_name = {each.function.function: each for each in examined.strengths}
    names = ("promises_nothing", "two_letters", "any_negative", "minus_one")
    none, bound, loose, exact = (by_name[name].value for name in names)
    assert 0 == none < bound < loose < exact == 1
    assert by_name["minus_one"].mutants == by_name["minus_one"].mutants_rejected > 0


TIE = """use vstd::prelude::*;
verus! {
fn min_by_second(a: (u8, u8), b: (u8, u8)) -> (r: u8)
    ensures (r == a.0 && a.1 <= b.1) || (r == b.0 && b.1 <= a.1),
{ if a.1 <= b.1 { a.0 } else { b.0 } }
}
fn main() {}
"""


@pytest.mark.verus
def test_a_tie_is_no_missed_optimum():
    (found,) = examine(Subject(single_file("tie", TIE)), with_verus=True, only=OURS).findings
    assert (found.check, found.severity) == ("loose-specification", "note")


STEP = """use vstd::prelude::*;
verus! {{
fn next(n: u8) -> (r: u16) ensures {} {{ let r = n as u16 + 1; assert(r > n); r }}
}}
fn main() {{}}
"""


@pytest.mark.verus
def test_strength_is_stored_beside_the_findings_and_on_the_tasks(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "exact.rs").write_text(STEP.format("r == n + 1"))
    (folder / "loose.rs").write_text(STEP.format("n < r < n + 9"))
    lift.audit_inputs([folder], tmp_path / "audit", runner=lift.Runner(jobs=0))
    rows = pq.read_table(tmp_path / "audit" / "strength.parquet").to_pylist()
    strengths = {row["program"]: row["strength"] for row in rows if row["function"] == "next"}
    assert 0 < strengths["loose"] < strengths["exact"] == 1
    lift.mask_programs([folder], tmp_path / "tasks", whole=True, runner=lift.Runner(jobs=0))
    tables = (pq.read_table(path) for path in (tmp_path / "tasks" / "data").rglob("*.parquet"))
    assert {(row["program"], row["strength"]) for t in tables for row in t.to_pylist()} == set(
        strengths.items()
    )


@pytest.mark.verus
def test_a_proof_is_checked_in_a_module_that_has_another_name_than_its_file(tmp_path):
    (tmp_path / "main.rs").write_text('#[path = "file.rs"]\nmod other;\nfn main() {}\n')
    (tmp_path / "file.rs").write_text(STEP.format("n < r < n + 9"))
    (found,) = examine(Subject(load_program(tmp_path / "main.rs")), with_verus=True, only=OURS).findings
    assert found.proof.checked


@pytest.mark.parametrize(("main", "is_reported"), [("", False), ("fn main() {}", True)])
def test_a_library_need_not_call_its_public_lemmas(main, is_reported):
    text = f"verus! {{\npub proof fn offered(x: int) ensures x < x + 1 {{}}\n{main}\n}}\n"
    found = examine(Subject(single_file("p", text)), with_verus=False, only=["uncalled-lemma"]).findings
    assert bool(found) == is_reported


UNUSED_PARTS = """use vstd::prelude::*;
verus! {
fn table(n: u8) -> (r: Vec<u8>) ensures r.len() == 2, r[1] == n { vec![0, n] }
fn lookup(n: u8) -> (r: u8) ensures r == n { table(n)[1] }
fn uncalled_table(n: u8) -> (r: Vec<u8>) ensures r.len() == 2, r[1] == n { vec![0, n] }
fn if_even(n: u8) -> (r: (bool, Vec<u8>)) ensures r.0 == (n % 2 == 0), r.0 ==> r.1@ =~= seq![n] {
    (n % 2 == 0, vec![n])
}
}
fn main() {}
"""


@pytest.mark.verus
def test_a_part_that_nothing_needs_is_only_a_note():
    found = examine(Subject(single_file("parts", UNUSED_PARTS)), with_verus=True, only=OURS).findings
    assert {each.place.function: each.severity for each in found} == {
        "table": "note",
        "uncalled_table": "warning",
        "if_even": "note",
    }
