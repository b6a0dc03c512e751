"""Linear comparisons, and the sum of two that leaves a term out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import gcd

from lift.smt.terms import Term, app, number, value_of
from lift.verus.encoding.symbols import unwrapped

#: The term whose factor is the constant of a sum.
ONE = number(1)
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def factors(*parts: tuple[Term, int]) -> dict[Term, int]:
    """A sum of multiples of integer terms, as the factor of each term that is no sum or multiple itself."""
    found: dict[Term, int] = {}
    spelled: dict[Term, Term] = {}
    todo = list(parts[::-1])
    while todo:
        term, factor = todo.pop()
        inner = unwrapped(term)
        numerals = list(map(value_of, inner.args)) if inner.op == "*" else []
        if (value := value_of(inner)) is not None:
            found[ONE] = found.get(ONE, 0) + factor * value
        elif inner.op in ("+", "-"):
            sign = -1 if inner.op == "-" else 1
            todo += [(arg, factor * sign) for arg in inner.args[:0:-1]]
            todo.append((inner.args[0], factor if inner.args[1:] else factor * sign))
        elif len(numerals) == 2 and (times := numerals[0] or numerals[1]):
            todo.append((inner.args[1 if numerals[0] else 0], factor * times))
        else:
            term = spelled.setdefault(inner, term)
            found[term] = found.get(term, 0) + factor
    return {term: factor for term, factor in found.items() if factor}


@dataclass(frozen=True, eq=False)
class Comparison:
    """That a sum is zero, or at most zero."""

    sum: Mapping[Term, int]
    is_equation: bool

    @staticmethod
    def of(formula: Term) -> "Comparison | None":
        """The sides of an equation must be integers."""
        inner = formula.args[0] if formula.op == "not" else formula
        op = inner.op if inner is formula else _NEGATED.get(inner.op)
        if op != "=" and op not in _NEGATED:
            return None
        left, right = inner.args[:: -1 if op.startswith(">") else 1]
        return Comparison(factors((left, 1), (right, -1), (ONE, int(op in "<>"))), op == "=")

    @property
    def terms(self) -> list[Term]:
        return [term for term in self.sum if term is not ONE]

    @property
    def is_plain(self) -> bool:
        """Whether it is like `a == b + 1`, or only gives a term its sign."""
        if self.is_equation:
            return len(self.terms) <= 2 and all(abs(self.sum[term]) == 1 for term in self.terms)
        return len(self.terms) == 1 and self.sum[self.terms[0]] < 0 and self.sum.get(ONE, 0) in (0, 1)

    def sums_with(self, other: "Comparison") -> Iterator["Comparison"]:
        """One for each term that the two can cancel. Only an equation may be subtracted."""
        theirs = {unwrapped(term): factor for term, factor in other.sum.items()}
        for term in self.terms:
            mine, its = self.sum[term], theirs.get(unwrapped(term), 0)
            times = abs(its), abs(mine)
            if mine * its > 0:
                times = (times[0], -times[1]) if other.is_equation else (-times[0], times[1])
            if its and (times[0] > 0 or self.is_equation):
                scaled = (
                    (t, n * f)
                    for n, side in zip(times, (self, other), strict=True)
                    for t, f in side.sum.items()
                )
                whole = factors(*scaled)
                common = gcd(*whole.values())
                yield Comparison(
                    {t: f // common for t, f in whole.items()}, self.is_equation and other.is_equation
                )

    @property
    def formula(self) -> Term:
        sum_, op = dict(self.sum), "=" if self.is_equation else "<="
        if not self.is_equation and sum_.get(ONE) == 1:
            sum_[ONE], op = 0, "<"
        sign = -1 if self.is_equation and sum_[self.terms[0]] < 0 else 1
        return app(op, _side(sum_, sign), _side(sum_, -sign))


def _side(sum_: Mapping[Term, int], sign: int) -> Term:
    own = ((term, sign * factor) for term, factor in sum_.items() if sign * factor > 0)
    parts = [number(n) if term is ONE else term if n == 1 else app("*", number(n), term) for term, n in own]
    return app("+", *parts) if parts[1:] else parts[0] if parts else number(0)
