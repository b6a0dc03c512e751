"""The cache's size, and what its entries may hold."""

import copyreg
import os
import pickle
from collections import Counter

import pytest
import zstandard

from lift import cache
from lift.checking.memo import remembered
from lift.cli import main
from lift.errors import VcotError
from lift.packing import pack, unpack
from lift.verus.programs import single_file

pytestmark = pytest.mark.usefixtures("empty_cache")
KEYS = [cache.digest(number) for number in range(12)]


def test_the_least_recently_used_are_evicted(monkeypatch, empty_cache):
    for age, key in enumerate(KEYS[:3]):
        cache.store(key, bytes(300_000))
        os.utime(empty_cache / "results" / key[:2] / key[2:], (age, age))
    cache.load(KEYS[0])
    monkeypatch.setenv("VCOT_CACHE_MB", "1")
    cache.store(KEYS[3], bytes(300_000))
    assert [cache.load(key) is not None for key in KEYS[:4]] == [True, False, True, True]


def test_a_limit_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("VCOT_CACHE_MB", "2 GB")
    with pytest.raises(VcotError, match="VCOT_CACHE_MB"):
        cache.store(KEYS[0], b"")


def test_clearing_leaves_what_is_not_ours(empty_cache, capsys):
    cache.store(KEYS[0], b"kept")
    for name in ("notes.txt", "results/01/mine.csv", "sources/mine/a.rs", f"sources/{'a' * 40}/a.rs"):
        (empty_cache / name).parent.mkdir(parents=True, exist_ok=True)
        (empty_cache / name).touch()
    with pytest.raises(SystemExit, match="0"):
        main(["cache", "--clear"])
    left = {path.relative_to(empty_cache).as_posix() for path in empty_cache.rglob("*") if path.is_file()}
    assert left == {"notes.txt", "results/01/mine.csv", "sources/mine/a.rs"}
    assert str(empty_cache) in capsys.readouterr().out


def test_records_come_back_whole():
    result = (single_file("p", "fn main() {}"), Counter("aab"), frozenset([1]))
    assert unpack(pack(result)) == result


def test_an_error_comes_back_whatever_another_library_registers(monkeypatch):
    monkeypatch.setitem(copyreg.dispatch_table, VcotError, lambda error: (print, error.args))
    error = VcotError("is damaged", "a.rs", "Record it again")
    error.__cause__ = OSError()
    assert [str(found) for found in unpack(pack([error]))] == ["a.rs: is damaged. Record it again"]


@pytest.mark.parametrize(
    "name", ["os\nmkdir", "lift.cache\nos.mkdir", "lift.cache\nclear", "lift.cache\nPath"]
)
def test_an_entry_that_names_code_is_refused(tmp_path, name):
    call = f"c{name}\n".encode() + pickle.dumps((str(tmp_path / "made"),), 0)[:-1] + b"R."
    cache.store(cache.digest(("key",)), zstandard.compress(call))
    with pytest.raises(VcotError, match="not data"):
        remembered(("key",), lambda: 1)
    assert not (tmp_path / "made").exists()
