"""Get Z3's proof of each goal of a query."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass

from lift.limits import SOLVER_RLIMIT, SOLVER_SECONDS
from lift.smt.proof import Proof
from lift.smt.solver import Solver, SolverFailure, limited
from lift.smt.spares import LazySolver

_PROOF_MODE = "(set-option :produce-proofs true)\n"


@dataclass(frozen=True)
class Replay:
    #: `proved`, `unknown`, `sat`, `timeout`, `crash`, `too large` or `error`.
    outcome: str
    proof: Proof | None = None
    #: What the solver said, for an `error`.
    detail: str = ""
    #: The positions of the hypotheses that the solver was given; None for all.
    given: tuple[int, ...] | None = None


def replay(
    script: str,
    goals: Iterable[str],
    *,
    rlimit: int = SOLVER_RLIMIT,
    seconds: float = SOLVER_SECONDS,
    start: Callable[[], Solver | LazySolver] = LazySolver,
) -> Generator[Replay, None, None]:
    """Prove each goal (some further commands) after `script`, in order and in one fresh solver.

    A proof depends on what the solver did before, so the same script and goals give the same proofs.
    A solver that fails is replaced, and the remaining goals go on.
    """
    solver: Solver | LazySolver | None = None
    try:
        for goal in goals:
            try:
                if solver is None:
                    solver = start()
                    if "(error" in (complaint := solver.ask(_PROOF_MODE + script, seconds)):
                        solver.close()
                        solver = None
                        yield Replay("error", detail=complaint.strip().splitlines()[0])
                        continue
                yield _prove(solver, goal, rlimit, seconds)
            except SolverFailure as failure:
                solver = None
                yield Replay(failure.problem)
    finally:
        if solver is not None:
            solver.close()


def _prove(solver: Solver | LazySolver, goal: str, rlimit: int, seconds: float) -> Replay:
    check = f"(push)\n{goal}\n{limited('(check-sat)', rlimit)}"
    verdict = solver.ask(check, seconds).strip()
    if verdict == "unsat":
        return Replay("proved", Proof(solver.ask("(get-proof)(pop)", seconds)))
    solver.ask("(pop)", seconds)
    if verdict in ("sat", "unknown") or "canceled" in verdict:
        return Replay("sat" if verdict == "sat" else "unknown")
    return Replay("error", detail=verdict.partition("\n")[0])
