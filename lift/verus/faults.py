"""Tell a verdict on a program from a limit, a wrong solver, a crash and a fault of the machine."""

import os
import re
import signal
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from lift.errors import LimitError
from lift.limits import DISK_ROOM_BYTES, MIB
from lift.verus.calls import Call, Setup
from lift.verus.diagnostics import Diagnostic, still_running
from lift.verus.narrowing import not_found
from lift.verus.programs import Program
from lift.verus.toolchain import ToolchainError

_WRONG_Z3 = re.compile(r"expected z3 version (\S+), found (\S+)")
_FREE_SPACE = "Free some space, or set $TMPDIR to a larger disk"


class VerusCrash(ToolchainError):
    """Verus gave no verdict on a program. Once out of `run_verus`, that is shown to be no passing fault."""


def raise_faults(call: Call, said: Sequence[Diagnostic], program: Program, setup: Setup) -> None:
    """Return only if Verus gave a verdict."""
    finished, budget = call.finished, setup.budget
    if finished.too_large:
        raise LimitError(
            f"Verus needed more than {budget.megabytes} MB", program.root, "Narrow it with --module"
        )
    if finished.status is None:
        place = still_running(said) or program.root
        raise LimitError(f"Verus took more than {budget.seconds:g} s", place, "Narrow it with --module")
    if finished.status == 0:
        return
    for found in said:
        if not found.spans and (match := _WRONG_Z3.match(found.message)):
            problem, remedy = (
                f"Verus needs Z3 {match[1]}, but this is {match[2]}",
                f"Set $VERUS_Z3_PATH to Z3 {match[1]}",
            )
            raise ToolchainError(problem, str(setup.tools.z3), remedy)
    plain = [line for line in finished.stderr.split("\n") if line.strip() and not line.startswith('{"')]
    panic = next((index for index, line in enumerate(plain) if "panicked at" in line), None)
    has_crashed = (
        finished.status < 0 or panic is not None or not any(found.level == "error" for found in said)
    )
    if has_crashed or is_unexplained(said):
        _require_room(call.written)
    if finished.status == -signal.SIGKILL:
        raise ToolchainError(
            f"the system killed Verus on {program.root}", remedy="Use fewer --jobs, or more memory"
        )
    if has_crashed and any("invalid atom" in line for line in plain):
        remedy = "Keep identifiers to ASCII, and quotation marks out of string literals"
        raise VerusCrash("Verus cannot write the logs of this program", program.root, remedy)
    if has_crashed:
        first = next((index for index, line in enumerate(plain) if line.lower().startswith("error")), 0)
        # Cargo gives its cause some lines after its error.
        lines = (
            plain[first:][:8]
            if program.is_cargo and panic is None
            else plain[first if panic is None else panic :][:2]
        )
        words = " ".join(" ".join(lines).split())[:600] or "it printed nothing"
        raise VerusCrash(
            f"Verus stopped with status {finished.status} on {program.root}: {words}",
            remedy="Check the flags, and run Verus on the program yourself to see more",
        )


def is_unexplained(said: Iterable[Diagnostic]) -> bool:
    """Whether an error points at no code. That is how rustc and Verus report a file they cannot write."""
    return any(e.level == "error" and not (e.spans or e.code or not_found([e])) for e in said)


def machine_fault(error: OSError) -> ToolchainError:
    return ToolchainError(f"this machine cannot run Verus ({error})", remedy=_FREE_SPACE)


def _require_room(folders: Iterable[Path]) -> None:
    """Write to each disk while Verus's files are still on it, which also meets a quota."""
    for folder in folders:
        try:
            with tempfile.TemporaryFile(dir=folder) as file:
                for _ in range(DISK_ROOM_BYTES // MIB):
                    file.write(os.urandom(MIB))  # Some disks compress.
        except OSError as error:
            raise machine_fault(error) from error
