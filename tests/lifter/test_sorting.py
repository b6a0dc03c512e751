"""What the sort finds without a proof, and what it spares the later stages."""

import pytest
from lifts import find_leaps

from lift import limits
from lift.lifter.plan.entailments import Entailments
from lift.lifter.sorting import Sorter
from lift.smt.reader import parse_term
from lift.smt.script import queries
from lift.smt.session import Session
from lift.smt.terms import negate
from lift.verus.obligations import read_units
from lift.verus.runs import load_run
from lift.verus.sst import Sst
from lift.verus.switches import Attempt, SwitchedSession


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


def long_unit(case_runs):
    (log,) = load_run(case_runs / "long_function").logs
    return next(read_units(log, Sst(log.sst)))


def test_slices_sort_a_long_function_alike_and_say_which_leaps_they_counted(case_runs, monkeypatch):
    unit = long_unit(case_runs)
    whole = Sorter(unit).sort(unit.obligations)
    monkeypatch.setattr(limits, "SORTED_HYPOTHESES", 60)
    sliced = Sorter(unit).sort(unit.obligations)
    assert {o: needs.is_leap for o, needs in sliced.items()} == {o: n.is_leap for o, n in whole.items()}
    long_leaps = {o for o in unit.obligations if len(o.hypotheses) > 60 and whole[o].is_leap}
    assert {o for o, needs in sliced.items() if needs.limits == ("SORTED_HYPOTHESES",)} == long_leaps != set()


def test_a_slice_spares_z3_most_of_the_work_late_in_a_function(case_runs, monkeypatch):
    unit, work, attempt = long_unit(case_runs), [], SwitchedSession.attempt
    leaps = [o for o, needs in Sorter(unit).sort(unit.obligations).items() if needs.is_leap]

    def counted(*args, **how):
        work.append((outcome := attempt(*args, **how)).work)
        return outcome

    monkeypatch.setattr(SwitchedSession, "attempt", counted)
    totals = []
    for limit in (limits.SORTED_HYPOTHESES, 0):
        monkeypatch.setattr(limits, "SORTED_HYPOTHESES", limit)
        work.clear()
        Sorter(unit).sort(leaps[-1:])
        totals.append(sum(work[1:]))
    assert totals[1] < totals[0] / 2


def test_a_try_that_fails_with_no_room_left_meets_the_limit(case_runs, monkeypatch):
    """With a tiny limit, Z3 repeats the last check's reason for giving up."""
    unit, attempt = long_unit(case_runs), SwitchedSession.attempt
    leap = next(o for o, needs in Sorter(unit).sort(unit.obligations).items() if needs.is_leap)

    def spending(*args, given="", **how):
        return Attempt(False, work=how["rlimit"]) if given else attempt(*args, **how)

    monkeypatch.setattr(SwitchedSession, "attempt", spending)
    assert Sorter(unit).sort([leap])[leap].limits == ("ONE_FACT_RLIMIT",)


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
