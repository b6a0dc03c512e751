"""`vcot check` on whole outputs: sound ones, damaged ones, and those of an earlier release."""

import shutil

import polars as pl
import pytest
from damage import KINDS, is_caught

import lift
from lift.kernel.tables import placement
from lift.pipeline.commands.check import written_programs

HERE = lift.Runner(jobs=0)


@pytest.fixture(scope="module")
def output(case_runs, tmp_path_factory):
    out = tmp_path_factory.mktemp("checked") / "my output"
    lift.lift_programs(
        [case_runs / "awkward_places", case_runs / "deductions"], out, verify=False, runner=HERE
    )
    return out


@pytest.fixture
def copy(output, tmp_path):
    return shutil.copytree(output, tmp_path / "copy")


def test_a_plain_lift_passes_without_verus(vcot, output, no_verus):
    summary = lift.check_lifted(output, runner=HERE)
    steps, obligations = (pl.read_parquet(output / f"{name}.parquet") for name in ("steps", "obligations"))
    assert summary.counts["steps and last moves passed"] == steps["certificate"].count() + len(obligations)
    assert vcot("check", output, "--jobs", 0).status == 0


@pytest.mark.parametrize("kind", KINDS)
def test_damage_is_caught_where_it_is(output, kind):
    assert is_caught(next(way for _, written in written_programs(output, []) for way in KINDS[kind](written)))


def test_a_missing_row_is_named_with_the_step_that_cites_it(vcot, copy):
    steps = pl.read_parquet(copy / "steps.parquet")
    row, cited = next((r, p["step"]) for r in steps.to_dicts() for p in r["premises"] if p["step"])
    kept = (pl.col("step") != cited) | (pl.col("program") != row["program"])
    steps.filter(kept).write_parquet(copy / "steps.parquet")
    done = vcot("check", copy, "--jobs", 0)
    assert done.status == 1
    assert f"{row['step']}: cites {cited}, which has no row" in " ".join(done.stderr.split())


def test_an_edited_file_is_named_with_its_step(copy):
    path = copy / "lifted" / "deductions.rs"
    path.write_text(path.read_text().replace("assert(outline(shape) == 0);", "assume(outline(shape) == 0);"))
    (failure,) = lift.check_lifted(copy, runner=HERE).failures
    assert failure.problem == "was edited after it was lifted, in step o2.2"


@pytest.mark.parametrize(
    ("content", "problem"), [(None, "is missing"), (b"", "is damaged"), (b"{}", "is damaged")]
)
def test_chains_that_cannot_be_read_cost_one_program(copy, content, problem):
    path = copy / "chains" / "deductions.json.gz"
    path.unlink() if content is None else path.write_bytes(content)
    summary = lift.check_lifted(copy, runner=HERE)
    assert [failure.problem[: len(problem)] for failure in summary.failures] == [problem]
    assert summary.counts["steps and last moves passed"] > 0


def test_a_folder_that_is_no_output_is_refused(tmp_path):
    with pytest.raises(lift.VcotError, match=r"has no programs\.parquet"):
        lift.check_lifted(tmp_path)


def test_the_text_of_a_lemma_may_open_its_body():
    text = "proof fn lemma_f() ensures f(), { reveal(f);"
    row = {"step": "o1.1", "kind": "lemma definition", "text": text, "line": 1, "end_line": 1}
    assert not list(placement("a.rs", "fn main() {}", f"{text} }}\nfn main() {{}}", [row]))
