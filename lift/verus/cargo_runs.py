"""Run `cargo verus` on each of the user's crates in a copy of a workspace."""

import fcntl
import os
import re
import shutil
import uuid
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lift.cache import cache_folder
from lift.errors import VcotError
from lift.verus.cargo_targets import Flags, Target, read_packages, targets_of
from lift.verus.cargo_vstd import check_vstd, choose_vstd
from lift.verus.diagnostics import json_lines, read_diagnostics
from lift.verus.narrowing import for_crate, not_found, with_children
from lift.verus.process import Budget, Finished, run_limited
from lift.verus.programs import MANIFEST, Program, write_program
from lift.verus.toolchain import Toolchain, ToolchainError

_DEPENDENCY_PATH = re.compile(r'(?<=[" ])/[^"\n]*?/registry/src/[^/"]+/([\w-]+?)-\d+\.\d+\.[^/"]+/')


def run_crates(
    program: Program, ours: Sequence[str], tree: Path, logs: Path, tools: Toolchain, budget: Budget
) -> Generator[Finished, None, None]:
    """Verify one crate at a time, and only log that one: Verus empties its log folder each time it starts."""
    driver = tools.verus.with_name("cargo-verus")
    environment = {"VERUS_Z3_PATH": str(tools.z3), "CARGO_INCREMENTAL": "0"}
    if not driver.is_file() or not shutil.which("cargo"):
        raise ToolchainError("a crate needs cargo on the PATH, and cargo-verus", str(driver), "Install both")
    given, lacking, is_found = Flags.of(program.flags), "", False
    with _build_folder(tools) as build:
        write_program(program, tree)  # Under the lock, so that it is newer than all that Cargo has built.
        targets = targets_of(read_packages(tree, budget), given)
        choose_vstd(tree, tools.verus, given.cargo, budget)
        crates = {target.identifier for target in targets}
        for target in targets:
            command = [str(driver), "focus", "--target-dir", str(build), *target.arguments]
            command += ["--message-format=json", "--", *ours, "--log-dir", str(logs / target.log_folder)]
            flags = for_crate(given.verus, target.identifier, crates, ())
            while flags is not None:
                _make_stale(target)
                finished = run_limited([*command, *flags], tree, budget, environment)
                check_vstd(finished, tree, tools.verus)
                if (missing := not_found(read_diagnostics(finished.stdout, program))) is None:
                    _check_rebuilt(finished, target)
                    is_found = True
                    yield finished
                    break
                kind, path, children = missing
                lacking, rest = f"{kind} {path}", with_children(flags, path, children)
                rest = rest or for_crate(flags, "", (), [path])
                flags = None if kind == "function" or rest == flags else rest
    if not is_found:
        raise VcotError(f"no crate has the {lacking}", MANIFEST, "Check --module and --function")


def _make_stale(target: Target) -> None:
    """Cargo may have built a crate before, and tells a change by the time or by a checksum."""
    with target.root.open("ab") as root:
        root.write(f"\n// {uuid.uuid4().hex}\n".encode())


def portable(log: str) -> str:
    """Write the path of a downloaded crate as `vstd/seq.rs`, which is how plain Verus has it."""
    return _DEPENDENCY_PATH.sub(r"\1/", log) if "/registry/src/" in log else log


@contextmanager
def _build_folder(tools: Toolchain) -> Iterator[Path]:
    """Building vstd takes minutes, so all runs share what Cargo builds, and take turns."""
    given = os.environ.get("CARGO_TARGET_DIR")
    folder = (Path(given) / "vcot" if given else cache_folder() / "cargo").absolute() / tools.verus_version
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "turn.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def _check_rebuilt(finished: Finished, target: Target) -> None:
    """Cargo skips a crate that it thinks fresh, and says that all is well."""
    for record in json_lines(finished.stdout):
        if record.get("fresh") and record["package_id"].startswith("path+"):
            built = record["target"]
            if (built["name"], "bin" not in built["kind"]) == (target.crate, target.is_library):
                remedy = "Delete the `cargo` folder of the cache"
                raise ToolchainError(f"Cargo did not run Verus on {target.crate}", remedy=remedy)
