"""Run Verus on a copy of a program, and keep what it said and logged."""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath

from lift import memory
from lift.errors import LimitError, VcotError
from lift.scratch import scratch
from lift.smt.spares import end_spares
from lift.verus.cargo_runs import portable, run_crates
from lift.verus.diagnostics import Diagnostic, read_diagnostics, still_running
from lift.verus.narrowing import not_found, with_children
from lift.verus.process import Budget, Finished, Wait, cores, run_limited
from lift.verus.programs import Program, write_program
from lift.verus.runs import Log, Run, read_logs
from lift.verus.toolchain import Toolchain, ToolchainError, find_toolchain

NO_DECREASES = "-Zcrate-attr=verifier::exec_allows_no_decreases_clause"
OLD_MUT_REFS = "-Zcrate-attr=verifier::deprecated_postcondition_mut_ref_style(true)"
LIBRARY = "--crate-type=lib"

# Each flag goes with the words by which Verus asks for it. Given unasked, the two attributes push
# macro-heavy programs past the recursion limit.
_ASKED_FOR = {
    LIBRARY: "`main` function not found",
    NO_DECREASES: "use #[verifier::exec_allows_no_decreases_clause] on the function",
    OLD_MUT_REFS: "to dereference a mutable reference parameter in a postcondition",
}
# Verus empties the folder that `--log-dir` names. The others change what it prints or writes.
_OURS = re.compile(
    r"--(log(-dir|-all)?|output-json|error-format|no-verify|compile|record|emit|out-dir)(=|$)|-o$"
)
_WRONG_Z3 = re.compile(r"expected z3 version (\S+), found (\S+)")
_OUT_OF_MEMORY = re.compile(r"memory allocation of \d+ bytes failed|out of memory|bad_alloc", re.IGNORECASE)
_OWN_CRASH = re.compile(r"panicked at|overflowed its stack|SIGSEGV")
_THREADS = "--num-threads"
_LOG_FLAGS = ("--log", "smt", "--log", "air", "--log", "vir-sst")

#: Work to do while Verus runs, given the folder of its logs. Cargo's runs have none.
Meanwhile = Callable[[Path, Wait], None]


class VerusCrash(ToolchainError):
    """Verus itself gave up on a program, and not for want of a working machine."""


@dataclass(frozen=True)
class Verdict:
    """What Verus made of a program. `solved` says that it reached the solver; if not, `run` has no logs."""

    ok: bool
    solved: bool
    diagnostics: tuple[Diagnostic, ...]
    run: Run

    @property
    def flags(self) -> tuple[str, ...]:
        """The program's flags, with those that Verus asked for."""
        return self.run.program.flags

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(found for found in self.diagnostics if found.level == "error")


def record(program: Program, budget: Budget | None = None) -> Run:
    """Return the run of a program that verifies."""
    return accepted(adapted(program, partial(run_verus, budget=budget)))


def accepted(verdict: Verdict) -> Run:
    program = verdict.run.program
    if not verdict.ok:
        first, more = verdict.errors[0], len(verdict.errors) - 1
        problem = f"Verus rejects the program: {first.message.splitlines()[0]}"
        problem += f" (and {more} more)" if more else ""
        raise VcotError(problem, first.place or program.root, "Give a program that verifies")
    if not verdict.run.logs:
        raise VcotError("Verus found nothing to verify", program.root, "Put the code inside `verus! { }`")
    return verdict.run


def adapted(program: Program, attempt: Callable[[Program], Verdict]) -> Verdict:
    """Try a program again and again, for as long as Verus's errors ask for another flag."""
    while True:
        verdict = attempt(program)
        said = [text for error in verdict.errors for text in (error.message, *error.notes)]
        asked = [flag for flag, words in _ASKED_FOR.items() if any(words in text for text in said)]
        flags = program.flags + tuple(flag for flag in asked if flag not in program.flags)
        if missing := not_found(verdict.errors):
            flags = with_children(flags, *missing[1:]) or flags
        if flags == program.flags:
            return verdict
        program = replace(program, flags=flags)


def run_verus(
    program: Program, *, solve: bool = True, budget: Budget | None = None, meanwhile: Meanwhile | None = None
) -> Verdict:
    """Run Verus with the program's flags as they are. Without `solve`, only compile."""
    toolchain, budget = find_toolchain(), budget or Budget()
    if reserved := next((flag for flag in program.flags if _OURS.match(flag)), None):
        raise VcotError(f"the Verus flag {reserved} cannot be passed on", program.root, "Leave it out")
    ours = [*(_LOG_FLAGS if solve else ["--no-verify"]), "--output-json"]
    ok, solved, diagnostics = True, solve, dict[Diagnostic, None]()
    end_spares()  # A worker needs most memory while Verus runs.
    memory.release()
    with scratch() as folder:
        tree, logs = folder / "tree", folder / "logs"
        start = run_crates if program.is_cargo else partial(_run_file, meanwhile=meanwhile)
        with closing(start(program, ours, tree, logs, toolchain, budget)) as calls:
            for finished in calls:
                said = read_diagnostics(finished.stdout if program.is_cargo else finished.stderr, program)
                _raise_faults(finished, said, program, toolchain, budget)
                diagnostics |= dict.fromkeys(said)
                ok = ok and finished.status == 0
                if finished.status != 0 and not _only_proofs_failed(finished, said):
                    solved = False
                    break
        found = read_logs(logs) if solved else ()
    run = Run(
        program,
        _of_crates(found) if program.is_cargo else found,
        toolchain.verus_version,
        toolchain.z3_version,
    )
    return Verdict(ok, solved, tuple(diagnostics), run)


