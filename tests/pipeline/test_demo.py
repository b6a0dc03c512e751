import re

import polars as pl
from demo_data import PROGRAMS, RUNS, contents

from lift.verus.runs import load_run


def test_the_runs_are_those_of_the_programs_and_hold_no_local_path(demo_runs):
    recorded = {key: text for run in demo_runs.iterdir() for key, text in load_run(run).program.files.items()}
    assert recorded == {path.name: path.read_text() for path in PROGRAMS.iterdir()}, "run `make demo-runs`"
    assert RUNS.stat().st_size < 1_000_000
    for data in contents(demo_runs).values():
        assert not re.search(rb'[ "]/(?!rustc/)\w+/', data)


def test_the_demo_runs_without_verus_and_ends_with_its_report(vcot, no_verus, tmp_path):
    result = vcot("run", "demo", "--out", tmp_path, "--jobs", 0)
    assert result.status == 0, result.stderr
    assert re.search(r"\d+ \+ +assert.* // ", result.stdout)
    assert "not yet verified" in result.stdout and "lift: 8/8" in result.stderr
    assert result.stdout.endswith(f"{tmp_path}/report/index.html\n")
    assert set(pl.read_parquet(tmp_path / "obligations.parquet")["outcome"]) == {"proved"}
    cases = pl.read_parquet(tmp_path / "steps.parquet").filter(kind="case")["text"]
    assert not [text for text in cases if re.fullmatch(r"if (.+) == \1|.*::MAX.*", text)]
    names = {path.stem for path in PROGRAMS.iterdir()}
    assert set(pl.read_parquet(tmp_path / "steps.parquet")["program"]) == names
    assert set(pl.read_parquet(tmp_path / "data/*/*.parquet")["program"]) == names
