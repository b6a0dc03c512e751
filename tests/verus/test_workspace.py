"""A workspace of two crates through every command.

`ledger-run.tar.xz` holds the folder that `vcot record tests/verus/ledger` writes.
"""

import json
import shutil
import subprocess
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from crates import needs_cargo, needs_vstd
from exams import is_the_reference
from lifts import find_leaps

from lift.archives import untar
from lift.errors import VcotError
from lift.tasks.dataset import read_tasks
from lift.verus.cargo import load_crate
from lift.verus.cargo_metadata import Package
from lift.verus.cargo_vstd import check_vstd
from lift.verus.narrowing import narrowed
from lift.verus.process import Finished
from lift.verus.record import record, run_verus
from lift.verus.runs import load_run
from lift.verus.toolchain import find_toolchain

LEDGER = Path(__file__).parent / "ledger"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return untar(LEDGER.with_name("ledger-run.tar.xz"), tmp_path_factory.mktemp("recorded")) / "ledger"


def reply(program):
    return "\n".join(
        f"{path}\n```rust\n{text}```" for path, text in program.files.items() if path.endswith(".rs")
    )


@needs_cargo
def test_the_recorded_run_is_of_this_workspace_and_only_of_it(recorded):
    run = load_run(recorded)
    assert run.program == load_crate(LEDGER)
    assert [log.name for log in run.logs] == ["shop/delivery", "stock/measure", "stock/shelf"]
    assert {leap.function for leap in find_leaps(run)} >= {"shop::delivery::capped"}


@needs_cargo
def test_the_recorded_run_is_lifted_masked_and_audited_without_verus(vcot, no_verus, recorded, tmp_path):
    out = tmp_path / "out"
    assert vcot("lift", recorded, "--out", out, "--jobs", 0).status == 0
    obligations = pl.read_parquet(out / "obligations.parquet")
    assert set(obligations["outcome"]) == {"proved"}
    assert obligations["file"].n_unique() == 3
    copy = shutil.copytree(LEDGER, tmp_path / "copy")
    subprocess.run(["git", "apply", out / "lifted" / "ledger.patch"], cwd=copy, check=True)
    assert load_crate(copy).files == load_crate(out / "lifted" / "ledger").files != load_crate(LEDGER).files

    assert vcot("mask", out, "--out", out, "--jobs", 0).status == 0
    tasks = list(read_tasks(out))
    assert {task.bucket for task in tasks if task.dimension == "whole"} == {"proof", "codeproof"}
    for task in tasks:
        assert is_the_reference(task, reply(task.solved))

    assert vcot("audit", recorded, out, "--out", out, "--no-verify", "--jobs", 0).status == 0
    assert "error" not in set(pl.read_parquet(out / "findings.parquet")["severity"])


@pytest.mark.verus
@needs_vstd
def test_cargo_gives_the_recorded_run_and_is_not_fooled_by_its_cache(recorded):
    program = load_crate(LEDGER)
    assert [log.name for log in record(program).logs] == [log.name for log in load_run(recorded).logs]
    file = "stock/src/shelf.rs"
    broken = program.with_files({file: program.files[file].replace("len() + 1", "len() + 2")})
    verdict = run_verus(replace(broken, flags=narrowed((), ["stock::shelf"])))
    assert [(error.message, error.place) for error in verdict.errors] == [
        ("postcondition not satisfied", f"{file}:23:13")
    ]
    assert [log.name for log in verdict.run.logs] == ["stock/shelf"]


@pytest.mark.verus
@needs_vstd
def test_a_whole_crate_is_graded_by_function(vcot, recorded, tmp_path):
    assert vcot("lift", recorded, "--out", tmp_path, "--jobs", 0).status == 0
    assert vcot("mask", tmp_path, "--out", tmp_path, "--jobs", 0, "--no-verify").status == 0
    task = next(task for task in read_tasks(tmp_path) if task.bucket == "codeproof")
    partial = task.filled(
        [hole.placeholder if hole.function == "deliver" else hole.reference for hole in task.holes]
    )
    answers = [
        {"task_id": task.task_id, "answer": reply(p), "sample": n}
        for n, p in enumerate([task.solved, partial])
    ]
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    assert vcot("grade", tmp_path, tmp_path / "answers.jsonl", "--out", tmp_path, "--jobs", 0).status == 0
    whole, part = pl.read_parquet(tmp_path / "grades.parquet").to_dicts()
    assert (whole["level"], part["level"]) == (3, 1)
    assert {each["function"] for each in part["functions"] if each["level"] < 3} == {"deliver"}
    assert "Shelf::add" in {each["function"] for each in part["functions"]}


@pytest.mark.verus
@needs_vstd
def test_a_crate_that_asks_for_the_vstd_of_this_release_gets_it_without_a_lock_file():
    own = {"0.2026.07.12": "0.0.0-2026-07-12-0122", "0.2026.08.22": "0.0.0-2026-08-09-0044"}
    version = own.get(find_toolchain().verus_version[:12]) or pytest.skip("needs a tested release of Verus")
    program = load_crate(LEDGER, flags=narrowed((), ["stock::shelf"]))
    manifest = program.files["Cargo.toml"].replace(">=0.0.0-2026-06-14-0213", version)
    assert record(program.with_files({"Cargo.toml": manifest})).logs


@pytest.mark.parametrize(
    ("source", "used", "said", "is_named"),
    [
        ("registry+", "0.0.0-old", "could not compile `vstd`", True),
        ("registry+", "0.0.0-own", "could not compile `vstd`", False),
        ("registry+", "0.0.0-old", "could not compile `shop`", False),
        (None, "0.0.0-old", "could not compile `vstd`", False),
    ],
)
def test_a_breakdown_on_the_vstd_of_another_release_is_named(monkeypatch, source, used, said, is_named):
    monkeypatch.setattr("lift.verus.cargo_vstd.own_vstd", lambda: "0.0.0-own")
    naming = pytest.raises(VcotError, match=r"uses vstd 0.0.0-old, and this Verus needs vstd 0.0.0-own")
    with naming if is_named else nullcontext():
        vstd = Package({"name": "vstd", "version": used, "source": source})
        assert check_vstd(Finished(101, "", said), [vstd]) is None
