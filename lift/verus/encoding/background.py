"""The axioms from which the checker derives identities and typing facts."""

from collections.abc import Iterable, Iterator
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
    """Those of one query."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._symbols = cache(_symbols)

    def about(self, terms: Iterable[Term]) -> Iterator[list[Command]]:
        """Those of the encoding that bear on some terms, and then the facts and definitions as well.

        Z3 would take longer to load the others than to answer. Few laws need a fact: one is that an `int`
        which was read from a sequence fits a `u64`.
        """
        present = set[str]().union(*map(self._symbols, terms))
        yield reached(self._encoding, present)
        yield reached({axiom: _trigger(axiom.text) for axiom in self._axioms}, present)

    @cached_property
    def _axioms(self) -> list[Command]:
        query = without_spare_fuel(self._query)
        shared = query.scope or 0
        own = (c for c in query.commands[shared:] if c.head == "assert")
        quantified = (c for c in own if closure_defined(c) or c.term.op == "forall")
        return [command for command in (*query.commands[:shared], *quantified) if command.head == "assert"]

    @cached_property
    def _encoding(self) -> dict[Command, Trigger]:
        return {axiom: _trigger(axiom.text) for axiom in self._axioms if is_encoding(axiom)}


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
