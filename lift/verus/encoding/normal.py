"""Terms without what only steers the solver: fuel, wrappers, and the labels inside contracts."""

import re
from functools import lru_cache

from lift.smt.terms import TRUE, Binder, Term, app, fold, implies, rebuild, subterms, value_of
from lift.verus.encoding.quantifiers import is_prelude
from lift.verus.encoding.symbols import GLOBAL_LABEL, Sense, decode, sense

# A field is read through a function that only wraps the datatype's own selector.
_FIELD = re.compile(r"((?!proj%)[^/<]+\./[^/]+/)([^/?]+)")


def normalize(term: Term, memo: dict[Term, Term]) -> Term:
    return fold(term, normalized_at, memo)


def normalized_at(term: Term, args: list[Term]) -> Term:
    """One step of `normalize`, given the arguments that it has already done."""
    if not args:
        return TRUE if term.op.startswith(GLOBAL_LABEL) else term
    op, change = _change(term.op)
    if change == "linear" and _is_linear(op, args):
        return app(op, *args)
    if change == "implication" and len(args) == 2:
        return implies(*args)
    if change in _KEPT:
        return app(op, *args[_KEPT[change]])
    return rebuild(term, args)


_KEPT = {"rename": slice(None), "fuel": slice(-1), "field": slice(-1, None)}


@lru_cache(maxsize=65_536)
def _change(op: str) -> tuple[str, str]:
    """What takes an operator's place, and what happens to its arguments."""
    if (symbol := decode(op)).sense is Sense.ARITHMETIC:
        return symbol.name, "linear"
    if op.startswith("(_ is "):  # how Z3 prints a tester
        return f"is-{op[6:-1]}", "rename"
    if op in ("div0", "mod0", "/0"):  # Z3's own names for a division whose divisor it has not looked at
        return op[:-1], "rename"
    if "rec%" in op and op.endswith(".?"):
        return op.replace("rec%", "", 1), "fuel"
    if field := _FIELD.fullmatch(op):
        return f"{field[1]}?{field[2]}", "field"
    return op, "implication" if op == "=>" else ""


def _is_linear(op: str, args: list[Term]) -> bool:
    """Verus hides a product of two unknowns behind `Mul`, where the solver sees only equal arguments."""
    return op in "+-" or any(value_of(factor) for factor in (args if op == "*" else args[1:]))


@lru_cache(maxsize=4096)
def hides_products(term: Term) -> bool:
    return any(sense(part) is Sense.ARITHMETIC for part in subterms(term))


@lru_cache(maxsize=4096)
def instance(quantifier: Binder, values: tuple[Term, ...]) -> tuple[Term, tuple[tuple[Term, ...], ...]]:
    """A quantifier's body and triggers at some values, still normal."""
    body, triggers = quantifier.at(values)
    if is_prelude(quantifier.qid) or not hides_products(quantifier):
        return body, triggers
    memo: dict[Term, Term] = {}  # a factor may have become a numeral
    return normalize(body, memo), tuple(tuple(normalize(t, memo) for t in terms) for terms in triggers)
