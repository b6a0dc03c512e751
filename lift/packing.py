"""Results as bytes, for the cache and for the way back from a worker. Reading them runs no code."""

import dataclasses
import enum
import io
import pickle
import zlib
from importlib import import_module
from typing import Any

from lift.errors import VcotError

_COLLECTIONS = {("collections", "Counter"), ("builtins", "frozenset"), ("builtins", "set")}


class Data:
    """Marks a class that may be unpacked although it is no dataclass. Making one must have no effect."""


def pack(result: object) -> bytes:
    data = io.BytesIO()
    writer = pickle.Pickler(data)
    writer.dispatch_table = {}  # Not `copyreg`'s, in which Dask has every error pickled as a call to tblib.
    writer.dump(result)
    return zlib.compress(data.getvalue(), 1)


def unpack(data: bytes) -> Any:
    return _Reader(io.BytesIO(zlib.decompress(data))).load()


class _Reader(pickle.Unpickler):
    """A pickle can call whatever it can name. This one can name only our records."""

    def find_class(self, module: str, name: str) -> type:
        if (module, name) in _COLLECTIONS or (module.startswith("lift.") and "__" not in module):
            found = vars(import_module(module)).get(name)
            if isinstance(found, type) and ((module, name) in _COLLECTIONS or _is_record(found)):
                return found
        remedy = "If someone else can write to the cache, run `vcot cache --clear`"
        raise VcotError(f"a stored result names `{module}.{name}`, which is not data", remedy=remedy)


def _is_record(kind: type) -> bool:
    is_plain = dataclasses.is_dataclass(kind) or issubclass(kind, tuple | enum.Enum | VcotError | Data)
    return is_plain and kind.__module__.startswith("lift.")
