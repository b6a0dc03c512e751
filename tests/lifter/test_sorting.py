"""What the sort finds without a proof, and what it spares the later stages."""

import pytest
from lifts import find_leaps

from lift.lifter.plan.entailments import Entailments
from lift.smt.reader import parse_term
from lift.smt.script import queries
from lift.smt.session import Session
from lift.smt.terms import negate
from lift.verus.runs import load_run


@pytest.mark.parametrize("name", ["places", "deductions", "rules"])
def test_the_leaps_as_written_are_those_that_the_audit_finds(lifted, case_runs, name):
    found = {
        (row["log"], row["query"], row["label"]) for row in lifted(name).obligations if row["leap_as_written"]
    }
    assert (
        found
        == {(leap.log, leap.query, leap.label) for leap in find_leaps(load_run(case_runs / name))}
        != set()
    )


def test_an_evident_obligation_gets_no_proof_and_still_lists_its_premises(lifted):
    rows = [row for row in lifted("places").obligations if row["function"].endswith("until_zero")]
    row = next(row for row in rows if row["kind"] == "overflow")
    assert (row["proof_size"], row["certificate"], row["leap_as_written"]) == (None, None, False)
    assert "i < xs.len()" in [premise["text"] for premise in row["premises"]]


def test_one_model_answers_no_for_many_claims(monkeypatch):
    names = "abcdef"
    (query,) = queries("".join(f"(declare-const {name} Int)" for name in names) + "(check-sat)")
    premises, claims = [parse_term("(> a 0)")], [parse_term(f"(> {name} (- 1))") for name in names]
    entailments, checks, check = Entailments(query), [], Session.check
    monkeypatch.setattr(Session, "check", lambda *args, **how: checks.append(how) or check(*args, **how))
    entailments.observe(premises, claims)
    answers = [[entailments.entails(premises, way) for way in (claim, negate(claim))] for claim in claims]
    entailments.close()
    assert answers == [[True, False], *[[False, False]] * 5]
    assert len(checks) == 1 + len(claims)
