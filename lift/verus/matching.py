"""Match the statements that are expected with those that a log has, at the least cost in surprises."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from lift.smt.sexpr import Sexpr

#: What it costs if a statement is not quite the expected one, and if one is missing or extra.
_UNLIKE, _UNMATCHED = 1, 3


class Times(Enum):
    ONCE = auto()
    MANY = auto()  # as many as fit
    FEW = auto()  # as few as leave the rest to fit


@dataclass(frozen=True)
class Slot:
    #: The heads that its statements may have; any, if there are none.
    heads: tuple[str, ...]
    #: Is given each statement that fills it.
    take: Callable[[Sexpr], None] = lambda _: None
    #: For a slot that is filled once, this is only a preference.
    fits: Callable[[Sexpr], bool] = lambda _: True
    times: Times = Times.ONCE


def fill(slots: Sequence[Slot], nodes: Sequence[Sexpr]) -> None:
    """The search is depth first among ways of one cost, so it is linear if there is no surprise."""
    #: For each pair of positions, the pair before it, and whether that slot took that statement.
    came_from: dict[tuple[int, int], tuple[int, int, bool]] = {}
    queue, order, end = [(0, 0, (0, 0), (0, 0, False))], 0, (len(slots), len(nodes))
    while end not in came_from:
        cost, _, state, before = heapq.heappop(queue)
        if state not in came_from:
            came_from[state] = before
            for price, onward, taken in reversed(_moves(slots, nodes, *state)):
                heapq.heappush(queue, (cost + price, order := order - 1, onward, (*state, taken)))
    pairs, state = [], end
    while state != (0, 0):
        slot, node, taken = came_from[state]
        pairs += [(slots[slot], nodes[node])] if taken else []
        state = slot, node
    for found, statement in reversed(pairs):
        found.take(statement)


def _moves(
    slots: Sequence[Slot], nodes: Sequence[Sexpr], here: int, there: int
) -> list[tuple[int, tuple[int, int], bool]]:
    """The ways on, in order of preference: each with its cost, and whether the slot takes the statement."""
    extra = [(_UNMATCHED, (here, there + 1), False)] if there < len(nodes) else []
    if here == len(slots):
        return extra
    slot = slots[here]
    is_possible = bool(extra) and (not slot.heads or nodes[there][0] in slot.heads)
    fits = is_possible and slot.fits(nodes[there])
    if slot.times is Times.ONCE:
        taken = [(0 if fits else _UNLIKE, (here + 1, there + 1), True)] * is_possible
        return [*taken, *extra, (_UNMATCHED, (here + 1, there), False)]
    taken, passed = [(0, (here, there + 1), True)] * fits, [(0, (here + 1, there), False)]
    return [*taken, *passed, *extra] if slot.times is Times.MANY else [*passed, *taken, *extra]
