"""Whether `difficulty` tells which tasks simple baselines solve.

python benchmarks/difficulty.py DATASET [--sample 200] [--seed 0] [--jobs 2] [--details FILE]

It needs Verus, and scores each task by the present formula. The baselines leave the holes empty, restate the
goal, or copy each fill from the most similar place in another program. None reads the task's reference.
"""

import argparse
import os
import random
import re
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from answers import empty_fills, filled
from grading_runs import Job, graded
from junk import only_the_goal

from lift.tasks.dataset import read_tasks
from lift.tasks.describe import difficulty
from lift.tasks.model import Hole, Task

AROUND = 400  # Characters on each side of a hole by which places are compared.
PREDICTORS: dict[str, Callable[[Task], float]] = {
    "difficulty_score": lambda task: task.details["difficulty_score"],
    "steps_removed": lambda task: task.details["steps_removed"],
    "chain_depth": lambda task: task.details["chain_depth"] or 0,
    "facts_needed": lambda task: task.details["facts_needed"] or 0,
    "removed_share": lambda task: task.details["removed_share"],
    "holes": lambda task: len(task.holes),
    "invariant holes": lambda task: sum(hole.kind == "invariant" for hole in task.holes),
}


def surroundings(task: Task, hole: Hole) -> frozenset[tuple[str, ...]]:
    text = task.holed.files[hole.file][max(hole.start - AROUND, 0) : hole.end + AROUND]
    words = re.findall(r"\w+|\S", text)
    return frozenset(zip(words, words[1:], words[2:], strict=False))


def copier(tasks: list[Task]) -> Callable[[Task], list[str]]:
    places = {
        (task.program, hole.kind, hole.reference): surroundings(task, hole)
        for task in tasks
        for hole in task.holes
    }

    def copied(task: Task, hole: Hole) -> str:
        own = surroundings(task, hole)
        others = [key for key in places if key[0] != task.program and key[1] == hole.kind]
        return max(others, key=lambda key: len(own & places[key]) / len(own | places[key]))[2]

    return lambda task: [
        empty if hole.kind == "lemma" else copied(task, hole)
        for hole, empty in zip(task.holes, empty_fills(task), strict=True)
    ]


def auc(pairs: list[tuple[float, bool]]) -> float:
    """How often an unsolved task has the higher value than a solved one; 0.5 is chance."""
    solved, unsolved = ([value for value, done in pairs if done == kind] for kind in (True, False))
    return statistics.fmean((b > a) + (b == a) / 2 for a in solved for b in unsolved)


def interval(tasks: list[Task], value: Callable[[Task], float], solved: set[str]) -> tuple[float, float]:
    """A 95% bootstrap interval over programs."""
    by_program, draws, rng = defaultdict(list), [], random.Random(0)
    for task in tasks:
        by_program[task.program].append((value(task), task.task_id in solved))
    for _ in range(200):
        drawn = [pair for own in rng.choices(list(by_program.values()), k=len(by_program)) for pair in own]
        draws += [auc(drawn)] if len({done for _, done in drawn}) == 2 else []
    cuts = statistics.quantiles(draws, n=40)
    return cuts[0], cuts[-1]


def summarise(tasks: list[Task], rows: list[dict]) -> None:
    solved = {row["task_id"] for row in rows if row["verifies"]}
    for grade in ("easy", "medium", "hard"):
        own = {task.task_id for task in tasks if task.details["difficulty"] == grade}
        print(f"{grade}: {len(own)} tasks; some baseline verifies in {len(own & solved)}")
        for kind in dict.fromkeys(row["family"] for row in rows):
            found = [row for row in rows if row["task_id"] in own and row["family"] == kind]
            verified, best = sum(bool(r["verifies"]) for r in found), sum(r["level"] == 3 for r in found)
            print(f"  {kind}: {verified} verify, {best} at level 3")
    for name, value in PREDICTORS.items():
        low, high = interval(tasks, value, solved)
        found = auc([(value(task), task.task_id in solved) for task in tasks])
        print(f"AUC of {name}: {found:.2f} ({low:.2f} to {high:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--details", type=Path, default=Path(os.devnull), help="as in grading_quality.py")
    given = parser.parse_args()
    tasks = sorted(read_tasks(given.dataset), key=lambda task: task.task_id)
    tasks = [
        replace(t, details={**t.details, **difficulty(t.holes, t.details["steps_removed"])}) for t in tasks
    ]
    sample = random.Random(given.seed).sample(tasks, min(given.sample, len(tasks)))
    copied = copier(tasks)
    jobs = [
        Job(task, answer)
        for task in sample
        for answer in (
            filled(task, "empty", empty_fills(task)),
            only_the_goal(task),
            filled(task, "copied", copied(task)),
        )
    ]
    summarise(sample, graded(jobs, given.details, given.jobs))


if __name__ == "__main__":
    main()
