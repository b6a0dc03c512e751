"""Get Z3's proof of a goal, and try other ways for one that Z3 solves but not while it records proofs."""

from collections.abc import Iterator
from dataclasses import dataclass

from lift.limits import FIRST_TRY_RLIMIT, RETRY_RLIMIT, RETRY_SEEDS, SOLVER_RLIMIT
from lift.smt.proof import Proof
from lift.smt.pruning import pruned
from lift.smt.script import Query
from lift.smt.session import CORE, PROOF, WITH_CORES, WITH_PROOFS, Refusal, Session, Status, seeded
from lift.smt.solver import SolverFailure

_LINEAR = "(set-option :smt.arith.nl false)"


@dataclass(frozen=True)
class Replay:
    #: `proved`, `unknown`, `sat`, `timeout`, `crash`, `too large` or `error`.
    outcome: str
    proof: Proof | None = None
    #: What the solver said, for an `error`.
    detail: str = ""
    #: The positions of the hypotheses that the solver was given; None for all.
    given: tuple[int, ...] | None = None
    #: Whether Z3 ran out of resources, and not of ideas.
    is_exhausted: bool = False


def replay(session: Session, goal: str, rlimit: int = SOLVER_RLIMIT) -> Replay:
    """Prove a goal, which is some further commands, in a session that starts `WITH_PROOFS`.

    A proof depends on what the session did before, so the same goals in the same order give the same proofs.
    """
    try:
        answer = session.check(goal, rlimit=rlimit, then=PROOF)
    except SolverFailure as failure:
        return Replay(failure.problem)
    except Refusal as refusal:
        session.close()
        return Replay("error", detail=refusal.problem)
    if answer.is_unsat:
        return Replay("proved", Proof(answer.reply))
    outcome = "sat" if answer.status is Status.SAT else "unknown"
    return Replay(outcome, is_exhausted=answer.status is Status.EXHAUSTED)


def replay_alone(script: str, goal: str, rlimit: int = SOLVER_RLIMIT) -> Replay:
    """Prove a goal after a script, in a solver of its own."""
    with Session(WITH_PROOFS + script) as session:
        return replay(session, goal, rlimit)


def retry(query: Query, goal: str, failure: Replay) -> Replay:
    """Try nonlinear arithmetic, then only the axioms of an unsat core, and then other seeds.

    Return the first proof, or else the `failure` of the first try.
    """
    scripts = _scripts(pruned(query, goal), goal, failure)
    results = (replay_alone(script, goal, rlimit) for script, rlimit in scripts)
    return next((result for result in results if result.proof), failure)


def _scripts(query: Query, goal: str, failure: Replay) -> Iterator[tuple[str, int]]:
    # Another Z3 may have worked out a product that this one takes for an unknown. That shortens no search.
    if _LINEAR in query.text and not failure.is_exhausted:
        yield query.text.replace(_LINEAR, "(set-option :smt.arith.nl true)"), FIRST_TRY_RLIMIT
    core = next(filter(None, (_core(query, goal, seed) for seed in (0, *RETRY_SEEDS[:1]))), None)
    yield (core or query).text, SOLVER_RLIMIT
    for seed in RETRY_SEEDS:
        yield seeded(seed) + (core if core and seed != RETRY_SEEDS[-1] else query).text, RETRY_RLIMIT


def _core(query: Query, goal: str, seed: int) -> Query | None:
    """Return the query with only the axioms that a run without proofs uses."""
    shared = query.scope or 0
    axioms = {n for n, command in enumerate(query.commands[:shared]) if command.head == "assert"}
    lines = [
        f"(assert (! {command.text[len('(assert') : -1]} :named a%{n}))" if n in axioms else command.text
        for n, command in enumerate(query.commands)
    ]
    try:
        with Session("\n".join([seeded(seed), WITH_CORES, *lines])) as session:
            answer = session.check(goal, rlimit=SOLVER_RLIMIT // 2, then=CORE)
    except (SolverFailure, Refusal):
        return None
    used = set(answer.core)
    return query.without({n for n in axioms if f"a%{n}" not in used}) if answer.is_unsat else None
