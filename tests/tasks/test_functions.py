"""Tasks that are cut by function: their prompts, their rows, their splits and their answers."""

import json

import polars as pl
import pytest
from exams import assembled, is_the_reference

from lift import Grader, Runner, export_dataset, mask_programs
from lift.limits import LARGE_PROGRAM_CHARACTERS
from lift.tasks.dataset import read_tasks
from lift.tasks.masking import TOO_LONG, Subject, mask
from lift.tasks.prompts import reply_to
from lift.verus.programs import Program, single_file

TYPES = """use vstd::prelude::*;
verus! {
pub struct Stack { pub items: Vec<u8> }
pub struct Unused { pub nothing: u8 }

impl Stack {
    // A comment of no use.
    pub open spec fn all_below(self, top: int) -> bool {
        forall|k: int| 0 <= k < self.items.len() ==> self.items[k] < top
    }

    pub fn size(&self) -> (n: usize) ensures n == self.items.len() {
        let secret_body = self.items.len();
        secret_body
    }
}

impl Unused {
    pub fn size(&self) -> (unused_size: u8) { 0 }
}

pub proof fn wider(s: Stack, a: int) requires s.all_below(a) ensures s.all_below(a + 1) {
    assert forall|k: int| 0 <= k < s.items.len() implies s.items[k] < a + 1 by { assert(s.items[k] < a); }
}

pub proof fn positive(s: Stack, a: int) requires s.all_below(a), s.items.len() > 0 ensures a > 0 {
    assert(s.items[0] < a);
}
}
"""
MAIN = """mod types;
use vstd::prelude::*;
use types::*;
verus! {
mod inner {
    use vstd::prelude::*;
    use crate::types::*;
    pub struct Checker;
    impl Checker {
        pub fn check(&self, s: &Stack) requires s.all_below(3) ensures s.all_below(4) {
            proof { wider(*s, 3); }
            let mut i = 0;
            while i < s.size()
                invariant s.all_below(3),
                decreases s.items.len() - i,
            {
                assert(s.items[i as int] < 3);
                i += 1;
                assert(s.items[i - 1] < 3);
            }
            proof { wider(*s, 3); }
        }
    }
}
}
fn main() {}
"""
FILES = {"main.rs": MAIN, "types.rs": TYPES}
CHECK = "main/main/inner.Checker.check"


def tasks_of(files=FILES, **options):
    return {task.task_id: task for task in mask(Subject(Program("main", files, "main.rs")), **options).tasks}


def written(folder, files=FILES, verify=False, **options):
    for name, text in files.items():
        (folder / "c").mkdir(exist_ok=True)
        (folder / "c" / name).write_bytes(text.encode())
    return mask_programs([folder / "c/main.rs"], folder / "out", verify=verify, runner=Runner(0), **options)


def test_a_crate_is_cut_by_function_in_every_dimension():
    tasks = [task for task in tasks_of().values() if task.dimension != "whole"]
    assert all(len({hole.function for hole in task.holes}) == 1 and task.restores for task in tasks)
    assert {task.dimension for task in tasks if CHECK in task.task_id} == {"type", "loc", "ratio"}
    assert "type/lemma/main/types/wider_lemma" in tasks_of()


def test_a_prompt_has_what_the_function_needs_and_no_other_body():
    prompt = tasks_of()[f"type/assertion/{CHECK}_assertion"].details["prompt"]
    wanted = (
        "pub struct Stack",
        "self.items[k] < top",
        "ensures n == self.items.len() { ... }",
        "impl Checker",
    )
    assert [text for text in wanted if text not in prompt] == []
    assert [text for text in ("secret_body", "nused", "A comment", "s.items[0]") if text in prompt] == []


def test_the_lemmas_shown_do_not_depend_on_the_reference():
    name = f"type/assertion/{CHECK}_assertion"
    other = FILES | {"main.rs": MAIN.replace("wider(", "positive(")}
    prompt = tasks_of()[name].details["prompt"]
    assert "fn wider" in prompt and "fn positive" in prompt
    assert tasks_of(other)[name].details["prompt"] == prompt


def test_what_does_not_fit_is_counted():
    name = f"type/invariant/{CHECK}_invariant"
    length = len(tasks_of()[name].details["prompt"])
    shorter = tasks_of(prompt_limit=length - 1)[name].details["prompt"]
    assert len(shorter) < length and "fn wider" in shorter and "fn positive" not in shorter
    left_out = mask(Subject(Program("main", FILES, "main.rs")), prompt_limit=len(shorter) - 50).left_out
    assert (name, TOO_LONG) in [(left.task_id, left.reason) for left in left_out]


def test_line_ends_and_a_bom_change_no_prompt():
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in FILES.items()}
    ours, theirs = ({key: t.details["prompt"] for key, t in tasks_of(own).items()} for own in (saved, FILES))
    assert ours == theirs


