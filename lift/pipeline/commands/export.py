"""`vcot export`: a dataset as `.rs` files."""

from os import PathLike
from pathlib import Path

from lift.errors import VcotError
from lift.files import output
from lift.pipeline.commands.summary import Summary
from lift.tasks.dataset import read_tasks
from lift.tasks.layout import INDEX, Entry, index_text, task_files


def export_dataset(dataset: str | PathLike[str], out: str | PathLike[str]) -> Summary:
    """Write the tasks and their ground truths in VCoT-Bench's folder layout."""
    folder = Path(out)
    failures: list[VcotError] = []
    index: dict[str, Entry] = {}
    programs: set[str] = set()
    written: set[str] = set()
    count = 0
    with output(folder, "export") as files:
        for task in read_tasks(Path(dataset), failures):
            count += 1
            programs.add(task.program)
            for name, text in task_files(task, index).items():
                if name not in written:
                    written.add(name)
                    files.write(name, text)
        if not count:
            if not failures:
                raise VcotError("holds no task", str(dataset), "Give a folder that `vcot mask` wrote")
            files.abandon()
            return Summary("export", 0, failures=tuple(failures))
        if index:
            files.write(INDEX, index_text(index))
    return Summary(
        "export", count, {"tasks": count, "ground truths": len(programs)}, tuple(failures), (folder,)
    )
