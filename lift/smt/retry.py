"""Other ways to a proof, for a goal that Z3 solves but not while it records proofs."""

from collections.abc import Iterator

from lift.limits import SOLVER_RLIMIT
from lift.smt.replay import Replay, replay
from lift.smt.script import Query
from lift.smt.solver import Solver, SolverFailure, limited

_SEEDS = (1, 2, 3)


def retry(query: Query, goal: str) -> Replay | None:
    """Shrink the query to an unsat core first, and then try other seeds."""
    for script in _scripts(query, goal):
        (result,) = replay(script, [goal])
        if result.proof:
            return result
    return None


def _scripts(query: Query, goal: str) -> Iterator[str]:
    core = next(filter(None, (_core(query, goal, seed) for seed in (0, *_SEEDS[:1]))), None)
    if core:
        yield core.text
    for seed in _SEEDS:
        yield _seeded(seed) + (core if core and seed != _SEEDS[-1] else query).text


def _seeded(seed: int) -> str:
    return f"(set-option :smt.random_seed {seed})(set-option :sat.random_seed {seed})\n"


def _core(query: Query, goal: str, seed: int) -> Query | None:
    """The query with only the axioms that a run without proofs uses."""
    shared = query.scope or 0
    axioms = {n for n, command in enumerate(query.commands[:shared]) if command.head == "assert"}
    lines = [
        f"(assert (! {command.text[len('(assert') : -1]} :named a%{n}))" if n in axioms else command.text
        for n, command in enumerate(query.commands)
    ]
    script = "\n".join([_seeded(seed), "(set-option :produce-unsat-cores true)", *lines, "(push)", goal])
    try:
        with Solver() as solver:
            if solver.ask(script + limited("(check-sat)", SOLVER_RLIMIT)).strip() != "unsat":
                return None
            used = set(solver.ask("(get-unsat-core)").strip("()\n ").split())
    except SolverFailure:
        return None
    dropped = {n for n in axioms if f"a%{n}" not in used}
    kept = tuple(command for n, command in enumerate(query.commands) if n not in dropped)
    return Query(kept, None if query.scope is None else shared - len(dropped), query.comments, query.rlimit)
