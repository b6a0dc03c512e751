"""The `doctor` command: what is installed, and what to do about what is not."""

import platform
import shutil
from dataclasses import dataclass
from importlib import metadata

from lift.cache import cache_folder, in_use, sizes
from lift.confinement import ALLOW, MEANS, why_code_may_not_run, why_unconfined
from lift.errors import VcotError
from lift.pipeline.commands.record import probe_verus
from lift.pipeline.lifting.trial import try_forms
from lift.smt.session import Session
from lift.smt.solver import z3_path, z3_version
from lift.verus.releases import TESTED, USE_TESTED, require_call_check
from lift.verus.toolchain import INSTALL_VERUS, find_toolchain, has_verus

_UNTESTED = f"vcot is tested with {' and '.join(TESTED)}, and not with this release"


@dataclass(frozen=True)
class Tool:
    """`found` says which version is where. `remedy` is empty for a tool that works."""

    name: str
    found: str
    remedy: str = ""
    broken: bool = False


def diagnose() -> tuple[Tool, ...]:
    """Look for each tool, and try Z3, Verus and the lifter. A missing optional tool is not `broken`."""
    git = shutil.which("git")
    return (
        Tool("vcot", f"{metadata.version('vcot')} on Python {platform.python_version()}"),
        _confinement(),
        _z3(),
        *_verus(),
        Tool("git", git) if git else Tool("git", "not found", "Install it, or give recipes a --source"),
        _dask(),
        Tool("cache", f"{cache_folder()} ({sum(sizes().values()):,} MB; it is safe to delete)"),
    )


def _confinement() -> Tool:
    if not (why := why_unconfined()):
        return Tool("Confinement", f"{MEANS}: Verus, Cargo, Z3 and compiled programs reach only their inputs")
    if not why_code_may_not_run():
        return Tool("Confinement", f"none ({why})", "The code of an input runs with your rights")
    refused = "No function is run, and crates and programs that could name other files are refused"
    return Tool("Confinement", f"none ({why})", f"{refused}. {ALLOW}")


def _z3() -> Tool:
    try:
        with Session() as session:
            session.check(rlimit=0)
    except (VcotError, OSError) as error:
        return Tool("Z3", f"does not run ({error})", "Reinstall the z3-solver package", broken=True)
    return Tool("Z3", f"{z3_version()} at {z3_path()}")


def _verus() -> list[Tool]:
    if not has_verus():
        remedy = f"Recorded runs lift without it; recording, verifying and grading need it. {INSTALL_VERUS}"
        return [Tool("Verus", "not found", remedy)]
    try:
        tools = find_toolchain()
        with in_use(False):
            probe_verus()
            lifting = _lifting()
    except VcotError as error:
        found = f"{error.place}: {error.problem}" if error.place else error.problem
        return [Tool("Verus", found, error.remedy, broken=True)]
    is_tested = tools.verus_version in TESTED
    found_tools = [
        Tool("Verus", f"{tools.verus_version} at {tools.verus}", "" if is_tested else _UNTESTED),
        Tool("Verus's Z3", f"{tools.z3_version} at {tools.z3}"),
        *lifting,
        *_grading(tools.verus_version),
    ]
    if cargo := shutil.which("cargo"):
        return [*found_tools, Tool("Cargo", cargo)]
    return [*found_tools, Tool("Cargo", "not found", "Only Cargo crates need it. Install it with rustup")]


def _lifting() -> list[Tool]:
    try:
        faults = try_forms()
    except VcotError as error:
        faults = {"every form": error.problem}
    if not faults:
        return [Tool("Lifting", "works for each kind of loop, exit and query")]
    *first, last = (f"{form}: {fault}" for form, fault in sorted(faults.items()))
    return [*(Tool("Lifting", line, broken=True) for line in first), Tool("Lifting", last, USE_TESTED, True)]


def _grading(version: str) -> list[Tool]:
    try:
        require_call_check(version)
    except VcotError as error:
        return [Tool("Grading", error.problem, error.remedy, broken=True)]
    return []


def _dask() -> Tool:
    try:
        return Tool("Dask", metadata.version("distributed"))
    except metadata.PackageNotFoundError:
        return Tool("Dask", "not installed", "Only --scheduler needs it: pip install '.[dask]' in a checkout")
