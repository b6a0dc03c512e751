"""The axioms from which the checker derives identities and typing facts."""

from collections.abc import Iterable
from functools import cache, cached_property, lru_cache

from lift.kernel.symbols import closure_defined, selector_of
from lift.smt.pruning import Trigger, reached, trigger_of
from lift.smt.reader import to_term
from lift.smt.script import Command, Query
from lift.smt.sexpr import read
from lift.smt.terms import Term, conjuncts, subterms
from lift.verus.encoding.quantifiers import is_encoding, without_spare_fuel
from lift.verus.encoding.symbols import Sense, decode


class Background:
    """Those of one query that belong to the encoding. No fact is among them, so a law cannot hide one."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._symbols = cache(_symbols)

    def about(self, terms: Iterable[Term]) -> list[Command]:
        """Those that bear on some terms. Z3 would take longer to load the others than to answer."""
        return reached(self._triggers, set[str]().union(*map(self._symbols, terms)))

    @cached_property
    def _triggers(self) -> dict[Command, Trigger]:
        query = without_spare_fuel(self._query)
        shared = query.scope or 0
        own = (c for c in query.commands[shared:] if c.head == "assert")
        axioms = (*query.commands[:shared], *(c for c in own if closure_defined(c) or c.term.op == "forall"))
        return {c: _trigger(c.text) for c in axioms if c.head == "assert" and is_encoding(c)}


@lru_cache(maxsize=16_384)
def _trigger(axiom: str) -> Trigger:
    """An axiom without a quantifier matters where one of its conclusions, or the left side of that, does."""
    if "(forall" in axiom:
        symbols, patterns = trigger_of(axiom)
        return Trigger(_functions(symbols), tuple(map(_functions, patterns)))
    formula = to_term(read(axiom)[0][-1])
    if formula.op == "distinct":
        return Trigger(frozenset())
    *guards, conclusion = formula.args if formula.op == "=>" else [formula]
    subjects = (part.args[0] if part.op == "=" else part for part in conjuncts(conclusion))
    return Trigger(_symbols(*guards or [conclusion]), tuple(map(_symbols, subjects)))


def _symbols(*terms: Term) -> frozenset[str]:
    return _functions(part.op for part in subterms(*terms))


def _functions(words: Iterable[str]) -> frozenset[str]:
    """Those that are no operator or numeral, with each field's accessor under the name of its selector."""
    return frozenset(selector_of(word) or word for word in words if decode(word).sense is not Sense.THEORY)
