"""Z3's proofs, kept for each query, so that an edit to one function replays no other."""

from lift.cache import code_version
from lift.checking.memo import remembered
from lift.lifter.proving import prove
from lift.smt.replay import Replay
from lift.verus.obligations import Unit


def cached_proofs(unit: Unit) -> list[Replay]:
    """A query's text holds no span, so it stays the same when the lines above it move."""
    counts = [len(obligation.hypotheses) for obligation in unit.obligations]  # the SST log has a say in them
    key = ("proofs", code_version(), unit.query.text, counts)
    return remembered(key, lambda: prove(unit))
