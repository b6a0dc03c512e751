"""A fault of the machine gives no level, and is not kept. One of the answer's gives level 0."""

import json
import shutil
import subprocess
import sys

import polars as pl
import pytest
from exams import STEPS, TEXT, answer

from lift.grading.grade import grade
from lift.verus import record
from lift.verus.faults import VerusCrash
from lift.verus.programs import single_file
from lift.verus.toolchain import ToolchainError

pytestmark = [pytest.mark.verus, pytest.mark.usefixtures("empty_cache")]


def on_small_disk(folder, kilobytes, *command):
    """Run a command with a `$TMPDIR` of that size, which only it can see."""
    script = f'mount -t tmpfs -o size={kilobytes}k tmpfs "$0" && TMPDIR="$0" exec "$@"'
    return subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, folder, *command], capture_output=True, text=True
    )


@pytest.mark.parametrize("kilobytes", [40, 200, 600])
def test_a_nearly_full_disk_gives_no_level_and_is_not_remembered(vcot, tmp_path, kilobytes):
    if not shutil.which("unshare") or on_small_disk(tmp_path, 4, "true").returncode:
        pytest.skip("needs `unshare` and user namespaces, to mount a small disk")
    for name, text in {"org/exam.rs": TEXT, f"{STEPS.task_id}.rs": STEPS.source}.items():
        (tmp_path / "tasks" / name).parent.mkdir(parents=True)
        (tmp_path / "tasks" / name).write_text(text)
    answers = tmp_path / "answers.jsonl"
    command = ["grade", tmp_path / "tasks", answers, "--out", tmp_path / "out", "--jobs=0"]
    answers.write_text(json.dumps({"task_id": STEPS.task_id, "answer": f"{TEXT}// first\n"}))
    assert vcot(*command).status == 0  # So the reference is in the cache, and only the answer meets the disk.

    def level():
        return pl.read_parquet(tmp_path / "out" / "grades.parquet")["level"].item()

    answers.write_text(json.dumps({"task_id": STEPS.task_id, "answer": TEXT}))
    (tmp_path / "disk").mkdir()
    said = on_small_disk(tmp_path / "disk", kilobytes, sys.executable, "-m", "lift", *command)
    assert level() is None and "Free some space" in said.stderr + said.stdout
    vcot(*command)
    assert level() == 3


@pytest.mark.parametrize(("failures", "level"), [(1, 3), (2, None)])
def test_a_crash_that_passes_or_also_hits_a_trivial_program_is_not_the_answers(monkeypatch, failures, level):
    assert grade(STEPS, TEXT).level == 3
    real, left = record._verdict, [None] * failures

    def crashing(*arguments):
        if left:
            raise VerusCrash(f"it panicked {left.pop()}")
        return real(*arguments)

    monkeypatch.setattr(record, "_verdict", crashing)
    assert grade(STEPS, TEXT).level == level


def test_a_crash_that_only_this_program_causes_is_its_own():
    text = "use vstd::prelude::*;\nverus! { fn main() { let größe = 1; assert(größe == 1); } }"
    with pytest.raises(ToolchainError) as caught:
        record.run_verus(single_file("p", text))
    assert isinstance(caught.value, VerusCrash)


@pytest.mark.parametrize(("hits", "level"), [("1 + 1 == 2", 0), ("verus!", None)])
def test_a_crash_is_the_answers_only_if_the_reference_is_spared(monkeypatch, hits, level):
    assert grade(STEPS, TEXT).level == 3
    real = record._verdict

    def crashing(program, *arguments):
        if hits in program.files.get("exam.rs", ""):
            raise VerusCrash("it panicked")
        return real(program, *arguments)

    monkeypatch.setattr(record, "_verdict", crashing)
    assert grade(STEPS, answer(STEPS, *["assert(1 + 1 == 2);"] * len(STEPS.holes))).level == level
