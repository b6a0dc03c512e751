"""Steps that are past their budget, or that take a function past its resource limit."""

import pytest
from lifts import lifting_of, spoiling, text_of

from lift.checking.verify import verify
from lift.lifter import chaining
from lift.lifter.arrange import budget
from lift.lifter.lifting import set_apart
from lift.pipeline.commands.explain import explain_proofs
from lift.pipeline.lifting.stage import lift_run
from lift.verus.programs import single_file
from lift.verus.record import record
from lift.verus.runs import load_run

#: The laws of products trigger each other until the limit is met.
ENDLESS = (
    "true) by { assert forall|p: int, q: int| #[trigger] (p * q) * (p + q) * (q - p) * (p + 1) == 7 by "
    "{ broadcast use vstd::arithmetic::mul::group_mul_properties; } } assert(true"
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
    terse = lift_run(load_run(case_runs / "brevity"), verify=False, detail="complete")
    assert 0 < len(rows_of(terse.steps, "one_taken_out")) < len(rows_of(full.steps, "one_taken_out"))
    assert "definition" not in {row["kind"] for row in rows_of(terse.steps, "one_taken_out")}
    assert {tuple(row["limits"]) for row in rows_of(terse.obligations, "one_taken_out")} == {("QUERY_LINES",)}
    assert rows_of(terse.steps, "shelved") == rows_of(full.steps, "shelved") != []
    assert {row["certificate"] for row in terse.obligations if row["steps"]} == {"passed"}


def test_a_file_past_its_budget_loses_steps_with_no_second_plan_and_the_rest_are_checked(
    case_runs, monkeypatch
):
    plan, planned = chaining.plan, []
    monkeypatch.setattr(
        chaining, "plan", lambda request, *rest, **how: planned.append(request) or plan(request, *rest, **how)
    )
    full = lift_run(run := load_run(case_runs / "brevity"), verify=False, detail="complete")
    once, planned[:] = len(planned), []
    monkeypatch.setattr(budget, "excess", lambda own, new, is_terse: 0 if is_terse else 1000)
    terse = lift_run(run, verify=False, detail="complete")
    assert (len(planned), 0 < len(terse.steps) < len(full.steps)) == (once, True)
    assert {row["certificate"] for row in terse.steps if row["kind"] not in ("name", "snapshot")} == {
        "passed"
    }
    with_steps = {row["obligation"] for row in terse.obligations if row["steps"]}
    assert with_steps == {
        row["obligation"] for row in full.obligations if row["leap_as_written"] and row["steps"]
    }


def test_explain_shows_every_step_whatever_the_budget(case_runs, monkeypatch):
    monkeypatch.setattr("lift.limits.QUERY_LINES", 0)
    assert "definition of twice" in explain_proofs(case_runs / "brevity").text


def test_a_long_file_never_more_than_doubles_and_says_what_it_lost(case_runs, monkeypatch):
    monkeypatch.setattr("lift.limits.FILE_LINES", 0)
    monkeypatch.setattr("lift.limits.LONG_FILE_LINES", 0)
    run = load_run(case_runs / "long_function")
    monkeypatch.setattr(budget, "excess", lambda own, new, is_terse: new.count("\n") - own.count("\n") - 9)
    result = lift_run(run, verify=False, detail="complete")
    assert 0 < text_of(result).count("\n") - run.program.files[run.program.root].count("\n") <= 9
    lost = [row for row in result.obligations if row["limits"] == ["LONG_FILE_LINES"]]
    assert {row["why_none"] for row in lost} == {"its steps would more than double the file"}


def test_steps_that_would_not_remove_a_leap_are_left_out(case_runs, monkeypatch):
    monkeypatch.setattr("lift.lifter.bind.calls.is_quantified_closure", lambda *_: False)
    row = rows_of(
        lift_run(load_run(case_runs / "brevity"), verify=False, detail="complete").obligations, "mapped"
    )[-1]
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
    spoiling(
        monkeypatch, lambda query, step: "one_taken_out" in query.function and step.kind == "fact", ENDLESS
    )
    monkeypatch.setattr("lift.limits.QUERY_LINES", 20)
    result = lift_run(load_run(case_runs / "brevity"), verify=True, detail="complete")
    assert {row["status"] for row in result.steps} == {"inserted"}
    assert "lemma" in {row["kind"] for row in rows_of(result.steps, "one_taken_out")}


@pytest.mark.verus
def test_a_lemma_reveals_what_its_function_does(case_runs):
    run = load_run(case_runs / "brevity")
    lifting = lifting_of(run, "resealed")
    names = {name for name, _, outcome in lifting.outcomes() if outcome.written}
    lifting = set_apart(lifting, names)
    assert set_apart(lifting, names) is None
    files = lifting.printed[0]
    assert files["brevity.rs"].count("reveal(sealed);") == 2
    assert verify(run.program.with_files(files)).ok


@pytest.mark.verus
def test_a_field_of_a_variant_is_read_only_under_its_test(lifted):
    texts = [row["text"] for row in rows_of(lifted("brevity", verify=True).steps, "cut_short")]
    assert any(text.startswith("if cut is Some") for text in texts)
    assert {row["status"] for row in lifted("brevity", verify=True).steps} == {"inserted"}


def test_a_query_that_is_made_terse_reads_no_proof_twice(case_runs, monkeypatch):
    extract, read = chaining.extract, []
    monkeypatch.setattr("lift.limits.QUERY_LINES", 20)
    monkeypatch.setattr(chaining, "extract", lambda proof, *rest: read.append(proof) or extract(proof, *rest))
    lifting = lifting_of(load_run(case_runs / "brevity"), "one_taken_out")
    assert any("QUERY_LINES" in outcome.limits for *_, outcome in lifting.outcomes())
    assert len(read) == len(set(map(id, read))) > 0
