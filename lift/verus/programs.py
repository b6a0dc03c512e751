"""A program: a tree of text files, the one that Verus starts from, and its flags."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from lift.cache import ReadsOutside, digest
from lift.verus.outside import outside_digest
from lift.verus.references import MANIFEST, absolute, reachable_files, refuse_link
from lift.verus.trees import checked_key, write_tree

__all__ = ["MANIFEST", "Program", "checked_key", "load_program", "single_file", "write_program"]


@dataclass(frozen=True)
class Program(ReadsOutside):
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

    @property
    def line_count(self) -> int:
        return sum(text.count("\n") for text in self.files.values())

    def with_files(self, changed: Mapping[str, str]) -> "Program":
        return replace(self, files={**self.files, **changed})

    def outside(self) -> str:
        return outside_digest(self.files, self.root, self.flags)

    def digest(self) -> str:
        """Identify everything that Verus sees of the program, which leaves out its name."""
        return digest((sorted(self.files.items()), self.root, self.flags, self.outside()))


def single_file(name: str, text: str, flags: tuple[str, ...] = ()) -> Program:
    root = f"{PurePosixPath(name).name}.rs"
    return Program(name, {root: text}, root, flags)


def load_program(root: Path, name: str | None = None, flags: tuple[str, ...] = ()) -> Program:
    """Read a root file and every file of its project that it brings in."""
    refuse_link(root, root.parent)
    texts = reachable_files(root)
    base = Path(os.path.commonpath([path.parent for path in texts]))
    files = {path.relative_to(base).as_posix(): text for path, text in sorted(texts.items())}
    return Program(name or root.stem, files, absolute(root).relative_to(base).as_posix(), flags)


def write_program(program: Program, folder: Path) -> None:
    write_tree(program.files, folder, program.name)
