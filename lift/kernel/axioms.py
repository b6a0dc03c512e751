"""The axioms of a query, each with its guard."""

from collections.abc import Container
from functools import lru_cache

from lift.kernel.chains import Unjustified
from lift.kernel.normal import normalize
from lift.kernel.symbols import closure_defined, is_switch, selector_of
from lift.smt.script import Command, Query
from lift.smt.terms import Term, conjuncts, smtlib


class Axioms:
    """What is asserted ahead of the query's own part, and the definitions of that part's closures."""

    def __init__(self, query: Query, start: Container[Term], kept: frozenset[str]) -> None:
        """`start` is what the query's own part assumes from its start."""
        shared = query.scope or 0
        commands = (*query.commands[:shared], *filter(closure_defined, query.commands[shared:]))
        self._commands = {command for command in commands if command.head == "assert"}
        self._start = {c for c in query.commands[shared:] if c.head == "assert" and c.term in start}
        self._kept = kept

    def switches(self, command: Command, formula: Term) -> tuple[Term, ...]:
        """What must hold for one of the axioms to assert a formula."""
        if command in self._commands:
            switches, formulas = asserted(command, self._kept)
            if formula in formulas:
                return switches
        raise Unjustified("it cites as an axiom a formula that the query does not assert")

    def text(self, command: Command) -> str:
        """An axiom, or a part of `start`, for Z3 to instantiate. It reads fields as a chain's terms do."""
        if command not in self._commands and command not in self._start:
            raise Unjustified("it takes an axiom that the query does not have")
        return _text(command, self._kept)


@lru_cache(maxsize=4096)
def asserted(command: Command, kept: frozenset[str]) -> tuple[tuple[Term, ...], list[Term]]:
    """The fuel that switches an axiom on, and the conjuncts that it then asserts, in normal form."""
    switches, term = [], normalize(command.term, {}, kept)
    while term.op == "=>" and is_switch(term.args[0]):
        switches.append(term.args[0])
        term = term.args[1]
    return tuple(switches), conjuncts(term)


@lru_cache(maxsize=4096)
def _text(command: Command, kept: frozenset[str]) -> str:
    words = command.text.replace("(", " ").split()
    if any(selector_of(word) for word in words if "./" in word and word not in kept):
        return f"(assert {smtlib(normalize(command.term, {}, kept))})"
    return command.text
