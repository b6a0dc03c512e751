"""A lift by query gives what a lift of the whole does, whatever was cached and whoever did the work."""

import re
from dataclasses import replace
from functools import partial

import pytest
from lifts import text_of

from lift import spreading
from lift.checking.each_query import numbered
from lift.lifter.driver import lift_with
from lift.lifter.lifting import Lifting
from lift.lifter.pieces import Order
from lift.lifter.workshop import Workshop
from lift.pipeline.execution.runner import Runner
from lift.pipeline.lifting.stage import lift_run
from lift.verus.contents import contents_of
from lift.verus.programs import single_file
from lift.verus.record import record
from lift.verus.runs import load_run

pytestmark = pytest.mark.usefixtures("empty_cache")

PROGRAM = """use vstd::prelude::*;
verus! {
fn first(v: &mut Vec<u8>)
    ensures final(v)@.len() > 0, final(v)@[final(v)@.len() - 1] == 1,
{
    v.push(1);
}

fn second(v: &mut Vec<u8>)
    requires old(v)@.len() < 9,
    ensures final(v)@.len() > 1, final(v)@[final(v)@.len() - 2] == 1,
{
    first(v);
    v.push(2);
}

trait Longer {
    proof fn third(s: Seq<int>)
        requires s.len() > 1, forall|k: int| 0 <= k < s.len() ==> s[k] > 0,
        ensures s.push(3)[0] > 0;
}

impl Longer for u8 {
    proof fn third(s: Seq<int>) {}
}
}
fn main() {}
"""


@pytest.fixture
def worked_on(monkeypatch):
    """The functions that were really lifted."""
    functions, lift = set(), Workshop.lift

    def watched(workshop, order):
        piece = lift(workshop, order)
        functions.update(result.unit.function.rpartition("::")[2] for result in piece.results)
        return piece

    monkeypatch.setattr(Workshop, "lift", watched)
    return functions


def by_query(run):
    return lift_run(run, verify=False, by_query=True)


def whole(run):
    return lift_run(run, verify=False)


def test_pieces_from_the_cache_give_the_same_result(case_runs, worked_on):
    run = load_run(case_runs / "macros")
    cold = by_query(run)
    worked_on.clear()
    assert (by_query(run), worked_on) == (cold, set())


def test_pieces_from_other_workers_give_the_same_result(case_runs, monkeypatch):
    monkeypatch.setattr(spreading, "WORTH_SPREADING", 0)
    run, seen = load_run(case_runs / "structs"), []
    runner = Runner(0, cache=False, progress=lambda *told: seen.append(told))
    assert list(runner.map(by_query, [("", run)], label="")) == [("", whole(run))]
    assert "lift functions" in {label for label, *_ in seen}


def test_a_log_is_read_once_to_lift_it_and_to_count_its_leaps(case_runs):
    (log,) = load_run(case_runs / "drop_order").logs
    contents_of.cache_clear()
    assert [query for *_, query in numbered([log])] == contents_of(log).queries


def test_a_chain_that_repeats_within_a_query_needs_no_second_round(case_runs):
    run, rounds = load_run(case_runs / "places"), []
    workshop = Workshop(run, wanted=lambda unit: unit.function.endswith("until_zero"))
    orders = [Order(0, index) for index in contents_of(run.logs[0]).entries]

    def supplier(some):
        rounds.append(workshop.lift_all(some))
        return rounds[-1]

    lift_with(Lifting(run, workshop.sources), orders, supplier, has_budget=True)
    (pieces,) = filter(None, rounds)
    assert any(piece.settings.repeated for piece in pieces)


def test_lines_that_only_move_are_not_lifted_again(case_runs, worked_on):
    run = load_run(case_runs / "awkward_places")
    by_query(run)
    moved = pushed_down(run, 3)
    worked_on.clear()
    result = by_query(moved)
    assert not worked_on
    assert result == whole(moved) != whole(run)


def test_a_certificate_has_the_lines_of_the_edited_program(case_runs):
    run, lift = load_run(case_runs / "drop_order"), partial(lift_run, verify=False, certificates=True)
    first, moved = lift(run, by_query=True), pushed_down(run, 3)
    assert lift(moved, by_query=True).certificates == lift(moved).certificates != first.certificates


def pushed_down(run, lines):
    """The run of the same program with blank lines ahead of its first function."""
    root = run.program.root
    text = run.program.files[root].replace("\n", "\n" * (lines + 1), 1)

    def move(found):
        return f"{root}:{int(found[1]) + lines}:{found[2]}: {int(found[3]) + lines}:"

    def moved(log):
        return re.sub(rf"{root}:(\d+):(\d+): (\d+):", move, log)

    logs = tuple(replace(log, smt=moved(log.smt), air=moved(log.air), sst=moved(log.sst)) for log in run.logs)
    return replace(run, program=run.program.with_files({root: text}), logs=logs)


@pytest.mark.verus
@pytest.mark.parametrize(
    ("old", "new", "again"),
    [
        ("    v.push(1);\n", "    v.push(0);\n\n    v.push(1);\n", {"first"}),
        ("        ensures s.push", "        // Why.\n        ensures s.push", {"third"}),
        ("\nfn second", "\n// Why.\n\nfn second", set()),
        (
            "use vstd::prelude::*;",
            "use vstd::prelude::*;\nuse vstd::seq::Seq as List;",
            {"first", "second", "third"},
        ),
    ],
    ids=["a body", "a contract that is inherited", "a comment", "an import"],
)
def test_an_edit_lifts_again_only_what_it_bears_on(worked_on, old, new, again):
    by_query(record(single_file("edited", PROGRAM)))
    edited = record(single_file("edited", PROGRAM.replace(old, new)))
    worked_on.clear()
    result = by_query(edited)
    assert worked_on == again
    assert result == whole(edited)
    assert text_of(result) != edited.program.files["edited.rs"]
