"""A search of a folder finds the user's programs, and not what vcot wrote there."""

import shutil
from pathlib import Path

import pytest

import lift
from lift.files import output
from lift.pipeline.inputs.gathering import gather
from lift.tasks.dataset import read_tasks
from lift.verus.runs import RUN_FILE, load_run, run_files

HERE = lift.Runner(jobs=0)


@pytest.fixture(scope="module")
def dataset(demo_runs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    assert lift.mask_programs([demo_runs / "triangle"], folder, verify=False, runner=HERE).done
    return folder


@pytest.fixture
def project(demo_runs, tmp_path, monkeypatch):
    """The current folder, with one program of the user's."""
    shutil.copy(demo_runs / "join/join.rs", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(folder, command, files):
    with output(Path(folder), command) as out:
        for name, text in files.items():
            out.write(name, text)


def record(run, out):
    write(Path(out, run.name), "record", run_files(load_run(run)))


def found(*paths):
    items, failures = gather([Path(path) for path in paths])
    assert not failures
    return sorted(item.path.as_posix() for item in items)


@pytest.mark.parametrize("out", ["out", "deep/er", "."])
def test_no_output_is_taken_for_a_program(project, dataset, demo_runs, out):
    lift.export_dataset(dataset, out)
    lift.lift_programs([demo_runs / "join"], out, verify=False, runner=HERE)
    record(demo_runs / "join", out)
    record(demo_runs / "triangle", f"{out}/runs")
    assert found(".") == ["join.rs"]
    assert found(project) == [f"{project}/join.rs"]


def test_the_users_files_in_an_output_folder_are_found(project, dataset):
    lift.export_dataset(dataset, "out")
    for name in ("out/mine.rs", "out/org/beside.rs"):
        Path(name).write_text("")
    assert found(".") == ["join.rs", "out/mine.rs", "out/org/beside.rs"]
    assert found("out") == ["out/mine.rs", "out/org/beside.rs"]


@pytest.mark.parametrize(
    ("files", "edited", "program"),
    [
        (["t.rs"], "t.rs", "out/t.rs"),
        (["t/lib.rs", "t/part.rs"], "t/part.rs", "out/t/lib.rs"),
        (["t/Cargo.toml", "t/src/lib.rs"], "t/src/lib.rs", "out/t"),
    ],
)
def test_a_program_is_the_users_once_a_file_of_it_is_edited(project, files, edited, program):
    write("out", "export", {name: "mod part;" * name.endswith("lib.rs") for name in files})
    assert found(".") == ["join.rs"]
    Path("out", edited).write_text("// Mine now.")
    assert found(".") == ["join.rs", program]


def test_an_output_that_is_named_is_taken_whole(project, dataset, demo_runs):
    lift.export_dataset(dataset, "tasks")
    lift.lift_programs([demo_runs / "join"], "out", verify=False, runner=HERE)
    Path("tasks/org/triangle.rs").write_text("// Edited.")
    assert len(found("tasks")) == len(list(Path("tasks").rglob("*.rs"))) > 2
    assert len(found("tasks/ratio")) == len(list(Path("tasks/ratio").rglob("*.rs"))) > 0
    assert found("out/lifted") == found("out/lifted/join.rs") == ["out/lifted/join.rs"]


def test_runs_are_taken_unless_the_programs_are_there(project, dataset, demo_runs):
    for name in ("join", "triangle"):
        record(demo_runs / name, "out/runs")
    lift.export_dataset(dataset, "out")
    runs = ["out/runs/join", "out/runs/triangle"]
    assert found("out") == found("out/runs") == found(runs[0], f"{runs[1]}/{RUN_FILE}") == runs
    shutil.copy("join.rs", "out/runs")
    assert found("out/runs") == ["out/runs/join.rs", "out/runs/triangle"]


def test_a_folder_with_only_output_below_it_is_an_error(project, dataset, vcot):
    Path("join.rs").unlink()
    lift.export_dataset(dataset, "out")
    done = vcot("lift", ".", "--jobs", 0)
    assert (done.status, "holds only vcot's own output" in done.stderr) == (2, True)


def test_someone_elses_logs_go_with_the_users_file_and_not_with_a_copy(demo_runs, tmp_path):
    run = shutil.copytree(demo_runs / "join", tmp_path / "run")
    (run / RUN_FILE).unlink()
    write(run / "a", "export", {"org/join.rs": "// A copy.", "org/other.rs": ""})
    assert found(run) == [str(run)]
    assert load_run(run).program.files == {"join.rs": (run / "join.rs").read_text()}


def test_a_damaged_ledger_stops_the_search(project, dataset):
    lift.export_dataset(dataset, "out")
    Path("out/.vcot/export.json").write_text("{")
    items, (failure,) = gather([Path()])
    assert (items, failure.problem) == ([], "is damaged")


@pytest.mark.parametrize(
    ("pattern", "programs"),
    [("**/*.rs", {"join"}), ("*", {"join"}), (".", {"join"}), ("tasks/org/*.rs", {"triangle"})],
)
def test_a_recipes_pattern_is_a_search_too(project, dataset, tmp_path_factory, pattern, programs):
    lift.export_dataset(dataset, "tasks")
    shutil.copy("tasks/org/triangle.rs", "join.rs")
    recipe = tmp_path_factory.mktemp("recipe") / "r.toml"
    settings = 'stages = ["mask"]\n[mask]\nverify = false'
    recipe.write_text(f'path = "{project}"\ninputs = ["{pattern}"]\n{settings}')
    (summary,) = lift.run_recipe(recipe, recipe.parent / "out", runner=HERE)
    assert (summary.done, summary.failures) == (1, ())
    assert {task.program for task in read_tasks(recipe.parent / "out", [])} == programs
