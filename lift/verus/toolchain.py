"""Find Verus, and the Z3 that it will use."""

import json
import os
import re
import shutil
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lift.errors import VcotError
from lift.smt.solver import Z3, own_z3
from lift.verus.process import Budget, run_limited

INSTALL_VERUS = (
    "Install it (https://github.com/verus-lang/verus/blob/main/INSTALL.md), "
    "and put `verus` on the PATH or set $VERUS to it"
)
_PROBE = Budget(seconds=60)


class ToolchainError(VcotError):
    """Verus is missing, broken or crashed. That says nothing about the program."""


@dataclass(frozen=True)
class Toolchain:
    verus: Path
    verus_version: str
    z3: Path
    z3_version: str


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


def z3_of(version: str) -> Z3:
    """The Z3 that Verus used for a run, if it is here, and else ours.

    What one release proves another may not, so only this one can say what Verus would make of a query.
    """
    if version != own_z3().version and has_verus():
        with suppress(ToolchainError):
            if (tools := find_toolchain()).z3_version == version:
                return Z3(tools.z3, version)
    return own_z3()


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
    said = run_limited([str(verus), "--version", "--output-json"], verus.parent, _PROBE)
    try:
        verus_version = str(json.loads(said.stdout)["verus"]["version"])
    except (ValueError, LookupError, TypeError):
        detail = next((line for line in said.stderr.splitlines() if line.strip()), "it gave no version")
        raise ToolchainError(f"not a working Verus ({detail})", str(verus), INSTALL_VERUS) from None
    match = re.search(r"Z3 version (\S+)", run_limited([str(z3), "--version"], z3.parent, _PROBE).stdout)
    if match is None:
        raise ToolchainError("not a working Z3", str(z3), "Set $VERUS_Z3_PATH to the Z3 that came with Verus")
    return Toolchain(verus, verus_version, z3, match[1])
