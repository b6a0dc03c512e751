"""Read a Cargo crate or workspace as a program."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lift.errors import ParseError, VcotError
from lift.files import LEDGERS, read_text
from lift.verus.programs import MANIFEST, Program, absolute, reachable_files

_SETTINGS = (MANIFEST, "Cargo.lock", "config.toml", "rust-toolchain.toml")
_PATH = re.compile(r"""(\bpath\s*=\s*)(["'])(.*?)\2""")


def crate_name(folder: Path) -> str:
    """The package's name; a virtual workspace has none, and takes its folder's."""
    package = _manifest(folder).get("package")
    name = package.get("name") if isinstance(package, dict) else None
    return name if isinstance(name, str) else absolute(folder).name


def load_crate(folder: Path, name: str | None = None, flags: tuple[str, ...] = ()) -> Program:
    """Read the Rust files, what they include, and Cargo's own files."""
    base = absolute(folder)
    if "workspace" not in _manifest(folder) and re.search(
        r"\bworkspace\s*=\s*true", read_text(base / MANIFEST)
    ):
        remedy = f"Give the workspace's folder, with --module {crate_name(folder).replace('-', '_')}"
        raise VcotError("takes settings from a workspace", str(folder / MANIFEST), remedy)
    texts: dict[Path, str] = {}
    for path in _files(base):
        if path.suffix == ".rs":
            texts |= reachable_files(path)
        elif path.name in _SETTINGS:
            texts[path] = (
                _anchored(read_text(path), path.parent, base) if path.name == MANIFEST else read_text(path)
            )
    files = {
        p.relative_to(base).as_posix(): text for p, text in sorted(texts.items()) if p.is_relative_to(base)
    }
    return Program(name or crate_name(folder), files, MANIFEST, flags)


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(folder / MANIFEST).removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise ParseError(f"not valid TOML ({error})", str(folder / MANIFEST), "Fix the manifest") from None


def _files(base: Path) -> Iterator[Path]:
    """Leave out hidden folders, Cargo's output and our own."""
    for name, children, files in os.walk(base):
        folder = Path(name)
        children[:] = [
            child
            for child in children
            if (child == ".cargo" or not child.startswith("."))
            and not (child == "target" and MANIFEST in files)
            and not (folder / child / LEDGERS).is_dir()
        ]
        yield from (folder / file for file in files if not file.startswith("."))


def _anchored(manifest: str, folder: Path, base: Path) -> str:
    """Make the paths of dependencies outside the tree absolute, so that they hold in a copy of it."""

    def anchor(match: re.Match[str]) -> str:
        target = absolute(folder / match[3])
        is_outside = not target.is_relative_to(base) and (target / MANIFEST).is_file()
        return match[1] + json.dumps(str(target), ensure_ascii=False) if is_outside else match[0]

    return _PATH.sub(anchor, manifest)
