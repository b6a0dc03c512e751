"""A lift must not make a function fail under a seed that it passed."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from lift.errors import ParseError
from lift.pipeline.lifting import steadiness, withdrawal
from lift.pipeline.lifting.stage import lift_run
from lift.verus.programs import load_program
from lift.verus.record import record
from lift.verus.runs import load_run, run_files

pytestmark = pytest.mark.verus

PROGRAM = Path(__file__).parents[1] / "lifter/cases/word_in_path_loses_steps.rs"
NAME = "word_in_path_loses_steps::add_step"


@pytest.fixture(scope="module")
def run():
    return record(load_program(PROGRAM))


def costing(run, count, unprovable=False):
    """The run at another cost, and perhaps with a postcondition that no seed proves."""
    smt = (log.smt.replace(") 10\n", ") 2\n") if unprovable else log.smt for log in run.logs)
    logs = (replace(log, smt=text, costs=((NAME, count),)) for log, text in zip(run.logs, smt, strict=True))
    return replace(run, logs=tuple(logs))


@pytest.mark.parametrize(
    ("failed_before", "count", "is_fragile"),
    [(False, 20_000_000, True), (False, 20_000, False), (True, 20_000_000, False)],
)
def test_only_a_new_failure_near_the_limit_counts(run, monkeypatch, failed_before, count, is_fragile):
    monkeypatch.setattr(steadiness, "remembered", lambda _, work: work())
    before, after = costing(run, 1, failed_before), costing(run, count, True)
    assert list(steadiness.made_fragile(before, after, [NAME])) == [NAME] * is_fragile
    assert list(steadiness.made_fragile(before, costing(run, count), [NAME])) == []


@pytest.mark.parametrize(
    ("before", "after", "costly"),
    [(1_000_000, 3_000_000, [NAME]), (2_000_000, 3_000_000, []), (1_000, 30_000, [])],
)
def test_a_function_is_costly_once_it_has_doubled_near_its_limit(run, before, after, costly):
    assert steadiness.made_costly(costing(run, before), costing(run, after), [NAME]) == costly


def test_a_cheap_function_is_tried_if_its_steps_divide(run, monkeypatch):
    monkeypatch.setattr(steadiness, "remembered", lambda _, work: work())
    before, after = costing(run, 1), costing(run, 20_000, True)
    assert list(steadiness.made_fragile(before, after, [NAME], [NAME])) == [NAME]


def test_steps_that_make_a_function_fragile_are_not_written(run, monkeypatch):
    monkeypatch.setattr(withdrawal, "made_fragile", lambda before, after, changed, _: list(changed))
    result = lift_run(run, verify=True)
    assert result.program.files == run.program.files
    assert any("fails under a random seed" in warning for warning in result.warnings)


def test_a_stored_run_keeps_its_costs(run, tmp_path):
    for name, text in run_files(run).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    assert load_run(tmp_path).costs == run.costs != {}
    described = json.loads((tmp_path / "vcot-run.json").read_text("utf-8"))
    described["costs"] = dict.fromkeys(described["costs"], "many")
    (tmp_path / "vcot-run.json").write_text(json.dumps(described), "utf-8")
    with pytest.raises(ParseError, match="no valid 'costs'"):
        load_run(tmp_path)
