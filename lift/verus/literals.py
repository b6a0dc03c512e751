"""How Rust spells the numbers by which Verus encodes characters, strings, floats and extreme integers."""

import hashlib
import math
import re
import struct
from contextlib import suppress

from lift.verus.types import CHAR, Type

EXTREMES = {
    bound: f"{type_.name}::{name}"
    for type_ in (Type(f"{sign}{bits}") for sign in "ui" for bits in (16, 32, 64, 128))
    for name, bound in zip(("MIN", "MAX"), type_.bounds, strict=True)
    if bound
}
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "\\0", "'": "\\'", "\\": "\\\\"}
_UNESCAPED = {escape: plain for plain, escape in _ESCAPES.items()} | {'\\"': '"'}
_ESCAPE = re.compile(r"\\x(\w\w)|\\u\{(\w+)\}|\\.")
_LAYOUTS = {"f32": struct.Struct(">f"), "f64": struct.Struct(">d")}
_DIGITS = range(1, 18)


def is_coded(type_: Type) -> bool:
    return type_ == CHAR or type_.name in _LAYOUTS


def spelled(code: int, type_: Type) -> str | None:
    """None if no literal has that code. Nor has a negative float one: its sign is an operation."""
    return _character(code) if type_ == CHAR else _float(code, type_.name)


def string_code(literal: str) -> int:
    """The number for a string literal, from its token: the SHA-512 of what it holds."""

    def meant(escape: re.Match[str]) -> str:
        digits = escape[1] or escape[2]
        return chr(int(digits, 16)) if digits else _UNESCAPED.get(escape[0], escape[0])

    inside = literal[literal.index('"') + 1 : literal.rindex('"')]
    text = inside if literal.startswith("r") else _ESCAPE.sub(meant, inside)
    return int.from_bytes(hashlib.sha512(text.encode()).digest(), "little")


def _character(code: int) -> str | None:
    if not (code < 0xD800 or 0xDFFF < code <= 0x10FFFF):
        return None
    plain = chr(code) if 32 <= code < 127 else f"\\u{{{code:x}}}"
    return f"'{_ESCAPES.get(chr(code), plain)}'"


def _float(bits: int, name: str) -> str | None:
    """The fewest digits that give the same bits."""
    layout = _LAYOUTS[name]
    if bits >> (8 * layout.size - 1):
        return None
    packed = bits.to_bytes(layout.size)
    (number,) = layout.unpack(packed)
    if not math.isfinite(number):
        return None
    for digits in _DIGITS:
        with suppress(OverflowError):  # the largest `f32`, rounded up
            if layout.pack(short := float(f"{number:.{digits}g}")) == packed:
                return f"{short}{name}"
    return None
