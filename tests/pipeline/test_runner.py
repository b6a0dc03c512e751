import functools
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import toy_stages
from hypothesis import given
from hypothesis import strategies as st
from waiting import ended, eventually

from lift import cache
from lift.errors import VcotError
from lift.pipeline.execution.runner import Runner

pytestmark = pytest.mark.usefixtures("empty_cache")


def results(stage, items, runner=None, **options):
    tagged = ((str(item), item) for item in items)
    return [result for _, result in (runner or Runner(0)).map(stage, tagged, label="test", **options)]


def flows(stage, items, runner, **options):
    return [
        result for _, result in runner.run(stage, (("", item) for item in items), label="test", **options)
    ]


def test_results_keep_their_order_and_failures_stay_apart():
    items = ["slow", "refuse", "a", "die", "bug", VcotError("unreadable", "f.rs"), "b"]
    assert [str(result) for result in results(toy_stages.moody, items, Runner(2))] == [
        "SLOW",
        "refuse: is empty. Fill it.",
        "A",
        "die: its worker process died twice. If memory ran out, use fewer --jobs.",
        "bug: internal error (IndexError: oops). This is a bug in vcot; VCOT_DEBUG=1 shows where.",
        "f.rs: unreadable",
        "B",
    ]


def test_items_are_taken_as_results_are_used():
    items = iter(range(10_000))
    stream = Runner(2, cache=False).map(toy_stages.stamped, (("", n) for n in items), label="test")
    assert next(stream)[1][0] == 0
    stream.close()
    assert next(items) < 300


def test_progress_ends_at_the_total():
    seen = []
    results(toy_stages.stamped, [1, 2], Runner(0, progress=lambda *told: seen.append(told)), total=2)
    assert seen[-1] == ("test", 2, 2)


@pytest.mark.parametrize("jobs", [0, 1, 2])
def test_jobs_keep_their_order_and_pass_on_errors_and_mishaps(jobs):
    items = [("b", "slow", "c"), ("b", "refuse"), ("b", "mishap")]
    (first, refused, shaped), again = (flows(toy_stages.shared_out, items, Runner(jobs)) for _ in range(2))
    assert (first[0], refused.problem, shaped[0]) == (
        ["a B", "a SLOW", "a C"],
        "is empty",
        ["a B", "a MISHAP"],
    )
    assert (again[0] == first, again[2] == shaped) == (True, False)


def test_a_flow_may_take_any_number_of_rounds():
    assert flows(toy_stages.in_rounds, [3, 0, 1], Runner(2)) == [9, 0, 3]


def test_a_stage_knows_how_many_workers_there_are():
    assert results(toy_stages.company, [""], Runner(3)) == [3]


def test_one_item_uses_every_worker(tmp_path):
    [(workers, _)] = flows(toy_stages.shared_out, [(tmp_path / "a", tmp_path / "b")], Runner(2, cache=False))
    assert len(set(workers)) == 2


@pytest.mark.parametrize("jobs", [0, 2])
def test_progress_counts_the_functions_of_the_jobs(jobs):
    seen = []
    flows(
        toy_stages.shared_out, [("a", "b")], Runner(jobs, progress=lambda *told: seen.append(told)), total=1
    )
    assert seen[-2:] == [("parts", 4, 4), ("test", 1, 1)]


def test_effort_goes_by_the_size_of_the_jobs():
    seen = []
    flows(toy_stages.shared_out, [("a", "b")], Runner(0, effort=lambda *told: seen.append(told)))
    assert seen == [("parts", 0), ("parts", 101 / 201), ("parts", 1)]


def test_an_edit_redoes_only_what_it_touches():
    first, second = results(toy_stages.stamped, [1, 2, 3]), results(toy_stages.stamped, [1, 5, 3])
    assert [a == b for a, b in zip(first, second, strict=True)] == [True, False, True]


def test_options_tools_and_our_code_are_part_of_the_key(monkeypatch):
    runs = [
        results(toy_stages.stamped, [1]),
        results(functools.partial(toy_stages.stamped, factor=1), [1]),
        results(toy_stages.stamped, [1], tools="verus 2"),
        results(toy_stages.stamped, [1], Runner(0, cache=False)),
    ]
    monkeypatch.setattr(cache, "code_version", lambda: "edited")
    runs.append(results(toy_stages.stamped, [1]))
    assert len({stamp for [(_, stamp)] in runs}) == 5


def test_rejected_results_are_not_kept():
    assert results(toy_stages.stamped, [1], keep=lambda _: False) != results(toy_stages.stamped, [1])


def test_a_damaged_entry_is_computed_again(empty_cache):
    [first] = results(toy_stages.stamped, [7])
    [entry] = empty_cache.glob("results/*/*")
    entry.write_bytes(entry.read_bytes()[:-1])
    [second] = results(toy_stages.stamped, [7])
    assert second[0] == 7 and second != first
    assert results(toy_stages.stamped, [7]) == [second]


def test_an_unwritable_cache_costs_no_result(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("VCOT_CACHE", str(tmp_path / "file"))
    assert results(toy_stages.moody, ["a"]) == ["A"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text("1:<", max_size=2) | st.binary(max_size=1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("1:", max_size=1), inner),
    max_leaves=5,
)


@given(VALUES, VALUES)
def test_digests_are_equal_only_for_equal_values(a, b):
    assert (cache.digest(a) == cache.digest(b)) == (repr(a) == repr(b))


@dataclass(frozen=True)
class Holder:
    value: object


@pytest.mark.parametrize("hidden", [Path("a.rs"), lambda: 1, object()])
def test_what_hides_content_is_no_key(hidden):
    with pytest.raises(TypeError, match="cache key"):
        cache.digest(Holder(hidden))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_solver_or_scratch_folder_outlives_the_driver(tmp_path, stop):
    report, scratch = tmp_path / "pids", tmp_path / "scratch"
    scratch.mkdir()
    script = (
        "import signal, sys, lift, toy_stages; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "list(lift.Runner(2).map(toy_stages.hang_with_a_child, [('', sys.argv[1])], label=''))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, report],
        cwd=Path(toy_stages.__file__).parent,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.DEVNULL,
    ) as driver:
        eventually(report.exists)
        driver.send_signal(stop)
    eventually(lambda: all(ended(int(pid)) for pid in report.read_text().split()))
    assert not list(scratch.iterdir())
