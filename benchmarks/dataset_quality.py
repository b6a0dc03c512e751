"""Count the defects of datasets, side by side.

Usage: python benchmarks/dataset_quality.py DATASET... [--published FOLDER] [--empty N]
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from lift.checking.checked import Checked
from lift.checking.exam import Exam
from lift.checking.verify import verify
from lift.errors import ParseError
from lift.tasks.dataset import read_tasks
from lift.tasks.leaks import leaked_holes
from lift.tasks.model import Task
from lift.verus.source import tokenize


def is_balanced(task: Task) -> bool:
    try:
        tokenize(task.source)
    except ParseError:
        return False
    return True


def figures(dataset: Path, published: Path | None, empty: int) -> dict[str, object]:
    tasks = list(read_tasks(dataset))
    found: dict[str, object] = {
        "programs": len({task.program for task in tasks}),
        "tasks": len(tasks),
        "by dimension": dict(Counter(task.dimension for task in tasks)),
        "by difficulty": dict(Counter(task.details.get("difficulty") for task in tasks)),
        "references restore the ground truth": sum(task.restores for task in tasks),
        "no hole": sum(not task.holes for task in tasks),
        "repeats": len(tasks) - len({tuple(task.holed.files.values()) for task in tasks}),
        "unbalanced": sum(not is_balanced(task) for task in tasks),
        "show an answer": sum(bool(leaked_holes(task)) for task in tasks),
    }
    if published:
        paths = ((published / f"{task.task_id}.rs", task.source.encode()) for task in tasks)
        found["identical to the published file"] = sum(p.exists() and p.read_bytes() == b for p, b in paths)
    if empty:
        # Masking settles most tasks by a shortcut. This puts the empty answer itself to Verus.
        sample = random.Random(0).sample(tasks, min(empty, len(tasks)))
        easy = [
            task.task_id
            for task in sample
            if not Exam(task, Checked(verify(task.solved))).against_empty.asks_something
        ]
        found[f"may be left empty, of {len(sample)} sampled"] = f"{len(easy)} {easy}"
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--published", type=Path, help="VCoT-Bench's folder, to compare bytes with")
    parser.add_argument("--empty", type=int, default=0, help="check so many tasks with Verus, left empty")
    arguments = parser.parse_args()
    for dataset in arguments.datasets:
        print(dataset)
        for name, figure in figures(dataset, arguments.published, arguments.empty).items():
            print(f"  {name}: {figure}")


if __name__ == "__main__":
    main()
