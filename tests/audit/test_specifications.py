"""Each row: a function of `programs/`, and the errors and warnings about its specification."""

import pytest

from lift.audit import checks
from lift.audit.case import Subject
from lift.audit.examine import examine
from lift.verus.programs import load_program, single_file
from lift.verus.runs import load_run

ABOUT_PROOFS = {"leap", "uncalled-lemma", "does-not-verify"}

CASES = [
    ("bad_specs", "contradictory_precondition", ["error contradictory-precondition"]),
    ("bad_specs", "postcondition_always_holds", ["warning trivial-postcondition"]),
    ("bad_specs", "constant_meets_the_spec", ["warning weak-specification"]),
    (
        "bad_specs",
        "assumes_false",
        ["error unsatisfiable", "warning loose-specification", "error unproved-assumption"],
    ),
    ("specs", "three_clauses", ["error contradictory-precondition"]),
    ("specs", "against_the_type", ["error contradictory-precondition"]),
    ("specs", "through_a_definition", ["error contradictory-precondition"]),
    ("specs", "by_contradiction", []),
    ("specs", "repeats_a_precondition", ["warning trivial-postcondition"]),
    ("specs", "ensures_true", ["warning trivial-postcondition"]),
    ("specs", "guard_against_precondition", ["warning dead-guard"]),
    ("specs", "empty_range", ["warning dead-guard"]),
    ("specs", "argument_meets", ["warning weak-specification"]),
    ("specs", "empty_meets", ["warning weak-specification"]),
    ("specs", "unchanged_meets", ["warning weak-specification"]),
    ("specs", "none_meets", ["warning weak-specification"]),
    ("specs", "Counter::bump", ["warning weak-specification"]),
    ("specs", "constructor", []),
    ("specs", "identity", []),
    ("specs", "copy", []),
    ("specs", "<Self as Grow>::larger", ["error unsatisfiable"]),
    ("specs", "<Self as Halve>::half", []),
    ("specs", "<Counter as Halve>::half", []),
    ("specs", "never_ends", ["error unsatisfiable"]),
    ("specs", "unreachable_loop", ["error contradictory-invariants"]),
    ("proofs", "weight_is_small", ["warning unproved-assumption", "error contradictory-axioms"]),
    ("proofs", "false_at_zero", ["warning unproved-assumption", "error contradictory-axioms"]),
    ("proofs", "height_is_positive", ["warning unproved-assumption"]),
    ("proofs", "never_both", ["warning unproved-assumption"]),
    ("proofs", "weight", []),
    ("proofs", "restates", ["warning vacuous-lemma"]),
    ("proofs", "square_grows", []),
    ("wrong", "off_by_one", ["warning weak-specification", "error broken-specification"]),
    ("wrong", "wrong_end", ["error broken-specification"]),
    ("wrong", "only_unproved", []),
]


def only(findings, function, check):
    (found,) = [f for f in findings if (f.place.function, f.check) == (function, check)]
    return found


@pytest.mark.parametrize(("program", "function", "expected"), CASES)
def test_verdict(findings_of, program, function, expected):
    own = [f for f in findings_of(program) if f.place.function == function and f.check not in ABOUT_PROOFS]
    assert [
        f"{f.severity} {f.check}" for f in own if f.severity != "note" and f.check in checks.NAMES
    ] == expected


def test_a_sound_function_has_no_finding_at_all(findings_of):
    assert {f.place.function for f in findings_of("bad_specs")} == {row[1] for row in CASES[:4]}


@pytest.mark.parametrize(
    ("program", "function", "check", "items"),
    [
        ("specs", "three_clauses", "contradictory-precondition", ["x < y", "y < z", "z < x"]),
        ("specs", "against_the_type", "contradictory-precondition", ["old(v)[0] > 255"]),
        ("specs", "never_ends", "unsatisfiable", ["r > x", "r < x"]),
        ("specs", "unreachable_loop", "contradictory-invariants", ["n > 200", "n < 100"]),
        (
            "proofs",
            "weight_is_small",
            "contradictory-axioms",
            ["proofs::weight_is_small", "proofs::weight_grows"],
        ),
    ],
)
def test_the_conflict_is_the_smallest(findings_of, program, function, check, items):
    evidence = only(findings_of(program), function, check).evidence
    assert [line.partition(": ")[2] for line in evidence.splitlines()[1:]] == items


def test_a_counterexample_really_breaks_the_function(findings_of):
    evidence = only(findings_of("wrong"), "off_by_one", "broken-specification").evidence
    x, y = (int(part.split("==")[1]) for part in evidence.split(",")[:2])
    assert x > 10
    assert (y if x + 1 < y else x) < y


def test_an_open_query_is_a_doubt_and_leaves_its_proof_unchecked(findings_of):
    own = [(f.severity, f.check) for f in findings_of("wrong") if f.place.function == "only_unproved"]
    assert own == [("error", "not-checked"), ("warning", "does-not-verify")]


def test_running_out_of_resources_is_said_and_is_no_fault(audit_runs, monkeypatch):
    monkeypatch.setattr("lift.audit.prover.Prover.refutes.__defaults__", (1,))
    run = load_run(audit_runs / "bad_specs")
    found = examine(Subject(run.program, run), with_verus=False, only=["weak-specification"]).findings
    assert {(f.severity, f.check) for f in found} == {("note", "undecided")}


def test_every_finding_is_complete(findings_of):
    for name in ("bad_specs", "specs", "proofs", "wrong"):
        for found in findings_of(name):
            assert found.check in (*checks.NAMES, "not-checked")
            assert all([found.place.line, found.place.function, found.message, found.evidence, found.remedy])
            assert not (found.proof and found.proof.checked)


def test_the_runs_are_those_of_the_programs(audit_runs, programs):
    for path in programs.glob("*.rs"):
        assert load_run(audit_runs / path.stem).program.files == load_program(path).files


@pytest.mark.verus
def test_verus_accepts_every_proof_that_is_evidence(programs, findings_of):
    wanted = [check for check in checks.NAMES if check not in ("leap", "unused-step", "unstable-proof")]
    checked = examine(Subject(load_program(programs / "specs.rs")), with_verus=True, only=wanted).findings
    offered = [f.proof.text for f in findings_of("specs") if f.proof]
    assert len(offered) == 13
    assert [f.proof.text for f in checked if f.proof and f.proof.checked] == offered


@pytest.mark.verus
def test_a_file_as_an_editor_saves_it_has_the_same_findings(programs, findings_of):
    text = "\ufeff" + (programs / "bad_specs.rs").read_text().replace("    ", "\t").replace("\n", " // é\r\n")
    found = examine(Subject(single_file("bad specs", text)), with_verus=True, may_run=False).findings
    assert [(f.check, f.place.line) for f in found] == [
        (f.check, f.place.line) for f in findings_of("bad_specs")
    ]
    assert sum(bool(f.proof and f.proof.checked) for f in found) == 5
