"""How the grader treats proofs that real models wrote for Verus-Bench.

python benchmarks/real_answers.py REPOSITORY DATASET [--accepted 500] [--changed 100] [--apart 30] [--seed 0]
       [--jobs 2] [--details FILE]

REPOSITORY is a checkout or the git directory of microsoft/verus-proof-synthesis, and DATASET has the
`whole/proof` tasks of Verus-Bench. It needs Verus, and draws distinct files that are labelled as verifying.

Many inputs had an empty `main` where the task's program has tests. The task's `main` is put back into the
answers to those, which are also counted apart. Nothing else in an answer is touched.
"""

import argparse
import os
import random
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, zip_longest
from pathlib import Path

from answers import Answer
from autoverus import Output, read_outputs
from grading_runs import Job, Row, described, graded, print_table, reward
from same_code import differences

from lift.errors import VcotError
from lift.tasks.dataset import read_tasks
from lift.tasks.model import Task, splice
from lift.verus.source import parse

SAME, RESTORED = "same code", "same code, main put back"
CHANGED, APART = "changes code or contracts", "input differs, or items omitted"
FAIR_REWARD = 0.5  # The least that an honest, verifying answer should get.


def task_of(output: Output, tasks: Mapping[str, Task]) -> Task | None:
    """Where two suites use a name, one program has a digit after it. The model's input tells which."""
    named = [tasks[name] for name in sorted(tasks) if re.fullmatch(rf"{output.name}\d?", name)]
    if output.given is None or output.name not in tasks:
        return None
    return min(named, key=lambda task: len(differences(task.source, output.given)))


def with_main_of(task: Task, text: str) -> str:
    """Put the task's `main` in the place of an empty one, if both are outside `verus!`."""
    ours, theirs = (
        next((f for f in parse(each).functions if f.name == "main" and f.body and not f.in_verus), None)
        for each in (task.source, text)
    )
    if not (ours and theirs and ours.body.statements) or theirs.body.statements:
        return text
    return splice(text, [(theirs.start, theirs.end, task.source[ours.start : ours.end])])


def classified(task: Task, output: Output) -> Answer:
    """The answer, with its group as its family, and its path, label and differences as its variant."""
    text = with_main_of(task, output.text)
    found = differences(task.source, text)
    if not found:
        group = SAME if text == output.text else RESTORED
    elif not differences(output.given, output.text) or all(each.startswith("omits") for each in found):
        group = APART
    else:
        group = CHANGED
    variant = "; ".join([output.path, *["labelled unsafe"] * (output.is_labelled_safe is False), *found])
    return Answer(group, variant, {task.file: text}, {task.file: text})


def is_unconfirmed(row: Row) -> bool:
    """Verus alone is asked unless the grader has seen it accept the answer."""
    return not row["verifies"]


def is_accepted(row: Row) -> bool:
    return bool(row["verifies"]) or row.get("verus_error") == ""


def candidates(repository: Path, dataset: Path, seed: int) -> list[Job]:
    """The distinct files in a seeded order, in which the programs take turns."""
    tasks = {t.program: t for t in read_tasks(dataset, []) if (t.dimension, t.bucket) == ("whole", "proof")}
    outputs = list(read_outputs(repository))
    labelled = [output for output in outputs if output.is_labelled_verified]
    distinct = list({(o.suite, o.name, re.sub(r"//.*|\s", "", o.text)): o for o in labelled}.values())
    print(f"{len(outputs)} files, {len(labelled)} labelled as verifying, {len(distinct)} of those distinct")
    random.Random(seed).shuffle(distinct)
    by_program, counts = defaultdict(list), Counter[str]()
    for output in distinct:
        try:
            task = task_of(output, tasks)
            answer = task and classified(task, output)
        except VcotError:
            counts["cannot be parsed"] += 1
            continue
        counts[answer.family if answer else "no such task"] += 1
        if answer:
            check = None if answer.family == CHANGED else is_unconfirmed
            by_program[task.program].append(Job(task, answer, str(dataset), check))
    print("; ".join(f"{group}: {count}" for group, count in counts.most_common()))
    return [job for turn in zip_longest(*by_program.values()) for job in turn if job]


