"""A statement that vcot does not know costs its own obligations, and no others."""

import re
from dataclasses import replace

import pytest

from lift.verus.obligations import read_units
from lift.verus.runs import load_run
from lift.verus.sst import Sst


def origins(log):
    return [(o.message, o.origin) for unit in read_units(log, Sst(log.sst)) for o in unit.obligations]


@pytest.fixture(scope="module")
def log(case_runs):
    return load_run(case_runs / "places").logs[0]


@pytest.mark.parametrize(
    ("kind", "lost"),
    [
        ("Assume", ()),
        ("Assign", ()),
        ("Call", ("precondition",)),
        ("Assert", ("overflow", "assertion", "check")),
    ],
)
def test_the_sst_has_a_new_kind_of_statement(log, kind, lost):
    known = origins(log)
    places = [match.end() for match in re.finditer(rf"\(Stm\s+{kind}(?=\s)", log.sst)]
    assert len(places) > 3
    for place in places[:: len(places) // 3]:
        found = origins(replace(log, sst=f"{log.sst[:place]}Anew{log.sst[place:]}"))
        changed = [old for old, new in zip(known, found, strict=True) if old != new]
        assert len(changed) <= 1 and all(origin.kind in lost for _, origin in changed)


def test_the_air_has_statements_that_the_sst_does_not_explain(log):
    air, count = re.subn(r"(?m)^(\s+)\(assume\b", r"\1(snapshot anew) (assume", log.air)
    assert count > 50
    assert origins(replace(log, air=air)) == origins(log)
