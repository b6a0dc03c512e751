"""The crates of a workspace that ask to be verified, and the features that each is built with."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lift.errors import VcotError
from lift.verus.cargo_metadata import Package
from lift.verus.references import MANIFEST

_SWITCHES = ("--all-features", "--no-default-features", "--offline", "--locked")


@dataclass(frozen=True)
class Target:
    crate: str
    is_library: bool
    root: Path
    #: What tells Cargo to build it, and how.
    arguments: tuple[str, ...]

    @property
    def log_folder(self) -> str:
        return self.crate if self.is_library else f"{self.crate}-bin"

    @property
    def identifier(self) -> str:
        return self.crate.replace("-", "_")


@dataclass(frozen=True)
class Flags:
    """A program's flags, by who reads them."""

    features: tuple[str, ...]
    cargo: tuple[str, ...]
    verus: tuple[str, ...]

    @property
    def adds_features(self) -> bool:
        """Whether a package may get more than its default features, short of all."""
        return bool(self.features) and "--all-features" not in self.cargo

    @staticmethod
    def of(flags: Sequence[str]) -> "Flags":
        features, cargo, verus, words = list[str](), list[str](), list[str](), iter(flags)
        for flag in words:
            name, _, value = flag.partition("=")
            if name == "--features":
                features += re.findall(r"[^,\s]+", value if "=" in flag else next(words, ""))
            else:
                (cargo if flag in _SWITCHES else verus).append(flag)
        return Flags(tuple(features), tuple(cargo), tuple(verus))


def targets_of(packages: Sequence[Package], flags: Flags) -> list[Target]:
    for feature in flags.features:
        if not any(any(_spellings(feature, package, packages)) for package in packages):
            raise VcotError(f"no package has the feature `{feature}`", MANIFEST, "Check --features")
    found = []
    switches = [switch for switch in flags.cargo if switch not in ("--offline", "--locked")]
    for package in (package for package in packages if package.asks_for_verus):
        features = [name for feature in flags.features for name in _spellings(feature, package, packages)]
        common = ("--package", package.name, *switches, *(f"--features={name}" for name in features))
        for target in package.verifiable_targets():
            which = ("--bin", target["name"]) if "bin" in target["kind"] else ("--lib",)
            found.append(Target(target["name"], "--lib" in which, Path(target["src_path"]), common + which))
    if not found:
        remedy = "Add `verify = true` under [package.metadata.verus]"
        raise VcotError("no package asks to be verified", MANIFEST, remedy)
    return sorted(found, key=lambda target: target.log_folder)


def _spellings(feature: str, package: Package, members: Sequence[Package]) -> Iterator[str]:
    """How to ask for a feature of the workspace when one package is built. Cargo refuses any it lacks."""
    owner, _, name = feature.rpartition("/")
    if owner in ("", package.name) and name in package.entry["features"]:
        yield name
    holders = {member.name for member in members if name in member.entry["features"]}
    for dependency in package.entry["dependencies"]:
        alias = dependency["rename"] or dependency["name"]
        if owner in (alias, dependency["name"]) or (not owner and dependency["name"] in holders):
            yield f"{alias}/{name}"
