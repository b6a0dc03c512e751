"""The Parquet form of a dataset."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields, replace
from functools import cache
from pathlib import Path

import pyarrow as pa

from lift.errors import ParseError
from lift.tables import Row, added, read_rows, schema
from lift.tasks.model import BUCKETS, Hidden, Hole, Task, splice
from lift.tasks.stubs import edited, outermost, shifted, stubbing
from lift.verus.cargo_settings import without_secrets
from lift.verus.source import parsed

_TEXTS = pa.list_(pa.string())
_HOLE_TYPES = {str: pa.string(), int: pa.int32(), bool: pa.bool_()}
_HOLE = pa.struct([(field.name, _HOLE_TYPES[field.type]) for field in fields(Hole)])  # type: ignore[index]
_STEP = pa.struct(
    [
        ("hole", pa.int32()),
        ("step", pa.string()),
        ("line", pa.int32()),
        ("kind", pa.string()),
        ("text", pa.string()),
        ("reason", pa.string()),
        ("fact", pa.string()),
    ]
)

_FINDING = ("check", "severity", "function", "message")

TASKS = schema(
    "tasks",
    [
        ("task_id", pa.string()),
        ("program", pa.string()),
        ("dimension", pa.string()),
        ("bucket", pa.string()),
        ("split", pa.string()),
        ("source", pa.string()),
        ("reference", pa.string()),
        ("prompt", pa.string()),
        ("holes", pa.list_(_HOLE)),
        ("file", pa.string()),
        ("root", pa.string()),
        ("flags", _TEXTS),
        ("needs_answer", pa.bool_()),
        ("steps", pa.list_(_STEP)),
        ("removed_share", pa.float64()),
        ("block_kinds", _TEXTS),
        ("reasoning", _TEXTS),
        ("third", pa.string()),
        ("functions", _TEXTS),
        ("loop_depth", pa.int32()),
        ("steps_removed", pa.int32()),
        ("chain_depth", pa.int32()),
        ("facts_needed", pa.int32()),
        ("difficulty_score", pa.float64()),
        ("difficulty", pa.string()),
        ("origin", pa.string()),
        ("licence", pa.string()),
        ("verus_version", pa.string()),
        ("z3_version", pa.string()),
        ("vcot_version", pa.string()),
        added("part", pa.struct([(name, pa.int32()) for name in ("start", "end", "original_start")])),
        added(
            "hidden", pa.list_(pa.struct([("kind", pa.string()), ("start", pa.int32()), ("end", pa.int32())]))
        ),
        added("findings", pa.list_(pa.struct([(name, pa.string()) for name in _FINDING]))),
        *(
            added(name, pa.string())
            for name in ("group", "corpus", "upstream_url", "upstream_commit", "upstream_path")
        ),
        added("strength", pa.float64()),
    ],
)
FILES = schema("files", [("program", pa.string()), ("path", pa.string()), ("text", pa.string())])
FILES_PATH = "files.parquet"

_TEXT_FIELDS = ("task_id", "program", "dimension", "bucket", "file", "source", "reference", "root")


def task_row(task: Task) -> Row:
    """A task that was cut by function shows no other function's proof, which may be in another split."""
    part = None
    if task.part:
        source, (start, end) = parsed(task.reference, task.file), task.part
        others = (function for function in outermost(source) if function.end != end)
        task = edited(task, {task.file: [edit for function in others for edit in stubbing(function, source)]})
        part = dict(zip(("start", "end"), task.part or (), strict=True), original_start=start)
    row = {name: getattr(task, name) for name in _TEXT_FIELDS}
    holes = [asdict(hole) for hole in task.holes]
    return {
        **task.details,
        **row,
        "holes": holes,
        "part": part,
        "hidden": [each._asdict() for each in task.hidden],
        "flags": list(task.flags),
        "needs_answer": task.needs_answer,
    }


def task_tables(folder: Path) -> list[Path]:
    return [path for dimension in BUCKETS for path in sorted(folder.glob(f"data/{dimension}/*.parquet"))]


def read_tables(folder: Path, paths: list[Path]) -> Iterator[Task]:
    """Stream the tasks of some tables of the dataset in `folder`."""
    crates: dict[str, dict[str, str]] = {}
    if (folder / FILES_PATH).exists():
        for row in read_rows(folder / FILES_PATH, FILES):
            crates.setdefault(row["program"], {})[row["path"]] = row["text"]
    files_of = cache(lambda program, root: without_secrets(crates.get(program, {}), root))
    for path in paths:
        for row in read_rows(path, TASKS):
            yield _task(row, files_of(row["program"], row["root"]), path)


def _task(row: Row, files: Mapping[str, str], path: Path) -> Task:
    texts = {name: row.pop(name) for name in _TEXT_FIELDS}
    if missing := [name for name, text in texts.items() if not isinstance(text, str)]:
        raise ParseError(f"a task has no {missing[0]}", str(path), "Give a table that vcot wrote")
    names = [field.name for field in fields(Hole)]
    holes = tuple(Hole(*(hole[name] for name in names)) for hole in row.pop("holes") or ())
    part, hidden = row.pop("part"), tuple(Hidden(**each) for each in row.pop("hidden") or ())
    if not {texts["root"], *(hole.file for hole in holes)} <= {*files, *([] if part else [texts["file"]])}:
        remedy = f"Keep {FILES_PATH} beside the data folder"
        raise ParseError(f"the other files of {texts['program']} are missing", str(path), remedy)
    flags, needs_answer = tuple(row.pop("flags") or ()), row.pop("needs_answer")
    task = Task(
        **texts, holes=holes, flags=flags, files=files, needs_answer=needs_answer, details=row, hidden=hidden
    )
    if part is None:
        return task
    task = shifted(replace(task, part=(part["start"], part["end"])), part["original_start"] - part["start"])
    whole = files[task.file]
    source = splice(whole, ((h.reference_start, h.reference_end, h.placeholder) for h in task.holes))
    return replace(task, source=source, reference=whole, files=files if len(files) > 1 else {})
