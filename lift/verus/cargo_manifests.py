"""Edit Cargo's manifests so that they hold in a copy that has only the packages to be built."""

import os
from collections.abc import Collection, Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any

from lift.files import read_text
from lift.verus.cargo_metadata import Package, Workspace
from lift.verus.cargo_settings import parse_toml, without_logins
from lift.verus.references import MANIFEST, absolute

_Table = MutableMapping[str, Any]
_BUILT = ("dependencies", "build-dependencies", "build_dependencies")
_TESTED = ("dev-dependencies", "dev_dependencies")
#: What a workspace's root decides for its members, beside `[workspace]`.
_OF_THE_ROOT = ("patch", "replace", "profile")


def copied_manifest(folder: Path, base: Path, workspace: Workspace, copied: Mapping[Path, Package]) -> str:
    """The manifest in `folder`, for a copy of `base` with the packages `copied`. Its layout stays.

    Other packages are named by absolute path. If `base` is one member of a workspace, its manifest takes
    over what the workspace's root says, and so becomes the root of the copy.
    """
    import tomlkit  # Slow to import, and only crates need it.

    text = without_logins(read_text(folder / MANIFEST))
    before = parse_toml(text, str(folder / MANIFEST))
    manifest: _Table = tomlkit.parse(text.removeprefix("\ufeff"))
    _drop_unbuilt(manifest, copied.get(folder), copied)
    repoint(manifest, folder, folder, copied)
    if folder == base and workspace.root != base:
        root = parse_toml(
            without_logins(read_text(workspace.root / MANIFEST)), str(workspace.root / MANIFEST)
        )
        root = {key: root[key] for key in ("workspace", *_OF_THE_ROOT) if key in root}
        root["workspace"].setdefault("resolver", _resolver(workspace))
        repoint(root, workspace.root, base, copied)
        _keep_members(root["workspace"], base, workspace, copied)
        manifest["package"].pop("workspace", None)
        for key in _OF_THE_ROOT:
            manifest.pop(key, None)
        manifest.update(root)
    elif folder == base and "workspace" in manifest and not workspace.members.keys() <= copied.keys():
        _keep_members(manifest["workspace"], base, workspace, copied)
    return text if manifest == before else tomlkit.dumps(manifest)


def dependency_entries(manifest: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The name and entry of each dependency of a build, in a manifest or in Cargo's settings."""
    tables = [holder.get(kind, {}) for holder in _holders(manifest) for kind in _BUILT]
    for table in (*tables, manifest.get("workspace", {}).get("dependencies", {}), *overrides(manifest)):
        yield from table.items()


def path_entries(manifest: Mapping[str, Any]) -> list[_Table]:
    """The entries of those that have a `path`."""
    return [entry for _, entry in dependency_entries(manifest) if isinstance(entry, dict) and "path" in entry]


def overrides(manifest: Mapping[str, Any]) -> list[_Table]:
    """The tables that put one package in the place of another."""
    return [*manifest.get("patch", {}).values(), manifest.get("replace", {})]


def repoint(manifest: _Table, was_in: Path, now_in: Path, copied: Collection[Path]) -> None:
    """Make each path lead to the copy of its package, or else to the package where it is."""
    for entry in path_entries(manifest):
        target = absolute(was_in / str(entry["path"]))
        if target not in copied:
            entry["path"] = str(target)
        elif was_in != now_in or Path(str(entry["path"])).is_absolute():
            entry["path"] = os.path.relpath(target, now_in)


def _holders(manifest: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [manifest, *manifest.get("target", {}).values()]


def _drop_unbuilt(manifest: _Table, package: Package | None, copied: Collection[Path]) -> None:
    """Cargo refuses a manifest that names a test, or a test's dependency, that is not there."""
    for kind in ("test", "example", "bench"):
        manifest.pop(kind, None)
    for name, folder in package.path_dependencies(dev=True).items() if package else ():
        for holder in _holders(manifest) if folder not in copied else ():
            for kind in _TESTED:
                holder.get(kind, {}).pop(name, None)


def _keep_members(table: _Table, base: Path, workspace: Workspace, copied: Mapping[Path, Package]) -> None:
    table["members"] = sorted(os.path.relpath(each, base) for each in copied if each in workspace.members)
    table.pop("default-members", None)
    if base != workspace.root:
        table["exclude"] = sorted(os.path.relpath(e, base) for e in copied if e not in workspace.members)
        table.pop("metadata", None)
    used = {each["rename"] or each["name"] for p in copied.values() for each in p.entry["dependencies"]}
    for name in [name for name in table.get("dependencies", {}) if name not in used]:
        del table["dependencies"][name]


def _resolver(workspace: Workspace) -> str:
    """The resolver of a workspace that names none goes by its root package, if it has one."""
    if (root := workspace.members.get(workspace.root)) is None:
        return "1"
    named = parse_toml(read_text(root.folder / MANIFEST), str(root.folder / MANIFEST))["package"].get(
        "resolver"
    )
    return str(named or {"2015": "1", "2018": "1", "2021": "2"}.get(root.entry["edition"], "3"))
