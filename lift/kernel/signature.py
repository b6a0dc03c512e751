"""Refuse a term that is not well sorted, or that has a symbol which neither the query nor the chain declares.

Z3 is no guard here. It would round a real that is passed for an integer, and it knows further symbols, such
as the names in the checker's own questions.
"""

import re
from collections.abc import Container, Iterable, Mapping

from lift.kernel.chains import Unjustified
from lift.smt.sorts import Rank, Sorts
from lift.smt.terms import PATTERN, Binder, Term, Variable, fold, subterms

#: One word of SMT-LIB. Anything else could smuggle a command to Z3.
_WORD = re.compile(r'[^\s()|";\\]+|\|[^|\\]*\|')
#: A chain's symbol has a `!`, as those of Z3's proofs do, and so is no operator and no name of the checker's.
_OWN = re.compile(r"(?!forall%|exists%).+!.*")
#: The operators of the theories: the sorts of the arguments, each with a space after it, and of the result.
_THEORY = {
    ("true", "false"): ("", "Bool"),
    ("not",): ("Bool ", "Bool"),
    ("and", "or"): ("(Bool )+", "Bool"),
    ("=>", "xor"): ("Bool Bool ", "Bool"),
    ("=", "distinct", "(_ partial-order 0)"): (r"(.+ )\1+", "Bool"),
    ("ite",): (r"Bool (.+) \1 ", r"\1"),
    ("<", "<=", ">", ">="): (r"(Int|Real) \1 ", "Bool"),
    ("+", "-", "*"): (r"(Int|Real) (\1 )*", r"\1"),
    ("div", "mod"): ("Int Int ", "Int"),
    ("/",): ("Real Real ", "Real"),
    ("to_real",): ("Int ", "Real"),
    ("to_int",): ("Real ", "Int"),
    ("is_int",): ("Real ", "Bool"),
}
_RULES = {op: (re.compile(given), result) for ops, (given, result) in _THEORY.items() for op in ops}
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?")


class Signature:
    """The symbols of a query and of one chain."""

    def __init__(self, sorts: Sorts, symbols: Mapping[str, Rank]) -> None:
        #: The chain's own.
        self.own = {symbol: rank for symbol, rank in symbols.items() if not sorts.declares(symbol)}
        self._sorts, self._memo = sorts, dict[Term, str]()
        for symbol, rank in self.own.items():
            if not (
                _OWN.fullmatch(symbol) and all(map(_WORD.fullmatch, (symbol, *rank.arguments, rank.result)))
            ):
                raise Unjustified(f"its chain may not declare the symbol {symbol}")

    def require(self, terms: Iterable[Term], sort: str = "Bool") -> None:
        """Raise unless each term is closed, and of a sort."""
        for term in terms:
            if term.free:
                raise Unjustified("it names a variable outside its quantifier")
            if (found := fold(term, self._sort, self._memo)) != sort:
                raise Unjustified(f"it has a term of the sort {found} where one of {sort} belongs")

    def unnamed(self, terms: Iterable[Term], named: Container[Term] = ()) -> list[Term]:
        """The applications of the chain's own symbols in some terms, outside those that are `named`."""
        parts = subterms(*terms, children=lambda term: () if term in named else term.args) if self.own else ()
        return [part for part in parts if part.op in self.own and part not in named]

    def _sort(self, term: Term, args: list[str]) -> str:
        op = term.op
        if isinstance(term, Variable):
            if _WORD.fullmatch(term.sort) and op not in _RULES and not _NUMERAL.fullmatch(op):
                return term.sort
        elif isinstance(term, Binder):
            if op in ("forall", "exists") and args == ["Bool", *[PATTERN] * (len(args) - 1)]:
                return "Bool"
        elif op == PATTERN:
            return PATTERN
        elif op in _RULES:
            if match := _RULES[op][0].fullmatch("".join(f"{sort} " for sort in args)):
                return match.expand(_RULES[op][1]) if "\\" in _RULES[op][1] else _RULES[op][1]
        elif rank := self._sorts.rank(op) if self._sorts.declares(op) else self.own.get(op):
            if rank.arguments == tuple(args):
                return rank.result
        elif not args and (numeral := _NUMERAL.fullmatch(op)):
            return "Real" if numeral[1] else "Int"
        raise Unjustified(f"it has `{op}`, which is not declared for the arguments ({' '.join(args)})")
