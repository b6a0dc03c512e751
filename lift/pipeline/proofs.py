"""Z3's proofs, kept for each query, so that an edit to one function replays no other."""

from lift import cache
from lift.pipeline.worker import pack, unpack
from lift.render.proving import prove
from lift.smt.replay import Replay
from lift.verus.obligations import Unit

UNSETTLED = ("timeout", "crash")
"""Outcomes that another try may not repeat."""


def cached_proofs(unit: Unit) -> list[Replay]:
    """A query's text holds no span, so it stays the same when the lines above it move."""
    counts = [len(obligation.hypotheses) for obligation in unit.obligations]  # the SST log has a say in them
    key = cache.digest(("proofs", cache.code_version(), unit.query.text, counts))
    if (stored := cache.load(key)) is not None:
        return list(unpack(stored))
    replays = list(prove(unit))
    if not any(replay.outcome in UNSETTLED for replay in replays):
        cache.store(key, pack(replays))
    return replays
