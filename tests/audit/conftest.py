from functools import cache
from pathlib import Path

import pytest

from lift.archives import untar
from lift.audit.case import Subject
from lift.audit.examine import examine
from lift.verus.runs import load_run

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def programs():
    return HERE / "programs"


@pytest.fixture(scope="session")
def audit_runs(tmp_path_factory):
    return untar(HERE / "runs.tar.xz", tmp_path_factory.mktemp("audit-runs"))


@pytest.fixture(scope="session")
def findings_of(audit_runs):
    """The audit of one of `programs/`, from its recorded run and without Verus."""

    @cache
    def audit(name):
        run = load_run(audit_runs / name)
        return examine(Subject(run.program, run), with_verus=False).findings

    return audit
