"""Products and quotients of two unknowns, which Verus keeps from the solver.

Z3 still works one out if it happens to notice that a factor has a known value, or that another product
has the same factors. That depends on its version and its seed, so a chain has `nonlinear_arith` show it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from lift.chain.uses import Use
from lift.lifter.plan.start import Request, first_context
from lift.smt.terms import Term, app, implies, number, rebuild, subterms, value_of
from lift.verus.encoding.laws import (
    distributed,
    factors_of,
    hidden_product,
    is_nonlinear,
    shown_product,
    small_dividend,
)

#: The most values that are tried for a factor: 0, 1, -1 and the smallest numerals of the proof.
_VALUES = 10
#: The most products for which they are.
_PRODUCTS = 30


def with_known_factors(request: Request) -> Request:
    """The request with linear identities in place of its nonlinear instances, if those give the goal."""
    lucky = [use for use in request.extract.uses if is_nonlinear(use.quantifier.qid, use.conclusion)]
    # The range of a remainder is no luck, but has no identity either.
    products = [use for use in lucky if use.conclusion.args[1].op == "*"]
    tries = (_without(request, list(uses)) for uses in dict.fromkeys(map(tuple, (lucky, products))) if uses)
    return next(filter(None, tries), request)


def _without(request: Request, lucky: list[Use]) -> Request | None:
    uses = [use for use in request.extract.uses if use not in lucky]
    rest = replace(request, extract=replace(request.extract, uses=uses))
    context, goal = first_context(rest, hopeful=False), request.obligation.goal
    given = [*context.known, *context.later, *(use.formula for use in rest.shown)]
    numerals = (value_of(term) for term in subterms(*(term for term in given if not term.quantified)))
    values = sorted({0, 1, -1, *filter(None, numerals)}, key=lambda value: (abs(value), value))[:_VALUES]
    terms = subterms(goal, *given, *(use.conclusion for use in lucky))
    products = list(islice(filter(None, (shown_product(term) for term in terms if not term.free)), _PRODUCTS))
    pairs = combinations((hidden_product(product) for product in products if product.op == "*"), 2)
    laws = {app("=", *pair): app("=", *pair) for pair in pairs if factors_of(pair[0]) == factors_of(pair[1])}
    laws |= (law for product in products for law in _laws(product, values))
    if (needed := request.entailments.fewest(given, list(laws), goal)) is None:
        laws |= ((law, law) for product in products for law in _own_laws(hidden_product(product)))
        needed = request.entailments.fewest(given, list(laws), goal)
    return None if needed is None else replace(rest, products={law: laws[law] for law in needed})


def _own_laws(term: Term) -> list[Term]:
    """What holds whatever the values are. The factors of another product may be equal, and not the same."""
    commuted = app("=", term, app(term.op, *term.args[::-1]))
    return [small_dividend(term) or commuted, *filter(None, [distributed(term)])]


def _laws(product: Term, values: Sequence[int]) -> Iterator[tuple[Term, Term]]:
    """`x == 2 ==> x * y == 2 * y` and the like, each with the identity from which it follows."""
    for value in values:
        for index in (0, 1) if product.op == "*" else (1,) * (value > 0):
            side, other = product.args[index], product.args[1 - index]
            known = rebuild(product, [number(value) if arg is side else arg for arg in product.args])
            result = known if product.op == "mod" else {0: number(0), 1: other}.get(value, known)
            if product.op == "*" and side is other:  # Z3 would take `2 * x` for the same term as `x * x`
                result = number(value * value)
            law = implies(app("=", side, number(value)), app("=", hidden_product(product), result))
            yield law, app("=", known, hidden_product(known))
