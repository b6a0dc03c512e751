"""Compile a program, and see what its functions and their mutants return on given arguments.

It runs confined, since the code may be anyone's, and Verus has not checked all of it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lift.audit.case import Case
from lift.audit.contracts import Contract
from lift.audit.evaluation.samples import Samples
from lift.audit.experiments.harness import Order, Piece, with_harness
from lift.audit.experiments.rust import can_be_called, read_sample
from lift.confinement import Access, why_code_may_not_run
from lift.limits import RUN_MEMORY_MB, RUN_SECONDS
from lift.scratch import scratch
from lift.verus.file_runs import builds_of_tests
from lift.verus.process import Budget, run_limited

_BUILDS, _STARTS = 4, 12
_CFG = re.compile(r"\bverus_keep_ghost_body\b")


@dataclass
class Ran:
    """How the calls of one body ended, by the numbers of their inputs."""

    returned: dict[int, Samples] = field(default_factory=dict)
    #: Those that ran out of steps or stack.
    endless: list[int] = field(default_factory=list)
    has_failed: bool = False


def obstacle(contract: Contract) -> str:
    """Return why a function is not run, if it is not."""
    case = contract.case
    source, function = contract.written or (None, None)
    if not case.may_run:
        return f"it cannot be confined here ({why})" if (why := why_code_may_not_run()) else "running is off"
    if case.program.is_cargo:
        return "it is part of a Cargo package"
    if not source or function in source.templates or not can_be_called(contract):
        return "a macro, a trait or another function defines it"
    if any(map(_CFG.search, case.program.files.values())):
        return "the program compiles other code than Verus checks"
    return ""


def results(case: Case, orders: Sequence[Order]) -> dict[Piece, Ran]:
    """Run each function and each mutant. One that does not compile has no entry."""
    found = defaultdict[Piece, Ran](Ran)
    with scratch() as folder:
        binary = _compiled(case, orders, folder)
        for line in _lines(case, binary, folder) if binary else ():
            with suppress(ValueError, TypeError, LookupError):  # The program can write there too.
                number, body, call, end = json.loads(line)
                if call not in range(len(orders[number].inputs)) or number < 0:
                    continue
                ran = found[number, body]
                if isinstance(end, list):
                    pairs = zip(end, orders[number].trials.outputs, strict=True)
                    ran.returned[call] = tuple(read_sample(value, shape) for value, (_, shape) in pairs)
                else:
                    ran.has_failed = True
                    ran.endless += [call] * (end == "endless")
    return dict(found)


def _compiled(case: Case, orders: Sequence[Order], folder: Path) -> Path | None:
    """Leave out what the compiler blames, and try again. The last try has no mutants."""
    assert case.run is not None
    without = set[Piece]()
    for number in range(_BUILDS):
        program, pieces = with_harness(case.run.program, case.sources, orders, without)
        (home := folder / f"build{number}").mkdir()
        for build in builds_of_tests(program, home, "--cap-lints=allow"):
            if build.binary:
                return build.binary
            if blamed := {pieces[place] for place in build.errors if place in pieces}:
                without |= blamed
                break
        else:
            return None
        if number == _BUILDS - 2:
            without |= {piece for piece in pieces.values() if piece[1]}
        if without >= {(function, 0) for function in range(len(orders))}:
            break
    return None


def _lines(case: Case, binary: Path, folder: Path) -> Iterator[str]:
    """A call that ends the process counts as failed, and all starts again without it."""
    crashed = list[str]()
    for number in range(_STARTS):
        (home := folder / f"run{number}").mkdir()
        command = [str(binary), "--test-threads=1", "vcot_call_"]
        variables = {"VCOT_CRASHED": "".join(crashed), "RUST_MIN_STACK": str(16 << 20)}
        budget, access = Budget(RUN_SECONDS, RUN_MEMORY_MB), Access((binary,), (home,))
        finished = run_limited(command, home, budget, access, variables)
        path = home / "results.jsonl"
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines() if path.is_file() else []
        case.met_clock |= finished.status is None
        if finished.status is None or not lines or not re.fullmatch(r"\[\d+,\d+,\d+\]", lines[-1]):
            break
        crashed.append(lines[-1])
    yield from lines
    yield from (f"{call[:-1]},null]" for call in crashed)
