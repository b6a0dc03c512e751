"""VCoT-Bench's layout: `org/<program>.rs`, and `<dimension>/<bucket>/<program>_<suffix>.rs`."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from lift.errors import ParseError, VcotError
from lift.files import read_text
from lift.tasks.align import find_holes
from lift.tasks.blocks import find_blocks
from lift.tasks.model import BUCKETS, Cut, Task, newline_of
from lift.tasks.published import published_cuts
from lift.verus.source import parse

FLAGS = "flags.json"
"""Verus flags by program. The published set needs none, and has no such file."""


def layout_root(path: Path) -> Path | None:
    """The folder with the tasks: `path`, or the one in a checkout of VCoT-Bench."""
    for folder in (path, path / "vcot-bench"):
        if (folder / "org").is_dir() and any((folder / dimension).is_dir() for dimension in BUCKETS):
            return folder
    return None


def read_layout(root: Path) -> Iterator[Task | VcotError]:
    flags = _read_flags(root / FLAGS)
    for dimension in BUCKETS:
        for path in sorted((root / dimension).glob("*/**/*.rs")):
            try:
                yield _read_task(root, path, flags)
            except VcotError as error:
                yield error


def task_of_texts(
    task_id: str, program: str, source: str, reference: str, flags: tuple[str, ...] = ()
) -> Task:
    """The task that a holed file is, given its ground truth."""
    dimension, bucket, _ = task_id.split("/", 2)
    file = program.rpartition("/")[2] + ".rs"
    holes = find_holes(source, reference, file, _cuts(reference, file))
    return Task(task_id, program, dimension, bucket, file, source, reference, holes, file, flags)


def task_files(task: Task) -> dict[str, str]:
    """The files of a task and its ground truth. Those of a crate are folders."""
    if len(task.solved.files) == 1:
        return {f"{task.task_id}.rs": task.source, f"org/{task.program}.rs": task.reference}
    holed = {f"{task.task_id}/{name}": text for name, text in task.holed.files.items()}
    return holed | {f"org/{task.program}/{name}": text for name, text in task.solved.files.items()}


def _read_task(root: Path, path: Path, flags: dict[str, tuple[str, ...]]) -> Task:
    task_id = path.relative_to(root).as_posix().removesuffix(".rs")
    program = task_id.split("/", 2)[2].rpartition("_")[0]
    truth = root / "org" / f"{program}.rs"
    if not truth.is_file():
        remedy = (
            "Name a task <program>_<suffix>.rs after its file in org/. For a crate, give the Parquet dataset"
        )
        raise VcotError("has no ground truth", str(path), remedy)
    source, reference = read_text(path), read_text(truth)
    # An editor may have saved only one of the two.
    if newline_of(source) != newline_of(reference):
        reference = reference.replace(newline_of(reference), newline_of(source))
    reference = "\ufeff" * source.startswith("\ufeff") + reference.removeprefix("\ufeff")
    return task_of_texts(task_id, program, source, reference, flags.get(program, ()))


@lru_cache(maxsize=256)
def _cuts(reference: str, file: str) -> tuple[Cut, ...]:
    try:
        source = parse(reference, file)
    except ParseError:
        return ()  # The task still has markers, and whoever checks its ground truth reports the syntax.
    return (*published_cuts(source, file), *find_blocks(source, file).all())


def _read_flags(path: Path) -> dict[str, tuple[str, ...]]:
    if not path.exists():
        return {}
    try:
        return {program: tuple(map(str, flags)) for program, flags in json.loads(read_text(path)).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise ParseError("is not a list of flags for each program", str(path), "Export again") from error
