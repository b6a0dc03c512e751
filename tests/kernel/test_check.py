"""`vcot check` on whole outputs: sound ones, damaged ones, and those of an earlier release."""

import re
import shutil
from dataclasses import replace

import polars as pl
import pytest
from damage import KINDS, is_caught

import lift
from lift.chain.storage import dumps, loads
from lift.pipeline.commands.check import written_programs
from lift.recheck.output import check_program

HERE = lift.Runner(jobs=0)


@pytest.fixture(scope="module")
def output(case_runs, tmp_path_factory):
    out = tmp_path_factory.mktemp("checked") / "my output"
    lift.lift_programs(
        [case_runs / "awkward_places", case_runs / "deductions"],
        out,
        verify=False,
        detail="complete",
        runner=HERE,
    )
    return out


@pytest.fixture
def copy(output, tmp_path):
    return shutil.copytree(output, tmp_path / "copy")


def test_a_plain_lift_passes_without_verus(vcot, output, no_verus):
    summary = lift.check_lifted(output, runner=HERE)
    steps, obligations = (pl.read_parquet(output / f"{name}.parquet") for name in ("steps", "obligations"))
    checked = steps["certificate"].count() + obligations["certificate"].count()
    assert summary.counts["steps and last moves passed"] == checked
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


def test_a_form_feed_in_place_of_a_newline_is_an_edit(copy):
    """To Rust, the comment at the end of one step then runs on over the next."""
    path = copy / "lifted" / "deductions.rs"
    path.write_text(re.sub(r"(assert.* // .*)\n(?= +assert)", "\\1\f", path.read_text(), count=1))
    (failure,) = lift.check_lifted(copy, runner=HERE).failures
    assert failure.problem.startswith("was edited after it was lifted, in step")


def test_a_file_may_get_other_line_ends(copy):
    path = copy / "lifted" / "deductions.rs"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert lift.check_lifted(copy, runner=HERE).status == 0


def test_what_is_not_checked_is_named_with_its_place_and_reason(vcot, case_runs, tmp_path):
    lift.lift_programs([case_runs / "mixed_provers"], tmp_path, verify=False, runner=HERE)
    done = vcot("check", tmp_path, "--jobs", 0)
    said = " ".join(done.stdout.split())
    assert (done.status, "not checked 2" in said, "not passed" in said) == (0, True, False)
    assert "mixed_provers.rs:10: o9: it is left to the nonlinear_arith prover" in said
    assert "mixed_provers.rs:22: o10: it is left to the bit_vector prover" in said


def test_what_does_not_pass_is_named_with_its_place_and_reason(vcot, copy):
    path = copy / "chains" / "deductions.json.gz"
    stored = loads(path.read_bytes(), "")
    *others, last = stored.chains
    last = replace(last, chain=replace(last.chain, closing=()))
    path.write_bytes(dumps(replace(stored, chains=[*others, last])))
    rows = pl.read_parquet(copy / "obligations.parquet").filter(
        program="deductions", obligation=last.chain.id
    )
    done = vcot("check", copy, "--jobs", 0)
    said = " ".join(done.stdout.split())
    assert (done.status, "not passed 1 " in said, "not checked:" in said) == (1, True, False)
    place = f"deductions.rs:{rows['line'].item()}: {last.chain.id}"
    assert f"{place}: its claim does not follow from its premises" in done.stderr


def test_steps_whose_chain_is_about_no_query_do_not_pass(output):
    (written,) = (w for _, w in written_programs(output, []) if w.program["program"] == "deductions")
    stored = loads(written.chains, "")
    moved = dumps(replace(stored, chains=[replace(placed, log="other") for placed in stored.chains]))
    steps, obligations = (
        [row | {"certificate": None} for row in rows] for rows in (written.steps, written.obligations)
    )
    faults = check_program(replace(written, chains=moved, steps=steps, obligations=obligations)).faults
    assert {row["step"] for row in steps if row["kind"] == "fact"} <= {fault.name for fault in faults}
