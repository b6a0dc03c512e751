"""Find the bounds that a quantifier's guard puts on its variables, and the order in which to go through them.

In `0 <= i < j < n`, eliminating `j` gives `0 <= i <= n - 2`. Once `i` has a value, `j` has bounds too.
A variable that is a sequence stands for its length.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from lift.audit.evaluation.expressions import Expr, parts
from lift.audit.evaluation.functions import Functions
from lift.audit.evaluation.library import is_length

#: The claim that a sum is at most 0. Each term has its factor, and the key None has the constant.
Inequality = dict[Expr | None, int]

_MOST_INEQUALITIES = 48
#: For each comparison, the ways to write it as `sign * (left - right) + gap <= 0`.
_COMPARISONS = {"Le": [(1, 0)], "Lt": [(1, 1)], "Ge": [(-1, 0)], "Gt": [(-1, 1)], "Eq": [(1, 0), (-1, 0)]}


@dataclass(frozen=True)
class Range:
    variable: Expr
    #: Each has the variable, and no other that comes later.
    bounds: tuple[Inequality, ...]


def ranges(variables: Sequence[Expr], guards: Sequence[Expr], functions: Functions) -> Iterator[Range]:
    """Yield the variables with their bounds, where possible each after those that its bounds need."""
    conjuncts = (part for guard in guards for part in functions.conjuncts(guard))
    known = [each for part in conjuncts for each in _inequalities(part, variables)]
    known += [{each: -1} for each in variables if each.type.bounds[0] == 0]
    left = list(variables)
    while left:
        usable = [each for each in known if all(_is_usable(term, left) for term in each)]
        options = [Range(each, _projected(usable, each, left)) for each in left]
        chosen = max(options, key=lambda own: len({bound[own.variable] > 0 for bound in own.bounds}))
        left.remove(chosen.variable)
        yield chosen


def guards_of(claim: Expr) -> Iterator[Expr]:
    """Yield conditions that hold wherever a claim is false: `a` and `b` for `a ==> b ==> c`."""
    if claim.op == "Implies":
        yield claim.args[0]
        yield from guards_of(claim.args[1])
    elif claim.op == "Or":
        for side in claim.args:
            yield from guards_of(side)
    elif claim.op == "Not":
        yield claim.args[0]
    elif claim.op == "forall":
        yield from (g for g in guards_of(claim.args[0]) if set(claim.detail).isdisjoint(parts(g)))


def _inequalities(formula: Expr, variables: Collection[Expr]) -> Iterator[Inequality]:
    for sign, gap in _COMPARISONS.get(formula.op, ()):
        lesser, greater = formula.args[::sign]
        if lesser.op == "Mul" and lesser.args[0] is lesser.args[1]:  # No integer is above its square.
            lesser = lesser.args[0]
        total = Counter[Expr | None]({None: gap})
        _add(total, lesser, 1, variables)
        _add(total, greater, -1, variables)
        is_numeric = formula.op != "Eq" or not any(_is_no_number(side, variables) for side in formula.args)
        if is_numeric and any(total[each] for each in variables):
            yield {term: factor for term, factor in total.items() if factor}


def _is_no_number(expr: Expr, variables: Collection[Expr]) -> bool:
    return expr in variables and not (expr.type.bare.is_integer or expr.type.name == "char")


def _add(total: Counter[Expr | None], expr: Expr, factor: int, variables: Collection[Expr]) -> None:
    constant = next((arg for arg in expr.args if arg.op == "const"), None)
    if expr.op == "const" and isinstance(expr.detail, int):
        total[None] += factor * expr.detail
    elif expr.op in ("Add", "Sub"):
        _add(total, expr.args[0], factor, variables)
        _add(total, expr.args[1], factor if expr.op == "Add" else -factor, variables)
    elif expr.op == "Mul" and constant:
        other = expr.args[1] if constant is expr.args[0] else expr.args[0]
        _add(total, other, factor * constant.detail, variables)
    elif expr.op == "call" and is_length(expr.detail) and expr.args[0] in variables:
        total[expr.args[0]] += factor
    elif expr.op == "cast" and expr.type.name == "int":
        _add(total, expr.args[0], factor, variables)
    else:
        total[expr] += factor


def _is_usable(term: Expr | None, unassigned: Collection[Expr]) -> bool:
    return term is None or term in unassigned or not any(part in unassigned for part in parts(term))


def _projected(known: Sequence[Inequality], target: Expr, others: Sequence[Expr]) -> tuple[Inequality, ...]:
    """Return what follows for one variable when the others are eliminated, by Fourier and Motzkin."""
    for gone in (each for each in others if each is not target):
        uppers, lowers = ([each for each in known if sign * each.get(gone, 0) > 0] for sign in (1, -1))
        sums = (_combined(*pair, gone) for pair in islice(product(uppers, lowers), _MOST_INEQUALITIES))
        known = [*(each for each in known if gone not in each), *sums]
    return tuple(each for each in known if target in each)


def _combined(upper: Inequality, lower: Inequality, gone: Expr) -> Inequality:
    scaled = {t: upper.get(t, 0) * -lower[gone] + lower.get(t, 0) * upper[gone] for t in upper | lower}
    return {term: factor for term, factor in scaled.items() if factor}
