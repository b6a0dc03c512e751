"""Grade many answers in worker processes, and keep each result so that a run can be resumed."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from answers import Answer

from lift.checking.verify import verify
from lift.errors import VcotError
from lift.grading.grade import grade
from lift.tasks.model import Task

Row = dict


class Job(NamedTuple):
    task: Task
    answer: Answer
    corpus: str = ""
    #: Given the grade's row, whether to ask Verus alone too. Its verdict is the row's `verus_error`.
    needs_verus: Callable[[Row], bool] | None = None

    @property
    def key(self) -> str:
        said = json.dumps(
            [self.corpus, self.task.task_id, self.task.source, self.answer.family, self.answer.reply]
        )
        return hashlib.sha256(said.encode()).hexdigest()[:16]


def verus_error(task: Task, files: Mapping[str, str]) -> str:
    """Verus's first error on an answer, under the flags that the reference needs. Empty if it has none."""
    try:
        program = replace(task.solved.with_files(files), flags=verify(task.solved).flags)
        verdict = verify(program, adapt=False, keep=False)
    except VcotError as error:
        return str(error)
    return "" if verdict.ok else next((error.message for error in verdict.errors), "rejected")


def measure(job: Job) -> Row:
    task, answer, start = job.task, job.answer, time.monotonic()
    row = {"key": job.key, "corpus": job.corpus, "task_id": task.task_id}
    row |= {"family": answer.family, "variant": answer.variant, **asdict(grade(task, answer.reply))}
    row["seconds"] = round(time.monotonic() - start, 2)
    if job.needs_verus and job.needs_verus(row):
        row["verus_error"] = verus_error(task, answer.files)
    return row | {"answer": answer.reply}


def measure_all(jobs: Sequence[Job]) -> list[Row]:
    return [measure(job) for job in jobs]


def graded(jobs: Sequence[Job], details: Path, workers: int) -> list[Row]:
    """A row for each job. Those in `details` are not made again, and new ones are added to it.

    The answers to one task go to one worker, since its first grade costs most.
    """
    kept = details.read_text(encoding="utf-8").split("\n") if details.is_file() else [""]
    if kept[-1]:  # A run was stopped in the middle of a line.
        details.write_text("".join(f"{line}\n" for line in kept[:-1]), encoding="utf-8")
    rows = {row["key"]: row for row in map(json.loads, kept[:-1])}
    by_task = defaultdict(list)
    for job in jobs:
        if job.key not in rows:
            by_task[job.corpus, job.task.task_id].append(job)
    pool = ProcessPoolExecutor(workers)
    try:
        with details.open("a", encoding="utf-8", buffering=1) as file:
            for done in as_completed([pool.submit(measure_all, own) for own in by_task.values()]):
                for row in done.result():
                    rows[row["key"]] = row
                    print(json.dumps(row, default=str), file=file)
    finally:
        pool.shutdown(cancel_futures=True)
    return [rows[job.key] for job in jobs]


def reward(row: Row) -> float:
    return row["reward"] or 0.0


def described(row: Row) -> str:
    """One line that finds a row in the details, and says how it was graded."""
    kind = " / ".join(filter(None, [row["family"], row["variant"]]))
    reason = row["reason"].partition("\n")[0][:160]
    return f"{row['key']} {row['task_id']} [{kind}] level {row['level']}, reward {reward(row):.2f}: {reason}"


def print_table(groups: Mapping[str, Sequence[Row]], columns: Mapping[str, Callable[[Row], object]]) -> None:
    """For each group, how many of its rows pass each test."""
    print(f"{'':<34}{'all':>6}" + "".join(f"{name:>{len(name) + 3}}" for name in columns))
    for group, rows in groups.items():
        counts = (
            f"{sum(bool(test(row)) for row in rows):>{len(name) + 3}}" for name, test in columns.items()
        )
        print(f"{group:<34}{len(rows):>6}" + "".join(counts))
