"""Get the proofs of a query, and try harder for those that Z3 does not find at once."""

from collections.abc import Callable, Iterable

from lift.smt.replay import Replay, replay
from lift.smt.retry import retry
from lift.verus.obligations import Unit

#: Gives the proofs of a query's obligations, in their order.
Prover = Callable[[Unit], Iterable[Replay]]


def prove(unit: Unit) -> list[Replay]:
    goals = [unit.alone(obligation) for obligation in unit.obligations]
    results = list(replay(unit.query.text, goals))
    return [
        result if result.outcome in ("proved", "error") else retry(unit.query, goal) or result
        for goal, result in zip(goals, results, strict=True)
    ]
