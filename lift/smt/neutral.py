"""Quantifier-free problems as scripts that any SMT solver can check, which pysmt builds and prints.

They use uninterpreted functions and arithmetic alone: datatypes, division and Z3's partial orders are spelled
out as equations.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any

from pysmt.environment import Environment
from pysmt.smtlib.printers import to_smtlib
from pysmt.typing import BOOL, INT, REAL
from pysmt.utils import quote

from lift import limits
from lift.smt.script import commands
from lift.smt.session import Refusal, Session, Status
from lift.smt.sorts import Rank, Sorts, declaration
from lift.smt.terms import Term, app, conjoin, disjoin, fold, implies, negate, number, rational, subterms

_ORDER = "(_ partial-order 0)"
_THEORY_SORTS = {"Int": INT, "Bool": BOOL, "Real": REAL}
#: A formula of more nodes is written with names for its shared parts.
_TREE_SIZE = 400
# The solvers reserve these names for operators that a script defines by equations instead.
_OWN_NAMES = {"div": "quotient%", "mod": "remainder%", "/": "ratio%", "to_int": "floor%", _ORDER: "order%"}
_CLAIMS = ("assert", "declare-sort", "declare-fun", "declare-const")


def solve(session: Session, script: str, place: str = "") -> str:
    """ "passed" if a script is unsatisfiable, "failed" if not, or "unknown". Only its claims reach Z3."""
    claims = "\n".join(command.text for command in commands(script, place) if command.head in _CLAIMS)
    try:
        status = session.check(claims, rlimit=limits.CERTIFICATE_RLIMIT).status
    except Refusal:
        return "unknown"
    return {Status.UNSAT: "passed", Status.SAT: "failed"}.get(status, "unknown")


class Neutral:
    """Writes the problems that are over one set of symbols."""

    def __init__(self, sorts: Sorts) -> None:
        self._sorts = sorts
        self._environment = Environment()
        self._formulas: dict[Term, Any] = {}
        self._symbols: dict[str, tuple[Any, Rank]] = {}
        self._texts: dict[Term, str] = {}
        make = self._environment.formula_manager
        self._operators: dict[str, Callable[..., Any]] = {
            "true": make.TRUE,
            "false": make.FALSE,
            "and": make.And,
            "or": make.Or,
            "not": make.Not,
            "=>": make.Implies,
            "xor": make.Xor,
            "=": make.EqualsOrIff,
            "distinct": lambda *args: make.And(
                make.Not(make.EqualsOrIff(*two)) for two in combinations(args, 2)
            ),
            "ite": make.Ite,
            "<": make.LT,
            "<=": make.LE,
            ">": make.GT,
            ">=": make.GE,
            "+": make.Plus,
            "*": make.Times,
            "-": lambda first, *rest: make.Minus(first, make.Plus(rest)),
            "to_real": make.ToReal,
        }

    def script(self, assertions: Sequence[tuple[str, Term]], depth: int) -> str:
        """Each assertion comes with a word on its origin. The equations go `depth` datatypes deep."""
        stated, laws = [formula for _, formula in assertions], dict[Term, None]()
        for _ in range(depth):
            laws = dict.fromkeys(law for term in subterms(*stated, *laws) for law in self._laws(term))
        theory = [*laws, *_order_laws(list(subterms(*stated)))]
        lines = [
            f"(assert {self._text(formula)}) ; {' '.join(note.split())}"
            for note, formula in (*assertions, *(("theory", law) for law in theory))
        ]
        terms = list(subterms(*stated, *theory))
        ranks = {term.op: self._symbols[term.op][1] for term in terms if term.op in self._symbols}
        sorts = dict.fromkeys(sort for rank in ranks.values() for sort in (*rank.arguments, rank.result))
        degree = (
            "N" if any(t.op == "*" and sum(rational(f) is None for f in t.args) > 1 for t in terms) else "L"
        )
        numbers = "IRA" if any(self._sorts.of(term) == "Real" for term in terms) else "IA"
        return "\n".join(
            [
                f"(set-logic {'QF_UF' if numbers == 'IA' else 'AUF'}{degree}{numbers})",
                "(set-info :status unsat)",
                *(f"(declare-sort {sort} 0)" for sort in sorts if sort not in _THEORY_SORTS),
                *(declaration(_name(op), rank) for op, rank in ranks.items()),
                *lines,
                "(check-sat)\n",
            ]
        )

    def _text(self, formula: Term) -> str:
        if formula not in self._texts:
            with self._environment:
                is_large = fold(formula, lambda _, sizes: 1 + sum(sizes)) >= _TREE_SIZE
                self._texts[formula] = to_smtlib(fold(formula, self._build, self._formulas), is_large)
        return self._texts[formula]

    def _build(self, term: Term, args: list[Any]) -> Any:
        make = self._environment.formula_manager
        if (value := rational(term)) is not None:
            return make.Real(value) if self._sorts.of(term) == "Real" else make.Int(int(value))
        if term.op == "-" and len(args) == 1:
            return make.Minus(make.Real(0) if self._sorts.of(term) == "Real" else make.Int(0), args[0])
        if term.op in self._operators:
            return self._operators[term.op](*args)
        if term.op not in self._symbols:
            sorts = [*map(self._sorts.of, term.args), self._sorts.of(term)]
            types = self._environment.type_manager
            *given, result = (_THEORY_SORTS.get(sort) or types.Type(sort) for sort in sorts)
            type_ = types.FunctionType(result, given) if given else result
            rank = Rank(tuple(map(_name, sorts[:-1])), _name(sorts[-1]))
            self._symbols[term.op] = make.Symbol(_OWN_NAMES.get(term.op, term.op), type_), rank
        symbol = self._symbols[term.op][0]
        return make.Function(symbol, args) if args else symbol

    def _laws(self, term: Term) -> Iterator[Term]:
        """The instances of the theories of division and datatypes that concern a term."""
        if term.op in ("div", "mod"):
            dividend, divisor = term.args
            quotient, rest = app("div", *term.args), app("mod", *term.args)
            below = disjoin([app("<", rest, divisor), app("<", rest, app("-", divisor))])
            whole = app("=", dividend, app("+", app("*", divisor, quotient), rest))
            yield implies(
                negate(app("=", divisor, number(0))), conjoin([whole, app("<=", number(0), rest), below])
            )
        elif term.op == "/" and rational(term) is None:
            dividend, divisor = term.args
            yield implies(negate(app("=", divisor, app("0.0"))), app("=", dividend, app("*", divisor, term)))
        elif term.op == "to_int":
            whole = app("to_real", term)
            yield conjoin(
                [app("<=", whole, term.args[0]), app("<", term.args[0], app("+", whole, app("1.0")))]
            )
        if constructor := self._sorts.constructors.get(term.op):
            yield app(f"is-{term.op}", term)
            for selector, arg in zip(constructor.selectors, term.args, strict=True):
                yield app("=", app(selector, term), arg)
        variants = self._sorts.variants(self._sorts.of(term))
        tests = [app(f"is-{variant.name}", term) for variant in variants]
        if variants:
            yield disjoin(tests)
        for index, variant in enumerate(variants):
            rebuilt = app(variant.name, *(app(selector, term) for selector in variant.selectors))
            yield implies(tests[index], conjoin([app("=", term, rebuilt), *map(negate, tests[index + 1 :])]))


def _order_laws(terms: Sequence[Term]) -> Iterator[Term]:
    ordered = dict.fromkeys(value for term in terms if term.op == _ORDER for value in term.args)
    yield from (app(_ORDER, value, value) for value in ordered)
    some = list(ordered)[: limits.EXPORT_HEIGHTS]
    for a, b in permutations(some, 2):
        yield implies(app("and", app(_ORDER, a, b), app(_ORDER, b, a)), app("=", a, b))
    for a, b, c in permutations(some, 3):
        yield implies(app("and", app(_ORDER, a, b), app(_ORDER, b, c)), app(_ORDER, a, c))


def _name(symbol: str) -> str:
    return symbol if symbol in _THEORY_SORTS else str(quote(_OWN_NAMES.get(symbol, symbol)))
