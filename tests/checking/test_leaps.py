"""The count of leaps, on small queries in the form that Verus logs."""

import pytest
from lifts import find_leaps

from lift.checking.each_query import numbered
from lift.checking.leaps import Leap, leaps_among
from lift.verus.programs import single_file
from lift.verus.runs import Log, Run, load_run
from lift.verus.switches import SwitchedSession

OPTIONS = "(set-option :auto_config false)(set-option :smt.mbqi false)(set-option :smt.case_split 3)"
FOR_LOOP = "req%vstd!std_specs.iter.impl&%1.new."
DECLARATIONS = "".join(f"(declare-fun {name} (Int) Bool)" for name in [*"pqrs", FOR_LOOP])
DECLARATIONS += "(declare-const a Int)"


def rule(premise, conclusion, qid):
    return f"(forall ((x Int)) (! (=> ({premise} x) {conclusion}) :pattern (({premise} x)) :qid {qid}))"


def run_of(facts, *goals):
    labels = [f"%%location_label%%{n}" for n in range(len(goals))]
    declared = "".join(f";; assertion failed\n(declare-const {label} Bool)\n" for label in labels)
    asked = " ".join(f"(=> {label} {goal})" for label, goal in zip(labels, goals, strict=True))
    smt = OPTIONS + DECLARATIONS + "".join(f"(assert {fact})" for fact in ["(p a)", *facts])
    smt += f"\n;; Function-Def m::f\n;; m.rs:3:1: 3:9 (#0)\n(push)\n{declared}"
    smt += f"(assert (not (and {asked})))(check-sat)(pop)"
    return Run(single_file("m", ""), (Log("root", smt, None, None),), "", "")


def leaps(facts, *goals):
    return find_leaps(run_of(facts, *goals))


P_Q, Q_R = rule("p", "(q x)", "user_m__f_1"), rule("q", "(r x)", "user_m__f_2")
ENDLESS = "(forall ((x Int)) (! (and (p (+ x 1)) (p (* 2 x))) :pattern ((p x)) :qid user_m__f_3))"
#: `(r n)` is a spec function that says `forall x. q(x) ==> x < n`.
BELOW = rule("q", "(< x n)", "user_m__r_7")
DEFINES_R = f"(forall ((n Int)) (! (= (r n) {BELOW}) :pattern ((r n)) :qid internal_r_definition))"
NOT_5 = rule("q", "(distinct x 5)", "user_m__f_8")
CASES = {
    "no fact": ([P_Q], "(p a)", 0),
    "one fact": ([P_Q, Q_R], "(q a)", 0),
    "two facts": ([P_Q, Q_R], "(r a)", 1),
    "one fact used twice": ([P_Q, rule("q", "(r x)", "user_m__f_1")], "(r a)", 0),
    "two facts, or another alone": ([P_Q, Q_R, rule("p", "(r x)", "user_m__f_4")], "(r a)", 0),
    "a fact and the encoding": ([P_Q, rule("q", "(r x)", "internal_box")], "(r a)", 0),
    "a fact and notation": ([P_Q, rule("q", "(r x)", "user_vstd__seq__axiom_seq_ext_equal_1")], "(r a)", 0),
    "a quantified goal from one fact": ([Q_R], rule("q", "(or (s x) (r x))", "user_m__f_5"), 0),
    "a spec function from itself": ([DEFINES_R, "(r 6)"], "(r 7)", 0),
    "a spec function from itself and another fact": ([DEFINES_R, "(r 6)", NOT_5], "(r 5)", 1),
    "a witness is a use of the goal": (
        [P_Q],
        "(exists ((x Int)) (! (q x) :pattern ((q x)) :qid user_m__f_6))",
        1,
    ),
    "the hidden setup of a `for` loop": (
        [P_Q, rule("q", f"({FOR_LOOP} x)", "user_m__f_2")],
        f"({FOR_LOOP} a)",
        0,
    ),
    "one fact beside one that never stops": ([ENDLESS, P_Q], "(q a)", 0),
}


@pytest.mark.parametrize(("facts", "goal", "count"), CASES.values(), ids=CASES)
def test_a_leap_needs_two_facts_at_once(facts, goal, count):
    assert len(leaps(facts, goal)) == count


def test_a_leap_has_its_place():
    found = leaps([P_Q, Q_R], "(q a)", "(r a)")
    assert found == [Leap("root", 0, "%%location_label%%1", "m::f", "assertion failed", "m.rs:3:1")]


def test_known_counts_of_verus_bench(verus_bench_runs):
    names = ("cal_div", "len_intersect", "deduplicate")
    assert [len(find_leaps(load_run(verus_bench_runs / name))) for name in names] == [0, 4, 14]


def test_leaps_past_the_budget_are_uncounted_and_not_sought_twice(monkeypatch):
    run = run_of([P_Q, Q_R], "(p a)", "(r a)")
    ((_, _, query),), (leap,) = numbered(run.logs), find_leaps(run)
    assert leaps_among(run.z3, query, "", 1) == ((), (leap.label,))
    monkeypatch.setattr("lift.checking.leaps.SwitchedSession", None)
    assert leaps_among(run.z3, query, "", 1) == ((), (leap.label,))


def test_leaps_that_were_found_before_the_budget_ran_out_are_kept():
    run = run_of([P_Q, Q_R], *["(r a)"] * 8)
    ((_, _, query),), labels = numbered(run.logs), tuple(leap.label for leap in find_leaps(run))
    results = [leaps_among(run.z3, query, "", round(1.3**n)) for n in range(20, 40)]
    assert {found + left for found, left in results} == {labels}
    assert any(found and left for found, left in results)


def test_the_budget_also_ends_the_search_within_one_obligation():
    run = run_of([P_Q, Q_R], "(r a)")
    ((_, _, query),), (leap,) = numbered(run.logs), find_leaps(run)
    assert leaps_among(run.z3, query, "", 1) == ((), (leap.label,))


@pytest.mark.parametrize(("facts", "goal", "count"), CASES.values(), ids=CASES)
def test_the_count_is_the_same_after_an_obligation_that_takes_a_fact(facts, goal, count):
    first = "(forall ((x Int)) (! (=> (p x) (s 77)) :pattern ((p x)) :qid user_m__f_9))"
    assert len(leaps([*facts, first], "(s 77)", goal)) == count


def test_in_a_row_of_steps_only_the_first_is_tried_without_a_fact(monkeypatch, empty_cache):
    attempt, asked = SwitchedSession.attempt, []

    def counting(self, label, facts, is_traced):
        asked.append(len(facts))
        return attempt(self, label, facts, is_traced)

    monkeypatch.setattr(SwitchedSession, "attempt", counting)
    assert leaps([P_Q, rule("p", "(r x)", "user_m__f_2")], "(q a)", "(r a)", "(q a)") == []
    assert asked == [0, 2, 1, 2, 1, 2, 1]