@pytest.mark.parametrize("around", ["{}", "impl Checker {{\n{}\n}}"])
def test_the_function_as_its_prompt_shows_it_is_an_answer(around):
    tasks = [task for name, task in tasks_of().items() if CHECK in name]
    assert any(task.hidden for task in tasks)
    for task in tasks:
        reply = around.format(reply_to(task).removeprefix("```rust").removesuffix("```"))
        assert is_the_reference(task, reply)


LARGE = TYPES + "// padding\n" * (LARGE_PROGRAM_CHARACTERS // 10)


@pytest.mark.parametrize("files", [FILES, {"main.rs": LARGE}], ids=["a crate", "a large file"])
def test_tasks_come_back_from_their_rows_and_their_files(tmp_path, files):
    written(tmp_path, files)
    export_dataset(tmp_path / "out", tmp_path / "files")
    program = Program("main", files, "main.rs") if len(files) > 1 else single_file("main", LARGE)

    def seen(tasks):
        return {t.task_id: (t.source, t.reference, t.holes, t.part, dict(t.files)) for t in tasks}

    made = seen(mask(Subject(program)).tasks)
    assert seen(read_tasks(tmp_path / "out")) == made == seen(read_tasks(tmp_path / "files"))
    for row in pl.read_parquet(tmp_path / "out/data/type").iter_rows(named=True):
        assert all(row["source"][h["start"] : h["end"]] == h["placeholder"] for h in row["holes"])
        assert all(row["reference"].startswith(h["reference"], h["reference_start"]) for h in row["holes"])


def test_one_crate_splits_so_that_training_shows_no_test_answer(tmp_path):
    summary = written(tmp_path, test_share=0.5, seed=1)
    train, test = (pl.read_parquet(tmp_path / f"out/data/*/{name}.parquet") for name in ("train", "test"))
    assert set(train["file"]) & set(test["file"])
    shown = "".join([*train["prompt"], *train["reference"], *train["source"]])
    answers = {step["text"] for steps in test["steps"] for step in steps}
    assert answers and not [text for text in answers if text in shown]
    assert summary.counts["left out: task that holds answers of both splits"] == 2


def test_a_chat_export_has_the_chain_and_an_answer(tmp_path):
    written(tmp_path)
    export_dataset(tmp_path / "out", tmp_path / "chat", format="chat")
    sft, rl = (
        {row["task_id"]: row for row in map(json.loads, (tmp_path / f"chat/{use}/test.jsonl").open())}
        for use in ("sft", "rl")
    )
    name = "type/lemma/main/types/positive_lemma"
    asked, answered = sft[name]["messages"]
    assert (rl[name]["prompt"], rl.keys()) == ([asked], sft.keys())
    assert answered["content"].startswith(
        "<think>\nHole 1, in `positive`:\n- `assert(s.items[0] < a)`\n</think>"
    )
    for task in read_tasks(tmp_path / "out"):
        assert is_the_reference(task, sft[task.task_id]["messages"][1]["content"])


def test_the_columns_of_a_row_are_answers_in_spite_of_their_stubs(tmp_path):
    written(tmp_path)
    rows = {row["task_id"]: row for row in pl.read_parquet(tmp_path / "out/data/*/*.parquet").to_dicts()}
    tasks = [task for task in read_tasks(tmp_path / "out") if task.part]
    assert any("unimplemented!()" in rows[task.task_id]["source"] for task in tasks)
    for task in tasks:
        assert is_the_reference(task, rows[task.task_id]["reference"])
        assert "unimplemented!()" not in assembled(task, rows[task.task_id]["source"])[task.file]


@pytest.mark.verus
def test_a_completed_function_is_graded(tmp_path):
    written(tmp_path, verify=True)
    tasks = {task.task_id: task for task in read_tasks(tmp_path / "out")}
    assert f"type/invariant/{CHECK}_invariant" not in tasks  # A copy of the precondition solves it.
    with Grader(tmp_path / "out", runner=Runner(0)) as grader:
        for task in (
            tasks[f"type/assertion/{CHECK}_assertion"],
            tasks["type/lemma/main/types/positive_lemma"],
        ):
            empty = task.details["prompt"].rpartition("```rust")[2].removesuffix("```")
            assert [grader.grade(task.task_id, text).level for text in (reply_to(task), empty)] == [3, 1]


WEAK = """use vstd::prelude::*;
verus! {
fn smaller(x: u8) -> (r: u8) ensures r <= x { x / 2 }
}
fn main() {}
"""


@pytest.mark.verus
def test_a_codeproof_task_that_a_constant_solves_is_left_out_or_flagged(tmp_path):
    summary = written(tmp_path, {"main.rs": WEAK}, verify=True, whole=True)
    assert summary.counts["left out: task that has a specification that needs no work"] == 1
    written(tmp_path, {"main.rs": WEAK}, verify=True, whole=True, keep_weak=True)
    (task,) = read_tasks(tmp_path / "out")
    assert [(each["check"], each["function"]) for each in task.details["findings"]] == [
        ("weak-specification", "smaller")
    ]
