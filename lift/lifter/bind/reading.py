"""Whether a term can be written so that a person could read it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from lift import limits
from lift.chain.expressions import Expr, Form, Level
from lift.chain.uses import Use
from lift.lifter.bind import calls
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.typing import Unwritable
from lift.smt.terms import Term, fold
from lift.verus.encoding.symbols import unwrapped


def readable(term: Term, scope: Scope, met: set[str] | None = None) -> Expr | None:
    """What a term is written as; None if it cannot be. `met` takes the limit that keeps it from being so."""
    if not _is_past("TERM_DEPTH", _depth(term), met):
        with suppress(Unwritable):
            return _if_short(scope.value(term), met)
    return None


def readable_call(use: Use, values: tuple[Term, ...], scope: Scope, met: set[str]) -> Expr | None:
    """The same of a call to the lemma that a use states."""
    if not _is_past("TERM_DEPTH", max(map(_depth, values)), met):
        with suppress(Unwritable):
            return _if_short(calls.lemma_call(scope, use.quantifier.qid, values), met)
    return None


def _if_short(expr: Expr, met: set[str] | None) -> Expr | None:
    is_long = _is_past("TERM_CHARACTERS", expr.size, met)
    return None if is_long or _is_past("TERM_PARENTHESES", _parentheses(expr), met) else expr


def _is_past(limit: str, amount: int, met: set[str] | None) -> bool:
    if (is_past := bool(amount > getattr(limits, limit))) and met is not None:
        met.add(limit)
    return is_past


@lru_cache(maxsize=4096)
def _depth(term: Term) -> int:
    return fold(term, lambda part, below: max(below, default=0) + (part is unwrapped(part)))


@lru_cache(maxsize=4096)
def _parentheses(expr: Expr) -> int:
    """The most that any part of an expression starts with."""
    runs: dict[Expr, int] = {}

    def run(part: Expr, below: Sequence[int]) -> int:
        if part.form not in (Form.INFIX, Form.CHAIN, Form.CAST, Form.METHOD, Form.POSTFIX, Form.INDEX):
            return int(part.form in (Form.TUPLE, Form.STRUCT))
        first = part.args[0]
        return below[0] + (
            first.level < part.level or (first.level is Level.BITS and first.label != part.label)
        )

    fold(expr, run, runs)
    return max(runs.values())
