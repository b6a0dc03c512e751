"""Compile a program, and see which calls of its functions return."""

import re
import secrets
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lift.audit.contracts import Contract
from lift.audit.experiments.rust import arguments_of, binding, call_of, can_be_called, module_end
from lift.audit.experiments.trials import Trials, said
from lift.checking.spelling import qualified
from lift.confinement import Access
from lift.errors import VcotError
from lift.limits import CALL_WALL_SECONDS
from lift.mishaps import note_mishap
from lift.scratch import scratch
from lift.tasks.model import splice
from lift.verus.file_runs import compile_tests
from lift.verus.process import Budget, Finished, run_limited
from lift.verus.programs import Program
from lift.verus.record import PROBE
from lift.verus.scopes.sources import read_sources

RETURNS = "returns"
#: It has met an `unimplemented!()` or a `todo!()`, so it shows nothing.
UNFINISHED = "meets code that is not written"

_TEST = """
#[cfg(not(verus_keep_ghost_body))]
#[test]
fn vcot_call_{number:06}() {{
    ::std::eprintln!("vcot_starts {number}");
    {code}
    ::std::eprintln!("vcot_returns");
}}
"""
# The limit on CPU time is a soft one, whose signal tells it from a kill. macOS has none on address space.
_LIMITED = 'ulimit -c 0; ulimit -S -t {seconds}; ulimit -v {kilobytes}; exec "$@" >/dev/null'
_CAUSES = {
    r"panicked at .*\nnot (yet )?implemented": UNFINISHED,
    "memory allocation of|capacity overflow": "runs out of memory",
    "overflowed its stack": "overflows its stack",
    "panicked at": "panics",
}


@dataclass(frozen=True)
class Call:
    """`code` is statements for the module of `function`, whose own names start with `vcot_`."""

    file: str
    function: str
    code: str
    #: The arguments, for a message.
    arguments: str


def sample_calls(contract: Contract) -> list[Call]:
    """Calls on small inputs that meet the preconditions. None if the function cannot be called so."""
    trials, count = Trials(contract), len(contract.signature.parameters)
    is_drawn = not any(argument.before in trials.unknown for argument in contract.arguments)
    if not (contract.written and is_drawn and len(contract.arguments) == count and can_be_called(contract)):
        return []
    file, function, slots = contract.written[0].path, qualified(contract.written[1]), trials.inputs
    shapes = [shape for _, shape in slots]
    call = f"let vcot_result = {call_of(contract, shapes)};"
    return [
        Call(file, function, f"{binding(shapes, arguments_of(each, shapes))} {call}", said(slots, each))
        for each in trials.drawn()
    ]


def endings(program: Program, calls: Sequence[Call], budget: Budget) -> Iterator[tuple[Call, str]]:
    """Yield each call with how it ends, or nothing if they do not compile. The budget's time is CPU time.

    All names and marks hold a secret, so that the program can neither take the one nor print the other.
    """
    if not calls:
        return
    secret = f"vcot{secrets.token_hex(8)}_"
    with scratch() as folder:
        if (binary := compile_tests(_with_tests(program, calls, secret), folder)) is None:
            _require_compiler()
            return
        (home := folder / "run").mkdir()
        waiting = dict.fromkeys(range(len(calls)))
        while waiting:  # A panic ends one test. Anything else ends the process, and the rest start again.
            finished = _run(binary, home, [f"{secret}call_{number:06}" for number in waiting], budget)
            _, *parts = re.split(rf"{secret}starts (\d+)\n", finished.stderr)
            is_killed = finished.status in (None, -signal.SIGKILL) and not finished.too_large
            if is_killed or not parts:
                raise VcotError("a compiled program did not start, was killed or got no time", program.root)
            for number, part in zip(map(int, parts[::2]), parts[1::2], strict=True):
                del waiting[number]
                yield calls[number], RETURNS if f"{secret}returns" in part else _cause(part, finished)


def _with_tests(program: Program, calls: Sequence[Call], secret: str) -> Program:
    sources = read_sources(program, {})
    edits: dict[str, list[tuple[int, int, str]]] = {}
    for number, call in enumerate(calls):
        source = sources[call.file]
        end = module_end(source, next(f for f in source.functions if qualified(f) == call.function))
        test = _TEST.format(number=number, code=call.code).replace("vcot_", secret)
        edits.setdefault(call.file, []).append((end, end, test))
    return program.with_files({file: splice(program.files[file], own) for file, own in edits.items()})


def _run(binary: Path, home: Path, names: Sequence[str], budget: Budget) -> Finished:
    limited = _LIMITED.format(seconds=int(budget.seconds), kilobytes=2048 * budget.megabytes)
    command = ["/bin/sh", "-c", limited, "sh", str(binary), "--test-threads=1", "--nocapture", *names]
    return run_limited(command, home, Budget(CALL_WALL_SECONDS, budget.megabytes), Access((binary,), (home,)))


def _cause(printed: str, finished: Finished) -> str:
    if cause := next((cause for words, cause in _CAUSES.items() if re.search(words, printed)), None):
        return cause
    if finished.too_large or finished.status == -signal.SIGXCPU:
        note_mishap()
        return "runs out of memory" if finished.too_large else "runs out of time"
    return "ends the process"


def _require_compiler() -> None:
    with scratch() as folder:
        if compile_tests(PROBE, folder) is None:
            raise VcotError(
                "Rust cannot build a trivial program here", remedy="Install a linker, such as `cc`"
            )
