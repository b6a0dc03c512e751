from functools import cache

import pytest

from lift.pipeline.lifting.stage import lift_run
from lift.verus.runs import load_run


@pytest.fixture(scope="session")
def lifted(case_runs):
    return cache(
        lambda name, **options: lift_run(
            load_run(case_runs / name), **{"verify": False, "detail": "complete", **options}
        )
    )


@pytest.fixture(autouse=True)
def _no_query_is_kept(monkeypatch):
    """The tests change limits and rules, which no key holds."""
    monkeypatch.setattr("lift.pipeline.lifting.keeping.Keeper.key", lambda *_: "")
