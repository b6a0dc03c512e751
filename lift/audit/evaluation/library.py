"""Verus's operators, and those functions of vstd that have no body in the logs, on Python's values.

A `Seq` is a tuple and a `Set` a frozenset. A `Map` or a `Multiset` is a frozenset of pairs: each key with its
value, or each element with its count. A `&mut` is the pair of its old and its final value.
"""

import operator
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from lift.limits import EVALUATION_BITS, EVALUATION_RANGE
from lift.verus.types import CHAR, Type

_Seq = tuple[Any, ...]
_Pairs = frozenset[tuple[Any, Any]]


class Unknown(Exception):
    """Verus does not specify the value, as for an index out of range, or it cannot be worked out."""


def bounds_of(type_: Type) -> tuple[int | None, int | None]:
    """Return the least and the greatest value of an integer type or `char`, on a 64-bit machine."""
    return (0, 0x10FFFF) if type_ == CHAR else Type(type_.name.replace("size", "64")).bounds


def cast(value: int, type_: Type, wraps: bool) -> int:
    low, high = bounds_of(type_)
    if (low is None or low <= value) and (high is None or value <= high):
        return value
    if not wraps or low is None or high is None:
        raise Unknown
    return (value - low) % (high - low + 1) + low


def _require(condition: bool) -> None:
    if not condition:
        raise Unknown


def _multiply(left: int, right: int) -> int:
    _require(left.bit_length() + right.bit_length() <= EVALUATION_BITS)
    return left * right


def _remainder(left: int, right: int) -> int:
    _require(right != 0)
    return left % abs(right)


def _shift(amount: int) -> int:
    _require(0 <= amount <= EVALUATION_BITS)
    return amount


def _index(elements: _Seq, index: int) -> Any:
    if 0 <= index < len(elements):
        return elements[index]
    raise Unknown


def _subrange(elements: _Seq, start: int, end: int) -> _Seq:
    _require(0 <= start <= end <= len(elements))
    return elements[start:end]


def _indices(length: int) -> range:
    _require(length <= EVALUATION_RANGE)
    return range(length)


def _concatenate(left: _Seq, right: _Seq) -> _Seq:
    _require(len(left) + len(right) <= EVALUATION_RANGE)
    return left + right


def _equal(left: object, right: object) -> bool:
    _require(not callable(left))
    return left == right


def _look_up(pairs: _Pairs, key: Hashable) -> Any:
    _require(key in (table := dict(pairs)))
    return table[key]


def _counts(multiset: _Pairs) -> Counter[Any]:
    return Counter(dict(multiset))


def _pairs(table: Mapping[Any, Any]) -> _Pairs:
    return frozenset(table.items())


#: Those that need nothing but their operands, by their names in the log.
OPERATORS: dict[str, Callable[..., Any]] = {
    "Not": operator.not_,
    "Xor": operator.ne,
    "Eq": _equal,
    "ExtEq": _equal,
    "Ne": lambda left, right: not _equal(left, right),
    "Le": operator.le,
    "Lt": operator.lt,
    "Ge": operator.ge,
    "Gt": operator.gt,
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": _multiply,
    "EuclideanDiv": lambda left, right: (left - _remainder(left, right)) // right,
    "EuclideanMod": _remainder,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
    "Shr": lambda value, amount: value >> _shift(amount),
    "Shl": lambda value, amount: value << _shift(amount),
    "BitNot": operator.invert,
    "UnsignedMax": lambda bits: (1 << bits) - 1,
    "SignedMax": lambda bits: (1 << bits - 1) - 1,
    "SignedMin": lambda bits: -(1 << bits - 1),
    "MutRefCurrent": operator.itemgetter(0),
    "MutRefFuture": operator.itemgetter(1),
    "StrLen": len,
    "Length": len,
    "StrGetChar": _index,
    "Index": _index,
    "array": lambda *elements: elements,
    "apply": lambda function, *args: function(*args),
}

_FUNCTIONS: dict[str, dict[str, Callable[..., Any]]] = {
    "seq": {
        "empty": tuple,
        "new": lambda length, element: tuple(map(element, _indices(length))),
        "len": len,
        "index": _index,
        "push": lambda elements, last: (*elements, last),
        "update": lambda old, at, new: (*_subrange(old, 0, at), new, *_subrange(old, at + 1, len(old))),
        "subrange": _subrange,
        "add": _concatenate,
    },
    "seq_lib": {
        "contains": operator.contains,
        "to_set": frozenset,
        "to_multiset": lambda elements: _pairs(Counter(elements)),
    },
    "set": {
        "empty": frozenset,
        "len": len,
        "contains": operator.contains,
        "to_iset": frozenset,
        "insert": lambda members, new: members | {new},
        "remove": lambda members, old: members - {old},
        "union": operator.or_,
        "intersect": operator.and_,
        "difference": operator.sub,
        "subset_of": operator.le,
        "filter": lambda members, is_kept: frozenset(filter(is_kept, members)),
    },
    "iset": {"contains": operator.contains},
    "map": {
        "empty": frozenset,
        "dom": lambda pairs: frozenset(dict(pairs)),
        "index": _look_up,
        "insert": lambda pairs, key, value: _pairs({**dict(pairs), key: value}),
        "remove": lambda pairs, key: frozenset(pair for pair in pairs if pair[0] != key),
    },
    "multiset": {
        "empty": frozenset,
        "singleton": lambda element: frozenset([(element, 1)]),
        "count": lambda multiset, element: _counts(multiset)[element],
        "len": lambda multiset: _counts(multiset).total(),
        "add": lambda left, right: _pairs(_counts(left) + _counts(right)),
        "sub": lambda left, right: _pairs(_counts(left) - _counts(right)),
    },
    "std_specs": {"spec_vec_len": len},
    "slice": {"spec_slice_len": len},
    "array": {"array_view": tuple, "spec_array_as_slice": tuple},
}


def library_function(path: str) -> Callable[..., Any] | None:
    """Return the function of vstd at a path, if it is one that is written out here."""
    crate, *rest = path.split("::")
    return _FUNCTIONS.get(rest[0], {}).get(rest[-1]) if crate == "vstd" else None


def is_view(path: str) -> bool:
    return path.startswith("vstd::") and path.endswith(("::view", "::deep_view"))


def is_length(path: str) -> bool:
    return library_function(path) is len


def is_index(path: str) -> bool:
    return library_function(path) is _index
