"""How the grader treats junk, and rewrites of the reference, on seeded samples of some datasets.

python benchmarks/grading_quality.py DATASET... [--junk 2000] [--rewrites 500] [--references 0] [--routes]
       [--per-task 10] [--seed 0] [--jobs 2] [--only FAMILY]... [--details FILE]

It needs Verus. The numbers are shared evenly among the datasets. A larger number draws the same answers
first, so it can resume from the same details. Use a new file of details when the grader has changed.
"""

import argparse
import os
import random
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path

from answers import Answer, filled
from grading_runs import Job, Row, described, graded, print_table, reward
from junk import FAMILIES, MIXTURE, junk
from rewrites import REWRITES, reference, rewrites

from lift.tasks.dataset import read_tasks
from lift.tasks.model import Task

OTHER_ROUTES = Path(__file__).with_name("other_routes.toml")
JUNK = (*FAMILIES, MIXTURE)
JUNK_REWARD = 0.1  # The most that junk may get.


def in_drawn_order(tasks: Iterable[Task], seed: int) -> list[Task]:
    """Shuffle the tasks, and let each set of kinds of hole take its turn, so that rare ones are drawn too."""
    ordered = sorted(tasks, key=lambda task: task.task_id)
    random.Random(seed).shuffle(ordered)
    by_kinds = defaultdict(list)
    for task in ordered:
        by_kinds[frozenset(hole.kind for hole in task.holes)].append(task)
    return [task for turn in zip_longest(*by_kinds.values()) for task in turn if task]


def drawn(
    tasks: Sequence[Task],
    make: Callable[..., Iterator[Answer]],
    families: Sequence[str],
    given: argparse.Namespace,
) -> Iterator[tuple[Task, Answer]]:
    """Some answers to each task, from the families that have been used least."""
    used: Counter[str] = Counter()
    families = [family for family in families if not given.only or family in given.only]
    for task in tasks if families else ():
        rng = random.Random(f"{given.seed} {task.task_id}")
        for answer in islice(make(task, rng, sorted(families, key=used.__getitem__)), given.per_task):
            used[answer.family] += 1
            yield task, answer


def other_routes(tasks: Sequence[Task]) -> Iterator[tuple[Task, Answer]]:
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
        if not choices:
            continue
        task, own = min(choices, key=lambda c: (c[1].reference_start, len(c[0].holes), c[0].task_id))
        lemmas = "\n".join(text for name, text in written["lemmas"].items() if name in route["proof"])
        for family, proof, added in (
            ("another route", route["proof"], lemmas),
            ("its hole left empty", "", ""),
        ):
            answer = filled(
                task, family, [f"{proof}\n" if hole is own else hole.reference for hole in task.holes]
            )
            head, opening, rest = re.split(r"(verus!\s*\{)", answer.files[task.file], maxsplit=1)
            files = {task.file: head + opening + added + rest}
            yield task, replace(answer, reply=files, files=files)


def loses_level(row: Row) -> bool:
    return row["level"] != 3


def jobs_of(dataset: Path, index: int, given: argparse.Namespace) -> list[Job]:
    def share(total: int) -> int:
        return len(range(index, total, len(given.datasets)))

    tasks = in_drawn_order(read_tasks(dataset, []), given.seed)
    wrong = list(islice(drawn(tasks, junk, JUNK, given), share(given.junk)))
    right = list(islice(drawn(tasks, rewrites, list(REWRITES), given), share(given.rewrites)))
    solved = {
        task.task_id: task for task in [*(task for task, _ in right), *tasks[: share(given.references)]]
    }
    right += [(task, reference(task)) for task in solved.values()]
    others = other_routes(tasks) if given.routes else ()
    return [Job(*pair, str(dataset), loses_level) for pair in right] + [
        Job(*pair, str(dataset)) for pair in chain(wrong, others)
    ]


def by_family(rows: Sequence[Row], families: Sequence[str], total: str = "") -> dict[str, list[Row]]:
    groups = {family: own for family in families if (own := [row for row in rows if row["family"] == family])}
    return groups | ({total: list(chain(*groups.values()))} if total else {})


def summarise(title: str, rows: Sequence[Row]) -> None:
    columns = {
        "graded": lambda row: row["level"] is not None,
        "rejected": lambda row: row["rejected"],
        "compile": lambda row: row["syntax"],
        "verify": lambda row: row["verifies"],
        "level 3": lambda row: row["level"] == 3,
    }
    print(f"\n{title}: {len({(row['corpus'], row['task_id']) for row in rows})} tasks")
    paid = {f"over {JUNK_REWARD}": lambda row: reward(row) > JUNK_REWARD}
    print_table(by_family(rows, JUNK, "all junk"), columns | paid)
    right = by_family(rows, list(REWRITES), "all rewrites")
    right |= by_family(rows, ["reference", "another route", "its hole left empty"])
    print_table(right, columns | {"Verus rejects": lambda row: row.get("verus_error")})
    if empty := right.get("its hole left empty"):
        opened = sum((row["leaps"] or 0) > (row["reference_leaps"] or 0) for row in empty)
        print(f"{opened} of the holes proved by another route open a leap")


def list_failures(rows: Sequence[Row]) -> None:
    unsound = {(r["corpus"], r["task_id"]) for r in rows if r["family"] == "reference" and loses_level(r)}
    for row in rows:
        if row["family"] in JUNK and reward(row) > JUNK_REWARD:
            print(f"junk is paid, {row['corpus']}: {described(row)}")
        elif row["family"] in (*REWRITES, "reference", "another route") and loses_level(row):
            print(f"loses level 3, {row['corpus']}: {described(row)}")
            if (error := row.get("verus_error")) is not None:
                print(f"    Verus alone {f'rejects it: {error.splitlines()[0]}' if error else 'accepts it'}")
            if row["family"] != "reference" and (row["corpus"], row["task_id"]) in unsound:
                print("    The reference loses it too")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--junk", type=int, default=2000)
    parser.add_argument("--rewrites", type=int, default=500)
    parser.add_argument(
        "--references", type=int, default=0, help="those of rewritten tasks are always graded"
    )
    parser.add_argument("--routes", action="store_true", help="also grade the proofs in other_routes.toml")
    parser.add_argument("--per-task", type=int, default=10, help="junk answers, and rewrites, for one task")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--only", action="append", choices=[*JUNK, *REWRITES], metavar="FAMILY")
    parser.add_argument(
        "--details", type=Path, default=Path(os.devnull), help="keep each grade here, and resume"
    )
    given = parser.parse_args()
    each = [jobs_of(dataset, index, given) for index, dataset in enumerate(given.datasets)]
    # The datasets take turns, so that a run cut short has some of each.
    rows = graded([job for turn in zip_longest(*each) for job in turn if job], given.details, given.jobs)
    for dataset in given.datasets:
        summarise(str(dataset), [row for row in rows if row["corpus"] == str(dataset)])
    if len(given.datasets) > 1:
        summarise("All datasets", rows)
    list_failures(rows)


if __name__ == "__main__":
    main()
