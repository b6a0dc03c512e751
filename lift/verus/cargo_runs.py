"""Run `cargo verus` on each of the user's crates in a copy of a workspace."""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lift.cache import cache_folder
from lift.errors import VcotError
from lift.verus.diagnostics import json_lines
from lift.verus.process import Budget, Finished, run_limited
from lift.verus.programs import MANIFEST, Program, write_program
from lift.verus.toolchain import Toolchain, ToolchainError

_FOR_CARGO = ("--features=", "--all-features", "--no-default-features", "--offline", "--locked")
_MODULE_FLAGS = ("--verify-module", "--verify-only-module")
_LIBRARIES = {"lib", "rlib", "dylib", "cdylib", "staticlib"}
_NOT_HERE = re.compile(r"could not find (module|function) (\S+) specified by --verify")
_DEPENDENCY_PATH = re.compile(r'(?<=[" ])/[^"\n]*?/registry/src/[^/"]+/([\w-]+?)-\d+\.\d+\.[^/"]+/')


@dataclass(frozen=True)
class _Target:
    package: str
    crate: str
    is_library: bool
    root: Path

    @property
    def log_folder(self) -> str:
        return self.crate if self.is_library else f"{self.crate}-bin"


def run_crates(
    program: Program, ours: Sequence[str], tree: Path, logs: Path, tools: Toolchain, budget: Budget
) -> Generator[Finished, None, None]:
    """Verify one crate at a time, and only log that one: Verus empties its log folder each time it starts."""
    driver, environment = tools.verus.with_name("cargo-verus"), {"VERUS_Z3_PATH": str(tools.z3)}
    if not driver.is_file() or not shutil.which("cargo"):
        raise ToolchainError("a crate needs cargo on the PATH, and cargo-verus", str(driver), "Install both")
    for_cargo = [flag for flag in program.flags if flag.startswith(_FOR_CARGO)]
    for_verus = [flag for flag in program.flags if flag not in for_cargo]
    with _build_folder(tools) as build:
        write_program(program, tree)  # Under the lock, so that it is newer than all that Cargo has built.
        targets, absent, is_found = _targets(tree, budget), "", False
        for target in targets:
            command = [
                str(driver),
                "focus",
                "--package",
                target.package,
                "--target-dir",
                str(build),
                *for_cargo,
            ]
            command += ["--lib"] if target.is_library else ["--bin", target.crate]
            command += ["--message-format=json", "--", *ours, "--log-dir", str(logs / target.log_folder)]
            elsewhere: set[str] = set()
            while (flags := _narrowed_to(target, targets, for_verus, elsewhere)) is not None:
                target.root.touch()  # Cargo may have built it, unverified, as another's dependency.
                finished = run_limited(
                    [*command, *flags], tree, budget, environment | {"CARGO_INCREMENTAL": "0"}
                )
                if (missing := _NOT_HERE.search(finished.stdout)) is None:
                    _check_rebuilt(finished, target)
                    is_found = True
                    yield finished
                    break
                absent = f"{missing[1]} {missing[2]}"
                if missing[1] == "function" or missing[2] in elsewhere:
                    break
                elsewhere.add(missing[2])
    if not is_found:
        raise VcotError(f"no crate has the {absent}", MANIFEST, "Check --module and --function")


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


def _targets(tree: Path, budget: Budget) -> list[_Target]:
    said = run_limited(["cargo", "metadata", "--no-deps", "--format-version=1"], tree, budget)
    if said.status != 0:
        problem = " ".join(said.stderr.replace(f"{tree}/", "").split())[:300]
        raise VcotError(
            f"Cargo cannot read the crate ({problem})", MANIFEST, "Check that `cargo verus verify` works"
        )
    found = [
        _Target(package["name"], target["name"], "bin" not in target["kind"], Path(target["src_path"]))
        for package in json.loads(said.stdout)["packages"]
        if _asks_for_verus(package["metadata"])
        and Path(package["manifest_path"]).is_relative_to(tree.resolve())
        for target in package["targets"]
        if set(target["kind"]) & (_LIBRARIES | {"bin"}) and not target.get("required-features")
    ]
    if not found:
        remedy = "Add `verify = true` under [package.metadata.verus]"
        raise VcotError("no package asks to be verified", MANIFEST, remedy)
    return sorted(found, key=lambda target: target.log_folder)


def _asks_for_verus(metadata: Mapping[str, Mapping[str, object]] | None) -> bool:
    settings = (metadata or {}).get("verus", {})
    return settings.get("verify") is True and not settings.get("is-vstd")


def _narrowed_to(
    target: _Target, targets: Sequence[_Target], flags: Sequence[str], elsewhere: set[str]
) -> list[str] | None:
    """The flags for one crate; None if they name only modules of others. A path may start with its crate."""
    crates = {other.crate.replace("-", "_") for other in targets}
    rest, modules, is_narrowed = [], [], False
    words = iter(flags)
    for flag in words:
        if flag not in _MODULE_FLAGS:
            rest.append(flag)
            continue
        is_narrowed, path = True, next(words, "")
        head, _, tail = path.partition("::")
        if head == target.crate.replace("-", "_") and not tail:
            modules.append(["--verify-root"] if flag == "--verify-only-module" else [])
        elif head == target.crate.replace("-", "_") or head not in crates:
            path = tail if head in crates else path
            modules += [[flag, path]] * (path not in elsewhere)
    if is_narrowed and not modules and "--verify-root" not in rest:
        return None
    return rest if [] in modules else rest + [word for module in modules for word in module]


def _check_rebuilt(finished: Finished, target: _Target) -> None:
    """Cargo skips a crate that it thinks fresh, and says that all is well."""
    for record in json_lines(finished.stdout):
        if record.get("fresh") and record["package_id"].startswith("path+"):
            built = record["target"]
            if (built["name"], "bin" not in built["kind"]) == (target.crate, target.is_library):
                remedy = "Delete the `cargo` folder of the cache"
                raise ToolchainError(f"Cargo did not run Verus on {target.crate}", remedy=remedy)
