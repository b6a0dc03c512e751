"""Other ways to a proof, for a goal that Z3 solves but not while it records proofs."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import takewhile

from lift.limits import FIRST_TRY_RLIMIT, RETRY_RLIMIT, RETRY_SEEDS, SOLVER_RLIMIT
from lift.smt.pruning import pruned
from lift.smt.replay import Replay, replay
from lift.smt.script import Query
from lift.smt.solver import Solver, SolverFailure, limited

_LINEAR = "(set-option :smt.arith.nl false)"


def insist(query: Query, goals: Sequence[str]) -> list[Replay]:
    """Replay the goals. From the first hard one on, use a core of the whole query, and then `retry`."""
    results: list[Replay] = []
    lean = pruned(query, "".join(goals))
    with closing(replay(lean.text, goals, rlimit=FIRST_TRY_RLIMIT)) as first:
        results += takewhile(_is_final, first)
    if hard := goals[len(results) :]:
        second = list(replay((_core(lean, "", 0) or lean).text, hard, rlimit=RETRY_RLIMIT))
        results += (
            r if _is_final(r) else retry(query, goal) or r for goal, r in zip(hard, second, strict=True)
        )
    return results


def _is_final(result: Replay) -> bool:
    return result.outcome in ("proved", "error")


def retry(query: Query, goal: str) -> Replay | None:
    """Try nonlinear arithmetic, then an unsat core of this goal alone, and then other seeds."""
    for script, rlimit in _scripts(query, goal):
        (result,) = replay(script, [goal], rlimit=rlimit)
        if result.proof:
            return result
    return None


def _scripts(query: Query, goal: str) -> Iterator[tuple[str, int]]:
    if _LINEAR in query.text:  # another Z3 may have worked out a product that this one takes for an unknown
        yield pruned(query, goal).text.replace(_LINEAR, "(set-option :smt.arith.nl true)"), FIRST_TRY_RLIMIT
    core = next(filter(None, (_core(query, goal, seed) for seed in (0, *RETRY_SEEDS[:1]))), None)
    yield (core or query).text, SOLVER_RLIMIT
    for seed in RETRY_SEEDS:
        yield seeded(seed) + (core if core and seed != RETRY_SEEDS[-1] else query).text, RETRY_RLIMIT


def seeded(seed: int) -> str:
    return f"(set-option :smt.random_seed {seed})(set-option :sat.random_seed {seed})\n"


def _core(query: Query, goal: str, seed: int) -> Query | None:
    """The query with only the axioms that a run without proofs uses."""
    shared = query.scope or 0
    axioms = {n for n, command in enumerate(query.commands[:shared]) if command.head == "assert"}
    lines = [
        f"(assert (! {command.text[len('(assert') : -1]} :named a%{n}))" if n in axioms else command.text
        for n, command in enumerate(query.commands)
    ]
    script = "\n".join([seeded(seed), "(set-option :produce-unsat-cores true)", *lines, "(push)", goal])
    try:
        with Solver() as solver:
            if solver.ask(script + limited("(check-sat)", SOLVER_RLIMIT // 2)).strip() != "unsat":
                return None
            used = set(solver.ask("(get-unsat-core)").strip("()\n ").split())
    except SolverFailure:
        return None
    return query.without({n for n in axioms if f"a%{n}" not in used})
