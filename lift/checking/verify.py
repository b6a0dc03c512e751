"""Have Verus check a program."""

from dataclasses import replace
from functools import partial

from lift.checking.memo import remembered
from lift.verus.process import Budget
from lift.verus.programs import Program
from lift.verus.record import adapted, run_verus
from lift.verus.toolchain import find_toolchain
from lift.verus.verdicts import Verdict

__all__ = ["Verdict", "verify"]

# Raise it when a Verdict, or the way that we call Verus, changes.
_VERDICT_FORMAT = 7


def verify(
    program: Program,
    *,
    adapt: bool = True,
    solve: bool = True,
    budget: Budget | None = None,
    keep: bool = True,
) -> Verdict:
    """With `adapt`, add the flags that Verus asks for. Without `solve`, only compile (`--no-verify`).

    Without `keep`, leave the cache alone.
    A program that fails is a verdict. A limit is a LimitError, and a fault of Verus a ToolchainError.
    """
    attempt = partial(_attempt if keep else run_verus, solve=solve, budget=budget)
    return adapted(program, attempt) if adapt else attempt(program)


def _attempt(program: Program, solve: bool, budget: Budget | None) -> Verdict:
    tools = find_toolchain()
    key = ("verdict", _VERDICT_FORMAT, tools.identity, tools.z3_version, program.digest(), solve)
    verdict = remembered(key, lambda: run_verus(program, solve=solve, budget=budget))
    return replace(verdict, run=replace(verdict.run, program=program))  # The name is no part of the key.
