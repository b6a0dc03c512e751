"""A program: a tree of text files, the one that Verus starts from, and its flags."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from lift.errors import VcotError
from lift.files import read_text

MANIFEST = "Cargo.toml"


@dataclass(frozen=True)
class Program:
    """Files are keyed by relative POSIX path and hold their text as saved, BOM and CRLF included.

    The root of a Cargo crate or workspace is its `Cargo.toml`.
    """

    name: str
    files: Mapping[str, str]
    root: str
    flags: tuple[str, ...] = ()

    @property
    def is_cargo(self) -> bool:
        return self.root == MANIFEST

    def with_files(self, changed: Mapping[str, str]) -> "Program":
        return replace(self, files={**self.files, **changed})

    def digest(self) -> str:
        """Identify everything that Verus sees of the program, which leaves out its name."""
        content = json.dumps([sorted(self.files.items()), self.root, self.flags])
        return hashlib.sha256(content.encode()).hexdigest()


def single_file(name: str, text: str, flags: tuple[str, ...] = ()) -> Program:
    root = f"{PurePosixPath(name).name}.rs"
    return Program(name, {root: text}, root, flags)


def load_program(root: Path, name: str | None = None, flags: tuple[str, ...] = ()) -> Program:
    """Read a root file and every file that it brings in."""
    texts = reachable_files(root)
    base = Path(os.path.commonpath([path.parent for path in texts]))
    files = {path.relative_to(base).as_posix(): text for path, text in sorted(texts.items())}
    return Program(name or root.stem, files, absolute(root).relative_to(base).as_posix(), flags)


def write_program(program: Program, folder: Path) -> None:
    for key, text in program.files.items():
        path = folder / checked_key(key, program.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def checked_key(key: str, place: str) -> str:
    """Keys also come from datasets and stored runs, so none may lead out of its folder."""
    path = PurePosixPath(key)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise VcotError(f"the file name {key!r} leads outside the program", place, "Use a relative path")
    return key


def absolute(path: Path) -> Path:
    """Unlike `resolve`, keep symbolic links: rustc looks for modules beside the link."""
    return Path(os.path.normpath(path.absolute()))


def reachable_files(root: Path) -> dict[Path, str]:
    """Follow `mod x;`, `#[path]` and `include!`. A missing file may be cfg'd out: Verus will say."""
    texts = {absolute(root): read_text(root)}
    pending = [(absolute(root), absolute(root).parent)]
    while pending:
        file, modules = pending.pop()
        for found, its_modules in _references(texts[file], file, modules):
            path = absolute(found)
            if path not in texts and path.is_file():
                texts[path] = read_text(path)
                if its_modules is not None:
                    pending.append((path, its_modules))
    return texts


_MENTIONS_FILE = re.compile(r"\bmod\b[^;{]*;|\binclude(?:_str|_bytes)?\s*!")
_LANDMARK = re.compile(
    r"""//[^\n]* | /\*.*?\*/
    | \bpath\s*=\s*"(?P<path>[^"]*)"(?=[\s)]*\])
    | \binclude(?P<data>_str|_bytes)?\s*!\s*[(\[]\s*"(?P<include>[^"]*)"
    | \bb?r(?P<hashes>\#*)".*?"(?P=hashes) | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])'
    | \bmod\s+(?:r\#)?(?P<module>\w+)\s*(?P<end>[;{])
    | (?P<brace>[{}])""",
    re.VERBOSE | re.DOTALL,
)


def _references(text: str, file: Path, modules: Path) -> Iterator[tuple[Path, Path | None]]:
    """Yield each file that `text` may name, with the folder of that file's own modules if it is code."""
    if not _MENTIONS_FILE.search(text):
        return
    folders = [modules]  # One per open brace; an inline module adds its name.
    given: list[str] = []
    for match in _LANDMARK.finditer(text):
        here = folders[-1]
        if match["path"] is not None:
            given.append(match["path"])
        elif match["include"]:
            included = file.parent / match["include"]
            yield included, None if match["data"] else included.parent
        elif match["module"]:
            name = match["module"]
            # Outside inline modules, `#[path]` starts from the file's folder and not from its modules'.
            paths = [(file.parent if here == modules else here) / path for path in given]
            given = []
            if match["end"] == "{":
                folders.append(paths[0] if paths else here / name)
            elif paths:
                yield from ((path, path.parent) for path in paths)
            else:
                yield here / f"{name}.rs", here / name
                yield here / name / "mod.rs", here / name
        elif match["brace"] == "{":
            folders.append(here)
        elif match["brace"] and len(folders) > 1:
            folders.pop()
