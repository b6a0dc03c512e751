"""Leave out of a query the axioms that can never fire. Z3 spends more time loading those than proving."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lift.smt.script import Command, Query
from lift.smt.sexpr import read, write

_Symbols = frozenset[str]
_DECLARATIONS = ("declare-fun", "declare-const")


class Trigger(NamedTuple):
    """A command has an effect once all the symbols of one of its `patterns` occur. Then its `symbols` do."""

    symbols: _Symbols
    patterns: tuple[_Symbols, ...] = (frozenset(),)


#: A log declares an axiom's functions before it, so the axiom has one trigger in all the log's queries.
_of_shared = WeakKeyDictionary[Command, Trigger]()


def pruned(query: Query, later: str = "") -> Query:
    """A quantifier gets an instance only once all the functions of one of its patterns occur somewhere.

    `later` is whatever else will be asserted.
    """
    shared, present = query.scope or 0, set(_words(later))
    declared = {c.subject for c in query.commands if c.head in _DECLARATIONS}
    triggers: dict[Command, Trigger] = {}
    for index, command in enumerate(query.commands):
        if command.head not in ("assert", "define-fun"):
            continue
        if index >= shared:
            triggers[command] = Trigger(_words(command.text))
        elif known := _of_shared.get(command):
            triggers[command] = known
        else:
            symbols, patterns = trigger_of(command.text)
            triggers[command] = _of_shared[command] = Trigger(symbols, tuple(p & declared for p in patterns))
    idle = set(triggers).difference(reached(triggers, present))
    numbered = enumerate(query.commands[:shared])
    return query.without(
        {n for n, c in numbered if c in idle or (c.head in _DECLARATIONS and c.subject not in present)}
    )


def reached(triggers: Mapping[Command, Trigger], present: set[str]) -> list[Command]:
    """The commands that have an effect where some symbols are present. Their own are added to those."""
    waiting = dict(triggers)
    while ready := [c for c, trigger in waiting.items() if any(map(present.issuperset, trigger.patterns))]:
        present.update(*(waiting.pop(command).symbols for command in ready))
    return [command for command in triggers if command not in waiting]


@lru_cache(maxsize=16_384)
def trigger_of(text: str) -> Trigger:
    """A command waits only if all that it asserts is a guarded `forall` with patterns."""
    formula = read(text)[0][-1] if ":pattern" in text else ""
    while isinstance(formula, list) and len(formula) == 3 and formula[0] == "=>":
        formula = formula[2]
    match formula:
        case ["forall", list(variables), ["!", _, *notes]] if ":pattern" in notes:
            bound = {write(variable[0]) for variable in variables}
            patterns = (_words(write(terms)) - bound for key, terms in pairwise(notes) if key == ":pattern")
            return Trigger(_words(text), tuple(patterns))
    return Trigger(_words(text))


def _words(text: str) -> _Symbols:
    return frozenset(text.replace("(", " ").replace(")", " ").split())
