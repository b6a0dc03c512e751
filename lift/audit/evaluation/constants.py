"""Show by induction that a recursive spec function has one value."""

from dataclasses import replace

from lift.audit.evaluation.evaluator import Evaluator
from lift.audit.evaluation.expressions import Expr, parts, substituted
from lift.audit.evaluation.functions import SpecFunction


def only_value(function: SpecFunction, evaluator: Evaluator) -> int | None:
    """Return the number or truth value that the body has on every branch, if its own calls have it."""
    calls = [part for part in parts(function.body) if part.op == "call" and part.detail == function.path]
    results = (leaf for leaf in _branches(function.body) if leaf.op == "const")
    literals = {repr(leaf.detail): leaf for leaf in results if isinstance(leaf.detail, int)}
    for key in sorted(literals) if calls and function.domain is None else ():
        body = _folded(substituted(function.body, dict.fromkeys(calls, literals[key])), evaluator)
        if body.op == "const" and repr(body.detail) == key:
            return body.detail  # type: ignore[no-any-return]
    return None


def _branches(expr: Expr) -> list[Expr]:
    inner = {"if": expr.args[1:], "let": expr.args[-1:], "cast": expr.args}.get(expr.op)
    return [leaf for arg in inner for leaf in _branches(arg)] if inner else [expr]


def _folded(expr: Expr, evaluator: Evaluator) -> Expr:
    """Return an expression with a literal for each part that has one value whatever the variables are."""
    if not expr.args:
        return expr
    if expr.op == "let":
        values = (_folded(arg, evaluator) for arg in expr.args[:-1])
        return _folded(substituted(expr.args[-1], dict(zip(expr.detail, values, strict=True))), evaluator)
    expr = replace(expr, args=tuple(_folded(arg, evaluator) for arg in expr.args))
    known = [arg for arg in expr.args[expr.op == "if" :] if arg.op == "const"]
    if expr.op == "if" and len(known) == 2 and known[0].detail == known[1].detail:
        return known[0]
    if expr.op == "Mul" and any(arg.detail == 0 for arg in known):
        return Expr("const", detail=0)
    outcome = evaluator.outcome(expr, {}) if known else None
    return Expr("const", detail=outcome.value) if outcome and outcome.is_exact else expr
