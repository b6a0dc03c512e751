"""A hash of a whole Parquet file, kept inside it. Page checksums leave out the headers and the footer.

It stands just before the footer, where no reader looks and from where no tool copies it into another file.
"""

import hashlib
import mmap
import os
from pathlib import Path

from lift.errors import ParseError

_MARK = b"vcot.sha256"
_SIZE = len(_MARK) + 32
_TAIL = 8  # the footer's length, and "PAR1"


def seal(path: Path) -> None:
    with path.open("r+b") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
        file.seek(-_TAIL, os.SEEK_END)
        at = file.seek(-_TAIL - int.from_bytes(file.read(4), "little"), os.SEEK_END)
        footer = file.read()
        file.seek(at)
        file.write(_MARK + digest + footer)


def check_seal(path: Path) -> None:
    """A file without a seal passes."""
    if path.stat().st_size < _SIZE + _TAIL:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        footer = len(content) - _TAIL - int.from_bytes(content[-_TAIL:-4], "little")
        if footer < _SIZE or not (found := content[footer - _SIZE : footer]).startswith(_MARK):
            return
        with memoryview(content) as view:
            digest = hashlib.sha256(view[: footer - _SIZE])
            digest.update(view[footer:])
    if found != _MARK + digest.digest():
        raise ParseError("is damaged: its checksum is wrong", str(path), "Copy it or write it again.")
