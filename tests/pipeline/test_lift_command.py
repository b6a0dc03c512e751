import shutil

import polars as pl
import pytest
from demo_data import PROGRAMS, contents

from lift import Runner, VcotError, lift_programs
from lift.pipeline.commands import lift as batch
from lift.pipeline.lifting import queries
from lift.pipeline.lifting.manifest import read_lifted

HERE = Runner(0)


@pytest.fixture
def runs(demo_runs, tmp_path):
    for name in ("running_max", "triangle"):
        shutil.copytree(demo_runs / name, tmp_path / "my runs" / name)
    return tmp_path / "my runs"


def test_the_tables_and_files_agree(runs, tmp_path, no_verus):
    summary = lift_programs([runs], tmp_path / "out", certificates=True, runner=HERE)
    assert summary.status == 0
    assert summary.notes == ("The output is not yet verified: Verus was not found (see `vcot doctor`).",)
    first, second = read_lifted(tmp_path / "out")
    assert (first.name, second.name, first.verified) == ("running_max", "triangle", None)
    assert first.original.files == {"running_max.rs": (PROGRAMS / "running_max.rs").read_text()}
    assert first.lifted.files["running_max.rs"] == (tmp_path / "out/lifted/running_max.rs").read_text()
    assert first.lifted != first.original
    assert first.steps + second.steps == pl.read_parquet(tmp_path / "out/steps.parquet").to_dicts()
    assert summary.counts["obligations"] == pl.read_parquet(tmp_path / "out/obligations.parquet").height
    assert list((tmp_path / "out/certificates/running_max").glob("*.smt2"))


def test_the_bytes_are_the_same_for_any_jobs_and_from_the_cache(runs, tmp_path, empty_cache):
    runners = {"here": Runner(0, cache=False), "two": Runner(2), "cached": Runner(1)}
    for name, runner in runners.items():
        lift_programs([runs], tmp_path / name, verify=False, runner=runner)
    assert contents(tmp_path / "here") == contents(tmp_path / "two") == contents(tmp_path / "cached")


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


DAMAGE = {
    "an empty log": (lambda run: (run / ".verus-log/root.smt2").write_text(""), "root.smt2"),
    "a truncated SMT log": (lambda run: cut_in_half(run / ".verus-log/root.smt2"), "root."),
    "a truncated AIR log": (lambda run: cut_in_half(run / ".verus-log/root.air"), "root."),
    "a truncated SST log": (lambda run: cut_in_half(run / ".verus-log/root-sst.vir"), "root"),
    "an edited source": (lambda run: cut_in_half(run / "triangle.rs"), "triangle.rs"),
    "a source without a run": (
        lambda run: [shutil.rmtree(run / ".verus-log"), (run / "vcot-run.json").unlink()],
        "Verus",
    ),
}


@pytest.mark.parametrize(("damage", "named"), DAMAGE.values(), ids=DAMAGE)
def test_a_bad_input_gets_one_message_and_the_other_finishes(vcot, runs, tmp_path, no_verus, damage, named):
    damage(runs / "triangle")
    result = vcot("lift", runs, "--out", tmp_path / "out", "--jobs", 0)
    [message] = (line for line in result.stderr.splitlines() if not line.startswith("lift: "))
    assert result.status == 1
    assert message.startswith(f"error: {runs}/triangle") and named in message and "internal" not in message
    assert [path.name for path in (tmp_path / "out/lifted").iterdir()] == ["running_max.rs"]
    failed = pl.read_parquet(tmp_path / "out/programs.parquet").drop_nulls("error")
    assert failed["program"].to_list() == ["triangle"]


def test_a_run_with_no_result_or_an_interrupted_one_leaves_the_earlier_output(runs, tmp_path, monkeypatch):
    out = tmp_path / "out"
    lift_programs([runs], out, verify=False, runner=HERE)
    before = contents(out)
    (runs / "triangle/.verus-log/root.smt2").write_text("")
    assert lift_programs([runs / "triangle"], out, verify=False, runner=HERE).status == 2

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(batch.manifest, "figures", interrupt)
    with pytest.raises(KeyboardInterrupt):
        lift_programs([runs], out, verify=False, runner=HERE)
    assert contents(out) == before


def test_runs_still_lift_if_verus_does_not_work(runs, tmp_path, monkeypatch):
    monkeypatch.setenv("VERUS", str(tmp_path / "verus"))
    summary = lift_programs([runs, PROGRAMS / "join.rs"], tmp_path / "out", runner=HERE)
    assert (summary.status, summary.done) == (1, 2)
    assert [failure.place for failure in summary.failures] == [str(PROGRAMS / "join.rs")]
    assert "not yet verified" in summary.notes[-1] and "$VERUS is not an executable" in summary.notes[-1]


def test_an_output_inside_the_input_is_not_lifted_again(runs):
    first, second = (lift_programs([runs], runs / "out", verify=False, runner=HERE) for _ in range(2))
    assert first == second and second.done == 2


def test_an_edited_result_is_not_paired_with_its_old_steps(runs, tmp_path):
    lift_programs([runs], tmp_path / "out", verify=False, runner=HERE)
    cut_in_half(tmp_path / "out/lifted/running_max.rs")
    failures = []
    assert [done.name for done in read_lifted(tmp_path / "out", failures)] == ["triangle"]
    assert "running_max.rs: was edited" in str(failures[0])
    with pytest.raises(VcotError, match="is in the way"):
        lift_programs([runs], tmp_path / "out", verify=False, runner=HERE)


@pytest.mark.verus
def test_a_windows_file_lifts_like_a_clean_one(tmp_path):
    text = (PROGRAMS / "running_max.rs").read_text()
    (tmp_path / "clean.rs").write_text(text)
    (tmp_path / "from windows.rs").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    summary = lift_programs([tmp_path], tmp_path / "out", runner=HERE)
    assert summary.status == 0 and summary.counts["verified by Verus"] == 2
    clean = (tmp_path / "out/lifted/clean.rs").read_text()
    assert (tmp_path / "out/lifted/from windows.rs").read_bytes().decode() == "\ufeff" + clean.replace(
        "\n", "\r\n"
    )


@pytest.mark.verus
def test_an_edit_replays_only_the_queries_that_it_changes(tmp_path, empty_cache, monkeypatch):
    source, replayed, lift_query = tmp_path / "triangle.rs", [], queries.lift_query
    monkeypatch.setattr(
        queries, "lift_query", lambda *args: replayed.append(args[1].function) or lift_query(*args)
    )
    text = (PROGRAMS / "triangle.rs").read_text()
    for version in (text, "// Moves every line.\n" + text.replace("pins += row", "pins = row + pins")):
        replayed.clear()
        source.write_text(version)
        assert lift_programs([source], tmp_path / "out", verify=False, runner=HERE).status == 0
    assert set(replayed) == {"triangle::count_pins"}


def test_an_unknown_detail_is_refused(runs, tmp_path):
    with pytest.raises(VcotError, match="no detail `full`"):
        lift_programs([runs], tmp_path / "out", detail="full")
