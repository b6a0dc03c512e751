from dataclasses import replace
from pathlib import Path

import pytest

from lift.errors import VcotError
from lift.verus.fit import check_fit
from lift.verus.runs import load_run

SAME = {
    "as recorded": lambda text: text,
    "saved on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "a comment at the end of a line": lambda text: text.replace(";\n", "; // é\n"),
}
EDITS = {
    "a line above": ("verus! {", "\nverus! {", r"running_max.rs:\d+:\d+: does not match"),
    "another variable": ("push(highest)", "push(biggest)", r"running_max.rs:24:20: .* `highest` here"),
    "another number": ("i += 1", "i += 2", r"running_max.rs:25:14: .* `1` here"),
    "another comparison": ("i <= readings", "i >= readings", r"running_max.rs:16:13: .* `<=` here"),
}


def edited(run, edit):
    return replace(
        run, program=run.program.with_files({k: edit(text) for k, text in run.program.files.items()})
    )


@pytest.mark.parametrize("edit", SAME.values(), ids=SAME)
def test_the_same_program_fits(demo_runs, edit):
    for folder in demo_runs.iterdir():
        assert check_fit(edited(load_run(folder), edit), folder) is None


@pytest.mark.parametrize(("old", "new", "message"), EDITS.values(), ids=EDITS)
def test_an_edit_is_found_at_its_place(demo_runs, old, new, message):
    with pytest.raises(VcotError, match=message):
        check_fit(edited(load_run(demo_runs / "running_max"), lambda text: text.replace(old, new)), Path())


def test_a_missing_log_is_named(demo_runs):
    run = load_run(demo_runs / "triangle")
    with pytest.raises(VcotError, match=r"root\.smt2 has no AIR log"):
        check_fit(replace(run, logs=(replace(run.logs[0], air=None),)), Path())