def _run_file(
    program: Program,
    ours: Sequence[str],
    tree: Path,
    logs: Path,
    tools: Toolchain,
    budget: Budget,
    meanwhile: Meanwhile | None,
) -> Generator[Finished, None, None]:
    write_program(program, tree)
    command = [str(tools.verus), *_root_arguments(program), *program.flags, *ours, *_threads(program, budget)]
    command += ["--log-dir", str(logs), "--error-format=json"]
    yield run_limited(
        command, tree, budget, {"VERUS_Z3_PATH": str(tools.z3)}, meanwhile and partial(meanwhile, logs)
    )


def _threads(program: Program, budget: Budget) -> list[str]:
    """By itself Verus takes all cores but one."""
    is_given = any(flag.startswith(_THREADS) for flag in program.flags)
    return [f"{_THREADS}={cores()}"] if budget.threads >= cores() > 1 and not is_given else []


def compile_tests(program: Program, folder: Path) -> Path | None:
    """Build the `#[test]`s of a program in a folder, without verifying it. None if that fails."""
    tools, tree, binary = find_toolchain(), folder / "tree", folder / "tests"
    write_program(program, tree)
    command = [str(tools.verus), *_root_arguments(program), *program.flags, "--no-verify", "--compile"]
    command += ["--test", "--forbid=unsafe_code", "-Cdebuginfo=0", "-o", str(binary)]
    finished = run_limited(command, tree, Budget(), {"VERUS_Z3_PATH": str(tools.z3)})
    return binary if finished.status == 0 else None


def _of_crates(logs: Sequence[Log]) -> tuple[Log, ...]:
    """A binary with nothing to verify leaves the logs of its package's library in its own folder."""
    firsts = {log.smt: log for log in sorted(logs, key=lambda log: "-bin/" not in log.name)}
    clean = cache(portable)
    return tuple(
        Log(log.name, clean(log.smt), log.air and clean(log.air), log.sst and clean(log.sst))
        for log in logs
        if "-bin/" not in log.name or firsts[log.smt] is log
    )


def _only_proofs_failed(finished: Finished, diagnostics: tuple[Diagnostic, ...]) -> bool:
    failed = (
        re.search(r'"errors": [1-9]', finished.stdout)
        and '"encountered-vir-error": true' not in finished.stdout
    )
    return bool(failed) and not any(found.code for found in diagnostics if found.level == "error")


def _root_arguments(program: Program) -> list[str]:
    """rustc names the crate after the file, and refuses a name like `my proof`."""
    stem = PurePosixPath(program.root).stem
    root = f"./{program.root}" if program.root.startswith(("-", "@")) else program.root
    if re.fullmatch(r"\w[\w-]*", stem, re.ASCII) or any(f.startswith("--crate-name") for f in program.flags):
        return [root]
    return [root, "--crate-name", re.sub(r"\W", "_", stem, flags=re.ASCII)]


def _raise_faults(
    finished: Finished,
    diagnostics: tuple[Diagnostic, ...],
    program: Program,
    tools: Toolchain,
    budget: Budget,
) -> None:
    """Tell a verdict on the program from a limit, a wrong solver and a crash."""
    if finished.status is None:
        place = still_running(diagnostics) or program.root
        raise LimitError(f"Verus took more than {budget.seconds:g} s", place, "Narrow it with --module")
    if finished.status == 0:
        return
    for found in diagnostics:
        if not found.spans and (match := _WRONG_Z3.match(found.message)):
            remedy = f"Set $VERUS_Z3_PATH to Z3 {match[1]}"
            raise ToolchainError(f"Verus needs Z3 {match[1]}, but this is {match[2]}", str(tools.z3), remedy)
    plain = [line for line in finished.stderr.split("\n") if line.strip() and not line.startswith('{"')]
    if any(_OUT_OF_MEMORY.search(line) for line in plain):
        raise LimitError(
            f"Verus needed more than {budget.megabytes} MB", program.root, "Narrow it with --module"
        )
    if any("invalid atom" in line for line in plain):
        remedy = "Keep file names and identifiers to ASCII, and quotation marks out of string literals"
        raise VerusCrash("Verus cannot write the logs of this program", program.root, remedy)
    panic = next((index for index, line in enumerate(plain) if "panicked at" in line), None)
    first = next((index for index, line in enumerate(plain) if line.startswith("error")), 0)
    if panic is not None or not any(found.level == "error" for found in diagnostics):
        said = " ".join(plain[first if panic is None else panic :][:2])[:300] or "it printed nothing"
        is_own = any(_OWN_CRASH.search(line) for line in plain) and "os error" not in finished.stderr
        raise (VerusCrash if is_own else ToolchainError)(
            f"Verus stopped with status {finished.status} on {program.root}: {said}",
            remedy="Check the flags, and run Verus on the program yourself to see more",
        )
