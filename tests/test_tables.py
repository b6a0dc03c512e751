from contextlib import suppress

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lift import tables
from lift.errors import ParseError, VcotError

FIELDS = [("name", pa.string()), ("uses", pa.list_(pa.struct([("line", pa.int32())])))]
TABLE = tables.schema("things", FIELDS)
ROWS = [{"name": f"=é{n}", "uses": [{"line": n}] * (n % 3)} for n in range(700)]


def test_rows_come_back_and_open_in_polars(tmp_path):
    assert tables.write_table(tmp_path / "t", TABLE, ROWS) == 700
    assert list(tables.read_rows(tmp_path / "t", TABLE)) == ROWS
    assert pl.read_parquet(tmp_path / "t").to_dicts() == ROWS
    assert pq.read_schema(tmp_path / "t").metadata == {b"vcot.table": b"things", b"vcot.format": b"1"}


def test_an_empty_table_keeps_its_columns(tmp_path):
    tables.write_table(tmp_path / "t", TABLE, [])
    assert pl.read_parquet(tmp_path / "t").columns == ["name", "uses"]


def test_rows_stream_and_the_bytes_depend_on_them_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_GROUP_BYTES", 4000)
    tables.write_table(tmp_path / "whole", TABLE, ROWS)
    with tables.table_writer(tmp_path / "parts", TABLE) as writer:
        for start in range(0, 700, 33):
            writer.extend(ROWS[start : start + 33])
        assert not (tmp_path / "parts").exists()
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()
    assert pq.read_metadata(tmp_path / "whole").num_row_groups == 3


def test_an_unknown_column_is_not_dropped_silently(tmp_path):
    with pytest.raises(KeyError, match="nmae"):
        tables.write_table(tmp_path / "t", TABLE, [{"nmae": "a"}])
    assert not list(tmp_path.iterdir())


def test_older_files_and_files_that_polars_rewrote_stay_readable(tmp_path):
    tables.write_table(tmp_path / "old", tables.schema("things", FIELDS[:1]), [{"name": "a"}])
    assert list(tables.read_rows(tmp_path / "old", TABLE)) == [{"name": "a", "uses": None}]
    pl.DataFrame(ROWS[:3]).write_parquet(tmp_path / "filtered")
    assert list(tables.read_rows(tmp_path / "filtered", TABLE)) == ROWS[:3]


@pytest.mark.parametrize(
    ("written", "message"),
    [(tables.schema("things", FIELDS, version=2), "newer format"), (tables.schema("x", FIELDS), "of things")],
)
def test_other_tables_are_refused(tmp_path, written, message):
    tables.write_table(tmp_path / "t", written, ROWS)
    with pytest.raises(VcotError, match=message):
        list(tables.read_rows(tmp_path / "t", TABLE))


def test_a_truncated_file_is_refused(tmp_path):
    tables.write_table(tmp_path / "t", TABLE, ROWS)
    (tmp_path / "t").write_bytes((tmp_path / "t").read_bytes()[:-9])
    with pytest.raises(ParseError, match="not a whole Parquet file"):
        list(tables.read_rows(tmp_path / "t", TABLE))


def test_no_flipped_bit_changes_the_rows_unnoticed(tmp_path):
    tables.write_table(tmp_path / "t", TABLE, ROWS[:5])
    whole = (tmp_path / "t").read_bytes()
    for at in range(len(whole)):
        (tmp_path / "t").write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        with suppress(VcotError):
            assert list(tables.read_rows(tmp_path / "t", TABLE)) == ROWS[:5]


def test_other_readers_can_verify_the_pages(tmp_path):
    tables.write_table(tmp_path / "t", TABLE, ROWS[:5])
    (tmp_path / "t").write_bytes((tmp_path / "t").read_bytes().replace("=é0".encode(), "=é9".encode(), 1))
    with pytest.raises(OSError, match="checksum"):
        pq.read_table(tmp_path / "t", page_checksum_verification=True)


def test_a_file_that_pyarrow_rewrote_stays_readable(tmp_path):
    tables.write_table(tmp_path / "t", TABLE, ROWS)
    for table in (pq.read_table(tmp_path / "t"), pq.ParquetFile(tmp_path / "t").read()):
        pq.write_table(table.slice(0, 3), tmp_path / "part")
        assert list(tables.read_rows(tmp_path / "part", TABLE)) == ROWS[:3]
