"""Keep the answers of Verus and Z3 on disk, so that no command asks them the same thing twice.

Masking, grading and auditing check many programs that differ in one function, or not at all.
"""

from collections.abc import Callable
from typing import TypeVar, cast

from lift.cache import digest, load, store
from lift.mishaps import mishaps
from lift.packing import pack, unpack

T = TypeVar("T")


def remembered(key: tuple[object, ...], compute: Callable[[], T]) -> T:
    """`key` is plain data that decides the result. Neither an error is kept, nor what a mishap shaped."""
    name = digest(key)
    if (stored := load(name)) is not None:
        return cast(T, unpack(stored))
    before = mishaps()
    result = compute()
    if mishaps() == before:
        store(name, pack(result))
    return result
