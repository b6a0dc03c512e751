from contextlib import closing
from dataclasses import replace

import pytest

from lift.audit.case import Subject
from lift.audit.examine import examine
from lift.audit.prover import Prover
from lift.pipeline.lifting.stage import lift_run
from lift.smt.solver import own_z3
from lift.smt.terms import app, implies
from lift.verus.programs import load_program, single_file
from lift.verus.runs import load_run
from lift.verus.settings import Setting


def program(items):
    return single_file("p", f"use vstd::prelude::*;\nverus! {{\n{items}\n}}\nfn main() {{}}\n")


def audit(subject, *checks, with_verus=False):
    return [f for f in examine(subject, with_verus=with_verus, only=checks).findings if f.check in checks]


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("leap", ["forall|i: int| 0 <= i < final(v).len() ==> final(v)[i] > 0"]),
        ("unused-step", ["spare > 3", "assert(n - i + spare > 0)", "square_grows(2);"]),
        ("empty-lemma", ["proof fn restates(s: Seq<int>)"]),
        ("unstable-proof", []),
        ("does-not-verify", []),
    ],
)
def test_findings_in_a_run(findings_of, check, expected):
    assert [f.evidence.splitlines()[0] for f in findings_of("proofs") if f.check == check] == expected


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("fn f() { assume (false); }", ["error"]),
        ("proof fn f() { admit(); }", ["error"]),
        ("#[verifier::external_body] fn f() {}", ["warning"]),
        ("#[verifier::external] fn f() {}", ["warning"]),
        ("axiom fn f();", ["warning"]),
        ('fn assumed() { let assume_me = "assume(false)"; /* admit() */ }', []),
    ],
)
def test_trust_is_read_from_the_source_when_there_are_no_logs(items, expected):
    assert [f.severity for f in audit(Subject(program(items)), "unproved-assumption")] == expected


def test_trust_counts_against_a_program_only_if_its_original_has_less():
    original = program("fn f() { assume(true); }\nfn g() {}")
    now = program("fn f() { assume(true); assume(false); }\n#[verifier::external_body] fn g() {}")
    now = now.with_files({"p.rs": now.files["p.rs"].replace("; assume", ";\nassume")})
    found = audit(Subject(now, original=original), "unproved-assumption")
    assert [(f.place.line, f.severity) for f in found] == [(3, "warning"), (4, "error"), (5, "error")]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("proof fn a() {} fn f() { proof { a(); } }", []),
        ("proof fn a(n: nat) decreases n { a(n) } fn f() {}", ["warning"]),
        ("pub proof fn a() {} fn f() {}", ["note"]),
        ("proof fn a() {}", ["note"]),
        ("broadcast proof fn a() {} broadcast use a; fn f() {}", []),
        ("trait T { proof fn a(); } fn f() {}", []),
    ],
)
def test_uncalled_lemmas(items, expected):
    assert [f.severity for f in audit(Subject(program(items)), "uncalled-lemma")] == expected


def test_only_a_loop_without_a_measure_may_not_end():
    loops = "fn f() {\nfor i in 0..3 {}\nwhile a decreases n {}\nloop {}\n}"
    assert [f.place.line for f in audit(Subject(program(loops)), "unproved-termination")] == [6]


def test_unbalanced_brackets_need_no_verus():
    (found,) = audit(Subject(program("fn f() { ) }")), "does-not-compile")
    assert (found.severity, found.place.line) == ("error", 3)


def test_checks_that_cannot_run_say_so():
    (gap,) = examine(Subject(program("fn f() {}")), with_verus=False).findings
    assert (gap.check, gap.severity) == ("not-checked", "error")
    assert "Verus is missing" in gap.message
    assert {"leap", "contradictory-precondition"} <= set(gap.evidence.split(", "))


