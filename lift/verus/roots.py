"""Tell the root files of a folder from the files that are only their modules."""

from contextlib import suppress
from pathlib import Path

from lift.errors import VcotError
from lift.files import Ledgers
from lift.verus.references import absolute, reachable_files


def root_files(folder: Path) -> list[Path]:
    """The roots of the programs under `folder`, less those that vcot wrote if there are others."""
    ledgers, sources = Ledgers(folder), visible_sources(folder)
    return without_modules([path for path in sources if not ledgers.is_as_written(path)] or sources)


def visible_sources(folder: Path) -> list[Path]:
    """The `.rs` files under `folder` that are not hidden, nor in a hidden folder."""
    found = [path for path in sorted(folder.rglob("*.rs")) if path.is_file()]
    return [p for p in found if not any(s.startswith(".") for s in p.relative_to(folder).parts)]


def without_modules(files: list[Path]) -> list[Path]:
    modules: set[Path] = set()
    for file in files:
        if absolute(file) not in modules:
            with suppress(VcotError):  # It stays a root, and fails with its own message when it is loaded.
                modules |= reachable_files(file).keys() - {absolute(file)}
    return [file for file in files if absolute(file) not in modules]
