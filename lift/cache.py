"""Results kept on disk under the content of their inputs, our own code and the tools' versions.

The policy for every user of it:

- A key holds all that decides the result: the content of the inputs and of the libraries that they name, the
  options, the code that computes it, and the versions of the tools. It holds no time.
- A verdict is kept, be it a rejection by Verus or a resource count that ran out, since it would come again.
  An error is not, nor whatever a clock, a crash or a lack of memory had a part in.

Each entry is a file of its own and there is no database, as diskcache has. So the cache needs no locks, also
on a network disk, and damage costs one entry.
"""

import abc
import dataclasses
import enum
import functools
import hashlib
import os
import re
import shutil
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import metadata, resources
from pathlib import Path

import platformdirs

from lift.errors import VcotError
from lift.files import atomic
from lift.limits import CACHE_MB, MIB

_LIBRARIES = ("lark", "pysmt", "z3-solver")
_CHECKSUM_BYTES = 32
_BLOCK = 4096
#: What we put in the cache's folder, which may be one that holds other things too.
_OURS = {
    "results": ("results/??/*", r"[0-9a-f]{62}"),
    "sources": ("sources/*", r"[0-9a-f]{40}|[0-9a-f]{64}"),
    "cargo": ("cargo/*", r"0\.\d{4}\.\d\d\.\d\d\..*"),
}
_in_use = ContextVar("in_use", default=True)


class ReadsOutside(abc.ABC):
    """A dataclass whose result also depends on files that it only names. `digest` covers those too."""

    @abc.abstractmethod
    def outside(self) -> str:
        """Return a hash of those files as they are now."""


def cache_folder() -> Path:
    """`$VCOT_CACHE`, or else the user's cache folder."""
    return Path(os.environ.get("VCOT_CACHE") or platformdirs.user_cache_path("vcot"))


@functools.cache
def code_version() -> str:
    """A hash of all that computes results: any edit to it makes every key new."""
    package = Path(__file__).parent
    sources = [
        path.read_bytes()
        for path in sorted(package.rglob("*.py"))
        if path.relative_to(package).parts[0] not in ("cli", "report")
    ]
    grammars = {
        file.name: file.read_bytes()
        for file in resources.files("lift.grammars").iterdir()
        if file.name.endswith(".lark")
    }
    libraries = [metadata.version(name) for name in _LIBRARIES]
    return digest((sources, sorted(grammars.items()), libraries, sys.version_info[:2]))


def digest(value: object) -> str:
    """A hash of plain data, dataclasses and functions, equal in every process for equal values."""
    state = hashlib.sha256()
    _feed(value, state.update)
    return state.hexdigest()


def _feed(value: object, update: Callable[[bytes], None]) -> None:
    parts: list[object]
    update(f"<{type(value).__qualname__}>".encode())
    if isinstance(value, str | bytes):
        data = value.encode(errors="surrogatepass") if isinstance(value, str) else value
        update(b"%d:" % len(data))
        update(data)
        return
    if value is None or isinstance(value, int | float | enum.Enum):
        parts = [repr(value)]
    elif isinstance(value, tuple | list):
        parts = list(value)
    elif isinstance(value, Mapping):
        parts = list(value.items())
    elif isinstance(value, set | frozenset):
        parts = [*sorted(map(digest, value))]
    elif isinstance(value, functools.partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, types.FunctionType) and "<" not in value.__qualname__:
        parts = [value.__module__, value.__qualname__]
    elif dataclasses.is_dataclass(value):
        parts = [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare]
        parts += [value.outside()] if isinstance(value, ReadsOutside) else []
    else:
        # A path or a closure would hide content from the key, and a cluster shares no disk.
        raise TypeError(f"a {type(value).__qualname__} cannot be part of a cache key")
    update(b"%d:" % len(parts))
    for part in parts:
        _feed(part, update)


@contextmanager
def in_use(wanted: bool) -> Iterator[None]:
    """Switch the cache on or off for a block, so that `--no-cache` reaches the calls inside a stage."""
    token = _in_use.set(wanted)
    try:
        yield
    finally:
        _in_use.reset(token)


def is_in_use() -> bool:
    return _in_use.get()


def load(key: str) -> bytes | None:
    """What was stored under `key`. A damaged entry counts as absent."""
    if not _in_use.get():
        return None
    try:
        entry = _path(key).read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(_path(key))
    checksum, data = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    return data if hashlib.sha256(data).digest() == checksum else None


def store(key: str, data: bytes) -> None:
    """Keep `data`. A cache that is full or read-only costs time later, and must not cost the result now."""
    if _in_use.get():
        with suppress(OSError), atomic(_path(key)) as temporary:
            temporary.write_bytes(hashlib.sha256(data).digest() + data)
        # By its key, one entry in each twentieth of the limit looks at the size. No process need keep count.
        if int(key[-16:], 16) % (size_limit() // 20 + 1) < len(data) + _BLOCK:
            trim()


def size_limit() -> int:
    """In bytes, of the results."""
    given = os.environ.get("VCOT_CACHE_MB") or str(CACHE_MB)
    if not given.isdecimal():
        raise VcotError(f"{given!r} is not a number of megabytes", "$VCOT_CACHE_MB", "Give a whole number")
    return int(given) * MIB


def trim() -> None:
    """Evict the results that were used longest ago, until the rest fit the limit."""
    entries = []
    for path in _entries("results"):
        with suppress(OSError):  # Another run may be evicting it.
            entries.append((-(found := path.stat()).st_mtime_ns, found.st_size, path))
    room = size_limit()
    for _, size, path in sorted(entries):
        if (room := room - size) < 0:
            with suppress(OSError):
                path.unlink()


def clear() -> None:
    for path in (path for part in _OURS for path in _entries(part)):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def sizes() -> dict[str, int]:
    """The megabytes of each part."""
    found = dict.fromkeys(_OURS, 0)
    for part in found:
        for path in (inner for entry in _entries(part) for inner in (entry, *entry.rglob("*"))):
            with suppress(OSError):
                found[part] += path.lstat().st_size
    return {part: size // MIB for part, size in found.items()}


def _entries(part: str) -> list[Path]:
    pattern, name = _OURS[part]
    return [path for path in cache_folder().glob(pattern) if re.fullmatch(name, path.name)]


def _path(key: str) -> Path:
    return cache_folder() / "results" / key[:2] / key[2:]
