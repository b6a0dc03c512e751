"""Certificates: for each step, a quantifier-free formula that any SMT solver can check.

A certificate asserts the step's premises and the negation of its claim, and passes if that is unsatisfiable.
It uses uninterpreted functions and integers alone: datatypes and division are spelled out as equations.
"""

from collections.abc import Callable, Iterator, Sequence
from io import StringIO
from itertools import permutations
from typing import Any

from pysmt.environment import Environment
from pysmt.smtlib.printers import SmtDagPrinter, SmtPrinter
from pysmt.typing import BOOL, INT
from pysmt.utils import quote

from lift.chain.ground import Abstraction
from lift.smt.solver import Solver, SolverFailure, limited
from lift.smt.sorts import Rank, Sorts, declaration
from lift.smt.terms import Term, app, conjoin, disjoin, fold, implies, negate, number, subterms, value_of

_RLIMIT = 10_000_000
_TREE_SIZE = 400
_ORDER = "(_ partial-order 0)"
_MAX_HEIGHTS = 12
_NONLINEAR = "; This multiplies unknowns."


class Certifier:
    """Builds the certificates of one query."""

    def __init__(self, sorts: Sorts, abstract: Abstraction) -> None:
        self._sorts = sorts
        self._abstract = abstract
        self._environment = Environment()
        self._formulas: dict[Term, Any] = {}
        self._symbols: dict[str, tuple[Any, Rank]] = {}
        self._written: dict[Term, tuple[str, list[Term]]] = {}
        self._sizes: dict[Term, int] = {}
        self._stream = StringIO()
        with self._environment:
            self._printer = SmtPrinter(self._stream)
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
            "distinct": make.AllDifferent,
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

    def certificate(self, premises: Sequence[tuple[str, Term]], claim: Term, depth: int = 1) -> str:
        """The script, less its `set-logic` and `check-sat`. Each premise comes with a word on its origin.

        `depth` is how far into nested datatypes the equations go.
        """
        lines = [
            (note, self._abstract(formula))
            for note, formula in (*premises, ("the claim, negated", negate(claim)))
        ]
        laws: dict[Term, None] = {}
        for _ in range(depth):
            terms = dict.fromkeys(
                t for f in (*(formula for _, formula in lines), *laws) for t in self._write(f)[1]
            )
            laws = dict.fromkeys(law for term in terms for law in self._laws(term))
        lines += [("theory", law) for law in (*laws, *_order_laws(list(terms)))]
        symbols = {
            t.op: self._symbols[t.op][1] for _, f in lines for t in self._write(f)[1] if t.op in self._symbols
        }
        sorts = dict.fromkeys(sort for rank in symbols.values() for sort in (*rank.arguments, rank.result))
        return "\n".join(
            [
                *(f"(declare-sort {_name(sort)} 0)" for sort in sorts if sort not in ("Int", "Bool")),
                *(declaration(_name(symbol), _quoted(rank)) for symbol, rank in symbols.items()),
                *(
                    f"(assert {self._write(formula)[0]}) ; {' '.join(note.split())}"
                    for note, formula in lines
                ),
                *[_NONLINEAR]
                * any(_is_nonlinear(t) for _, formula in lines for t in self._write(formula)[1]),
                "",
            ]
        )

    def _write(self, formula: Term) -> tuple[str, list[Term]]:
        if formula not in self._written:
            with self._environment:
                built = fold(formula, self._build, self._formulas)
                small = fold(formula, lambda _, sizes: 1 + sum(sizes), self._sizes) < _TREE_SIZE
                (self._printer if small else SmtDagPrinter(self._stream, "shared_%d")).printer(built)
            self._written[formula] = (self._stream.getvalue(), list(subterms(formula)))
            self._stream.seek(0)
            self._stream.truncate()
        return self._written[formula]

    def _build(self, term: Term, args: list[Any]) -> Any:
        make = self._environment.formula_manager
        if (value := value_of(term)) is not None:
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
            self._symbols[term.op] = (symbol, rank)
        symbol = self._symbols[term.op][0]
        return make.Function(symbol, args) if args else symbol

    def _laws(self, term: Term) -> Iterator[Term]:
        """The instances of the theories of division and datatypes that concern a term."""
        if term.op in ("div", "mod"):
            dividend, divisor = term.args
            quotient, rest = app("div", *term.args), app("mod", *term.args)
            below = disjoin([app("<", rest, divisor), app("<", rest, app("-", divisor))])
            law = [
                app("=", dividend, app("+", app("*", divisor, quotient), rest)),
                app("<=", number(0), rest),
                below,
            ]
            yield implies(negate(app("=", divisor, number(0))), conjoin(law))
        variants = self._sorts.variants(self._sorts.of(term))
        if term.op in self._sorts.constructors:
            yield app(f"is-{term.op}", term)
            selectors = self._sorts.constructors[term.op].selectors
            yield from (
                app("=", app(selector, term), arg) for selector, arg in zip(selectors, term.args, strict=True)
            )
        tests = [app(f"is-{variant.name}", term) for variant in variants]
        if variants:
            yield disjoin(tests)
        for index, variant in enumerate(variants):
            rebuilt = app(variant.name, *(app(selector, term) for selector in variant.selectors))
            yield implies(tests[index], conjoin([app("=", term, rebuilt), *map(negate, tests[index + 1 :])]))


def _is_nonlinear(term: Term) -> bool:
    return term.op == "*" and sum(value_of(factor) is None for factor in term.args) > 1


def _order_laws(terms: Sequence[Term]) -> Iterator[Term]:
    """Z3 has partial orders built in, and Verus compares the heights of recursive values by one."""
    pairs = [term.args for term in terms if term.op == _ORDER]
    for low, high in pairs:
        yield conjoin([app(_ORDER, low, low), app(_ORDER, high, high)])
    heights = list(dict.fromkeys(height for pair in pairs for height in pair))[:_MAX_HEIGHTS]
    for a, b in permutations(heights, 2):
        yield implies(app("and", app(_ORDER, a, b), app(_ORDER, b, a)), app("=", a, b))
    for a, b, c in permutations(heights, 3):
        yield implies(app("and", app(_ORDER, a, b), app(_ORDER, b, c)), app(_ORDER, a, c))


# The solvers reserve these names for operators that a certificate defines by equations instead.
_OWN_NAMES = {"div": "quotient%", "mod": "remainder%", _ORDER: "partial-order%"}


def _name(symbol: str) -> str:
    return symbol if symbol in ("Int", "Bool") else str(quote(_OWN_NAMES.get(symbol, symbol)))


def _quoted(rank: Rank) -> Rank:
    return Rank(tuple(map(_name, rank.arguments)), _name(rank.result))


def standalone(certificate: str, title: str) -> str:
    """A certificate as a file of its own."""
    logic = "QF_UFNIA" if _NONLINEAR in certificate else "QF_UFLIA"
    head = f"; {' '.join(title.split())}\n(set-logic {logic})\n(set-info :status unsat)\n"
    return f"{head}{certificate}(check-sat)\n"


def check(solver: Solver, certificate: str) -> str:
    """ "passed", "failed" if the solver finds a counterexample, or "unknown"."""
    try:
        answer = solver.ask(f"(push)\n{certificate}{limited('(check-sat)', _RLIMIT)}(pop)").strip()
    except SolverFailure:
        return "unknown"
    return {"unsat": "passed", "sat": "failed"}.get(answer, "unknown")
