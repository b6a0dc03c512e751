"""The files outside a program that its build reads: libraries that its flags name, and path dependencies.

They are all that a confined build may read of the user's files, and all of them go into its cache keys.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from lift.cache import digest
from lift.errors import VcotError
from lift.files import file_hash
from lift.verus.cargo_fetch import open_choices
from lift.verus.cargo_manifests import path_entries
from lift.verus.cargo_metadata import Workspace, read_workspace
from lift.verus.cargo_settings import parse_toml, settings_of, vendor_folders
from lift.verus.references import MANIFEST, absolute, is_within, package_files, reachable_files, stamp

#: Flags also come from other people's datasets, so they open no file of another kind.
LIBRARY_SUFFIXES = (".rlib", ".rmeta", ".so", ".dylib", ".a", ".vir", ".verusdata")
_PATH_IN_FLAG = re.compile(r"(?:^|=|^-L)(/.*)", re.DOTALL)


@dataclass(frozen=True)
class Outside:
    libraries: list[Path] = field(default_factory=list)
    #: The files of each path dependency, by its folder.
    packages: dict[Path, list[Path]] = field(default_factory=dict)
    vendored: list[Path] = field(default_factory=list)
    #: The folders that a build searches for them.
    folders: list[Path] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        return [*self.libraries, *(path for own in self.packages.values() for path in own), *self.vendored]


def outside_of(files: Mapping[str, str], root: str, flags: Sequence[str]) -> Outside:
    found = Outside()
    for path in (Path(match[1]) for flag in flags if (match := _PATH_IN_FLAG.search(flag))):
        found.folders.extend([path] if path.is_dir() else [])
        named = sorted(path.glob("*")) if path.is_dir() else [path]
        found.libraries.extend(p for p in named if p.resolve().suffix in LIBRARY_SUFFIXES and p.is_file())
    if root == MANIFEST:
        settings = settings_of(files)
        manifests = [parse_toml(text, key) for key, text in files.items() if Path(key).name == MANIFEST]
        paths = (Path(str(entry["path"])) for each in (*manifests, settings) for entry in path_entries(each))
        _add_packages([absolute(path) for path in paths if path.is_absolute()], found)
        for folder in vendor_folders(settings):
            found.folders.append(folder)
            found.vendored.extend(_vendored(folder))
    return found


def outside_digest(files: Mapping[str, str], root: str, flags: Sequence[str]) -> str:
    """Hash all that a build reads beside the program's own files and the toolchain."""
    try:
        content = content_digest(outside_of(files, root, flags).files)
        return (
            digest((content, repr(settings_of(files)), open_choices(files, flags)))
            if root == MANIFEST
            else content
        )
    except (VcotError, OSError) as error:  # The build meets it too, and reports it.
        return str(error)


def content_digest(paths: Sequence[Path]) -> str:
    return digest([(str(path), _hash(path, stamp(path))) for path in paths])


@lru_cache(maxsize=1 << 16)
def _hash(path: Path, _stamp: object) -> str:
    return file_hash(path)


def _add_packages(waiting: list[Path], found: Outside) -> None:
    while waiting:
        if (folder := waiting.pop()) in found.packages:
            continue
        with suppress(VcotError, KeyError):  # It is no package, which the build reports.
            workspace = _workspace(folder, tuple(stamp(up / MANIFEST) for up in (folder, *folder.parents)))
            package = workspace.members[folder]
            top = workspace.root if folder.is_relative_to(workspace.root) else folder
            own = package_files(folder, top)
            included = _included(tuple(package.roots()), top, tuple(map(stamp, own)))
            above = [up / MANIFEST for up in (*folder.parents, workspace.root) if (up / MANIFEST).is_file()]
            found.packages[folder] = sorted({*own, *included, *(p for p in above if is_within(p, p.parent))})
            found.folders.append(folder)
            waiting += package.path_dependencies().values()


@lru_cache(maxsize=256)
def _workspace(folder: Path, _stamps: object) -> Workspace:
    return read_workspace(folder)


@lru_cache(maxsize=256)
def _included(roots: tuple[Path, ...], top: Path, _stamps: object) -> list[Path]:
    """A package may include files of its workspace that are not in its own folder."""
    inside = (root for root in roots if root.is_file() and is_within(root, top))
    return [path for root in inside for path in reachable_files(root, top)]


def _vendored(folder: Path) -> Iterator[Path]:
    """The crates that `cargo vendor` wrote, or the archives and index of a local registry."""
    archives = sorted(folder.glob("*.crate"))
    homes = [mark.parent for mark in sorted(folder.glob("*/.cargo-checksum.json"))]
    for home in (*homes, *[folder / "index"] * bool(archives)):
        if not home.is_symlink():
            yield from sorted(path for path in home.rglob("*") if path.is_file() and not path.is_symlink())
    yield from (path for path in archives if not path.is_symlink())
