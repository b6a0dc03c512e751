from functools import cache

import pytest

from lift.pipeline.lifting.stage import lift_run
from lift.verus.runs import load_run


@pytest.fixture(scope="session")
def lifted(case_runs):
    return cache(lambda name, **options: lift_run(load_run(case_runs / name), **{"verify": False, **options}))
