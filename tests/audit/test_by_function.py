"""A large program is examined a function at a time, on any worker."""

from functools import partial

import pytest

from lift.audit.case import Subject
from lift.audit.examine import Asked, examination, examine
from lift.pipeline.execution.runner import Runner
from lift.verus.runs import load_run


@pytest.mark.parametrize("name", ["bad_specs", "proofs"])
def test_the_findings_are_those_of_the_whole(audit_runs, findings_of, monkeypatch, name):
    whole, run, seen = findings_of(name), load_run(audit_runs / name), []
    monkeypatch.setattr("lift.jobs.JOB_SIZE", 1)
    runner = Runner(0, cache=False, progress=lambda label, *_: seen.append(label))
    [(_, examined)] = runner.run(
        partial(examination, asked=Asked(with_verus=False)), [("", Subject(run.program, run))], label=""
    )
    assert examined.findings == whole != ()
    assert "audit functions" in seen


def test_a_function_that_was_examined_needs_no_solver_again(audit_runs, monkeypatch, empty_cache):
    run = load_run(audit_runs / "bad_specs")
    monkeypatch.setattr("lift.jobs.JOB_SIZE", 1)
    first = examine(Subject(run.program, run), with_verus=False)
    monkeypatch.setattr("lift.smt.solver.Solver.__init__", None)
    assert examine(Subject(run.program, run), with_verus=False) == first
    assert first.findings
