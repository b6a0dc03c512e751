"""Read a Cargo crate or workspace as a program."""

import tomllib
from pathlib import Path
from typing import Any

from lift.errors import ParseError
from lift.files import read_text
from lift.verus.programs import MANIFEST, Program, absolute, reachable_files

_SETTINGS = (MANIFEST, "Cargo.lock", "config.toml", "rust-toolchain.toml")


def manifest(text: str, place: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise ParseError(f"not valid TOML ({error})", place, "Fix the manifest") from None


def crate_name(folder: Path) -> str:
    """The package's name; a virtual workspace has none, and takes its folder's."""
    package = manifest(read_text(folder / MANIFEST), str(folder / MANIFEST)).get("package")
    name = package.get("name") if isinstance(package, dict) else None
    return name if isinstance(name, str) else absolute(folder).name


def load_crate(folder: Path, name: str | None = None, flags: tuple[str, ...] = ()) -> Program:
    base = absolute(folder)
    texts: dict[Path, str] = {}
    for path in sorted(base.rglob("*")):
        parts = path.relative_to(base).parts
        if path.is_file() and parts[0] != "target" and not any(p[0] == "." and p != ".cargo" for p in parts):
            if path.suffix == ".rs":
                texts |= reachable_files(path)
            elif path.name in _SETTINGS:
                texts[path] = read_text(path)
    files = {
        p.relative_to(base).as_posix(): text for p, text in sorted(texts.items()) if p.is_relative_to(base)
    }
    return Program(name or crate_name(folder), files, MANIFEST, flags)