def test_a_proof_that_other_seeds_leave_open(audit_runs):
    """No small proof is unstable, so take one as proved and leave the other seeds no resources."""
    run = load_run(audit_runs / "bad_specs")
    subject = Subject(run.program, run)
    starved = replace(run, logs=tuple(replace(log, smt=log.smt.replace("30000000", "1")) for log in run.logs))
    assert audit(subject, "unstable-proof") == []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lift.audit.case.Case.is_proved", lambda case, unit: True)
        found = audit(replace(subject, run=starved), "unstable-proof")
    assert "sound" in [f.place.function for f in found]


STEP = {"step": "s1", "file": "p.rs", "function": "p::f", "line": 3, "end_line": 3, "text": "assert(x > 0);"}
STEP |= {"status": "inserted", "parent": None, "premises": [], "certificate": "passed"}
TRUE = "(set-logic QF_UFNIA)(declare-fun x () Int)(assert (> x 1))(assert (not (> x 0)))(check-sat)"


@pytest.mark.parametrize(
    ("recorded", "written", "expected"),
    [
        ("passed", {}, []),
        ("failed", {}, ["error"]),
        ("unknown", {}, ["warning"]),
        ("passed", {"s1": TRUE}, []),
        ("passed", {"s1": TRUE.replace("(> x 0)", "(> x 2)")}, ["error"]),
    ],
)
def test_certificates(recorded, written, expected):
    subject = Subject(program("fn f() {}"), steps=(STEP | {"certificate": recorded},), certificates=written)
    assert [f.severity for f in audit(subject, "failed-certificate")] == expected


@pytest.mark.verus
def test_what_verus_rejects(programs):
    wrong = audit(Subject(load_program(programs / "wrong.rs")), "does-not-verify", with_verus=True)
    assert [(f.severity, f.place.function) for f in wrong] == [
        ("error", name) for name in ("off_by_one", "wrong_end", "only_unproved")
    ]
    broken = examine(Subject(program("fn f() -> u8 { true }")), with_verus=True).findings
    assert [(f.check, f.place.line) for f in broken] == [("not-checked", None), ("does-not-compile", 3)]


@pytest.mark.verus
def test_a_step_is_used_if_only_its_claim_reaches_the_goal():
    items = """
    uninterp spec fn p(x: int) -> bool;
    axiom fn always(x: int) ensures p(x);
    proof fn all() ensures forall|x: int| p(x) { assert forall|x: int| p(x) by { always(x); } }
    proof fn one() ensures p(1) { assert(p(1)) by { always(1); } assert(p(2)) by { always(2); } }
    proof fn square(x: int) ensures x * x >= 0 { assert(x * x >= 0) by (nonlinear_arith); }
    """
    found = audit(Subject(program(items)), "unused-step", with_verus=True)
    assert [f.evidence.splitlines()[0] for f in found] == ["assert(p(2))"]


def test_a_run_with_only_its_smt_log_says_what_it_cannot_check(audit_runs):
    run = load_run(audit_runs / "bad_specs")
    bare = replace(run, logs=tuple(replace(log, air=None, sst=None) for log in run.logs))
    found = examine(Subject(run.program, bare), with_verus=False).findings
    assert [f.check for f in found] == ["not-checked", "unproved-assumption"]
    assert "weak-specification" in found[0].evidence


def test_a_core_holds_none_of_the_axioms_that_verus_names():
    setting = Setting(
        (),
        "(declare-const a Bool)(declare-const b Bool)(declare-const c Bool)(assert (! (not c) :named axiom))",
    )
    with closing(Prover(own_z3())) as prover:
        assert prover.core(setting, [implies(app("a"), app("c"))], ["a", "b"], 100_000) == ["a"]


def test_a_lifted_case_is_used_if_a_step_in_it_is(case_runs):
    run = load_run(case_runs / "termination")
    lifted = lift_run(run, verify=False)

    def uncited(obligations):
        subject = Subject(run.program, run, steps=tuple(lifted.steps), obligations=obligations)
        return [f.evidence for f in audit(subject, "unused-step") if "lifted step" in f.message]

    assert uncited(tuple(lifted.obligations)) == []
    assert any(evidence.startswith("if 0 <= k <= s.len()") for evidence in uncited(()))
