"""Have Verus check a program."""

from dataclasses import replace

from lift.verus.process import Budget
from lift.verus.programs import Program
from lift.verus.record import Verdict, flags_asked_for, run_once

__all__ = ["Verdict", "verify"]


def verify(
    program: Program, *, adapt: bool = True, solve: bool = True, budget: Budget | None = None
) -> Verdict:
    """With `adapt`, add the flags that Verus asks for. Without `solve`, only compile (`--no-verify`)."""
    while True:
        verdict = run_once(program, solve=solve, budget=budget)
        asked = flags_asked_for(verdict) if adapt else ()
        if not asked:
            return verdict
        program = replace(program, flags=program.flags + asked)
