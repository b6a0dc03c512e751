"""Streams tasks into a folder that is a Hugging Face dataset."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from importlib.metadata import version

import pyarrow as pa

from lift.files import Output, file_hash
from lift.tables import TableWriter, added, schema, table_writer
from lift.tasks.card import Contents, card
from lift.tasks.credit import About, Corpus
from lift.tasks.croissant import CROISSANT_PATH, croissant
from lift.tasks.groups import Splits
from lift.tasks.masking import LeftOut
from lift.tasks.model import BUCKETS, Task
from lift.tasks.table import FILES, FILES_PATH, TASKS, task_row

LEFT_OUT = schema(
    "left_out",
    [
        *((name, pa.string()) for name in ("program", "task_id", "reason")),
        *(added(name, pa.string()) for name in ("function", "place", "error")),
    ],
)
LEFT_OUT_PATH = "left_out.parquet"
_BOTH_SPLITS = "holds answers of both splits"


class DatasetWriter:
    def __init__(self, out: Output, stack: ExitStack, splits: Splits) -> None:
        self.contents = Contents()
        # A README of the user's own stays, and the card takes another name.
        self.card_name = "DATASET_CARD.md" if out.is_foreign("README.md") else "README.md"
        self.tables: dict[str, TableWriter] = {}
        self._out, self._stack, self._splits = out, stack, splits
        self._version = version("vcot")
        self._stored: set[str] = set()

    def add(self, task: Task, corpus: Corpus) -> None:
        stem = task.details.get("group") or task.program
        if (split := self._splits.of(stem)) is None:
            return self.leave_out(LeftOut(task.program, task.task_id, _BOTH_SPLITS))
        own = {"split": split, "group": self._splits.groups.of(stem), "vcot_version": self._version}
        row = task_row(task) | corpus.columns(task) | own
        self.table(f"data/{task.dimension}/{split}.parquet", TASKS).append(row)
        self.contents.tasks[task.dimension, task.bucket, split] += 1
        self.contents.of_corpus[corpus.name] += 1
        self.contents.programs.add(task.program)
        if task.program not in self._stored and (task.files or task.part):
            self._stored.add(task.program)
            for path, text in sorted(task.solved.files.items()):
                self.table(FILES_PATH, FILES).append({"program": task.program, "path": path, "text": text})

    def leave_out(self, what: LeftOut) -> None:
        self.table(LEFT_OUT_PATH, LEFT_OUT).append(asdict(what))
        self.contents.left_out[f"{what.kind} that {what.reason}"] += 1

    def table(self, name: str, columns: pa.Schema) -> TableWriter:
        if name not in self.tables:
            self.tables[name] = self._stack.enter_context(table_writer(self._out.path(name), columns))
        return self.tables[name]

    def notes(self) -> tuple[str, ...]:
        renamed = f"README.md is not ours, so the card is {self.card_name}; `datasets` needs it as README.md."
        return () if self.card_name == "README.md" else (renamed,)

    def figures(self) -> dict[str, int]:
        own = self.contents
        figures = {"programs": len(own.programs), "tasks": own.tasks.total()}
        for dimension in BUCKETS:
            if count := sum(n for key, n in own.tasks.items() if key[0] == dimension):
                figures[f"{dimension} tasks"] = count
        return figures | {f"left out: {reason}": count for reason, count in sorted(own.left_out.items())}


@contextmanager
def dataset_writer(out: Output, about: About, splits: Splits) -> Iterator[DatasetWriter]:
    with ExitStack() as stack:
        writer = DatasetWriter(out, stack, splits)
        yield writer
    if not writer.contents.tasks:
        return out.abandon()
    writer.contents.hashes = {name: file_hash(out.path(name)) for name in writer.tables}
    out.write(writer.card_name, card(about, writer.contents))
    out.write(CROISSANT_PATH, croissant(about, writer.contents))
