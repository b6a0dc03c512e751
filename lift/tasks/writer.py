"""Streams tasks into a folder that is a Hugging Face dataset."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from importlib.metadata import version

import pyarrow as pa

from lift.errors import VcotError
from lift.files import Output
from lift.tables import TableWriter, schema, table_writer
from lift.tasks.card import About, card
from lift.tasks.masking import LeftOut
from lift.tasks.model import BUCKETS, Task
from lift.tasks.table import FILES, FILES_PATH, TASKS, task_row

LEFT_OUT = schema("left_out", [("program", pa.string()), ("task_id", pa.string()), ("reason", pa.string())])
LEFT_OUT_PATH = "left_out.parquet"


class DatasetWriter:
    def __init__(
        self, out: Output, stack: ExitStack, about: About, test_share: float | None, seed: int
    ) -> None:
        self.counts: Counter[tuple[str, str, str]] = Counter()
        self.left_out: Counter[str] = Counter()
        self.programs: set[str] = set()
        # A README of the user's own stays, and the card takes another name.
        self.card_name = "DATASET_CARD.md" if out.is_foreign("README.md") else "README.md"
        self._out, self._stack, self._test_share, self._seed = out, stack, test_share, seed
        self._shared = {"origin": about.origin or None, "licence": about.licence or None}
        self._shared["vcot_version"] = version("vcot")
        self._tables: dict[str, TableWriter] = {}

    def add(self, task: Task) -> None:
        split = split_of(task.program, self._test_share, self._seed)
        row = task_row(task) | self._shared | {"split": split}
        self.table(f"data/{task.dimension}/{split}.parquet", TASKS).append(row)
        self.counts[task.dimension, task.bucket, split] += 1
        if task.program not in self.programs:
            self.programs.add(task.program)
            for path, text in sorted(task.files.items()):
                self.table(FILES_PATH, FILES).append({"program": task.program, "path": path, "text": text})

    def leave_out(self, what: LeftOut) -> None:
        self.table(LEFT_OUT_PATH, LEFT_OUT).append(asdict(what))
        self.left_out[f"{'task' if what.task_id else 'program'} that {what.reason}"] += 1

    def table(self, name: str, columns: pa.Schema) -> TableWriter:
        if name not in self._tables:
            self._tables[name] = self._stack.enter_context(table_writer(self._out.path(name), columns))
        return self._tables[name]

    def notes(self) -> tuple[str, ...]:
        renamed = f"README.md is not ours, so the card is {self.card_name}; `datasets` needs it as README.md."
        return () if self.card_name == "README.md" else (renamed,)

    def figures(self) -> dict[str, int]:
        figures = {"programs": len(self.programs), "tasks": self.counts.total()}
        for dimension in BUCKETS:
            if count := sum(n for key, n in self.counts.items() if key[0] == dimension):
                figures[f"{dimension} tasks"] = count
        return figures | {f"left out: {reason}": count for reason, count in sorted(self.left_out.items())}


@contextmanager
def dataset_writer(
    out: Output, about: About, test_share: float | None = None, seed: int = 0
) -> Iterator[DatasetWriter]:
    if test_share is not None and not 0 <= test_share <= 1:
        raise VcotError(f"the test share {test_share} is not a share", remedy="Give a number from 0 to 1")
    with ExitStack() as stack:
        writer = DatasetWriter(out, stack, about, test_share, seed)
        yield writer
    if writer.counts:
        out.write(writer.card_name, card(about, writer.counts, len(writer.programs), writer.left_out))
    else:
        out.abandon()


def split_of(program: str, test_share: float | None, seed: int) -> str:
    """A program's split depends on its name alone, so it stays the same as the dataset grows."""
    draw = int.from_bytes(hashlib.sha256(f"{seed}/{program}".encode()).digest()[:8]) / 2**64
    return "test" if test_share is None or draw < test_share else "train"
