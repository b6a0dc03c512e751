"""Results as bytes, for the cache and for the way back from a worker. Reading them runs no code."""

import dataclasses
import enum
import io
import pickle
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any

import zstandard

from lift.errors import VcotError

_COLLECTIONS = {("collections", "Counter"), ("builtins", "frozenset"), ("builtins", "set")}


class Data:
    """Marks a class that may be unpacked although it is no dataclass. Making one must have no effect."""


class Part:
    """Stands for an object that `pack` has taken apart, and that the `make` of `unpack` puts together."""


def pack(result: object, parts: Mapping[type, Callable[[Any], tuple[object, ...]]] | None = None) -> bytes:
    """`parts` gives, for each of some types, the arguments from which to make one of its objects again."""
    data = io.BytesIO()
    writer = pickle.Pickler(data)
    # Not `copyreg`'s table, in which Dask has every error pickled as a call to tblib.
    writer.dispatch_table = {kind: partial(_reduce, split) for kind, split in (parts or {}).items()}
    writer.dump(result)
    return zstandard.compress(data.getbuffer(), 1)


def _reduce(split: Callable[[Any], tuple[object, ...]], value: object) -> Any:
    return Part, split(value)


def unpack(data: bytes, make: Callable[..., object] | None = None) -> Any:
    reader = _Reader(io.BytesIO(zstandard.decompress(data)))
    reader.make = make
    return reader.load()


class _Reader(pickle.Unpickler):
    """A pickle can call whatever it can name. This one can name only our records."""

    make: Callable[..., object] | None

    def find_class(self, module: str, name: str) -> Callable[..., object]:
        if self.make and (module, name) == (__name__, Part.__name__):
            return self.make
        if (module, name) in _COLLECTIONS or (module.startswith("lift.") and "__" not in module):
            found = vars(import_module(module)).get(name)
            if isinstance(found, type) and ((module, name) in _COLLECTIONS or _is_record(found)):
                return found
        remedy = "If someone else can write to the cache, run `vcot cache --clear`"
        raise VcotError(f"a stored result names `{module}.{name}`, which is not data", remedy=remedy)


def _is_record(kind: type) -> bool:
    is_plain = dataclasses.is_dataclass(kind) or issubclass(kind, tuple | enum.Enum | VcotError | Data)
    return is_plain and kind.__module__.startswith("lift.")
