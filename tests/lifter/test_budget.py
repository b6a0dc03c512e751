"""Steps that are past their budget, or that take a function past its resource limit."""

import math

import pytest
from lifts import text_of

from lift.checking.verify import verify
from lift.lifter import budget, query
from lift.lifter.driver import _Driver, lift_queries
from lift.lifter.pieces import Settings
from lift.lifter.printer.notes import walk_notes
from lift.pipeline.lifting import stage
from lift.pipeline.lifting.stage import lift_run
from lift.verus.programs import single_file
from lift.verus.record import record
from lift.verus.runs import load_run

#: The laws of products trigger each other until the limit is met.
ENDLESS = (
    "assert forall|p: int, q: int| #[trigger] (p * q) * (p + q) * (q - p) * (p + 1) == 7 by "
    "{ broadcast use vstd::arithmetic::mul::group_mul_properties; }"
)


def rows_of(rows, function):
    return [row for row in rows if row["function"].endswith(function)]


@pytest.mark.parametrize(
    ("own", "added", "is_terse", "excess"),
    [
        (100, 300, False, 0),
        (100, 310, False, 10),
        (400, 410, False, 10),
        (400, 900, True, 0),
        (501, 502, True, 1),
    ],
)
def test_a_file_may_double_and_a_short_one_may_do_more(own, added, is_terse, excess):
    assert budget.excess("\n" * own, "\n" * (own + added), is_terse=is_terse) == excess


def test_a_query_past_its_budget_keeps_only_what_removes_a_leap(lifted, case_runs, monkeypatch):
    full = lifted("brevity")
    monkeypatch.setattr("lift.limits.QUERY_LINES", 20)
    terse = lift_run(load_run(case_runs / "brevity"), verify=False)
    assert {row["kind"] for row in rows_of(terse.steps, "one_taken_out")} == {"name", "fact", "forall"}
    assert {tuple(row["limits"]) for row in rows_of(terse.obligations, "one_taken_out")} == {("QUERY_LINES",)}
    assert rows_of(terse.steps, "shelved") == rows_of(full.steps, "shelved") != []
    assert {row["certificate"] for row in terse.obligations} == {"passed"}


def test_a_query_that_passes_its_budget_only_when_lifted_again_keeps_its_steps(case_runs, monkeypatch):
    allowances = iter([math.inf])
    monkeypatch.setattr(budget, "allowance", lambda _: next(allowances, 0))
    monkeypatch.setattr(
        _Driver, "share_lemmas", lambda self: self.again(dict.fromkeys(range(len(self.pieces)), Settings()))
    )
    run = load_run(case_runs / "brevity")
    lifting = lift_queries(run, wanted=lambda unit: unit.function.endswith("one_taken_out"))
    assert {outcome.limits for outcome in lifting.outcomes if outcome.notes} == {("QUERY_LINES",)}


def test_explain_shows_every_step_whatever_the_budget(case_runs, monkeypatch):
    monkeypatch.setattr("lift.limits.QUERY_LINES", 0)
    lifting = lift_queries(load_run(case_runs / "brevity"), has_budget=False)
    assert "definition of twice" in [n.reason for o in lifting.outcomes for n, _ in walk_notes(o.notes)]


def test_a_long_file_never_more_than_doubles_and_says_what_it_lost(case_runs, monkeypatch):
    monkeypatch.setattr("lift.limits.FILE_LINES", 0)
    monkeypatch.setattr("lift.limits.LONG_FILE_LINES", 0)
    run = load_run(case_runs / "long_function")
    monkeypatch.setattr(budget, "excess", lambda own, new, is_terse: new.count("\n") - own.count("\n") - 5)
    result = lift_run(run, verify=False)
    assert 0 < text_of(result).count("\n") - run.program.files[run.program.root].count("\n") <= 5
    lost = [row for row in result.obligations if row["limits"] == ["LONG_FILE_LINES"]]
    assert {row["why_none"] for row in lost} == {"its steps would more than double the file"}


