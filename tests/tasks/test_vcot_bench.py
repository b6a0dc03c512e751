"""VCoT-Bench's own rules, its faults, and their repair."""

from pathlib import Path

import polars as pl
import pytest

from lift import Runner, VcotError, export_dataset
from lift.pipeline.recipes.regenerate import regenerate_published
from lift.tasks.dataset import read_tasks
from lift.tasks.leaks import leaked_holes
from lift.tasks.model import MARKERS
from lift.tasks.published import Selection, selections
from lift.tasks.selection import ratio_bucket
from lift.tasks.vcot_bench import GroundTruth, published_tasks, repaired_tasks
from lift.verus.source import parse

TEXT = """verus! {
proof fn l(n: int)
    requires n > 0,
{ }
fn f() {
    assert(a);
    let ghost g = 1;
    assert(b);
    assert(a);
    while c invariant d, decreases e { }
}
}"""
HOLE = MARKERS["assertion"]


def truth(*selected: int, blocks: int = 4) -> GroundTruth:
    return GroundTruth("p", TEXT, (Selection("ratio/50/p_v2", blocks, selected),))


def test_a_lemma_loses_its_contract_and_body() -> None:
    [task] = published_tasks(truth(0))
    assert task.source.startswith(f"verus! {{\n{MARKERS['lemma']}\nproof fn l(n: int)\n   \nfn f()")
    assert task.restores


def test_a_short_block_punches_a_hole_in_a_longer_one_which_survives() -> None:
    [task] = published_tasks(truth(1, 2))
    assert f"{HOLE};\n    let ghost g = 1;\n    assert(b);\n    {HOLE};\n" in task.source
    assert [hole.reference for hole in task.holes] == ["assert(a)", "assert(a)"]


def test_the_repair_cuts_by_span_spares_code_and_adds_the_lemma_task() -> None:
    added, repair = repaired_tasks(truth(1, 2, 3))
    assert (added.task.task_id, added.is_published) == ("type/lemma/p_lemma", False)
    assert repair.is_changed and repair.task.restores and "assert(" not in repair.task.source
    assert f"{MARKERS['invariant']}\n decreases e" in repair.task.source


def test_another_ground_truth_is_refused() -> None:
    with pytest.raises(VcotError, match="has 4 blocks, where the published ground truth has 5"):
        published_tasks(truth(0, blocks=5))


def test_the_shipped_selections_follow_the_ratio_rule() -> None:
    tasks = [selection for own in selections().values() for selection in own]
    ratio = [task for task in tasks if task.task_id.startswith("ratio/")]
    assert (len(selections()), len(tasks), len(ratio)) == (151, 1988, 1159)
    assert all(task.task_id.split("/")[1] == ratio_bucket(len(task.selected), task.blocks) for task in ratio)


def test_the_published_files_come_out_byte_for_byte(vcot_bench: Path, tmp_path: Path) -> None:
    regenerate_published(vcot_bench / "org", tmp_path / "set", runner=Runner(jobs=0, cache=False))
    export_dataset(tmp_path / "set", tmp_path / "files")

    def contents(top: Path) -> dict[Path, bytes]:
        return {path.relative_to(top): path.read_bytes() for path in top.rglob("*.rs")}

    assert contents(tmp_path / "files") == contents(vcot_bench)
    assert all(task.restores for task in read_tasks(vcot_bench))


def test_the_fixed_dataset_is_sound_and_accounts_for_every_task(vcot_bench: Path, tmp_path: Path) -> None:
    regenerate_published(vcot_bench / "org", tmp_path, fixed=True, runner=Runner(jobs=0, cache=False))
    tasks = {task.task_id: task for task in read_tasks(tmp_path)}
    assert len({task.source for task in tasks.values()}) == len(tasks)
    assert all(task.holes and task.restores and not leaked_holes(task) for task in tasks.values())
    fates = pl.read_parquet(tmp_path / "successors.parquet")
    assert fates["published_id"].n_unique() == fates.height == 1988
    assert all(parse(tasks[name].source).tokens for name in fates.filter("changed")["successor"])
    for fate in fates.iter_rows(named=True):
        assert (fate["successor"] or fate["duplicate_of"]) in tasks or fate["reason"] == "has no hole"
