"""`vcot export`: a dataset as `.rs` files, or as conversations."""

import json
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from lift.errors import VcotError
from lift.files import Output, output
from lift.pipeline.commands.summary import Summary
from lift.tasks.chats import prompt_row, split_of, supervised_row
from lift.tasks.dataset import read_tasks
from lift.tasks.layout import INDEX, Entry, index_text, task_files
from lift.tasks.model import Task


def export_dataset(
    dataset: str | PathLike[str], out: str | PathLike[str], *, format: str = "files"
) -> Summary:
    """Write the tasks in VCoT-Bench's folder layout; or with `format="chat"`, as JSON Lines for training."""
    if format not in ("files", "chat"):
        raise VcotError(f"there is no format {format!r}", remedy="Choose from: files, chat")
    folder, failures = Path(out), list[VcotError]()
    write, ledger = (_chats, "export-chat") if format == "chat" else (_files, "export")
    with output(folder, ledger) as files:
        counts = write(read_tasks(Path(dataset), failures), files)
        if not counts["tasks"]:
            if not failures:
                raise VcotError("holds no task", str(dataset), "Give a folder that `vcot mask` wrote")
            files.abandon()
            return Summary("export", 0, failures=tuple(failures))
    shown = {name: count for name, count in counts.items() if count}
    return Summary("export", counts["tasks"], shown, tuple(failures), (folder,))


def _files(tasks: Iterable[Task], files: Output) -> dict[str, int]:
    index: dict[str, Entry] = {}
    programs, written, count, exposed = set(), set(), 0, 0
    for task in tasks:
        count, exposed = count + 1, exposed + bool(task.hidden)
        programs.add(task.program)
        for name, text in task_files(task, index).items():
            if name not in written:
                written.add(name)
                files.write(name, text)
    if index:
        files.write(INDEX, index_text(index))
    return {"tasks": count, "ground truths": len(programs), "files that show what a prompt hides": exposed}


def _chats(tasks: Iterable[Task], files: Output) -> dict[str, int]:
    count = 0
    for task in tasks:
        count += 1
        for use, row in (("sft", supervised_row(task)), ("rl", prompt_row(task))):
            with files.path(f"{use}/{split_of(task)}.jsonl").open("a", encoding="utf-8") as file:
                print(json.dumps(row), file=file)
    return {"tasks": count}
