"""Each release that vcot is tested with, from its recorded runs, and what is said of the others."""

import json
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from record_runs import PER_RELEASE

import lift
from lift.archives import untar
from lift.checking.trust import own_functions, trusted
from lift.pipeline.lifting.stage import lift_run
from lift.pipeline.lifting.trial import faults
from lift.verus.programs import load_program
from lift.verus.record import record
from lift.verus.releases import TESTED, require_call_check, untested
from lift.verus.runs import load_run
from lift.verus.toolchain import ToolchainError

NAMES = [path.stem for path in PER_RELEASE]
HERE = lift.Runner(jobs=0)


@pytest.fixture(scope="module", params=TESTED)
def runs(request, tmp_path_factory):
    archive = Path(__file__).parents[1] / "releases" / f"{request.param}.tar.xz"
    return untar(archive, tmp_path_factory.mktemp("runs") / request.param)


@cache
def lifted(folder):
    return lift_run(load_run(folder), verify=False)


@pytest.mark.parametrize("path", PER_RELEASE, ids=NAMES)
def test_a_run_is_of_its_program_and_its_release(runs, path):
    run = load_run(runs / path.stem)
    assert (run.program.files, run.verus_version) == (load_program(path).files, runs.name)


@pytest.mark.parametrize("name", NAMES)
def test_every_obligation_has_a_line_and_every_step_a_place(runs, name):
    result = lifted(runs / name)
    assert result.warnings == ()
    twice = {row["obligation"] for row in result.obligations if "loop's own query" in (row["gap"] or "")}
    steps = [row for row in result.steps if row["kind"] != "prover" and row["obligation"] not in twice]
    steps = [row for row in steps if not row["function"].endswith("::issue_asserts")]  # of a transition
    assert {row["status"] for row in steps} == {"inserted"}
    assert {row["certificate"] for row in result.obligations if row["certificate"]} == {"passed"}
    assert all(row["line"] for row in result.obligations)


def test_a_loop_is_counted_only_where_vstd_leaves_that_to_facts(runs):
    text = lifted(runs / "for_loops").program.files["for_loops.rs"]
    counting = [
        "for i in iter: from..xs.len()",
        "assert(iter.seq().len() == xs.len() - from); // length of the range",
        "assert(i == walk.index@); // the loop counts through its range",
        "remaining(&(std::ops::Range { start: 0usize, end: i })).len() == i",
    ]
    assert [line for line in counting if line in text] == counting * (runs.name > "0.2026.08.02")


def test_the_doctors_program_has_no_fault(runs):
    assert faults(lifted(runs / "forms")) == {}


def test_the_doctor_names_a_form_whose_logs_it_cannot_read(runs):
    run = load_run(runs / "forms")
    logs = tuple(replace(log, sst=None) if "solver_of_its_own" in log.name else log for log in run.logs)
    assert faults(lift_run(replace(run, logs=logs), verify=False)) == {
        "query with a solver of its own": "it gets no steps: the run has no AIR or SST log"
    }


def test_the_calls_of_a_function_are_read_or_else_refused(runs):
    run = load_run(runs / "forms")
    calls = own_functions(run)["forms::early_return"].exec_calls
    assert [path.rpartition("::")[2] for path in calls] == ["push"]
    logs = tuple(replace(log, sst=log.sst.replace("CallTarget", "Callee")) for log in run.logs)
    with pytest.raises(ToolchainError, match="logs calls in a form that vcot cannot check"):
        trusted(replace(run, logs=logs))


@pytest.mark.verus
@pytest.mark.parametrize("path", PER_RELEASE[1:], ids=NAMES[1:])
def test_no_leap_is_left_on_the_verus_at_hand(path):
    result = lift_run(record(load_program(path)), verify=True)
    assert result.warnings == ()
    assert {row["leap"] for row in result.obligations} == {False}


@pytest.mark.verus
def test_the_doctor_finds_every_form_working(vcot):
    done = vcot("doctor")
    assert done.status == 0 and "Lifting     works for each kind of loop, exit and query" in done.stdout


def test_an_untested_release_gets_one_warning(case_runs, tmp_path):
    for name in ("drop_order", "ghost_state"):
        path = shutil.copytree(case_runs / name, tmp_path / "runs" / name) / "vcot-run.json"
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"verus_version": "0.2027.01.02.abc"}))
    summary = lift.lift_programs([tmp_path / "runs"], tmp_path / "out", verify=False, runner=HERE)
    assert sum("not tested with Verus 0.2027.01.02.abc" in note for note in summary.notes) == 1
    assert untested([*TESTED, f"{TESTED[0]}.dirty", ""]) == ()


def test_a_release_that_cannot_support_the_grader_is_an_error():
    require_call_check("0.2026.05.13.fae8859")
    with pytest.raises(ToolchainError, match="does not log what a function calls"):
        require_call_check("0.2026.05.12.9a5aade")


def test_the_summary_says_which_functions_got_no_steps_and_why(case_runs, tmp_path):
    run = shutil.copytree(case_runs / "drop_order", tmp_path / "drop_order")
    for path in (run / ".verus-log").glob("*.vir"):
        path.unlink()
    summary = lift.lift_programs([run], tmp_path / "out", verify=False, detail="complete", runner=HERE)
    names = "drop_order::extend, drop_order::main"
    assert f"2 functions got no steps ({names}): the run has no AIR or SST log" in summary.notes
