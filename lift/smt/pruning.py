"""Leave out of a query the axioms that can never fire. Z3 spends more time loading those than proving."""

from functools import lru_cache
from itertools import pairwise

from lift.smt.script import Query
from lift.smt.sexpr import read, write

_Symbols = frozenset[str]
_DECLARATIONS = ("declare-fun", "declare-const")


def pruned(query: Query, later: str = "") -> Query:
    """A quantifier gets an instance only once all the functions of one of its patterns occur somewhere.

    `later` is whatever else will be asserted.
    """
    shared = query.scope or 0
    declared = {c.subject for c in query.commands if c.head in _DECLARATIONS}
    present = set(_words(later))
    waiting: dict[int, tuple[_Symbols, list[_Symbols]]] = {}
    for index, command in enumerate(query.commands):
        if command.head in ("assert", "define-fun"):
            symbols, patterns = (
                _shared_symbols(command.text) if index < shared else (_words(command.text), ())
            )
            if patterns:
                waiting[index] = symbols, [pattern & declared for pattern in patterns]
            else:
                present |= symbols
    while ready := [n for n, (_, patterns) in waiting.items() if any(map(present.issuperset, patterns))]:
        present.update(*(waiting.pop(index)[0] for index in ready))
    unused = declared - present
    numbered = enumerate(query.commands[:shared])
    return query.without(
        {*waiting, *(n for n, c in numbered if c.head in _DECLARATIONS and c.subject in unused)}
    )


@lru_cache(maxsize=16_384)
def _shared_symbols(text: str) -> tuple[_Symbols, tuple[_Symbols, ...]]:
    """A command's symbols and, if all that it asserts is a guarded `forall`, those of each pattern."""
    formula = read(text)[0][-1] if ":pattern" in text else ""
    while isinstance(formula, list) and len(formula) == 3 and formula[0] == "=>":
        formula = formula[2]
    match formula:
        case ["forall", list(variables), ["!", _, *notes]]:
            bound = {write(variable[0]) for variable in variables}
            return _words(text), tuple(
                _words(write(terms)) - bound for key, terms in pairwise(notes) if key == ":pattern"
            )
    return _words(text), ()


def _words(text: str) -> _Symbols:
    return frozenset(text.replace("(", " ").replace(")", " ").split())