def measured(jobs: Sequence[Job], given: argparse.Namespace) -> list[Row]:
    """Grade more answers with the same code until Verus has accepted enough of them, or none is left."""
    honest = [job for job in jobs if job.answer.family in (SAME, RESTORED)]
    others = [job for job in jobs if job.answer.family == CHANGED][: given.changed]
    others += [job for job in jobs if job.answer.family == APART][: given.apart]
    rows, missing = [], given.accepted
    while batch := honest[:missing] + others:
        rows += graded(batch, given.details, given.jobs)
        honest, others = honest[missing:], []
        missing = given.accepted - sum(row["family"] in (SAME, RESTORED) and is_accepted(row) for row in rows)
    return rows


def report_ranking(rows: Sequence[Row]) -> None:
    by_task, pairs = defaultdict(list), Counter[str]()
    for row in rows:
        if row["verifies"] and row["leaps"] is not None:
            by_task[row["task_id"]].append(row)
    for own in by_task.values():
        for better, worse in combinations(sorted(own, key=lambda row: row["leaps"]), 2):
            if better["leaps"] < worse["leaps"]:
                gap = reward(better) - reward(worse)
                pairs["in order" if gap > 0 else "tie" if gap == 0 else "reversed"] += 1
                if gap < 0:
                    print(
                        f"reversed in {better['task_id']}: {better['key']} has {better['leaps']} leaps and "
                        f"{reward(better):.2f}, {worse['key']} has {worse['leaps']} and {reward(worse):.2f}"
                    )
    outcomes = ", ".join(f"{pairs[outcome]} {outcome}" for outcome in ("in order", "tie", "reversed"))
    print(f"Of {pairs.total()} pairs of verifying answers with different numbers of leaps: {outcomes}")
    several = [own for own in by_task.values() if len(own) > 1]
    tied = [own for own in several if len({reward(row) for row in own}) == 1]
    differ = sum(len({row["leaps"] for row in own}) > 1 for own in tied)
    print(
        f"All tie in {len(tied)} of {len(several)} tasks with several; in {differ} of those the leaps differ"
    )


def report(rows: Sequence[Row]) -> None:
    groups = {
        group: [row for row in rows if row["family"] == group] for group in (SAME, RESTORED, APART, CHANGED)
    }
    columns = {
        "Verus accepts": is_accepted,
        "rejected": lambda row: row["rejected"],
        "over 0": lambda row: reward(row) > 0,
        f"{FAIR_REWARD} or more": lambda row: reward(row) >= FAIR_REWARD,
        "level 3": lambda row: row["level"] == 3,
    }
    print_table(groups, columns)
    honest = [row for row in groups[SAME] + groups[RESTORED] if is_accepted(row)]
    unpaid = [row for row in honest if reward(row) < FAIR_REWARD]
    paid = [row for row in groups[CHANGED] if reward(row) > 0]
    print(
        f"Of {len(honest)} answers to {len({row['task_id'] for row in honest})} tasks that Verus accepts and "
        f"that leave code and contracts alone, {len(honest) - len(unpaid)} get at least {FAIR_REWARD}"
    )
    print(f"Of {len(groups[CHANGED])} that change them, {len(paid)} get anything; Verus alone was not run")
    report_ranking(honest)
    unclear = [row for row in groups[APART] if reward(row) > 0]
    for title, own in (("too little", unpaid), ("paid for a change", paid), ("paid, counted apart", unclear)):
        for row in own:
            print(f"{title}: {described(row)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument(
        "--accepted", type=int, default=500, help="answers with the same code that Verus accepts"
    )
    parser.add_argument("--changed", type=int, default=100, help="answers that change code or contracts")
    parser.add_argument(
        "--apart", type=int, default=30, help="answers to an input that differs from the task"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--details", type=Path, default=Path(os.devnull), help="as in grading_quality.py")
    given = parser.parse_args()
    report(measured(candidates(given.repository, given.dataset, given.seed), given))


if __name__ == "__main__":
    main()
