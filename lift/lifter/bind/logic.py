"""From a term to its expression: logic and quantifiers here, and the rest in modules of their own."""

from collections.abc import Sequence
from contextlib import suppress

from lift.chain.expressions import Expr, Form, Level, literal, node
from lift.lifter.bind import calls, data, numbers, triggers
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.typing import (
    LITERAL,
    Unwritable,
    chained,
    coerced,
    comparison,
    is_number,
    joined,
    pinned,
    receiver,
    sized,
)
from lift.smt.terms import FALSE, TRUE, Binder, Term, conjuncts, negate
from lift.verus.encoding.symbols import Sense, sense, unwrapped
from lift.verus.encoding.types import is_typing, typing
from lift.verus.types import BOOL, INT, UNKNOWN, Type

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def translate(scope: Scope, term: Term, wanted: Type, told: bool) -> Expr:
    """Only `Scope.expr` calls this, with a term that is out of its boxes."""
    if isinstance(term, Binder):
        return quantifier(scope, term)
    if sense(term) is Sense.CHOOSE:
        exists = calls.definition(scope, term, term).args[0]
        if not isinstance(exists, Binder) or len(exists.variables) > 1:
            raise Unwritable("a choice of several values")
        return quantifier(scope, exists, "choose")
    found = _logic(scope, term, wanted, told) or numbers.translate(scope, term)
    found = found or calls.translate(scope, term, wanted) or data.translate(scope, term, wanted, told)
    if found := found or scope.variable(term):
        return found
    raise Unwritable(term.op)


def _logic(scope: Scope, term: Term, wanted: Type, told: bool) -> Expr | None:
    op, args = term.op, term.args
    if term in (TRUE, FALSE):
        return literal(term is TRUE)
    if op == "and":
        return conjunction(scope, conjuncts(term))
    if op == "or":
        return joined([scope.expr(arg) for arg in args], "||")
    if op == "=>":
        premise, conclusion = conjunction(scope, conjuncts(args[0])), scope.value(args[1])
        return conclusion if premise is literal(True) else node(Form.INFIX, BOOL, "==>", premise, conclusion)
    if op == "not":
        return _negation(scope, args[0])
    if op in ("=", "xor"):
        return _equality(scope, args[0], "==" if op == "=" else "!=", args[1])
    if op in _OPPOSITE:
        return comparison(scope.expr(args[0]), op, scope.expr(args[1]))
    if sense(term) is Sense.EXT_EQUAL:
        return _equality(scope, args[2], "=~~=" if args[0] is TRUE else "=~=", args[3])
    return _conditional(scope, term, wanted, told) if op == "ite" else None


def _conditional(scope: Scope, term: Term, wanted: Type, told: bool) -> Expr:
    then, otherwise = _pair(scope, term.args[1], term.args[2], wanted, told)
    types = {side.type for side in (then, otherwise)} - {LITERAL}
    type_ = next(iter(types)) if len(types) == 1 else INT if is_number(then.type) else then.type
    if not types and wanted.is_integer:
        type_ = wanted
    numerals = (int(side.label) for side in (then, otherwise) if side.type is LITERAL)
    if type_.is_integer and not all(map(type_.holds, numerals)):
        type_ = INT
    then, otherwise = coerced(then, type_), coerced(otherwise, type_)
    then = pinned(then, type_) if otherwise.type is LITERAL else then
    return node(Form.IF, type_, "", scope.value(term.args[0]), then, otherwise)


def _pair(
    scope: Scope, left: Term, right: Term, wanted: Type = UNKNOWN, told: bool = False
) -> tuple[Expr, Expr]:
    """Two values of one type. The one that can tell its own type tells the other's."""
    made = sense(unwrapped(left))
    if made in (Sense.CONSTRUCTOR, Sense.CLOSURE) and sense(unwrapped(right)) is not made:
        return _pair(scope, right, left, wanted, told)[::-1]
    first = sized(scope.expr(left, wanted, told))
    return first, sized(scope.expr(right, wanted if is_number(first.type) else first.type, True))


