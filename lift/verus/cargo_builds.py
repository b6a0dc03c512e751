"""The folders in which Cargo builds. Building vstd takes minutes, so they are kept and shared.

A build script or a procedural macro can write there. So only builds that run the same code share a folder.
"""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lift.cache import cache_folder, digest
from lift.errors import VcotError
from lift.limits import CARGO_BUILDS
from lift.verus.cargo_fetch import Resolved
from lift.verus.cargo_metadata import Package
from lift.verus.cargo_settings import cargo_home, settings_of, without_logins
from lift.verus.outside import Outside, content_digest
from lift.verus.references import reachable_files
from lift.verus.toolchain import Toolchain

_LOCK = "turn.lock"
_GIT_SETTINGS = Path("/etc/gitconfig")


@dataclass(frozen=True)
class Build:
    """A build may write only to `target`. Cargo builds again if the path of `home` or `solver` changes."""

    folder: Path

    @property
    def target(self) -> Path:
        return self.folder / "target"

    @property
    def home(self) -> Path:
        """Stands for the user's `$CARGO_HOME`: it leads to the downloads, and has no credentials."""
        return self.folder / "home"

    @property
    def solver(self) -> Path:
        return self.folder / "z3"

    def changed(self, packages: Mapping[Path, list[Path]]) -> list[Path]:
        """Those of some path dependencies whose content is not as it was last built. Cargo goes by time."""
        built = self._built()
        return [own for own, files in packages.items() if built.get(str(own)) != content_digest(files)]

    def note_built(self, packages: Mapping[Path, list[Path]]) -> None:
        built = self._built() | {str(own): content_digest(files) for own, files in packages.items()}
        (self.folder / "built.json").write_text(json.dumps(built))

    def _built(self) -> dict[str, str]:
        with suppress(OSError, ValueError):
            return dict(json.loads((self.folder / "built.json").read_bytes()))
        return {}


@contextmanager
def build_folder(key: str, tools: Toolchain) -> Iterator[Build]:
    """Wait for our turn in the folder of the builds with this key."""
    given = os.environ.get("CARGO_TARGET_DIR")
    top = (Path(given) / "vcot" if given else cache_folder() / "cargo").absolute() / tools.verus_version
    build = Build(top / f"build-{digest((key, tools.identity))[:16]}")
    build.folder.mkdir(parents=True, exist_ok=True)
    with (build.folder / _LOCK).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _evict(top)
        build.target.mkdir(exist_ok=True)
        build.home.mkdir(exist_ok=True)
        for name in ("registry", "git"):
            (build.home / name).unlink(missing_ok=True)
            if (cargo_home() / name).is_dir():
                (build.home / name).symlink_to(cargo_home() / name)
        yield build


def build_key(files: Mapping[str, str], tree: Path, resolved: Resolved, outside: Outside) -> str:
    """Identify all that can run during a build: scripts, macros, their libraries, and Cargo's settings."""
    scripts, running = [], []
    for name, package in resolved.packages.items():
        running += [name] if package.roots("proc-macro") else []
        for script in package.roots("custom-build"):
            is_copied = package.folder.is_relative_to(tree)
            texts = (
                reachable_files(script, tree).values() if is_copied and script.is_relative_to(tree) else ()
            )
            scripts.append(
                (package.name, *texts) if is_copied else (_identity(package, files, tree, outside),)
            )
            running += _dependencies(resolved, name, "build")
    found = set[str]()
    while running:
        if (name := running.pop()) not in found:
            found.add(name)
            running += _dependencies(resolved, name, None)
    libraries = {_identity(resolved.packages[name], files, tree, outside) for name in found}
    return digest((set(scripts), libraries, repr(settings_of(files)), content_digest(outside.vendored)))


def downloads(packages: Iterable[Package]) -> Iterator[Path]:
    """What a build reads of the user's `$CARGO_HOME`: the index, and its own dependencies."""
    home = cargo_home()
    yield home / "registry" / "index"
    for package in (package for package in packages if package.folder.is_relative_to(home)):
        match package.folder.relative_to(home).parts:
            case ("registry", "src", registry, crate):
                yield from (package.folder, home / "registry" / "cache" / registry / f"{crate}.crate")
            case ("git", "checkouts", repository, revision, *_):
                yield home / "git" / "checkouts" / repository / revision
                yield home / "git" / "db" / repository
                yield _git_settings()


def _git_settings() -> Path:
    """Cargo opens no repository unless it can read the system's settings for git."""
    text = _GIT_SETTINGS.read_text(errors="replace") if os.access(_GIT_SETTINGS, os.R_OK) else ""
    if without_logins(text) != text or re.search("extraheader|password|token", text, re.IGNORECASE):
        problem = "holds credentials, which a build with a git dependency could read"
        raise VcotError(problem, str(_GIT_SETTINGS), "Move them to ~/.gitconfig")
    return _GIT_SETTINGS


def _dependencies(resolved: Resolved, name: str, kind: str | None) -> list[str]:
    edges = resolved.nodes[name]["deps"]
    return [edge["pkg"] for edge in edges if any(each["kind"] == kind for each in edge["dep_kinds"])]


def _identity(package: Package, files: Mapping[str, str], tree: Path, outside: Outside) -> str:
    if package.entry["source"]:
        return str(package.entry["id"])
    if package.folder.is_relative_to(tree):
        return digest(
            {key: text for key, text in files.items() if (tree / key).is_relative_to(package.folder)}
        )
    return content_digest(outside.packages.get(package.folder, []))


def _evict(top: Path) -> None:
    """Empty the folders that were used longest ago. Their locks stay, as another run may wait on one."""
    locks = [folder.parent / _LOCK for folder in top.glob("build-*/target")]
    for path in sorted(locks, key=lambda path: -path.stat().st_mtime_ns)[CARGO_BUILDS:]:
        with suppress(OSError), path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(Build(path.parent).target)
