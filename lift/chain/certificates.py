"""Certificates: for each step, a quantifier-free formula that any SMT solver can check.

A certificate asserts the step's premises and the negation of its claim, and passes if that is unsatisfiable.
It uses uninterpreted functions and integers alone: datatypes and division are spelled out as equations.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

from lift.chain.abstraction import Abstraction
from lift.chain.neutral import ORDER, Neutral
from lift.smt.solver import LazySolver, SolverFailure
from lift.smt.sorts import Sorts
from lift.smt.terms import Term, app, conjoin, disjoin, implies, negate, number

_RLIMIT = 10_000_000
_MAX_HEIGHTS = 12
_NONLINEAR = "; This multiplies unknowns."


class Certifier:
    """Builds the certificates of queries that agree on the sorts of their symbols."""

    def __init__(self, sorts: Sorts) -> None:
        self.sorts = sorts
        self.abstract = Abstraction(sorts)
        self._neutral = Neutral(sorts)
        self._known_laws: dict[Term, list[Term]] = {}

    def certificate(self, premises: Sequence[tuple[str, Term]], claim: Term, depth: int = 1) -> str:
        """The script, less its `set-logic` and `check-sat`. Each premise comes with a word on its origin.

        `depth` is how far into nested datatypes the equations go.
        """
        lines = [
            (note, self.abstract(formula))
            for note, formula in (*premises, ("the claim, negated", negate(claim)))
        ]
        write = self._neutral.write
        laws: dict[Term, None] = {}
        for _ in range(depth):
            terms = dict.fromkeys(t for f in (*(f for _, f in lines), *laws) for t in write(f).terms)
            for term in terms.keys() - self._known_laws.keys():
                self._known_laws[term] = list(self._laws(term))
            laws = dict.fromkeys(law for term in terms for law in self._known_laws[term])
        lines += [("theory", law) for law in (*laws, *_order_laws(list(terms)))]
        written = [(note, write(formula)) for note, formula in lines]
        return "\n".join(
            [
                *self._neutral.declarations(symbol for _, line in written for symbol in line.symbols),
                *(f"(assert {line.text}) ; {' '.join(note.split())}" for note, line in written),
                *[_NONLINEAR] * any(line.is_nonlinear for _, line in written),
                "",
            ]
        )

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
        variants = self.sorts.variants(self.sorts.of(term))
        if term.op in self.sorts.constructors:
            yield app(f"is-{term.op}", term)
            selectors = self.sorts.constructors[term.op].selectors
            yield from (
                app("=", app(selector, term), arg) for selector, arg in zip(selectors, term.args, strict=True)
            )
        tests = [app(f"is-{variant.name}", term) for variant in variants]
        if variants:
            yield disjoin(tests)
        for index, variant in enumerate(variants):
            rebuilt = app(variant.name, *(app(selector, term) for selector in variant.selectors))
            yield implies(tests[index], conjoin([app("=", term, rebuilt), *map(negate, tests[index + 1 :])]))


def _order_laws(terms: Sequence[Term]) -> Iterator[Term]:
    """Z3 has partial orders built in, and Verus compares the heights of recursive values by one."""
    pairs = [term.args for term in terms if term.op == ORDER]
    for low, high in pairs:
        yield conjoin([app(ORDER, low, low), app(ORDER, high, high)])
    heights = list(dict.fromkeys(height for pair in pairs for height in pair))[:_MAX_HEIGHTS]
    for a, b in permutations(heights, 2):
        yield implies(app("and", app(ORDER, a, b), app(ORDER, b, a)), app("=", a, b))
    for a, b, c in permutations(heights, 3):
        yield implies(app("and", app(ORDER, a, b), app(ORDER, b, c)), app(ORDER, a, c))


def standalone(certificate: str, title: str) -> str:
    """A certificate as a file of its own."""
    logic = "QF_UFNIA" if _NONLINEAR in certificate else "QF_UFLIA"
    head = f"; {' '.join(title.split())}\n(set-logic {logic})\n(set-info :status unsat)\n"
    return f"{head}{certificate}(check-sat)\n"


def checker() -> LazySolver:
    """A solver for `check`. Its resource limit starts afresh at each `push`."""
    return LazySolver(f"(set-option :model false)(set-option :rlimit {_RLIMIT})")


def check(solver: LazySolver, certificate: str) -> str:
    """ "passed", "failed" if the solver finds a counterexample, or "unknown"."""
    try:
        answer = solver.ask(f"(push)\n{certificate}(check-sat)(pop)").strip()
    except SolverFailure:
        return "unknown"
    return {"unsat": "passed", "sat": "failed"}.get(answer, "unknown")
