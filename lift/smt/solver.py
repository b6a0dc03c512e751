"""Z3 in a process that can be killed."""

import fcntl
import os
import select
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from types import TracebackType
from typing import NamedTuple

from lift.confinement import Access, inherited_environment, start
from lift.errors import VcotError
from lift.limits import SOLVER_MEMORY_MB, SOLVER_OUTPUT_BYTES, SOLVER_SECONDS
from lift.mishaps import note_mishap

_DONE = b"vcot:done\n"
# With `-in`, Z3 flushes its output at each character that it reads. A file it reads in blocks of this size,
# but outside Linux its C++ library may wait for a larger block than we have sent.
_INPUT = "/dev/stdin" if sys.platform == "linux" else "-in"
_BLOCK = 1024
# Half of Z3's start is page faults, and a fifth of Verus's.
# The setting changes no answer, and only glibc reads it.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216"}


class SolverFailure(VcotError):
    """The solver gave no answer. `problem` is `timeout`, `crash` or `too large`; the process is gone."""


@cache
def z3_path() -> Path:
    """The Z3 program that came with the z3-solver package."""
    for file in metadata.files("z3-solver") or ():
        if file.name == "z3" and file.parent.name == "bin":
            return Path(str(file.locate())).resolve()
    raise VcotError("the z3-solver package has no z3 program", remedy="Reinstall vcot with its dependencies")


@cache
def z3_version() -> str:
    return metadata.version("z3-solver").removesuffix(".0")


class Z3(NamedTuple):
    path: str
    version: str


def own_z3() -> Z3:
    return Z3(str(z3_path()), z3_version())


def solver_files(program: Path) -> tuple[Path, ...]:
    """The files that a solver needs to start: itself, and the libraries of an installation that it is in."""
    real = program.resolve()
    return (real, real.parent.parent / "lib") if real.parent.name == "bin" else (real,)


class Solver:
    """A conversation in SMT-LIB with a fresh Z3. Use it in a `with` block."""

    def __init__(self, command: Sequence[str] | None = None, *, z3: Z3 | None = None) -> None:
        # If we are killed, the system closes the lifeline, and the SIGIO that tells the solver ends it.
        # A `preexec_fn` could arrange the same, but forces a full `fork` of this large process.
        command = command or [(z3 or own_z3()).path, "-smt2", _INPUT, f"-memory:{SOLVER_MEMORY_MB}"]
        watched, lifeline = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb")
        with os.fdopen(watched, "rb"):
            self._process = start(
                command,
                Access(solver_files(Path(command[0]))),  # Options in a stranger's log can name files.
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                pass_fds=[watched],
                env=HUGE_PAGES | inherited_environment(),
            )
            if sys.platform == "linux":  # Elsewhere SIGIO is ignored, and Z3 ends when it next reads.
                fcntl.fcntl(watched, fcntl.F_SETOWN, self._process.pid)
                fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)
        assert self._process.stdin is not None and self._process.stdout is not None
        self._pipes = (self._process.stdin, self._process.stdout)
        os.set_blocking(self._pipes[0].fileno(), False)

    def ask(self, script: str, seconds: float = SOLVER_SECONDS) -> str:
        """Run commands and return what they print."""
        if self._pipes[0].closed:
            raise SolverFailure("crash")
        message = f'{script}\n(echo "{_DONE.decode().strip()}")\n'.encode()
        pending = memoryview(message + b" " * (-len(message) % _BLOCK))
        to_solver, from_solver = (pipe.fileno() for pipe in self._pipes)
        answer = bytearray()
        deadline = time.monotonic() + seconds
        while not answer.endswith(_DONE):
            left = max(0.0, deadline - time.monotonic())
            readable, writable, _ = select.select([from_solver], [to_solver] if pending else [], [], left)
            if not readable and not writable:
                raise self._failure("timeout")
            if writable:
                try:
                    pending = pending[os.write(to_solver, pending) :]
                except BrokenPipeError:
                    raise self._failure("crash") from None
            if readable:
                chunk = os.read(from_solver, 1 << 16)
                answer += chunk
                if not chunk or len(answer) > SOLVER_OUTPUT_BYTES:
                    raise self._failure("too large" if chunk else "crash")
        return answer[: -len(_DONE)].decode(errors="replace")

    def _failure(self, outcome: str) -> SolverFailure:
        self.close()
        if outcome != "too large":
            note_mishap()
        return SolverFailure(outcome)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (*self._pipes, self._lifeline):
            pipe.close()

    def __enter__(self) -> "Solver":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
