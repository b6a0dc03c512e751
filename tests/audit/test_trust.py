"""What the proofs of `programs/trusting.rs` rest on."""

from importlib import import_module

import pytest

import lift
from lift.audit.case import Subject
from lift.audit.examine import examine
from lift.audit.table import TRUST
from lift.smt.script import commands
from lift.tables import read_rows
from lift.verus.encoding.owners import broadcast_by
from lift.verus.programs import load_program
from lift.verus.runs import load_run

RESTS_ON = {
    "uses_one_of_two": [("axiom", "cost_is_positive", [])],
    "uses_the_other": [("axiom", "cost_is_small", [])],
    "at_second_hand": [("axiom", "cost_is_small", ["uses_the_other"])],
    "one_of_two_assumptions": [("assume", "assume(a > 1);", [])],
    "from_the_library": [("axiom", "vstd::seq::axiom_seq_push_len", [])],
    "few_ones": [("assume_specification", "core::num::count_zeros", [])],
    "through_a_trait": [("external_body", "<u8 as Meter>::read", ["<Self as Meter>::read"])],
    "spins": [("no_decreases", "spins", [])],
    "calls_unknown_code": [("undeclared_external", "x.swap_bytes()", [])],
    "stops_honestly": [("external_body", "stop", [])],
    "absurd": [("axiom", "too_good", [])],
}


def test_the_table_has_what_is_used_and_not_what_is_in_scope(audit_runs, tmp_path):
    lift.audit_inputs([audit_runs / "trusting"], tmp_path, verify=False, runner=lift.Runner(jobs=0))
    found = {}
    for row in read_rows(tmp_path / "trust.parquet", TRUST):
        found.setdefault(row["function"], []).append((row["kind"], row["item"], row["through"]))
        assert (row["item_line"] is None) == row["item"].startswith("vstd::")
    assert found == RESTS_ON


def test_explain_shows_it_for_the_function_at_a_line(audit_runs):
    text = lift.explain_proofs(audit_runs / "trusting", line=42).text
    assert text[text.index("The proof of") :].splitlines() == [
        "The proof of at_second_hand rests on:",
        "  axiom: cost_is_small at trusting.rs:18, through uses_the_other",
    ]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (6, "trusts this contract for code that it does not see"),
        (88, "nothing shows that the function ends"),
        (101, "this call of unknown code"),
        (106, "ignores this item"),
        (110, "recursion through this type"),
        (116, "`unsafe impl`"),
        (59, "only if what the program trusts elsewhere"),
    ],
)
def test_each_form_of_trust_is_reported_once(findings_of, line, words):
    assert sum(f.place.line == line and words in f.message for f in findings_of("trusting")) == 1


def test_a_function_that_is_only_allowed_not_to_end_is_left_alone(findings_of):
    assert not [found for found in findings_of("trusting") if found.place.function == "ends_all_the_same"]


def test_false_is_an_error_but_not_by_contradiction_or_after_a_call_that_stops(findings_of):
    found = [(f.place.function, f.severity) for f in findings_of("trusting") if f.check == "proves-false"]
    assert found == [("absurd", "error")]


def test_the_source_alone_shows_what_is_declared(programs):
    subject = Subject(load_program(programs / "trusting.rs"))
    found = examine(subject, with_verus=False, only=["unproved-assumption"]).findings
    assert {6, 106, 110, 116} <= {each.place.line for each in found}


@pytest.mark.verus
@pytest.mark.parametrize("name", ["audit/weak_specs", "audit/trusted_forms", "grade/false_lemmas"])
def test_the_reference_cases(reference_data, name):
    path = reference_data.parent / "cases" / f"{name}.rs"
    if not path.is_file():
        pytest.skip("needs the folder `cases` beside the reference datasets")
    subject = Subject(load_program(path))
    found = examine(subject, with_verus=True).findings
    if any(f.check == "does-not-compile" and "new_assuming_finite" in f.message for f in found):
        pytest.skip("this release's vstd has dropped the flawed function that the case calls")
    named = {
        (f.place.function or "").rpartition("::")[2]
        for f in found
        if f.check not in ("leap", "uncalled-lemma")
    }
    functions = {word.partition("(")[0] for word in path.read_text().split() if "(" in word}
    assert {each for each in functions if each.startswith(("bad_", "from_"))} <= named
    assert named
    assert not [each for each in named if each.startswith("good_")]


def test_the_table_has_unchecked_implementations_that_run_with_no_call(audit_runs, tmp_path):
    lift.audit_inputs([audit_runs / "implicit"], tmp_path, verify=False, runner=lift.Runner(jobs=0))
    rows = read_rows(tmp_path / "trust.parquet", TRUST)
    drop, clone = (
        ("external_body", "<Guard as Drop>::drop", 7),
        ("external_body", "<Item as Clone>::clone", 16),
    )
    assert {r["function"]: (r["kind"], r["item"], r["item_line"]) for r in rows if r["item_file"]} == {
        "drops": drop,
        "calls_one_that_drops": drop,
        "drops_a_field": drop,
        "drops_a_hidden_field": drop,
        "clones_a_vector": clone,
        "clones_in_generic_code": clone,
        "clones_what_verus_ignores": ("external", "<Unseen as Clone>::clone", 27),
    }


CLOSURE_IN_A_CLAIM = """
;; Broadcast p::all_zero
(declare-fun %%lambda%%0 (Int) %%Function%%)
(assert (forall ((h Int) (i Poly)) (= (%%apply%%0 (%%lambda%%0 h) i) (I h))))
(assert (=> (fuel_bool fuel%p!all_zero.) (forall ((n Poly)) (= (p!zeros.? n) (%%lambda%%0 0)))))
;; Function-Axioms p::one
(assert (=> (fuel_bool fuel%p!one.) (forall ((n Poly)) (! (= (p!one.? n) 1)
  :pattern ((p!one.? n)) :qid internal_p!one.?_definition ))))
"""


def test_a_broadcast_claim_is_found_after_its_closures():
    assert [broadcast_by(each) for each in commands(CLOSURE_IN_A_CLAIM)] == [None, None, "p::all_zero", None]


def test_a_search_for_false_that_is_too_long_is_undecided(audit_runs, monkeypatch):
    monkeypatch.setattr(import_module("lift.audit.checks.proves_false"), "PROVES_FALSE_RLIMIT", 1)
    run = load_run(audit_runs / "trusting")
    found = examine(Subject(run.program, run), with_verus=False, only=["proves-false"]).findings
    assert [(each.check, each.unfinished) for each in found] == [("undecided", ("proves-false",))]
