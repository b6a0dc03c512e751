"""Reads a dataset in either of its forms."""

from collections.abc import Iterator
from pathlib import Path

from lift.errors import VcotError
from lift.tasks.layout import layout_root, read_layout
from lift.tasks.model import Task
from lift.tasks.table import read_tables, task_tables


def is_dataset(path: Path) -> bool:
    return _is_table(path) or bool(task_tables(path)) or layout_root(path) is not None


def read_tasks(path: Path, failures: list[VcotError] | None = None) -> Iterator[Task]:
    """Stream the tasks of a Parquet dataset, of one of its tables, or of a folder in the published layout.

    A task file that cannot be read goes to `failures`, if given, and the rest still follow.
    """
    if _is_table(path):
        yield from read_tables(path.resolve().parent.parent.parent, [path])
    elif tables := task_tables(path):
        yield from read_tables(path, tables)
    elif root := layout_root(path):
        for task in read_layout(root):
            if isinstance(task, Task):
                yield task
            elif failures is None:
                raise task
            else:
                failures.append(task)
    else:
        problem = "is not a dataset" if path.exists() else "does not exist"
        remedy = "Give a folder that `vcot mask` wrote, or one with org/ and ratio/, type/ or loc/"
        raise VcotError(problem, str(path), remedy)


def _is_table(path: Path) -> bool:
    return path.suffix == ".parquet" and path.is_file()
