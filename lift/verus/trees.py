"""Write a program's files into a folder."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from lift.errors import VcotError


def write_tree(files: Mapping[str, str], folder: Path, place: str = "") -> None:
    for key, text in files.items():
        path = folder / checked_key(key, place)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def checked_key(key: str, place: str) -> str:
    """Keys also come from datasets and stored runs, so none may lead out of its folder."""
    path = PurePosixPath(key)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise VcotError(f"the file name {key!r} leads outside the program", place, "Use a relative path")
    return key
