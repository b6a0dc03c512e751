"""What a use of a quantifier gives, rebuilt from the quantifier and the values alone."""

from collections.abc import Sequence

from lift.kernel.chains import Instance, Unjustified, Witness
from lift.kernel.normal import instance
from lift.kernel.signature import Signature
from lift.smt.terms import Binder, Term, implies


class Instances:
    """Serves one proof, in which no value may be the witness of two quantifiers."""

    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        #: For each symbol, the quantifiers that it is a witness of, each with its place among the values.
        self._served: dict[str, dict[tuple[Binder, int, Term], None]] = {}
        #: For each symbol, those on which its value depends.
        self._needs: dict[str, set[str]] = {}

    def body(self, quantifier: Term, values: tuple[Term, ...]) -> Term:
        """The body of a quantifier at values that fit its variables."""
        if not isinstance(quantifier, Binder) or len(values) != len(quantifier.variables):
            raise Unjustified("the values of an instance do not fit the variables of a quantifier")
        for variable, value in zip(quantifier.variables, values, strict=True):
            self._signature.require([value], variable.sort)
        return instance(quantifier, values)[0]

    def formula(self, use: Instance | Witness) -> Term:
        """`forall => body` and `body => exists` hold at any value, and their converses at a witness."""
        self._signature.require([use.quantifier])
        body = self.body(use.quantifier, use.values)
        for place, value in enumerate(use.values if isinstance(use, Witness) else ()):
            self._take_fresh(use.quantifier, place, value)
        is_forward = (use.quantifier.op == "forall") == isinstance(use, Instance)
        return implies(use.quantifier, body) if is_forward else implies(body, use.quantifier)

    def _take_fresh(self, quantifier: Binder, place: int, value: Term) -> None:
        """Under other quantifiers, a witness is a function of their values, such as `sk(a)`.

        It can be defined as such if all its quantifiers are one formula of its arguments, and that formula
        does not depend on the function itself.
        """
        symbol = value.op
        if symbol not in self._signature.own:
            raise Unjustified(f"the value {symbol} is not fresh")
        served = {**self._served.get(symbol, {}), (quantifier, place, value): None}
        if len(served) == len(self._served.get(symbol, ())):
            return
        quantifiers, places, values = zip(*served, strict=True)
        shared = _shared_symbols(quantifiers, values)
        if shared is None or len(set(places)) > 1:
            raise Unjustified(f"the value {symbol} is not fresh: it serves two quantifiers")
        needs = [other for other in shared if other in self._signature.own]
        for other in needs:
            needs += self._needs.get(other, set()).difference(needs)
        if symbol in needs:
            raise Unjustified(f"the value {symbol} is not fresh: its own quantifier depends on it")
        self._served[symbol], self._needs[symbol] = served, set(needs)


def _shared_symbols(quantifiers: Sequence[Term], values: Sequence[Term]) -> set[str] | None:
    """The symbols of the one formula that gives each quantifier from its value's arguments, if any does."""
    seen = set(zip(*(value.args for value in values), strict=True))
    todo, symbols = [tuple(quantifiers)], set()
    for terms in todo:
        if terms not in seen:
            seen.add(terms)
            heads = {(t.op, len(t.args), t.variables if isinstance(t, Binder) else ()) for t in terms}
            if len(heads) > 1 or (not terms[0].args and len(set(terms)) > 1):
                return None
            symbols.add(terms[0].op)
            todo += zip(*(term.args for term in terms), strict=True)
    return symbols
