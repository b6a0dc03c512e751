"""Quantifier-free terms as solver-neutral SMT-LIB, which pysmt builds and prints."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import combinations
from typing import Any

from pysmt.environment import Environment
from pysmt.smtlib.printers import SmtDagPrinter, SmtPrinter
from pysmt.typing import BOOL, INT
from pysmt.utils import quote

from lift.smt.sorts import Rank, Sorts, declaration
from lift.smt.terms import Term, fold, subterms, value_of

ORDER = "(_ partial-order 0)"

_TREE_SIZE = 400
# The solvers reserve these names for operators that a certificate defines by equations instead.
_OWN_NAMES = {"div": "quotient%", "mod": "remainder%", ORDER: "partial-order%"}


class _Unchecked:
    """Stands in for pysmt's type checker, which takes a third of the time. Z3 checks the sorts anyway."""

    def __init__(self, _: Environment) -> None:
        self.get_type = id


class _Environment(Environment):  # type: ignore[misc]
    TypeCheckerClass = _Unchecked


@dataclass(frozen=True)
class Written:
    text: str
    terms: list[Term]
    symbols: list[str]
    is_nonlinear: bool


class Neutral:
    """Writes formulas, each part of them once."""

    def __init__(self, sorts: Sorts) -> None:
        self._sorts = sorts
        self._environment = _Environment()
        self._formulas: dict[Term, Any] = {}
        self._symbols: dict[str, tuple[Any, Rank, str]] = {}
        self._written: dict[Term, Written] = {}
        self._sizes: dict[Term, int] = {}
        self._texts: dict[int, str] = {}
        with self._environment:
            self._printer = SmtPrinter(StringIO())
        make = self._environment.formula_manager
        self._operators: dict[str, Callable[..., Any]] = {
            "true": make.TRUE,
            "false": make.FALSE,
            "and": make.And,
            "or": make.Or,
            "not": make.Not,
            "=>": make.Implies,
            "xor": make.Xor,
            "=": make.Equals,
            "distinct": lambda *args: make.And(
                make.Not(make.Equals(*pair)) for pair in combinations(args, 2)
            ),
            "ite": make.Ite,
            "<": make.LT,
            "<=": make.LE,
            ">": make.GT,
            ">=": make.GE,
            "+": make.Plus,
            "*": make.Times,
            "-": lambda first, *rest: (
                make.Minus(first, make.Plus(rest)) if rest else make.Minus(make.Int(0), first)
            ),
        }

    def write(self, formula: Term) -> Written:
        if formula not in self._written:
            terms = list(subterms(formula))
            with self._environment:
                built = fold(formula, self._build, self._formulas)
                if fold(formula, lambda _, sizes: 1 + sum(sizes), self._sizes) < _TREE_SIZE:
                    text = self._tree(built)
                else:
                    SmtDagPrinter(stream := StringIO(), "shared_%d").printer(built)
                    text = stream.getvalue()
            symbols = [op for op in dict.fromkeys(term.op for term in terms) if op in self._symbols]
            self._written[formula] = Written(text, terms, symbols, any(map(_is_nonlinear, terms)))
        return self._written[formula]

    def declarations(self, symbols: Iterable[str]) -> Iterator[str]:
        """Those of some written symbols, after those of their sorts."""
        found = [self._symbols[symbol] for symbol in dict.fromkeys(symbols)]
        sorts = dict.fromkeys(sort for _, rank, _ in found for sort in (*rank.arguments, rank.result))
        yield from (f"(declare-sort {sort} 0)" for sort in sorts if sort not in ("Int", "Bool"))
        yield from (text for _, _, text in found)

    def _tree(self, node: Any) -> str:
        """pysmt prints each node once: its own walk would print a shared one every time it meets it."""
        text = self._texts.get(node.node_id())
        if text is None:
            below = [self._tree(child) for child in node.args()]
            pieces: list[str] = []
            self._printer.write = pieces.append
            for _, inner in zip(self._printer.functions[node.node_type()](node), below, strict=True):
                pieces.append(inner)
            text = self._texts[node.node_id()] = "".join(pieces)
        return text

    def _build(self, term: Term, args: list[Any]) -> Any:
        make = self._environment.formula_manager
        if term.op not in self._symbols and (value := value_of(term)) is not None:
            return make.Int(value)
        if term.op in self._operators:
            return self._operators[term.op](*args)
        if term.op not in self._symbols:
            rank = Rank(tuple(map(self._sorts.of, term.args)), self._sorts.of(term))
            types = self._environment.type_manager
            *given, result = (
                {"Int": INT, "Bool": BOOL}.get(s) or types.Type(s) for s in (*rank.arguments, rank.result)
            )
            symbol = make.Symbol(
                _OWN_NAMES.get(term.op, term.op), types.FunctionType(result, given) if given else result
            )
            quoted = Rank(tuple(map(_name, rank.arguments)), _name(rank.result))
            self._symbols[term.op] = (symbol, quoted, declaration(_name(term.op), quoted))
        symbol = self._symbols[term.op][0]
        return make.Function(symbol, args) if args else symbol


def _name(symbol: str) -> str:
    return symbol if symbol in ("Int", "Bool") else str(quote(_OWN_NAMES.get(symbol, symbol)))


def _is_nonlinear(term: Term) -> bool:
    return term.op == "*" and sum(value_of(factor) is None for factor in term.args) > 1
