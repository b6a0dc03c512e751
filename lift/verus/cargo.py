"""Read a Cargo crate or workspace as a program: the files that its build reads, and no others."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lift.errors import VcotError
from lift.files import read_text
from lift.verus.cargo_manifests import copied_manifest, overrides, repoint
from lift.verus.cargo_metadata import Package, Workspace, read_workspace
from lift.verus.cargo_settings import (
    LOCK,
    SETTINGS,
    Table,
    needed,
    parse_toml,
    read_settings,
    toml_text,
    without_logins,
)
from lift.verus.programs import Program
from lift.verus.references import (
    COMPUTED_NAME,
    MANIFEST,
    absolute,
    is_within,
    package_files,
    reachable_files,
    refuse_link,
)


def crate_name(folder: Path) -> str:
    """The package's name; a virtual workspace has none, and takes its folder's."""
    package = _manifest(folder).get("package")
    name = package.get("name") if isinstance(package, dict) else None
    return name if isinstance(name, str) else absolute(folder).name


def load_crate(folder: Path, name: str | None = None, flags: tuple[str, ...] = ()) -> Program:
    """Read the packages under `folder` that ask for Verus, those there that they need, and Cargo's files.

    Verus's own crates, vendored ones and those outside `folder` stay where they are, as dependencies.
    """
    refuse_link(folder / MANIFEST, folder)
    base, name = absolute(folder), name or crate_name(folder)
    workspace = read_workspace(base)
    ups = [up for up in (base, *base.parents) if up.is_relative_to(workspace.root) or up == base]
    settings = read_settings(up / ".cargo" for up in reversed(ups))
    copied = _packages_to_copy(base, workspace, settings)
    files: dict[str, str] = {}
    for package in copied.values():
        files |= {path.relative_to(base).as_posix(): text for path, text in _sources(package, base)}
    repoint(settings, base, base, copied)
    if settings := needed(settings, files):
        files[SETTINGS] = toml_text(settings)
    for each in {base, *copied}:
        refuse_link(each / MANIFEST, base)
        files[(each / MANIFEST).relative_to(base).as_posix()] = copied_manifest(each, base, workspace, copied)
    if (lock := workspace.root / LOCK).is_file():
        refuse_link(lock, workspace.root)
        files[LOCK] = without_logins(read_text(lock))
    return Program(name, dict(sorted(files.items())), MANIFEST, flags)


def _manifest(folder: Path) -> Table:
    return parse_toml(read_text(folder / MANIFEST), str(folder / MANIFEST))


def _packages_to_copy(base: Path, workspace: Workspace, settings: Table) -> dict[Path, Package]:
    """If no member asks for Verus, all are taken: masking and auditing can do without it."""
    members = [
        p for p in workspace.members.values() if p.folder.is_relative_to(base) and not p.is_part_of_verus
    ]
    asked = [package for package in members if package.asks_for_verus] or members
    waiting = [base, *(package.folder for package in asked if base == workspace.root)]
    for manifest in (_manifest(workspace.root), settings):
        entries = (entry for table in overrides(manifest) for entry in table.values())
        waiting += (
            absolute(workspace.root / e["path"]) for e in entries if isinstance(e, dict) and "path" in e
        )
    copied: dict[Path, Package] = {}
    while waiting:
        folder = waiting.pop()
        if folder not in copied and is_within(folder, base) and folder.is_relative_to(base):
            package = workspace.members.get(folder) or _lone_package(folder)
            if package and (folder == base or not package.is_part_of_verus):
                copied[folder] = package
                waiting += package.path_dependencies().values()
    return copied


def _lone_package(folder: Path) -> Package | None:
    """A package that takes nothing from a workspace above it. The build reports one that cannot be read."""
    with suppress(VcotError):
        if list((own := read_workspace(folder)).members) == [folder] == [own.root]:
            return own.members[folder]
    return None


def _sources(package: Package, base: Path) -> Iterator[tuple[Path, str]]:
    """Where a macro names a file, all the Rust files beside the root and under it may be read."""
    if not package.roots():  # It has only tests, and Cargo refuses a package with no target.
        yield package.folder / "src" / "lib.rs", ""
    for root in (root for root in map(absolute, package.roots()) if root.is_file() and is_within(root, base)):
        texts = reachable_files(root, base)
        if any(COMPUTED_NAME.search(text) for text in texts.values()):
            for path in (path for path in package_files(root.parent, base) if path.suffix == ".rs"):
                texts |= {} if path in texts else reachable_files(path, base)
        yield from ((path, text) for path, text in texts.items() if path.is_relative_to(base))
