"""Run Verus, confined, on a copy of a program that is no Cargo crate."""

import os
import re
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lift.verus.calls import THREADS, Call, Setup
from lift.verus.collisions import write_log_keeper
from lift.verus.outside import outside_of
from lift.verus.process import Budget, Finished, cores, run_limited
from lift.verus.programs import Program, write_program
from lift.verus.toolchain import find_toolchain
from lift.verus.unconfined import require_self_contained

#: Flags that do not change the executable code of a test.
_NO_EFFECT = ("--crate-type=", "-Zcrate-attr=verifier::")
_LIBRARIES = ("vstd", "verus_builtin", "verus_builtin_macros", "verus_state_machines_macros")
_ERROR = re.compile(r"^(.+?):(\d+):\d+: error", re.MULTILINE)
_ERASING = (
    "--edition=2021",
    "--cfg=verus_only",
    "--cfg=verus_keep_ghost",
    "-Zcrate-attr=feature(stmt_expr_attributes, box_patterns, negative_impls, rustc_attrs, unboxed_closures)",
    "-Zcrate-attr=feature(register_tool, tuple_trait, custom_inner_attributes, try_trait_v2)",
    "-Zcrate-attr=register_tool(verus, verifier, verusfmt)",
    "-Awarnings",
    "-Aunconditional_panic",
    "-Aarithmetic_overflow",
    "-Ccodegen-units=1",
)


def run_file(program: Program, setup: Setup) -> Generator[Call, None, None]:
    flags = setup.with_ours([*program.flags, *_threads(program, setup.budget)])
    finished = _verus(program, setup, [*flags, "--log-dir", str(setup.logs), "--error-format=json"])
    yield Call(finished, setup.logs, (setup.work,))


class Build(NamedTuple):
    binary: Path | None
    #: The file and the line of each error.
    errors: list[tuple[str, int]]


def compile_tests(program: Program, folder: Path) -> Path | None:
    """Build the `#[test]`s of a program that has no unsafe code. None if that fails."""
    builds = builds_of_tests(program, folder, "--forbid=unsafe_code")
    return next((build.binary for build in builds if build.binary), None)


def builds_of_tests(program: Program, folder: Path, lints: str) -> Iterator[Build]:
    """Try to build a program's `#[test]`s, without verifying it: with rustc, and then with Verus."""
    setup = Setup(folder, find_toolchain(), Budget(), ())
    binary = setup.work / "tests"
    flags = ["--test", lints, "--error-format=short", "-Cdebuginfo=0", "-Cstrip=debuginfo", "-o", str(binary)]

    def outcome(finished: Finished) -> Build:
        errors = [(os.path.normpath(file), int(line)) for file, line in _ERROR.findall(finished.stderr)]
        return Build(binary if finished.status == 0 else None, errors)

    if finished := _rustc(program, setup, flags):
        yield outcome(finished)
    yield outcome(_verus(program, setup, [*program.flags, "--no-verify", "--compile", *flags]))


def _rustc(program: Program, setup: Setup, flags: Sequence[str]) -> Finished | None:
    """Run plain rustc, for which Verus's macros erase the ghost code. That takes a tenth of the time."""
    homes = setup.tools.files
    rustc = next((path for home in homes if (path := home / "bin" / "rustc").is_file()), None)
    home = next((home for home in homes if (home / "libvstd.rlib").is_file()), None)
    if not (rustc and home and all(flag.startswith(_NO_EFFECT) for flag in program.flags)):
        return None
    require_self_contained(program)
    write_program(program, setup.tree)
    libraries = [f"--extern={name}" for name in _LIBRARIES]
    command = [str(rustc), *_root_arguments(program), *_ERASING, f"-L{home}", *libraries, *flags]
    access = setup.access(outside_of(program.files, program.root, program.flags))
    return run_limited(command, setup.tree, setup.budget, access, {"RUSTC_BOOTSTRAP": "1"})


def _verus(program: Program, setup: Setup, flags: Sequence[str]) -> Finished:
    require_self_contained(program)
    write_program(program, setup.tree)
    environment = setup.tools.environment
    if setup.keeps_logs:
        write_log_keeper(keeper := setup.folder / "z3", setup.tools.z3, setup.logs)
        environment["VERUS_Z3_PATH"] = str(keeper)
    access = setup.access(outside_of(program.files, program.root, program.flags))
    command = [str(setup.tools.verus), *_root_arguments(program), *flags]
    return run_limited(command, setup.tree, setup.budget, access, environment)


def _threads(program: Program, budget: Budget) -> list[str]:
    """By itself Verus takes all cores but one."""
    is_given = any(flag.startswith(THREADS) for flag in program.flags)
    return [f"{THREADS}={cores()}"] if budget.threads >= cores() > 1 and not is_given else []


def _root_arguments(program: Program) -> list[str]:
    """rustc names the crate after the file, and refuses a name like `my proof`."""
    stem = PurePosixPath(program.root).stem
    root = f"./{program.root}" if program.root.startswith(("-", "@")) else program.root
    if re.fullmatch(r"\w[\w-]*", stem, re.ASCII) or any(f.startswith("--crate-name") for f in program.flags):
        return [root]
    return [root, "--crate-name", re.sub(r"\W", "_", stem, flags=re.ASCII)]
