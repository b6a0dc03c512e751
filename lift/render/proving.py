"""Get the proofs of a query, and try harder for those that Z3 does not find at once."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from lift.limits import SOLVER_RLIMIT
from lift.smt.replay import Replay, replay
from lift.smt.retry import insist
from lift.verus.encoding import without_spare_fuel
from lift.verus.obligations import Obligation, Unit
from lift.verus.slices import Slicer

#: Gives the proofs of a query's obligations, in their order.
Prover = Callable[[Unit], Iterable[Replay]]


_GROWTH = 4
#: How many hypotheses near an obligation are tried, in turn, if its query has more than twice as many.
_SLICES = tuple(40 * _GROWTH**n for n in range(3))
_SLICE_RLIMIT = SOLVER_RLIMIT // 60
#: By how many the failures of one size may get ahead of its successes. A slice that fails is time lost.
_PATIENCE = 4


def prove(unit: Unit) -> list[Replay]:
    unit = replace(unit, query=without_spare_fuel(unit.query))
    results = _from_slices(unit)
    left = [obligation for obligation in unit.obligations if obligation not in results]
    results |= zip(left, insist(unit.query, [unit.alone(obligation) for obligation in left]), strict=True)
    return [results[obligation] for obligation in unit.obligations]


def _from_slices(unit: Unit) -> dict[Obligation, Replay]:
    results: dict[Obligation, Replay] = {}
    if unit.prover or all(len(o.hypotheses) <= 2 * _SLICES[0] for o in unit.obligations):
        return results
    slicer, left = Slicer(unit), list(unit.obligations)
    tried: set[tuple[Obligation, tuple[int, ...]]] = set()
    for size in _SLICES:
        slices = [part for o in left if (part := (o, slicer.nearest(o, size))) not in tried]
        goals = (slicer.commands(*part) for part in slices)
        found = replay(slicer.context.text, goals, rlimit=_SLICE_RLIMIT)
        patience = _PATIENCE
        for (obligation, given), result in zip(slices, found, strict=True):
            tried.add((obligation, given))
            if result.proof:
                results[obligation] = replace(result, given=given)
            if not (patience := min(patience + 1, _PATIENCE) if result.proof else patience - 1):
                break
        left = [o for o in left if o not in results and len(o.hypotheses) > 2 * _GROWTH * size]
    return results