def test_steps_that_would_not_remove_a_leap_are_left_out(case_runs, monkeypatch):
    monkeypatch.setattr("lift.lifter.bind.calls.is_quantified_closure", lambda *_: False)
    row = rows_of(lift_run(load_run(case_runs / "brevity"), verify=False).obligations, "mapped")[-1]
    assert (row["steps"], row["certificate"]) == ([], "passed")
    assert row["why_none"]


@pytest.mark.verus
@pytest.mark.parametrize("name", ["deductions", "places", "awkward_places", "rules"])
def test_terse_steps_leave_no_more_leaps(case_runs, monkeypatch, name):
    monkeypatch.setattr(budget, "allowance", lambda _: 0)
    result = lift_run(record(load_run(case_runs / name).program), verify=True)
    assert "withdrawn" not in {row["status"] for row in result.steps}
    assert {row["leap"] for row in result.obligations} == {False}


@pytest.mark.verus
def test_a_length_is_stated_even_where_a_for_loop_uses_the_same_law(monkeypatch):
    monkeypatch.setattr(budget, "allowance", lambda _: 0)
    text = """use vstd::prelude::*;
verus! {
fn doubled(v: &Vec<u8>) {
    let ghost seen = Seq::<int>::empty();
    for i in 0..v.len()
        invariant seen =~= v@.map_values(|x: u8| 2 * x).take(i as int),
    {
        let x = v[i];
        proof {
            seen = seen.push(2 * x);
            assert(seen =~= v@.map_values(|x: u8| 2 * x).take(i + 1));
        }
    }
}
}
fn main() {}
"""
    result = lift_run(record(single_file("doubled", text)), verify=True)
    assert {row["leaps"] for row in result.obligations} == {0}


@pytest.mark.verus
def test_steps_go_into_lemmas_before_any_is_withdrawn(case_runs, monkeypatch):
    def crowded(run, **options):
        lifting = lift_queries(run, **options)
        notes = (note for o in lifting.outcomes if "one_taken_out" in o.unit.function for note in o.notes)
        note = next(note for note in notes if note.kind == "fact")
        note.code = (ENDLESS,)
        return lifting

    monkeypatch.setattr("lift.limits.QUERY_LINES", 20)
    monkeypatch.setattr(stage, "lift_queries", crowded)
    result = lift_run(load_run(case_runs / "brevity"), verify=True)
    assert {row["status"] for row in result.steps} == {"inserted"}
    assert "lemma" in {row["kind"] for row in rows_of(result.steps, "one_taken_out")}


@pytest.mark.verus
def test_a_lemma_reveals_what_its_function_does(case_runs):
    run = load_run(case_runs / "brevity")
    lifting = lift_queries(run, wanted=lambda unit: unit.function.endswith("resealed"))
    names = {outcome.id for outcome in lifting.outcomes if outcome.notes}
    assert (lifting.set_apart(names), lifting.set_apart(names)) == (True, False)
    files = lifting.write()[0]
    assert files["brevity.rs"].count("reveal(sealed);") == 2
    assert verify(run.program.with_files(files)).ok


@pytest.mark.verus
def test_a_field_of_a_variant_is_read_only_under_its_test(lifted):
    texts = [row["text"] for row in rows_of(lifted("brevity", verify=True).steps, "cut_short")]
    assert any(text.startswith("if cut is Some") for text in texts)
    assert {row["status"] for row in lifted("brevity", verify=True).steps} == {"inserted"}


def test_a_query_that_is_made_terse_reads_no_proof_twice(case_runs, monkeypatch):
    extract, read = query.extract, []
    monkeypatch.setattr("lift.limits.QUERY_LINES", 20)
    monkeypatch.setattr(query, "extract", lambda proof, *rest: read.append(proof) or extract(proof, *rest))
    lifting = lift_queries(load_run(case_runs / "brevity"), wanted=lambda u: "one_taken_out" in u.function)
    assert any("QUERY_LINES" in outcome.limits for outcome in lifting.outcomes)
    assert len(read) == len(set(map(id, read))) > 0
