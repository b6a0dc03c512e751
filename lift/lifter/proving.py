"""Get the proofs of a query, and try harder for those that Z3 does not find at once."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from lift import limits
from lift.smt.replay import Replay, replay
from lift.smt.retry import insist
from lift.verus.encoding.quantifiers import without_spare_fuel
from lift.verus.obligations import Obligation, Unit
from lift.verus.slices import Slicer

#: Gives the proofs of a query's obligations, in their order.
Prover = Callable[[Unit], Iterable[Replay]]


def prove(unit: Unit) -> list[Replay]:
    unit = replace(unit, query=without_spare_fuel(unit.query))
    results = _from_slices(unit)
    left = [obligation for obligation in unit.obligations if obligation not in results]
    results |= zip(left, insist(unit.query, [unit.alone(obligation) for obligation in left]), strict=True)
    return [results[obligation] for obligation in unit.obligations]


def prove_alone(unit: Unit, obligation: Obligation) -> Replay:
    """The proof of a goal that the query does not have, from all the hypotheses that it is given."""
    slicer = Slicer(replace(unit, query=without_spare_fuel(unit.query), obligations=()), is_pruned=False)
    goal = slicer.commands(obligation, tuple(range(len(obligation.hypotheses))))
    (result,) = replay(slicer.context.text, [goal], rlimit=limits.FIRST_TRY_RLIMIT)
    return result


def _from_slices(unit: Unit) -> dict[Obligation, Replay]:
    results: dict[Obligation, Replay] = {}
    if unit.prover or all(len(o.hypotheses) <= 2 * limits.SLICE_SIZES[0] for o in unit.obligations):
        return results
    slicer, left = Slicer(unit), list(unit.obligations)
    tried: set[tuple[Obligation, tuple[int, ...]]] = set()
    for size in limits.SLICE_SIZES:
        is_first = size == limits.SLICE_SIZES[0]
        left = [o for o in left if o not in results and (is_first or len(o.hypotheses) > 2 * size)]
        slices = [part for o in left if (part := (o, slicer.nearest(o, size))) not in tried]
        goals = (slicer.commands(*part) for part in slices)
        found = replay(slicer.context.text, goals, rlimit=limits.SLICE_RLIMIT)
        patience = limits.SLICE_FAILURES
        for (obligation, given), result in zip(slices, found, strict=True):
            tried.add((obligation, given))
            if result.proof:
                results[obligation] = replace(result, given=given)
            if not (patience := min(patience + 1, limits.SLICE_FAILURES) if result.proof else patience - 1):
                break
    return results
