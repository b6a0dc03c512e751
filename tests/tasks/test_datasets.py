"""Datasets on disk: writing, reading, splitting and exporting."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl
import pytest

from lift import Runner, Summary, VcotError, export_dataset, lift_programs, mask_programs
from lift.tasks.dataset import is_dataset, read_tasks

FILL = (Path(__file__).parent / "fill.rs").read_text()


def masked(folder: Path, files: dict[str, str], **options: Any) -> Summary:
    for name, text in files.items():
        (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "in" / name).write_bytes(text.encode())
    return mask_programs([folder / "in"], folder / "out", verify=False, runner=Runner(jobs=0), **options)


def variants(count: int) -> dict[str, str]:
    """Programs of which no two are alike."""
    claims = (" && ".join(f"lib{n}_{k}(x) > 0" for k in range(5)) for n in range(count))
    return {f"p{n}.rs": f"verus! {{ fn f{n}() {{ assert({claim}); }} }}" for n, claim in enumerate(claims)}


def test_the_folder_is_a_dataset_with_a_card(tmp_path: Path) -> None:
    summary = masked(tmp_path, {"my fill.rs": FILL}, origin="<b>Ours</b>", licence="MIT")
    table = pl.read_parquet(tmp_path / "out/data/*/*.parquet")
    assert (summary.status, summary.counts["tasks"]) == (0, table.height)
    assert table.select("program", "reference", "licence").unique().rows() == [("my fill", FILL, "MIT")]
    card = (tmp_path / "out/README.md").read_text()
    assert "- config_name: ratio\n  data_files:\n  - split: test\n    path: data/ratio/test.parquet" in card
    assert 'license: "mit"' in card and "\\<b\\>Ours" in card


def test_adding_a_program_changes_no_other_task(tmp_path: Path) -> None:
    masked(tmp_path, variants(4), test_share=0.5)
    before = list(read_tasks(tmp_path / "out"))
    masked(tmp_path, {"a.rs": FILL}, test_share=0.5)
    assert [task for task in read_tasks(tmp_path / "out") if task.program != "a"] == before


def test_splits_go_by_program(tmp_path: Path) -> None:
    masked(tmp_path, variants(8), test_share=0.5)
    train, test = (
        set(pl.read_parquet(tmp_path / f"out/data/*/{s}.parquet")["program"]) for s in ("train", "test")
    )
    assert train and test and not train & test


def test_copies_under_other_names_stay_in_one_split(tmp_path: Path) -> None:
    copies = {f"c{n}.rs": FILL.replace("out", f"v{n}").replace("fill", f"f{n}") for n in range(6)}
    copies["c9.rs"] = FILL.replace("    assert(i >= n);", "    assert(i == n); assert(out.len() <= i);")
    masked(tmp_path, copies | variants(4), test_share=0.5)
    table = pl.read_parquet(tmp_path / "out/data/*/*.parquet").select("program", "group", "split").unique()
    assert sorted(table["group"]) == ["c0"] * 7 + ["p0", "p1", "p2", "p3"]
    assert table.select("group", "split").n_unique() == 5


def test_the_card_and_the_metadata_name_the_data(tmp_path: Path) -> None:
    headers = set()
    for name, text in (("a", FILL), ("b", FILL.replace("u8", "u9"))):
        masked(tmp_path / name, {"p.rs": text}, seed=2, url="https://example.org/r", commit="abc")
        card = (tmp_path / name / "out/README.md").read_text()
        headers.add(card.split("---")[1])
    assert len(headers) == 2
    assert "    vcot mask in --seed=2 --no-verify --url=https://example.org/r --commit=abc\n" in card
    files = json.loads((tmp_path / "b/out/croissant.json").read_text())["distribution"]
    assert {each["contentUrl"]: each["sha256"] for each in files} == {
        path.relative_to(tmp_path / "b/out").as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in (tmp_path / "b/out").rglob("*.parquet")
    }


def test_a_copy_of_a_program_adds_no_task(tmp_path: Path) -> None:
    masked(tmp_path, {"a.rs": FILL, "b.rs": FILL})
    tasks = list(read_tasks(tmp_path / "out"))
    assert len({task.source for task in tasks}) == len(tasks)
    left = pl.read_parquet(tmp_path / "out/left_out.parquet")
    assert ("b", "type/lemma/b_lemma", "repeats another task", None, None, None) in left.rows()


def test_a_bad_program_fails_alone_and_a_users_readme_survives(tmp_path: Path) -> None:
    (tmp_path / "out").mkdir()
    (tmp_path / "out/README.md").write_text("mine")
    summary = masked(tmp_path, {"good.rs": FILL, "bad.rs": "verus! { fn f( }"})
    assert (summary.status, summary.done) == (1, 1) and "bad.rs:1:16" in str(summary.failures[0])
    assert (tmp_path / "out/README.md").read_text() == "mine" and (tmp_path / "out/DATASET_CARD.md").exists()


def test_nothing_to_mask_keeps_the_earlier_dataset(tmp_path: Path) -> None:
    masked(tmp_path, {"a.rs": FILL})
    assert masked(tmp_path, {"a.rs": "fn main() {}"}).status == 2
    assert is_dataset(tmp_path / "out")


def test_an_export_reads_back_with_the_same_holes(tmp_path: Path) -> None:
    masked(
        tmp_path, {"a/p.rs": FILL, "b/p.rs": FILL.replace("u8", "u16").replace("\n", "\r\n")}, flags=["--x"]
    )
    export_dataset(tmp_path / "out", tmp_path / "files")

    def seen(folder: Path) -> dict[str, object]:
        return {t.task_id: (t.program, t.source, t.reference, t.holes, t.flags) for t in read_tasks(folder)}

    assert seen(tmp_path / "files") == seen(tmp_path / "out")
    assert (tmp_path / "files/org/a/p.rs").read_text() == FILL


def test_a_task_without_ground_truth_fails_alone(tmp_path: Path) -> None:
    count = masked(tmp_path, {"p.rs": FILL}).counts["tasks"]
    export_dataset(tmp_path / "out", tmp_path / "files")
    (tmp_path / "files/type/lemma/other_lemma.rs").write_text(FILL)
    failures: list[VcotError] = []
    assert len(list(read_tasks(tmp_path / "files", failures))) == count
    assert [failure.problem for failure in failures] == ["has no ground truth"]
    (tmp_path / "files/org/p.rs").unlink()
    summary = export_dataset(tmp_path / "files", tmp_path / "more")
    assert (summary.status, len(summary.failures)) == (2, count + 1)


def test_a_crate_shares_its_files(tmp_path: Path) -> None:
    files = {"main.rs": "mod a;\nmod b;\nfn main() {}", "a.rs": FILL, "b.rs": FILL.replace("u8", "u16")}
    masked(tmp_path, files)
    assert pl.read_parquet(tmp_path / "out/files.parquet")["path"].to_list() == sorted(files)
    tasks = list(read_tasks(tmp_path / "out"))
    assert all(task.solved.files == files and task.restores for task in tasks)
    export_dataset(tmp_path / "out", tmp_path / "files")
    assert "// Fill in" in (tmp_path / "files/whole/proof/main_proof/b.rs").read_text()
    exported = {task.task_id: (task.holed, task.holes) for task in read_tasks(tmp_path / "files")}
    assert exported == {task.task_id: (task.holed, task.holes) for task in tasks}
    (tmp_path / "out/files.parquet").unlink()
    with pytest.raises(VcotError, match="other files of main are missing"):
        list(read_tasks(tmp_path / "out"))


@pytest.mark.parametrize(
    ("modules", "function", "expected"),
    [
        (["a"], None, {("a/mod.rs", "fill"), ("a/mod.rs", "lemma_push_keeps"), ("a/b.rs", "g")}),
        (["a::b", "crate"], None, {("a/b.rs", "g"), ("main.rs", "f")}),
        (["a"], "push", {("a/mod.rs", "lemma_push_keeps")}),
    ],
)
def test_narrowing(tmp_path: Path, modules: list[str], function: str, expected: set[object]) -> None:
    files = {
        "main.rs": "mod a;\nverus! { fn f() { assert(1 > 0); } }",
        "a/mod.rs": "mod b;\n" + FILL,
        "a/b.rs": "verus! { fn g() { assert(2 > 0); } }",
    }
    masked(tmp_path, files, modules=modules, function=function)
    assert {
        (hole.file, hole.function) for task in read_tasks(tmp_path / "out") for hole in task.holes
    } == expected


@pytest.mark.parametrize(("module", "expected"), [("b_c", {"b"}), ("a::m", {"a"}), ("m", {"a", "b"})])
def test_narrowing_a_workspace(tmp_path: Path, module: str, expected: set[str]) -> None:
    files = {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]'}
    for folder, name in (("a", "a"), ("b", "b-c")):
        files |= {f"{folder}/Cargo.toml": f'[package]\nname = "{name}"', f"{folder}/src/lib.rs": "mod m;"}
        files[f"{folder}/src/m.rs"] = FILL.replace("fn fill", f"fn fill_{folder}")
    masked(tmp_path, files, modules=[module])
    assert {hole.file[0] for task in read_tasks(tmp_path / "out") for hole in task.holes} == expected


@pytest.mark.usefixtures("no_verus")
def test_the_commands(tmp_path: Path, vcot: Callable[..., Any]) -> None:
    done = vcot("mask", Path(__file__).parent / "fill.rs", "--out", tmp_path / "set", "--jobs", 0)
    assert done.status == 0 and "`needs_answer` is null" in done.stdout
    assert vcot("export", tmp_path / "set", "--out", tmp_path / "files").status == 0
    assert (tmp_path / "files/type/lemma/fill_lemma.rs").exists()
    wrong = vcot("export", tmp_path / "files/org", "--out", tmp_path / "more")
    assert wrong.status == 2 and "is not a dataset" in wrong.stderr


def test_an_error_names_the_file_on_disk(tmp_path: Path) -> None:
    summary = masked(tmp_path, {"a/p.rs": FILL, "b/p.rs": "verus! { fn f( }"})
    assert [failure.place for failure in summary.failures] == [f"{tmp_path}/in/b/p.rs:1:16"]


def test_a_flag_that_a_run_has_stored_is_not_given_twice(demo_runs: Path, tmp_path: Path) -> None:
    options = {"flags": ["--rlimit", "50"], "verify": False, "runner": Runner(jobs=0)}
    lift_programs([demo_runs / "triangle"], tmp_path, **options)
    mask_programs([tmp_path], tmp_path, **options)
    assert {task.flags.count("--rlimit") for task in read_tasks(tmp_path)} == {1}
