"""A lift gives the same, whatever was cached and whoever did the work."""

import re
from dataclasses import replace
from functools import partial

import pytest
from lifts import text_of

from lift import cache
from lift.checking.each_query import numbered
from lift.pipeline.execution.runner import Runner
from lift.pipeline.lifting import queries
from lift.pipeline.lifting.stage import Options, lift_anywhere, lift_run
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
    functions, lift = set(), queries.lift_query

    def watched(contents, entry, *rest):
        functions.add(entry.function.rpartition("::")[2])
        return lift(contents, entry, *rest)

    monkeypatch.setattr(queries, "lift_query", watched)
    return functions


def cached(run, **options):
    return lift_run(run, verify=False, **options)


def afresh(run, **options):
    with cache.in_use(False):
        return lift_run(run, verify=False, **options)


def test_queries_from_the_cache_give_the_same_result(case_runs, worked_on):
    run = load_run(case_runs / "macros")
    cold = cached(run)
    worked_on.clear()
    assert (cached(run), worked_on) == (cold, set())


def test_queries_from_other_workers_give_the_same_result(case_runs, monkeypatch):
    monkeypatch.setattr("lift.jobs.JOB_SIZE", 1)
    monkeypatch.setattr("lift.pipeline.lifting.stage.JOB_SIZE", 1)
    run, seen = load_run(case_runs / "structs"), []
    runner = Runner(2, cache=False, progress=lambda *told: seen.append(told))
    stage = partial(lift_anywhere, options=Options(verify=False))
    assert list(runner.run(stage, [("", run)], label="")) == [("", afresh(run))]
    assert "lift functions" in {label for label, *_ in seen}


def test_a_log_is_read_once_to_lift_it_and_to_count_its_leaps(case_runs):
    (log,) = load_run(case_runs / "drop_order").logs
    contents_of.cache_clear()
    assert [query for *_, query in numbered([log])] == contents_of(log).queries


def test_lines_that_only_move_are_not_lifted_again(case_runs, worked_on):
    run = load_run(case_runs / "awkward_places")
    cached(run)
    moved = pushed_down(run, 3)
    worked_on.clear()
    result = cached(moved)
    assert not worked_on
    assert result == afresh(moved) != afresh(run)


def test_a_certificate_has_the_lines_of_the_edited_program(case_runs):
    first = cached(run := load_run(case_runs / "drop_order"), certificates=True)
    again, new = (lift(pushed_down(run, 3), certificates=True) for lift in (cached, afresh))
    assert again.certificates == new.certificates != first.certificates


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
    cached(record(single_file("edited", PROGRAM)))
    edited = record(single_file("edited", PROGRAM.replace(old, new)))
    worked_on.clear()
    result = cached(edited)
    assert worked_on == again
    assert result == afresh(edited)
    assert text_of(result) != edited.program.files["edited.rs"]
