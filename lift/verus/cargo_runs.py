"""Run `cargo verus`, confined and offline, on each of the user's crates in a copy of a workspace."""

import json
import os
import re
import uuid
from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from lift.confinement import require_confinement
from lift.errors import VcotError
from lift.verus.calls import Call, Setup
from lift.verus.cargo_builds import Build, build_folder, build_key, downloads
from lift.verus.cargo_fetch import Resolved, fetch
from lift.verus.cargo_metadata import NEUTRAL_FOLDER, cargo, cargo_error
from lift.verus.cargo_settings import SETTINGS
from lift.verus.cargo_targets import Flags, Target, targets_of
from lift.verus.cargo_vstd import check_vstd
from lift.verus.collisions import write_log_keeper
from lift.verus.diagnostics import json_lines, read_diagnostics
from lift.verus.narrowing import for_crate, not_found, with_children
from lift.verus.outside import Outside, outside_of
from lift.verus.process import Finished, run_limited
from lift.verus.programs import MANIFEST, Program
from lift.verus.toolchain import ToolchainError, rust_environment

_DEPENDENCY_PATH = re.compile(r'(?<=[" ])/[^"\n]*?/registry/src/[^/"]+/([\w-]+?)-\d+\.\d+\.[^/"]+/')
_INDEX_VARIABLE = re.compile(r"CARGO_REGISTRIES_\w+_INDEX")

#: Runs a command of Cargo's on the copy: its first words, and those after the options that name the copy.
_Cargo = Callable[[Sequence[str], Sequence[str]], Finished]


def run_crates(program: Program, setup: Setup) -> Generator[Call, None, None]:
    """Verify one crate at a time, and only log that one: Verus empties its log folder each time it starts."""
    driver = setup.tools.verus.with_name("cargo-verus")
    if not driver.is_file():
        raise ToolchainError("a crate needs cargo-verus beside verus", str(driver), "Install it")
    require_confinement("Cargo runs build scripts and procedural macros", MANIFEST)
    given, lacking, is_found = Flags.of(program.flags), "", False
    resolved = fetch(program.files, setup.tree, [*given.cargo, *["--all-features"] * given.adds_features])
    targets = targets_of([p for p in resolved.members if p.folder.is_relative_to(setup.tree)], given)
    outside = outside_of(program.files, program.root, program.flags)
    crates = {target.identifier for target in targets}
    with build_folder(build_key(program.files, setup.tree, resolved, outside), setup.tools) as build:
        run = partial(_run_cargo, setup, build, resolved, outside)
        _forget_changed(run, setup.tree, build, resolved, outside)
        for target in targets:
            logs = setup.logs / target.log_folder
            _choose_solver(setup, build, logs)
            options = ["--target-dir", str(build.target), *target.arguments, "--message-format=json", "--"]
            flags = for_crate(given.verus, target.identifier, crates, ())
            while flags is not None:
                _make_stale(target, setup.tree)
                finished = run(
                    [str(driver), "focus"], [*options, *setup.with_ours(flags), "--log-dir", str(logs)]
                )
                check_vstd(finished, resolved.packages.values())
                if (missing := not_found(read_diagnostics(finished.stdout, program))) is None:
                    _check_rebuilt(finished, target)
                    is_found = True
                    yield Call(finished, logs, (setup.work, build.target), _unbuilt(finished, target, setup))
                    break
                kind, path, children = missing
                lacking, rest = f"{kind} {path}", with_children(flags, path, children)
                rest = rest or for_crate(flags, "", (), [path])
                flags = None if kind == "function" or rest == flags else rest
    if not is_found:
        raise VcotError(f"no crate has the {lacking}", MANIFEST, "Check --module and --function")


def portable(log: str) -> str:
    """Write the path of a downloaded crate as `vstd/seq.rs`, which is how plain Verus has it."""
    return _DEPENDENCY_PATH.sub(r"\1/", log) if "/registry/src/" in log else log


def _run_cargo(
    setup: Setup, build: Build, resolved: Resolved, outside: Outside, head: Sequence[str], rest: Sequence[str]
) -> Finished:
    where = [
        "--offline",
        "--manifest-path",
        str(setup.tree / MANIFEST),
        "--config",
        str(setup.tree / SETTINGS),
    ]
    # Verus cannot log the path of a dependency either, unless it is ASCII.
    if homes := [str(path) for path in (build.home, *outside.folders) if not str(path).isascii()]:
        flags = [f"--remap-path-prefix={path}={quote(path)}" for path in homes]
        where += ["--config", f"build.rustflags={json.dumps(flags, ensure_ascii=False)}"]
    access = setup.access(outside, (build.folder, *downloads(resolved.packages.values())), (build.target,))
    environment = {name: value for name, value in os.environ.items() if _INDEX_VARIABLE.fullmatch(name)}
    environment |= rust_environment()
    environment |= {
        "VERUS_Z3_PATH": str(build.solver),
        "CARGO_HOME": str(build.home),
        "CARGO_INCREMENTAL": "0",
    }
    return run_limited([*head, *where, *rest], NEUTRAL_FOLDER, setup.budget, access, environment)


def _choose_solver(setup: Setup, build: Build, logs: Path) -> None:
    if setup.keeps_logs:
        write_log_keeper(build.solver, setup.tools.z3, logs)
    else:
        build.solver.unlink(missing_ok=True)
        build.solver.symlink_to(setup.tools.z3)


def _forget_changed(run: _Cargo, tree: Path, build: Build, resolved: Resolved, outside: Outside) -> None:
    """Have Cargo build again each package of the copy, and each path dependency whose content changed."""
    for path in tree.rglob("*"):
        path.touch()  # Newer than all that Cargo built while we waited for our turn.
    changed = build.changed(outside.packages)
    names = [f"--package={p.entry['id']}" for p in resolved.packages.values() if p.folder in changed]
    for folder in build.target.glob("verus-*") if names else ():
        if (said := run([cargo(), "clean"], ["--target-dir", str(folder), *names])).status != 0:
            raise cargo_error("forget what it built of a changed dependency", said, tree, MANIFEST)
    build.note_built(outside.packages)


def _make_stale(target: Target, tree: Path) -> None:
    """Cargo may have built a crate before, and tells a change by the time or by a checksum."""
    if not target.root.resolve().is_relative_to(tree) or not target.root.is_file():
        problem = f"the root file of {target.crate} is missing, hidden or outside the crate's folder"
        raise VcotError(problem, MANIFEST, "Give the folder that holds both it and the manifest")
    with target.root.open("ab") as root:
        root.write(f"\n// {uuid.uuid4().hex}\n".encode())


def _unbuilt(finished: Finished, target: Target, setup: Setup) -> tuple[str, str] | None:
    """Cargo has Verus check a package's library again before each binary, and stops if that fails."""
    said = (record for record in json_lines(finished.stdout) if record.get("reason") == "compiler-message")
    kinds = [record["target"]["kind"] for record in said if record["message"]["level"] == "error"]
    if target.is_library or all("bin" in kind for kind in kinds):
        return None
    return target.crate, target.root.resolve().relative_to(setup.tree).as_posix()


def _check_rebuilt(finished: Finished, target: Target) -> None:
    """Cargo skips a crate that it thinks fresh, and says that all is well."""
    for record in json_lines(finished.stdout):
        if record.get("fresh") and record["package_id"].startswith("path+"):
            built = record["target"]
            if (built["name"], "bin" not in built["kind"]) == (target.crate, target.is_library):
                remedy = "Delete the `cargo` folder of the cache"
                raise ToolchainError(f"Cargo did not run Verus on {target.crate}", remedy=remedy)
