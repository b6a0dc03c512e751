"""Run Verus on a copy of a program, and keep what it said and logged."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial

from lift import memory
from lift.errors import VcotError
from lift.scratch import scratch
from lift.smt.spares import end_spares
from lift.verus.accounting import last_account, lost_queries, names_collide, with_costs
from lift.verus.aliases import Aliases
from lift.verus.calls import Call, Setup
from lift.verus.cargo_runs import portable, run_crates
from lift.verus.collisions import restore_logs
from lift.verus.diagnostics import Diagnostic, read_diagnostics
from lift.verus.encoding.accessor_order import with_sorted_accessors
from lift.verus.failures import Failure, proves_something
from lift.verus.faults import VerusCrash, is_unexplained, machine_fault, raise_faults
from lift.verus.file_runs import run_file
from lift.verus.flags import asked_for, foreseen
from lift.verus.logs import Log, read_logs
from lift.verus.narrowing import not_found, with_children
from lift.verus.process import Budget, Finished
from lift.verus.programs import Program, single_file
from lift.verus.runs import NOTHING_VERIFIES, Run
from lift.verus.toolchain import ToolchainError, find_toolchain
from lift.verus.verdicts import UNBUILT, Verdict, failures_of

# Verus empties the folder that `--log-dir` names. The others change what it prints or writes.
_OURS = re.compile(
    r"--(log(-dir|-all)?|output-json|error-format|no-verify|compile|record|emit|out-dir)(=|$)|-o$"
)
_LOG_FLAGS = ("--log", "smt", "--log", "air", "--log", "vir-sst", "--time")
_UNREAD = re.compile(r"couldn't read|file not found for module")
_OWN_FILES = (
    "A program may bring in only text files of its own folder, Cargo package or repository that are not "
    "hidden, by relative paths"
)

#: A program that any working Verus verifies.
PROBE = single_file(
    "probe", "use vstd::prelude::*;\nverus! { proof fn probe(x: int) ensures x < x + 1 {} }\nfn main() {}\n"
)


class _LostLogs(VerusCrash):
    """Verus checked a query that is in none of its logs."""


def record(program: Program, budget: Budget | None = None) -> Run:
    """Return the run of a program in which something verifies."""
    return accepted(adapted(program, partial(run_verus, budget=budget)))


def accepted(verdict: Verdict, *, may_all_fail: bool = False) -> Run:
    """Return the run, with the functions that do not verify. By default some other must prove something."""
    program, failures = verdict.run.program, failures_of(verdict)
    if failures is None or (failures and not (may_all_fail or proves_something(verdict.run.logs, failures))):
        first, more = verdict.errors[0], len(verdict.errors) - 1
        problem = f"Verus rejects the program: {first.message.splitlines()[0]}"
        problem += f" (and {more} more)" if more else ""
        remedy = _OWN_FILES if _UNREAD.match(first.message) else "Give a program that verifies"
        remedy = NOTHING_VERIFIES if failures else remedy
        raise VcotError(problem, first.place or program.root, remedy)
    if not verdict.run.logs:
        raise VcotError("Verus found nothing to verify", program.root, "Put the code inside `verus! { }`")
    return replace(verdict.run, failures=failures)


def adapted(program: Program, attempt: Callable[[Program], Verdict]) -> Verdict:
    """Try a program with the flags that its source needs, and again whenever Verus asks for another."""
    program = replace(program, flags=(*program.flags, *foreseen(program)))
    while True:
        verdict = attempt(program)
        asked = asked_for(text for error in verdict.errors for text in (error.message, *error.notes))
        flags = program.flags + tuple(flag for flag in asked if flag not in program.flags)
        if missing := not_found(verdict.errors):
            flags = with_children(flags, *missing[1:]) or flags
        if flags == program.flags:
            return verdict
        program = replace(program, flags=flags)


def run_verus(program: Program, *, solve: bool = True, budget: Budget | None = None) -> Verdict:
    """Run Verus with the program's flags as they are. Without `solve`, only compile.

    A crash, or an error at no place, may be the machine's. It counts as the program's only if Verus then
    verifies `PROBE`, and fails on the program again.
    """
    if reserved := next((flag for flag in program.flags if _OURS.match(flag)), None):
        raise VcotError(f"the Verus flag {reserved} cannot be passed on", program.root, "Leave it out")
    budget = budget or Budget()
    end_spares()  # A worker needs most memory while Verus runs.
    memory.release()
    with suppress(VerusCrash):
        if not is_unexplained((verdict := _with_all_logs(program, solve, budget)).errors):
            return verdict
    _require_working(program, budget)
    return _with_all_logs(program, solve, budget)


def _require_working(program: Program, budget: Budget) -> None:
    try:
        accepted(_run(PROBE, True, budget))
    except VcotError as error:
        problem = f"Verus fails on {program.root}, and on a trivial program too: {error.problem}"
        raise ToolchainError(problem, remedy="Run `vcot doctor`") from error


def _with_all_logs(program: Program, solve: bool, budget: Budget) -> Verdict:
    with suppress(_LostLogs):
        return _run(program, solve, budget)
    return _run(program, solve, budget, keeps_logs=True)


def _run(
    program: Program,
    solve: bool,
    budget: Budget,
    keeps_logs: bool = False,
) -> Verdict:
    ours = (*(_LOG_FLAGS if solve else ["--no-verify"]), "--output-json", *Aliases(program.files).flags)
    try:
        with scratch() as folder:
            return _verdict(program, solve, Setup(folder, find_toolchain(), budget, ours, keeps_logs))
    except OSError as error:
        raise machine_fault(error) from error


def _verdict(program: Program, solve: bool, setup: Setup) -> Verdict:
    ok, solved, diagnostics, logs = True, solve, dict[Diagnostic, None](), list[Log]()
    aliases, unbuilt = Aliases(program.files), list[Failure]()
    with closing((run_crates if program.is_cargo else run_file)(program, setup)) as calls:
        for call in calls:
            finished = aliases.in_output(call.finished)
            said = read_diagnostics(finished.stdout if program.is_cargo else finished.stderr, program)
            raise_faults(call, said, program, setup)
            diagnostics |= dict.fromkeys(said)
            ok = ok and finished.status == 0
            if finished.status != 0 and not _only_proofs_failed(finished, said):
                solved = False
                break
            logs += aliases.in_logs(_logs_of(call, program, setup)) if solve else ()
            if call.unbuilt:
                name, root = call.unbuilt
                unbuilt.append(Failure(f"{name} (binary)", root, 1, 1, UNBUILT))
    found = tuple(sorted(logs, key=lambda log: log.name)) if solved else ()
    found = _of_crates(found) if program.is_cargo else found
    run = Run(program, found, setup.tools.verus_version, setup.tools.z3_version)
    return Verdict(ok, solved, tuple(diagnostics), run, tuple(unbuilt))


def _logs_of(call: Call, program: Program, setup: Setup) -> list[Log]:
    """Read the logs of one crate, which must have every query that Verus says it checked."""
    account = last_account(call.finished.stdout)
    if setup.keeps_logs:
        restore_logs(call.logs)
    elif names_collide(account, call.logs):
        raise _LostLogs("two logs have one name")
    logs = tuple(with_costs(read_logs(call.logs), account))
    if lost := lost_queries(account, logs):
        raise _LostLogs(lost, program.root, "Check the modules one at a time, with --module")
    folder = call.logs.relative_to(setup.logs)
    return [
        replace(log, name=(folder / log.name).as_posix(), smt=with_sorted_accessors(log.smt)) for log in logs
    ]


def _of_crates(logs: Sequence[Log]) -> tuple[Log, ...]:
    """A binary with nothing to verify leaves the logs of its package's library in its own folder."""
    firsts = {log.smt: log for log in sorted(logs, key=lambda log: "-bin/" not in log.name)}
    clean = cache(portable)
    return tuple(
        replace(log, smt=clean(log.smt), air=log.air and clean(log.air), sst=log.sst and clean(log.sst))
        for log in logs
        if "-bin/" not in log.name or firsts[log.smt] is log
    )


def _only_proofs_failed(finished: Finished, diagnostics: tuple[Diagnostic, ...]) -> bool:
    failed = (
        re.search(r'"errors": [1-9]', finished.stdout)
        and '"encountered-vir-error": true' not in finished.stdout
    )
    return bool(failed) and not any(found.code for found in diagnostics if found.level == "error")
