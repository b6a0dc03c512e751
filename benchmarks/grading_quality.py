"""How the grader treats right and wrong answers on a seeded sample of a dataset.

Usage: python benchmarks/grading_quality.py DATASET [--sample 200] [--seed 0] [--jobs 2] [--routes]
       [--only KIND]... [--details FILE]

It needs Verus.
"""

import argparse
import json
import os
import random
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from itertools import chain, groupby
from pathlib import Path

from answers import REWRITES, only_the_goal, only_true, rewritten

from lift.checking.assess import empty_fills
from lift.errors import VcotError
from lift.grading.grade import grade
from lift.tasks.dataset import read_tasks
from lift.tasks.model import Task

OTHER_ROUTES = Path(__file__).with_name("other_routes.toml")


def answers(task: Task, used: Counter[str]) -> Iterator[tuple[str, list[str]]]:
    """Each task gets the kind of rewrite that applies to it and has been used least."""
    yield "reference", [hole.reference for hole in task.holes]
    for name in sorted(REWRITES, key=lambda name: used[name]):
        if fills := rewritten(task, REWRITES[name]):
            used[name] += 1
            yield name, fills
            break
    yield "empty", empty_fills(task.holes)
    yield "assert(true)", only_true(task)
    yield "only the goal", only_the_goal(task)


def other_routes(tasks: list[Task]) -> Iterator[tuple[Task, str, list[str], str]]:
    """Our own proof for one hole, and nothing in it, with the references in a task's other holes."""
    written = tomllib.loads(OTHER_ROUTES.read_text(encoding="utf-8"))
    for route in written["route"]:
        choices = [
            (task, hole)
            for task in tasks
            for hole in task.holes
            if (task.program, hole.function) == (route["program"], route["function"])
            and re.search(r"assert forall|lemma_", hole.reference)
        ]
        task, own = min(choices, key=lambda choice: (choice[1].reference_start, len(choice[0].holes)))
        lemmas = "\n".join(text for name, text in written["lemmas"].items() if name in route["proof"])
        for kind, text in (("another route", route["proof"]), ("its hole left empty", "")):
            fills = [f"{text}\n" if hole is own else hole.reference for hole in task.holes]
            yield task, kind, fills, lemmas if text else ""


def measure(task: Task, kind: str, fills: list[str], lemmas: str = "") -> dict[str, object]:
    answer = dict(task.filled(fills).files)
    answer[task.file] = re.sub(r"verus!\s*\{", lambda start: start[0] + lemmas, answer[task.file], count=1)
    found = grade(task, {file: answer[file] for file in {task.file, *(hole.file for hole in task.holes)}})
    return {"task_id": task.task_id, "kind": kind, **asdict(found)}


def measure_task(jobs: list[tuple]) -> list[dict[str, object]]:
    return [measure(*job) for job in jobs]


def graded(jobs: list[tuple], details: Path, workers: int) -> list[dict]:
    """A grade for each job. Those that `details` has are not made again, and new ones are added to it."""
    kept = details.read_text(encoding="utf-8").splitlines() if details.is_file() else []
    rows = {(row["task_id"], row["kind"]): row for row in map(json.loads, kept)}
    todo = [job for job in jobs if (job[0].task_id, job[1]) not in rows]
    by_task = [list(group) for _, group in groupby(todo, key=lambda job: job[0].task_id)]
    with details.open("a", encoding="utf-8", buffering=1) as file, ProcessPoolExecutor(workers) as pool:
        for row in chain.from_iterable(pool.map(measure_task, by_task)):
            rows[row["task_id"], row["kind"]] = row
            print(json.dumps(row), file=file)
    return [rows[job[0].task_id, job[1]] for job in jobs]


def summarise(rows: list[dict]) -> None:
    by_kind = defaultdict(list)
    for row in rows:
        by_kind[row["kind"]].append(row)
    by_kind["all rewrites"] = [row for row in rows if row["kind"] in REWRITES]
    print(f"{'answer':<22}{'all':>5}{'graded':>8}{'compile':>9}{'verify':>8}{'level 3':>9}{'unflagged':>11}")
    for kind, own in by_kind.items():
        counts = [
            sum(row["level"] is not None for row in own),
            sum(bool(row["syntax"]) for row in own),
            sum(bool(row["verifies"]) for row in own),
            sum(row["level"] == 3 for row in own),
            sum(row["level"] == 3 and row["needs_answer"] is not False for row in own),
        ]
        print(
            f"{kind:<22}{len(own):>5}"
            + "".join(f"{n:>{w}}" for n, w in zip(counts, (8, 9, 8, 9, 11), strict=True))
        )
    print(f"{len({row['task_id'] for row in rows if row['needs_answer'] is False})} tasks are flagged")
    opened = [
        row for row in by_kind["its hole left empty"] if (row["leaps"] or 0) > (row["reference_leaps"] or 0)
    ]
    if by_kind["another route"]:
        print(f"{len(opened)} of the holes proved by another route open a leap")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--routes", action="store_true", help="also grade the proofs in other_routes.toml")
    parser.add_argument(
        "--details", type=Path, default=Path(os.devnull), help="keep each grade here, and resume"
    )
    parser.add_argument("--only", action="append", help="a kind of answer, such as reference or empty")
    options = parser.parse_args()
    failures: list[VcotError] = []
    tasks = sorted(read_tasks(options.dataset, failures), key=lambda task: task.task_id)
    sample = random.Random(options.seed).sample(tasks, min(options.sample, len(tasks)))
    used: Counter[str] = Counter()
    jobs = list(other_routes(tasks)) if options.routes else []
    for task in sample:  # In the order drawn, so that a run cut short is a smaller sample.
        jobs += [(task, *answer) for answer in answers(task, used)]
    jobs = [job for job in jobs if not options.only or job[1] in options.only]
    summarise(graded(jobs, options.details, options.jobs))


if __name__ == "__main__":
    main()
