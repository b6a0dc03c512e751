"""Have Cargo choose and download a crate's dependencies, so that the build needs no network.

This is the one step that has the network and the user's credentials. Nothing of the crate runs in it.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lift import cache
from lift.confinement import Access
from lift.errors import VcotError
from lift.scratch import scratch
from lift.verus.cargo_manifests import dependency_entries
from lift.verus.cargo_metadata import NEUTRAL_FOLDER, Package, cargo, cargo_error
from lift.verus.cargo_settings import (
    LOCK,
    SETTINGS,
    cargo_home,
    for_fetching,
    parse_toml,
    settings_of,
    toml_text,
)
from lift.verus.process import Budget, Finished, run_limited
from lift.verus.references import MANIFEST
from lift.verus.releases import release_date
from lift.verus.toolchain import find_toolchain, has_verus, rust_environment
from lift.verus.trees import write_tree

_FETCH_SETTINGS = ".cargo/fetch.toml"
#: A crate that takes whichever vstd was the last to be published by a day.
_VSTD_BY = """[package]
name = "probe"
edition = "2021"
[workspace]
[dependencies]
vstd = ">=0.0.0-0, <=0.0.0-{date}-9999"
"""
#: The lock file that Cargo chose for manifests that have none, or "" if it could not. A key and a build must
#: see the same one.
_chosen: dict[str, str] = {}


@dataclass(frozen=True)
class Resolved:
    """Every package of a build, with what `cargo metadata` says of the dependencies between them."""

    packages: Mapping[str, Package]
    members: Sequence[Package]
    nodes: Mapping[str, Mapping[str, Any]]


def fetch(files: Mapping[str, str], tree: Path, switches: Sequence[str]) -> Resolved:
    """Write a crate into `tree`, with a lock file that is up to date, and download what that names."""
    offline = [switch for switch in switches if switch == "--offline"]
    _write_locked(files, tree, offline)
    features = [switch for switch in switches if switch not in ("--offline", "--locked")]
    said = _cargo(tree, "metadata", "--format-version=1", *offline, *features)
    if said.status != 0:
        raise cargo_error("fetch the crate's dependencies", said, tree, MANIFEST)
    # The copy lacks members that the lock file lists, which Cargo's own `--locked` would refuse.
    if "--locked" in switches and not _locked((tree / LOCK).read_text()) <= _locked(files.get(LOCK, "")):
        raise VcotError("is missing or out of date, and --locked was given", LOCK, "Run `cargo update`")
    found = json.loads(said.stdout)
    packages = {entry["id"]: Package(entry) for entry in found["packages"]}
    nodes = {node["id"]: node for node in found["resolve"]["nodes"]}
    return Resolved(packages, [packages[member] for member in found["workspace_members"]], nodes)


def open_choices(files: Mapping[str, str], flags: Sequence[str]) -> str:
    """The lock file that Cargo now chooses for a crate without one, if it could choose anything but vstd."""
    if LOCK in files or not has_verus() or not _has_other_downloads(files):
        return ""
    if _key(files) not in _chosen:
        with scratch() as folder:
            _write_locked(files, folder / "tree", [flag for flag in flags if flag == "--offline"])
    return _chosen.setdefault(_key(files), "")


def own_vstd(offline: Sequence[str] = ()) -> str | None:
    """The version of vstd that goes with this Verus: the last to be published by the day of its release.

    The manifest beside a release's binary can still have the number of the one before.
    """
    if (date := release_date(find_toolchain().verus_version)) is None:
        return None
    key = cache.digest(("vstd", date))
    if known := cache.load(key):
        return known.decode()
    with scratch() as folder:
        tree = folder / "tree"
        write_tree({MANIFEST: _VSTD_BY.format(date=date), "src/lib.rs": "", _FETCH_SETTINGS: ""}, tree)
        if _cargo(tree, "generate-lockfile", *offline).status != 0:
            return None
        version = next(each[1] for each in _locked((tree / LOCK).read_text()) if each[0] == "vstd")
    if not offline:
        cache.store(key, version.encode())
    return version


def _write_locked(files: Mapping[str, str], tree: Path, offline: Sequence[str]) -> None:
    """A crate's lock file stands. Without one it gets this Verus's vstd, unless a manifest rules that out."""
    settings = settings_of(files)
    ours = {SETTINGS: toml_text(settings), _FETCH_SETTINGS: toml_text(for_fetching(settings))}
    chosen = {LOCK: _chosen[_key(files)]} if LOCK not in files and _chosen.get(_key(files)) else {}
    write_tree({**files, **ours, **chosen}, tree)
    if not (tree / LOCK).is_file() and _cargo(tree, "generate-lockfile", *offline).status == 0:
        locked = _locked((tree / LOCK).read_text())
        if any(name == "vstd" and source.startswith("registry") for name, _, source in locked) and (
            version := own_vstd(offline)
        ):
            _cargo(tree, "update", "--package", "vstd", "--precise", version, *offline)
        _chosen[_key(files)] = (tree / LOCK).read_text()


def _cargo(tree: Path, command: str, *arguments: str) -> Finished:
    where = ["--manifest-path", str(tree / MANIFEST), "--config", str(tree / _FETCH_SETTINGS)]
    cargo_home().mkdir(parents=True, exist_ok=True)
    access = Access((NEUTRAL_FOLDER,), (tree.parent, cargo_home()), online=True)
    environment = {**os.environ, **rust_environment(), "TMPDIR": str(tree.parent)}
    # A wrapper such as sccache would leave a server behind that is confined, and so fails the user's builds.
    environment |= {"RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": ""}
    return run_limited([cargo(), command, *where, *arguments], NEUTRAL_FOLDER, Budget(), access, environment)


def _locked(lock: str) -> set[tuple[str, str, str]]:
    return {(p["name"], p["version"], p.get("source", "")) for p in parse_toml(lock, LOCK).get("package", ())}


def _key(files: Mapping[str, str]) -> str:
    tomls = {key: text for key, text in files.items() if key.endswith(".toml")}
    return cache.digest((tomls, find_toolchain().verus_version))


def _has_other_downloads(files: Mapping[str, str]) -> bool:
    """Whether a manifest names anything but a package of the copy, or Verus's crates from a registry."""
    for key in (key for key in files if Path(key).name == MANIFEST):
        for name, entry in dependency_entries(parse_toml(files[key], key)):
            own = entry if isinstance(entry, dict) else {}
            is_copied = "workspace" in own or not Path(str(own.get("path", "/"))).is_absolute()
            if not is_copied and ("git" in own or "path" in own or not name.startswith(("vstd", "verus_"))):
                return True
    return False
