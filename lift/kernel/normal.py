"""Terms without what only steers the solver: fuel, wrappers, and the labels inside contracts."""

from collections.abc import Container
from functools import lru_cache

from lift.kernel.symbols import GLOBAL_LABEL, HIDDEN, is_prelude, selector_of, without_fuel
from lift.smt.sorts import Sorts
from lift.smt.terms import TRUE, Binder, Term, app, fold, implies, rebuild, subterms, value_of


def typed_accessors(sorts: Sorts) -> frozenset[str]:
    """The accessors of the fields of generic enums, which the checker keeps out of normal forms.

    Each equals its selector only on its own variant. `None->Some_0` is another value at each type, and
    one value of all types would give `false`.
    """
    enums = (variant for variant in sorts.constructors.values() if sorts.variants(variant.sort)[1:])
    selectors = {selector for variant in enums for selector in variant.selectors}
    accessors = (c.subject for c in sorts.declarations if selector_of(c.subject) in selectors)
    return frozenset(op for op in accessors if (rank := sorts.rank(op)) and rank.arguments[1:])


def normalize(term: Term, memo: dict[Term, Term], kept: Container[str] = ()) -> Term:
    """A term in normal form, except that the functions in `kept` stay as they are."""

    def combine(part: Term, args: list[Term]) -> Term:
        return rebuild(part, args) if part.op in kept else normalized_at(part, args)

    return fold(term, combine if kept else normalized_at, memo)


def normalized_at(term: Term, args: list[Term]) -> Term:
    """One step of `normalize`, given the arguments that it has already done."""
    if not args:
        return TRUE if term.op.startswith(GLOBAL_LABEL) else term
    if term.op == "=>" and len(args) == 2:
        return implies(*args)
    if unwrapped := _unwrapped(term.op):
        return app(unwrapped[0], *args[unwrapped[1]])
    return _shown_if_linear(term, args)


@lru_cache(maxsize=65_536)
def _unwrapped(op: str) -> tuple[str, slice] | None:
    """The function that `op` only wraps, and which of the arguments that takes."""
    if op.startswith("(_ is "):  # how Z3 prints a tester
        return f"is-{op[6:-1]}", slice(None)
    if op in ("div0", "mod0", "/0"):  # Z3's own names for a division whose divisor it has not looked at
        return op[:-1], slice(None)
    if function := without_fuel(op):
        return function, slice(-1)
    return (selector, slice(-1, None)) if (selector := selector_of(op)) else None


def _shown_if_linear(term: Term, args: list[Term]) -> Term:
    """Only a product of two unknowns, or a division by one, stays behind its wrapper."""
    op = HIDDEN.get(term.op)
    if op and (op in "+-" or any(value_of(factor) for factor in (args if op == "*" else args[1:]))):
        return app(op, *args)
    return rebuild(term, args)


@lru_cache(maxsize=4096)
def hides_products(term: Term) -> bool:
    return any(part.op in HIDDEN for part in subterms(term))


@lru_cache(maxsize=4096)
def instance(quantifier: Binder, values: tuple[Term, ...]) -> tuple[Term, tuple[tuple[Term, ...], ...]]:
    """A quantifier's body and triggers at some values, still normal."""
    body, triggers = quantifier.at(values)
    if is_prelude(quantifier.qid) or not hides_products(quantifier):
        return body, triggers
    memo: dict[Term, Term] = {}  # a factor may have become a numeral
    shown = tuple(tuple(fold(term, _shown_if_linear, memo) for term in terms) for terms in triggers)
    return fold(body, _shown_if_linear, memo), shown
