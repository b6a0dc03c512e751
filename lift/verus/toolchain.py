"""Find Verus, the Z3 that it will use, and the files and variables that both need when confined."""

import json
import os
import re
import shutil
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lift.confinement import Access, why_unconfined
from lift.errors import VcotError
from lift.files import file_hash
from lift.scratch import scratch
from lift.smt.solver import Z3, own_z3, solver_files
from lift.verus.process import Budget, Finished, run_limited

INSTALL_VERUS = (
    "Install it (https://github.com/verus-lang/verus/blob/main/INSTALL.md), "
    "and put `verus` on the PATH or set $VERUS to it"
)
_PROBE = Budget(seconds=60)
#: Verus's own variables that name a program or a folder, and those that do not.
_PATH_VARIABLES = ("VERUS_ROOT", "VERUS_SINGULAR_PATH", "VERUS_CVC5_PATH")
_VARIABLES = (*_PATH_VARIABLES, "VERUS_USE_RUSTUP", "RUST_MIN_STACK")
_ROOT_MARK = "verus-root"


class ToolchainError(VcotError):
    """Verus is missing, broken or crashed. That says nothing about the program."""


@dataclass(frozen=True)
class Toolchain:
    verus: Path
    verus_version: str
    z3: Path
    z3_version: str
    #: The Rust that Verus was built with, as rustup names it.
    rust: str
    #: The files and folders of Verus, Z3 and that Rust.
    files: tuple[Path, ...]
    #: Hashes of a Verus that was built from an edited checkout. All such builds share one version.
    hashes: tuple[str, ...]

    @property
    def identity(self) -> tuple[object, ...]:
        """What a cache key must know of this Verus, and of what it is allowed to do."""
        return self.verus_version, self.hashes, why_unconfined()

    @property
    def environment(self) -> dict[str, str]:
        return _environment() | {"VERUS_Z3_PATH": str(self.z3)}


def has_verus() -> bool:
    """Whether the user has a Verus. A wrong $VERUS counts, so that `find_toolchain` gets to report it."""
    return bool(os.environ.get("VERUS") or shutil.which("verus"))


def find_toolchain() -> Toolchain:
    """Verus is $VERUS, else `verus` on the PATH."""
    given = os.environ.get("VERUS")
    verus = shutil.which(given or "verus")
    if verus is None and given:
        raise ToolchainError("$VERUS is not an executable file", given, "Set it to the `verus` binary")
    if verus is None:
        raise ToolchainError("Verus was not found", remedy=INSTALL_VERUS)
    path = Path(verus).resolve()
    return _probe(path, _z3_for(path))


def rust_environment() -> dict[str, str]:
    """The variables under which Cargo runs: with Verus's Rust if rustup has it, whatever a crate asks for."""
    found = _environment()
    with suppress(ToolchainError):
        if (
            has_verus()
            and (rust := find_toolchain().rust)
            and (_rustup_home() / "toolchains" / rust).is_dir()
        ):
            found["RUSTUP_TOOLCHAIN"] = rust
    return found


def _environment() -> dict[str, str]:
    own = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    return own | {"RUSTUP_HOME": str(_rustup_home()), "RUSTUP_AUTO_INSTALL": "0"}


def _rustup_home() -> Path:
    return Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup").absolute()


def z3_of(version: str) -> Z3:
    """The Z3 that Verus used for a run, if it is here, and else ours.

    What one release proves another may not, so only this one can say what Verus would make of a query.
    """
    if version != own_z3().version and has_verus():
        with suppress(ToolchainError):
            if (tools := find_toolchain()).z3_version == version:
                return Z3(str(tools.z3), version)
    return own_z3()


def z3_at(path: Path, remedy: str = "Give the path of a `z3` program") -> Z3:
    program = path.absolute()
    said = _ask(program, "--version").stdout if program.is_file() and os.access(program, os.X_OK) else ""
    if match := re.search(r"Z3 version (\S+)", said):
        return Z3(str(program), match[1])
    raise ToolchainError("not a working Z3", str(path), remedy)


def _z3_for(verus: Path) -> Path:
    """Verus's own order of search, with the Z3 of the z3-solver package as a last resort."""
    if given := os.environ.get("VERUS_Z3_PATH"):
        choices = [given]
    else:
        choices = [str(verus.parent / "z3"), "z3", str(Path(sysconfig.get_path("scripts")) / "z3")]
    for choice in choices:
        if found := shutil.which(choice):
            return Path(found).absolute()
    raise ToolchainError("Verus has no Z3", choices[0], "Set $VERUS_Z3_PATH to the Z3 that came with Verus")


@cache
def _probe(verus: Path, z3: Path) -> Toolchain:
    said = _ask(verus, "--version", "--output-json")
    try:
        build = json.loads(said.stdout)["verus"]
        version, rust = str(build["version"]), str(build.get("toolchain", "")).partition(" ")[0]
    except (ValueError, LookupError, TypeError):
        detail = next((line for line in said.stderr.splitlines() if line.strip()), "it gave no version")
        raise ToolchainError(f"not a working Verus ({detail})", str(verus), INSTALL_VERUS) from None
    z3_version = z3_at(z3, "Set $VERUS_Z3_PATH to the Z3 that came with Verus").version
    homes = _homes(verus, rust) if rust else []
    proxies = (Path(found) for name in ("rustup", "cargo", "rustc") if (found := shutil.which(name)))
    named = (Path(os.environ[name]) for name in _PATH_VARIABLES if os.environ.get(name))
    files = (verus, *homes, _rustup_home(), *proxies, *solver_files(z3), *named)
    built = (home / name for home in homes for name in ("rust_verify", "vstd.vir"))
    hashes = [file_hash(path) for path in built if version.endswith(".dirty") and path.is_file()]
    return Toolchain(verus, version, z3, z3_version, rust, files, tuple(hashes))


def _homes(verus: Path, rust: str) -> list[Path]:
    """The folders of Verus and of its Rust. If `verus` is a script, or rustup is not used, it is asked."""
    usual = [verus.parent, _rustup_home() / "toolchains" / rust]
    if (verus.parent / _ROOT_MARK).is_file() and usual[1].is_dir():
        return usual
    with scratch() as folder:
        (folder / "p.rs").write_text("use vstd::prelude::*;\nfn main() {}\n")
        _ask(verus, "p.rs", "--no-verify", "--emit=dep-info", "-Zbinary-dep-depinfo", folder=folder)
        listed = "".join(path.read_text(errors="replace") for path in folder.glob("*.d"))
    read = {
        Path(line.removesuffix(":").replace("\\ ", " ")) for line in listed.splitlines() if line[-1:] == ":"
    }
    ups = {up for path in read if path.is_absolute() for up in path.parents}
    return sorted(up for up in ups if (up / _ROOT_MARK).is_file() or _is_sysroot(up))


def _is_sysroot(folder: Path) -> bool:
    """A Rust that was installed with the system is readable anyway, and its prefix holds much else."""
    return (folder / "lib" / "rustlib").is_dir() and folder not in (
        Path("/"),
        Path("/usr"),
        Path("/usr/local"),
    )


def _ask(tool: Path, *arguments: str, folder: Path | None = None) -> Finished:
    """Run one of the user's own tools on no input of theirs, so that it may read anything."""
    access = Access((Path("/"),), (folder,) if folder else ())
    return run_limited([str(tool), *arguments], folder or tool.parent, _PROBE, access, _environment())
