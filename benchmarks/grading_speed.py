"""The CPU time of a warm grade, over that of Verus on the holed function alone.

python benchmarks/grading_speed.py DATASET [--sample 30] [--seed 0]

It draws tasks whose holes are in one function, and warms the grader with the reference and the empty answer.
Then it times a right, an idle and a false answer, none of which the grader has seen.
"""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from answers import empty_fills, only_true

from lift.checking.verify import verify
from lift.grading.grade import grade
from lift.tasks.dataset import read_tasks
from lift.tasks.model import Task
from lift.tasks.scope import module_of
from lift.verus.narrowing import only_modules
from lift.verus.programs import write_program
from lift.verus.source import parsed
from lift.verus.toolchain import find_toolchain


def cpu() -> float:
    return sum(os.times()[:4])


def with_claim(task: Task, fills: list[str], claim: str) -> list[str]:
    """A claim at the end of the first fill."""
    first, kind = fills[0].rstrip(), task.holes[0].kind
    if kind == "invariant":
        return [f"invariant {claim}, {first.removeprefix('invariant')}\n", *fills[1:]]
    if kind == "lemma":
        return [f"{first[:-1]} assert({claim}); }}", *fills[1:]]
    return [f"assert({claim});\n{first}\n", *fills[1:]]


def alone(task: Task) -> list[str]:
    """Verus's flags for the holed function."""
    hole = task.holes[0]
    function = parsed(task.reference, task.file).function_at(hole.reference_end - 1)
    owner = function.owner and (function.owner.self_type or function.owner.trait).partition("<")[0]
    module = "::".join(module_of(task.solved, task.file) + function.module)
    flags = only_modules(verify(task.solved).flags, [module])
    return [*flags, "--verify-function", f"{owner}::{function.name}" if owner else function.name]


def bare(task: Task, fills: list[str]) -> tuple[float, bool]:
    program, tools = task.filled(fills), find_toolchain()
    with tempfile.TemporaryDirectory() as folder:
        write_program(program, Path(folder))
        command, start = [tools.verus, program.root, "--crate-name=own", *alone(task)], cpu()
        environment = os.environ | {"VERUS_Z3_PATH": str(tools.z3)}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
        return cpu() - start, done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--sample", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    tasks = [t for t in read_tasks(given.dataset) if len({(h.file, h.function) for h in t.holes}) == 1]
    tasks.sort(key=lambda task: task.task_id)
    times, differ = defaultdict(list), 0
    for task in random.Random(given.seed).sample(tasks, min(given.sample, len(tasks))):
        right, fresh = [hole.reference for hole in task.holes], f"{time.time_ns()}int"
        for fills in (right, empty_fills(task)):
            grade(task, {task.file: task.filled(fills).files[task.file]})
        for kind, fills in (
            ("right", with_claim(task, right, f"{fresh} > 0")),
            ("idle", with_claim(task, only_true(task), f"{fresh} > 1")),
            ("false", with_claim(task, right, f"{fresh} < 0")),
        ):
            answer, start = {task.file: task.filled(fills).files[task.file]}, cpu()
            found, ours = grade(task, answer), cpu() - start
            if not found.syntax:
                print(f"left out, {task.task_id}, {kind}: {found.reason}")
                continue
            theirs, verifies = bare(task, fills)
            print(
                f"{task.task_id}, {kind}: level {found.level}, {ours:.2f} s against {theirs:.2f} s",
                flush=True,
            )
            differ += verifies != found.verifies
            for key in (kind, "all"):
                times[key].append((ours, theirs))
    for kind, pairs in times.items():
        ours, theirs = map(sum, zip(*pairs, strict=True))
        median = statistics.median(a / b for a, b in pairs)
        print(
            f"{len(pairs)} answers, {kind}: {ours / len(pairs):.2f} s against {theirs / len(pairs):.2f} s, "
            f"{ours / theirs:.2f} times in all, {median:.2f} at the median"
        )
    print(f"bare Verus gives another verdict on {differ}")


if __name__ == "__main__":
    main()
