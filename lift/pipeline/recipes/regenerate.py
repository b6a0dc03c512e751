"""Builds VCoT-Bench from its ground truth, as published or repaired."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import pyarrow as pa

from lift.errors import VcotError
from lift.files import output, read_text
from lift.pipeline.commands.summary import Summary
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.tables import schema
from lift.tasks.credit import About, Corpus
from lift.tasks.groups import Groups, Splits
from lift.tasks.leaks import leaks
from lift.tasks.masking import DUPLICATE, FAILED, LEAK, LeftOut
from lift.tasks.model import Task
from lift.tasks.published import selections
from lift.tasks.repeats import fingerprint
from lift.tasks.vcot_bench import GroundTruth, Repair, published_tasks, repaired_tasks
from lift.tasks.writer import DatasetWriter, dataset_writer
from lift.verus.programs import single_file

SUCCESSORS_FILE = "successors.parquet"
SUCCESSORS = schema(
    "successors",
    [
        ("published_id", pa.string()),
        ("successor", pa.string()),
        ("changed", pa.bool_()),
        ("reason", pa.string()),
        ("duplicate_of", pa.string()),
    ],
)
_UNNAMED = Corpus()
_NO_HOLE = "has no hole"
_PUBLISHED = "They are the published tasks of VCoT-Bench, byte for byte, faults included."
_REPAIRED = (
    "They are the selections of VCoT-Bench cut by span, less its duplicates and its tasks without a hole, "
    f"and with the lemma tasks that it missed. `{SUCCESSORS_FILE}` maps the published tasks to these."
)


def regenerate_published(
    org: str | PathLike[str],
    out: str | PathLike[str],
    corpus: Corpus = _UNNAMED,
    command: str = "",
    *,
    fixed: bool = False,
    test_share: float | None = None,
    seed: int = 0,
    runner: Runner = DEFAULT_RUNNER,
) -> Summary:
    """Cut VCoT-Bench's tasks from the ground truths in the folder `org`. `seed` only decides the splits."""
    folder, names = Path(out), selections()
    if not any((Path(org) / f"{name}.rs").is_file() for name in names):
        raise VcotError("holds no ground truth of VCoT-Bench", str(org), "Give a source with vcot-bench/org/")
    about = About([corpus], _REPAIRED if fixed else _PUBLISHED, command)
    truths = (truth for _, truth in _truths(Path(org)) if isinstance(truth, GroundTruth))
    splits = Splits(Groups(single_file(truth.program, truth.text) for truth in truths), test_share, seed)
    stage: Callable[[GroundTruth], Sequence[Task | Repair]] = repaired_tasks if fixed else published_tasks
    failures = []
    seen: dict[str, str] = {}
    with output(folder, "mask") as files, dataset_writer(files, about, splits) as dataset:
        for name, result in runner.map(stage, _truths(Path(org)), label="mask", total=len(names)):
            if isinstance(result, VcotError):
                failures.append(result)
                dataset.leave_out(LeftOut(name, None, FAILED))
                continue
            for made in result:
                if isinstance(made, Repair):
                    _add_repair(dataset, made, seen, corpus)
                else:
                    dataset.add(made, corpus)
    outputs = (folder / "data", folder / dataset.card_name, *([folder / SUCCESSORS_FILE] if fixed else []))
    done = len(dataset.contents.programs)
    return Summary("mask", done, dataset.figures(), tuple(failures), outputs if done else (), dataset.notes())


def _truths(org: Path) -> Iterator[tuple[str, GroundTruth | VcotError]]:
    for name, own in selections().items():
        try:
            yield name, GroundTruth(name, read_text(org / f"{name}.rs"), own)
        except VcotError as error:
            yield name, error


def _add_repair(dataset: DatasetWriter, repair: Repair, seen: dict[str, str], corpus: Corpus) -> None:
    task = repair.task
    first = seen.setdefault(fingerprint(task), task.task_id) if task.holes else None
    if first == task.task_id and not any(leaks(task)):
        dataset.add(task, corpus)
        fate = {"successor": task.task_id, "changed": repair.is_changed}
    else:
        reason = LEAK if first == task.task_id else DUPLICATE if task.holes else _NO_HOLE
        dataset.leave_out(LeftOut(task.program, task.task_id, reason))
        fate = {"reason": reason, "duplicate_of": first if reason == DUPLICATE else None}
    if repair.is_published:
        dataset.table(SUCCESSORS_FILE, SUCCESSORS).append({"published_id": task.task_id, **fate})