def _equality(scope: Scope, left: Term, operator: str, right: Term) -> Expr:
    for constant, other in ((left, right), (right, left)):
        if operator == "==" and unwrapped(constant) in (TRUE, FALSE) and not scope.verbatim:
            return scope.value(other) if unwrapped(constant) is TRUE else _negation(scope, other)
    first, second = _pair(scope, left, right)
    if operator == "==" and second is literal(True) and not scope.verbatim:  # the body of `|x| true`
        return first
    is_loose = min(first.level, second.level) <= Level.COMPARE
    if operator == "==" and BOOL in (first.type, second.type) and is_loose:
        return node(Form.INFIX, BOOL, "<==>", first, second)
    if "~" in operator and is_number(first.type):  # `=~=` wants one type, and adds nothing for numbers
        operator = "=="
    return comparison(first, operator, second)


def _negation(scope: Scope, term: Term) -> Expr:
    inner = unwrapped(term)
    if inner.op == "=" and not (scope.verbatim and scope.sorts.of(inner.args[0]) == "Bool"):
        return _equality(scope, inner.args[0], "!=", inner.args[1])
    if inner.op in _OPPOSITE and not scope.verbatim:
        return comparison(scope.expr(inner.args[0]), _OPPOSITE[inner.op], scope.expr(inner.args[1]))
    if inner.op == "not" and not scope.verbatim:
        return scope.value(inner.args[0])
    if inner.op == "=>" and not (scope.verbatim or inner.quantified):
        return conjunction(scope, [*conjuncts(inner.args[0]), negate(inner.args[1])])
    if sense(inner) is Sense.TEST and not scope.verbatim and (other := data.other_variant(scope, inner)):
        return other
    negated = scope.value(term)
    if negated.form is Form.LITERAL and not scope.verbatim:
        return literal(negated is literal(False))
    return node(Form.PREFIX, BOOL, "!", negated)


def conjunction(scope: Scope, parts: Sequence[Term]) -> Expr:
    """Join with `&&`, and chain `a <= b && b < c` as `a <= b < c`."""
    written: list[Expr] = []
    for expr in (scope.value(part) for part in parts if not _is_given(part)):
        if written and (scope.chains or not scope.verbatim) and (both := chained(written[-1], expr)):
            written[-1] = both
        elif scope.verbatim or expr is not literal(True):  # as is the test of a struct's one variant
            written.append(expr)
    return joined(written, "&&")


def quantifier(scope: Scope, term: Binder, keyword: str = "") -> Expr:
    inner = scope.binding_like(term, term.variables)
    variables, body = [inner.names[variable] for variable in term.variables], inner.value(term.body)
    found = legal_triggers(inner, term.patterns, variables)
    found = found or [*filter(None, [triggers.improvised(body, variables)])]
    if term.op not in ("forall", "exists") or not found:
        raise Unwritable("a quantifier without a trigger")
    declared, type_ = list(map(inner.declaration, variables)), variables[0].type if keyword else BOOL
    return triggers.quantifier(keyword or term.op, declared, found, body, type_)


def legal_triggers(
    scope: Scope, given: Sequence[Sequence[Term]], variables: Sequence[Expr], may_name: bool = False
) -> list[triggers.Trigger]:
    found = []
    for terms in given:
        with suppress(Unwritable):
            found.append(tuple(dict.fromkeys(receiver(scope.expr(term)) for term in terms)))
    return [trigger for trigger in dict.fromkeys(found) if triggers.covers(trigger, variables, may_name)]


def _is_given(formula: Term) -> bool:
    """Whether a formula only repeats what Rust's types say."""
    typed = typing(formula)
    if typed and typed[1].is_integer and typed[1] != INT:
        return bool(unwrapped(typed[0]).free) and not unwrapped(typed[0]).args
    return is_typing(formula)
