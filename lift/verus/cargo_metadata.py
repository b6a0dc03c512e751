"""Ask Cargo which packages a manifest has. That runs no code of theirs, and needs no network."""

import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lift.confinement import Access
from lift.errors import VcotError
from lift.scratch import scratch
from lift.verus.process import Budget, Finished, run_limited
from lift.verus.references import MANIFEST
from lift.verus.toolchain import rust_environment

#: Cargo and rustup take settings, and programs to run, from the folder they start in and those above it.
NEUTRAL_FOLDER = Path("/")
_LIBRARIES = {"lib", "rlib", "dylib", "cdylib", "staticlib"}
_NOT_BUILT = {"test", "example", "bench"}


@dataclass(frozen=True, eq=False)
class Package:
    """One entry of `packages` in the output of `cargo metadata`."""

    entry: Mapping[str, Any]

    @property
    def name(self) -> str:
        return str(self.entry["name"])

    @property
    def folder(self) -> Path:
        return Path(self.entry["manifest_path"]).parent

    @property
    def is_part_of_verus(self) -> bool:
        """Whether it is vstd, or one of the crates of macros and builtins that come with that."""
        marks = any(self._verus.get(key) for key in ("is-vstd", "is-core", "is-builtin", "is-builtin-macros"))
        return marks or self.name in ("verus_state_machines_macros", "verus_syn", "verus_prettyplease")

    @property
    def asks_for_verus(self) -> bool:
        return self._verus.get("verify") is True and not self.is_part_of_verus

    @property
    def _verus(self) -> Mapping[str, Any]:
        found = (self.entry["metadata"] or {}).get("verus")
        return found if isinstance(found, dict) else {}

    def roots(self, kind: str | None = None) -> list[Path]:
        """The root files of its library, binaries and build script, or of the targets of one kind."""
        built = (target for target in self.entry["targets"] if _NOT_BUILT.isdisjoint(target["kind"]))
        return [Path(target["src_path"]) for target in built if kind is None or kind in target["kind"]]

    def verifiable_targets(self) -> Iterator[Mapping[str, Any]]:
        for target in self.entry["targets"]:
            if set(target["kind"]) & (_LIBRARIES | {"bin"}) and not target.get("required-features"):
                yield target

    def path_dependencies(self, *, dev: bool = False) -> dict[str, Path]:
        """The folder of each, by the name that the manifest gives it. With `dev`, those of its tests."""
        own = (each for each in self.entry["dependencies"] if (each["kind"] == "dev") == dev)
        return {each["rename"] or each["name"]: Path(each["path"]) for each in own if each.get("path")}


@dataclass(frozen=True)
class Workspace:
    root: Path
    #: By their folders. A package outside any workspace is the one member of its own.
    members: Mapping[Path, Package]


def read_workspace(folder: Path) -> Workspace:
    """The workspace that the manifest in an absolute `folder` belongs to.

    Cargo builds a patch that is under a workspace's root and no member, but will not describe it there. So it
    is shown such a package through a link, with no workspace above.
    """
    said = _metadata(folder)
    text = said.stdout
    if said.status != 0:
        with scratch() as top:
            link = top / folder.relative_to(folder.anchor)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(folder)
            if (alone := _metadata(link)).status != 0:
                raise cargo_error("read the crate", said, folder, str(folder / MANIFEST))
        text = alone.stdout.replace(json.dumps(str(top), ensure_ascii=False)[1:-1], "")
    found = json.loads(text)
    return Workspace(Path(found["workspace_root"]), {p.folder: p for p in map(Package, found["packages"])})


def _metadata(folder: Path) -> Finished:
    command = [
        cargo(),
        "metadata",
        "--no-deps",
        "--format-version=1",
        "--manifest-path",
        str(folder / MANIFEST),
    ]
    return run_limited(command, NEUTRAL_FOLDER, Budget(60), Access((NEUTRAL_FOLDER,)), rust_environment())


def cargo() -> str:
    if found := shutil.which("cargo"):
        return found
    raise VcotError("a Cargo crate needs cargo on the PATH", remedy="Install it with rustup")


def cargo_error(action: str, said: Finished, tree: Path, place: str) -> VcotError:
    """Quote Cargo's error, less the lines of files that it shows: a manifest may be a link to any file."""
    lines = said.stderr[max(said.stderr.find("error"), 0) :].replace(f"{tree}/", "").splitlines()
    words = [word for line in lines if "|" not in line for word in line.split()]
    problem = " ".join(words)[:400] or "it did not finish"
    return VcotError(f"Cargo cannot {action} ({problem})", place, "Check that `cargo verus verify` works")
