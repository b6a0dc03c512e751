"""Parquet tables with explicit schemas and a format version, written and read as streams."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lift.errors import ParseError, VcotError
from lift.files import atomic
from lift.limits import MIB
from lift.seals import check_seal, seal

Row = dict[str, Any]

_NAME = b"vcot.table"
_FORMAT = b"vcot.format"
_ADDED = b"vcot.added"
_BATCH_ROWS = 128
_GROUP_BYTES = 8 * MIB


def schema(name: str, fields: Iterable[Any], version: int = 1) -> pa.Schema:
    """The schema of table `name`. Adding a column keeps the version; any other change raises it."""
    return pa.schema(list(fields), metadata={_NAME: name, _FORMAT: str(version)})


def added(name: str, type_: pa.DataType) -> pa.Field:
    """A column that the files of an earlier release lack."""
    return pa.field(name, type_, metadata={_ADDED: "true"})


class TableWriter:
    """Appends rows in bounded memory. The bytes depend on the rows alone, not on how they are handed in."""

    def __init__(self, parquet: pq.ParquetWriter, table: pa.Schema) -> None:
        self.count = 0
        self._parquet = parquet
        self._schema = table
        self._columns = frozenset(table.names)
        self._rows: list[Mapping[str, Any]] = []
        self._batches: list[pa.RecordBatch] = []
        self._held = 0

    def append(self, row: Mapping[str, Any]) -> None:
        """Add a row. A column that it leaves out is null; one that the schema lacks is a bug."""
        if not self._columns.issuperset(row):
            raise KeyError(f"no such columns: {sorted(row.keys() - self._columns)}")
        self._rows.append(row)
        self.count += 1
        if len(self._rows) == _BATCH_ROWS:
            self._flush(at_least=_GROUP_BYTES)

    def extend(self, rows: Iterable[Mapping[str, Any]]) -> None:
        for row in rows:
            self.append(row)

    def _flush(self, at_least: int) -> None:
        if self._rows:
            self._batches.append(pa.RecordBatch.from_pylist(self._rows, self._schema))
            self._held += self._batches[-1].nbytes
            self._rows = []
        if self._batches and self._held >= at_least:
            self._parquet.write_table(pa.Table.from_batches(self._batches))
            self._batches, self._held = [], 0


@contextmanager
def table_writer(path: Path, table: pa.Schema) -> Iterator[TableWriter]:
    """Stream rows to `path`, which appears only when the block ends well."""
    with atomic(path) as temporary:
        with pq.ParquetWriter(temporary, table, compression="zstd", write_page_checksum=True) as parquet:
            writer = TableWriter(parquet, table)
            yield writer
            writer._flush(at_least=0)
        seal(temporary)


def write_table(path: Path, table: pa.Schema, rows: Iterable[Mapping[str, Any]]) -> int:
    """Write all of `rows`, and count them."""
    with table_writer(path, table) as writer:
        writer.extend(rows)
    return writer.count


def read_rows(path: Path, table: pa.Schema, columns: Sequence[str] | None = None) -> Iterator[Row]:
    """Stream the rows of a file of this `table`. Columns added since the file was written read as None."""
    wanted = table.names if columns is None else columns
    try:
        check_seal(path)
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            _check(path, file.schema_arrow, table)
            present = [name for name in wanted if name in file.schema_arrow.names]
            absent = dict.fromkeys(name for name in wanted if name not in present)
            for batch in file.iter_batches(_BATCH_ROWS, columns=present, use_threads=False):
                for row in batch.to_pylist():
                    yield row | absent
    except FileNotFoundError as error:
        raise VcotError("does not exist", str(path), "Check the path.") from error
    except (OSError, UnicodeError, pa.ArrowException) as error:
        raise ParseError(
            "is not a whole Parquet file", str(path), "Run the command that wrote it again."
        ) from error


def _check(path: Path, found: pa.Schema, table: pa.Schema) -> None:
    """Tools that rewrite a table drop its metadata, so a file without any is judged by its columns."""
    name = table.metadata[_NAME]
    stated = found.metadata or {}
    required = {field.name for field in table if _ADDED not in (field.metadata or {})}
    known = stated[_NAME] == name if _NAME in stated else required <= set(found.names)
    if not known:
        raise ParseError(f"is not a table of {name.decode()}", str(path), "Give a file that vcot wrote.")
    version = stated.get(_FORMAT, b"1")
    if not version.isdigit() or int(version) > int(table.metadata[_FORMAT]):
        raise VcotError("has a newer format than this vcot reads", str(path), "Upgrade vcot.")
