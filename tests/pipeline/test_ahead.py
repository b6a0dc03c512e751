"""Leaps that are counted from a log which is still growing are not counted again."""

from dataclasses import replace
from itertools import count

import pytest

from lift import cache
from lift.checking import leaps
from lift.limits import LEAP_RLIMIT
from lift.pipeline.lifting.ahead import count_ahead
from lift.verus.runs import load_run

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def run(demo_runs):
    """Its log ends with its second query."""
    run = load_run(demo_runs / "running_max")
    (log,) = run.logs
    smt = "".join(f"{part}\n(pop)\n" for part in log.smt.split("\n(pop)\n")[:2])
    return replace(run, logs=(replace(log, smt=smt),))


def counted(run):
    return leaps.find_leaps_within(run, LEAP_RLIMIT)


def test_the_count_is_ready_once_the_log_is_whole(run, tmp_path, monkeypatch):
    with cache.in_use(False):
        expected = counted(run)
    smt = run.logs[0].smt
    states = ["", smt[:1000], smt[: smt.rindex("(check-sat)") - 50], smt]

    def has_ended(seconds):
        if seconds and states:
            (tmp_path / "root.smt2").write_text(states.pop(0))
            return False
        return bool(seconds)

    count_ahead(run.z3, tmp_path, has_ended)
    monkeypatch.delattr(leaps, "_solve")
    assert counted(run) == expected


def test_a_query_that_is_given_up_leaves_nothing_behind(run, tmp_path, empty_cache):
    (tmp_path / "root.smt2").write_text(run.logs[0].smt)
    calls = count()
    count_ahead(run.z3, tmp_path, lambda _: next(calls) > 2)
    assert (next(calls), list(empty_cache.iterdir())) == (4, [])
