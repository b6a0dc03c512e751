"""What each release wrote still opens, whole. An archive in `stored/` is named for the commit that wrote it.

It holds one folder: the runs of two demo programs, what `lift --certificates`, `mask` and `audit` made of
them, and the grades of `answers.jsonl`.
"""

from pathlib import Path

import polars as pl
import pytest

import lift
from lift.archives import untar
from lift.grading.accuracy import ACCURACY, accuracy_table
from lift.grading.table import GRADES
from lift.recheck.citations import citations
from lift.tables import read_rows

HERE = lift.Runner(jobs=0)


@pytest.fixture(
    params=sorted((Path(__file__).parent / "stored").glob("*.tar.xz")), ids=lambda path: path.name[:7]
)
def stored(request, tmp_path):
    return untar(request.param, tmp_path / "stored")


def test_its_runs_lift_to_tables_with_all_its_columns(stored, tmp_path):
    summary = lift.lift_programs([stored / "runs"], tmp_path / "out", verify=False, runner=HERE)
    assert (summary.done, summary.failures) == (2, ())
    for table in ("programs", "steps", "obligations"):
        then, now = (pl.read_parquet(folder / f"{table}.parquet") for folder in (stored, tmp_path / "out"))
        assert then.schema.items() <= now.schema.items()
    assert now.select("program", "label", "line").equals(then.select("program", "label", "line"))


def test_its_steps_pass_the_check_that_they_allow(stored, no_verus):
    summary = lift.check_lifted(stored, runner=HERE)
    assert summary.status == 0
    assert summary.counts["steps and last moves passed"] == len(list(stored.glob("certificates/*/*.smt2")))
    assert any("stored no chains" in note for note in summary.notes)


def test_a_missing_row_of_its_steps_is_found(stored):
    steps = pl.read_parquet(stored / "steps.parquet")
    cited = next(p["step"] for row in steps.to_dicts() for p in row["premises"] or () if p["step"])
    steps.filter(pl.col("step") != cited).write_parquet(stored / "steps.parquet")
    assert any(f"cites {cited}," in f.problem for f in lift.check_lifted(stored, runner=HERE).failures)


@pytest.mark.parametrize(
    ("chains", "earlier", "faults"),
    [(None, "assert(a);", 0), (None, "assert(c);", 1), ("p.json.gz", "assert(a);", 1)],
)
def test_only_without_chains_may_a_step_cite_the_later_copy_of_an_earlier_one(chains, earlier, faults):
    common = {"obligation": "o1", "kind": "fact", "parent": None, "certificate": "passed", "premises": []}
    steps = [
        {**common, "step": "o1.1", "text": earlier},
        {**common, "step": "o1.2", "text": "assert(b);", "premises": [{"step": "o1.3"}]},
        {**common, "step": "o1.3", "text": "assert(a);"},
    ]
    assert len(list(citations(steps, [], {"detail": "full", "chains": chains}))) == faults


def test_its_lifted_programs_mask_to_the_same_tasks(stored, tmp_path):
    assert not lift.mask_programs([stored], tmp_path / "out", verify=False, runner=HERE).failures
    then, now = (
        pl.read_parquet(folder / "data" / "*" / "*.parquet") for folder in (stored, tmp_path / "out")
    )
    assert now["task_id"].to_list() == then["task_id"].to_list()


def test_its_dataset_is_exported_and_audited(stored, tmp_path):
    tasks = len(pl.read_parquet(stored / "data" / "*" / "*.parquet"))
    assert lift.export_dataset(stored, tmp_path / "files").done == tasks
    assert not lift.audit_inputs([stored], tmp_path / "audit", verify=False, runner=HERE).failures


@pytest.mark.verus
def test_its_answers_get_the_same_grades(stored, tmp_path):
    lift.grade_answers(stored, stored / "answers.jsonl", tmp_path / "grades", runner=HERE)
    then, now = (pl.read_parquet(folder / "grades.parquet") for folder in (stored, tmp_path / "grades"))
    assert now["level"].to_list() == then["level"].to_list()


@pytest.mark.parametrize(
    ("name", "schema"), [("grades", GRADES), ("accuracy", ACCURACY)], ids=["grades", "accuracy"]
)
def test_its_scores_open_whole_even_without_their_metadata(stored, name, schema):
    path = stored / f"{name}.parquet"
    then = pl.read_parquet(path)
    expected = [dict.fromkeys(schema.names) | row for row in then.to_dicts()]
    assert list(read_rows(path, schema)) == expected
    then.write_parquet(path)
    assert list(read_rows(path, schema)) == expected


def test_its_grades_give_the_same_accuracy(stored):
    now = accuracy_table(read_rows(stored / "grades.parquet", GRADES))
    then = pl.read_parquet(stored / "accuracy.parquet").select("model", "bucket", "accuracy", "n")
    assert [(line.model, line.bucket, line.accuracy, line.n) for line in now] == then.rows()


def test_its_report_has_every_section(stored):
    summary = lift.write_report(stored)
    assert (summary.done, summary.failures) == (4, ())


@pytest.mark.parametrize("number", [1, 2])
def test_chains_of_each_format_are_checked_in_full(number, tmp_path, no_verus):
    output = untar(Path(__file__).parent / f"kernel/chains_format_{number}.tar.xz", tmp_path) / "lifted"
    summary = lift.check_lifted(output, runner=HERE)
    assert (summary.status, summary.notes) == (0, ())
    claims = sum(
        pl.read_parquet(output / f"{name}.parquet")["certificate"].count()
        for name in ("steps", "obligations")
    )
    assert summary.counts["steps and last moves passed"] == claims > 0
