"""Arithmetic, casts and ranges."""

from lift.chain.expressions import Expr, Form, node
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.typing import (
    LITERAL,
    UNINFERRED,
    Unwritable,
    arithmetic,
    cast,
    chained,
    coerced,
    comparison,
    integer,
    is_natural,
    joined,
    method,
    path,
    pinned,
)
from lift.smt.terms import FALSE, Term, rational, value_of
from lift.verus.encoding.symbols import Sense, decode, sense, unwrapped
from lift.verus.encoding.types import named_type, typing
from lift.verus.types import INT, NAT, REAL, UNKNOWN, Type

_OPERATORS = {"+": "+", "-": "-", "*": "*", "/": "/", "div": "/", "mod": "%"}
_FITS_ANY_TYPE = range(1, 128)


def translate(scope: Scope, term: Term) -> Expr | None:
    symbol, args = decode(term.op), term.args
    if (number := value_of(term)) is not None:
        return integer(number)
    match symbol.sense:
        case Sense.THEORY | Sense.ARITHMETIC:
            return _arithmetic(scope, term, symbol.name)
        case Sense.BITS:
            return _bits(scope, term, UNKNOWN)
        case Sense.CAST:
            return _cast(scope, term)
        case Sense.LOWEST:
            return _extreme(named_type(term), "MIN")
        case Sense.BEYOND:
            return arithmetic(_extreme(named_type(term), "MAX"), "+", integer(1))
        case Sense.WORD_SIZE:
            return path("usize::BITS", Type("u32"))
        case Sense.DECREASES if args[2] is FALSE:
            return _between(integer(0), scope.expr(args[0]), "<", scope.expr(args[1]))
    if not ((typed := typing(term)) and typed[1].is_integer and typed[1] != INT):
        return None
    subject, type_ = scope.expr(typed[0]), typed[1]
    if type_ == NAT:
        return comparison(integer(0), "<=", subject)
    low = integer(0) if type_.bounds[0] == 0 else _extreme(type_, "MIN")
    return _between(low, subject, "<=", _extreme(type_, "MAX"))


def _extreme(type_: Type, name: str) -> Expr:
    return path(f"{type_.name}::{name}", type_)


def _between(low: Expr, subject: Expr, operator: str, high: Expr) -> Expr:
    sides = comparison(low, "<=", subject), comparison(subject, operator, high)
    return chained(*sides) or joined(sides, "&&")


def _arithmetic(scope: Scope, term: Term, op: str) -> Expr | None:
    if not term.args and rational(term) is not None:
        return node(Form.LITERAL, REAL, f"{op.removesuffix('.0')}real")
    if op == "to_real":
        return cast(scope.expr(term.args[0]), REAL)
    if op == "to_int":
        return method(scope.expr(term.args[0]), "floor", INT, origin="")
    if op not in _OPERATORS:
        return None
    # `6 + j` matches no `j + 6` in a trigger. Z3 puts a numeral first too, but mostly 1 or a negative one.
    is_authors = op == "+" and len(term.args) == 2 and (value_of(term.args[0]) or 0) > 1
    is_authors = is_authors and unwrapped(term.args[1]).op not in "+-*" and value_of(term.args[1]) is None
    is_kept = is_authors or (scope.verbatim and term.free and term.args[1:])
    if op in "+-" and scope.sorts.of(term) == "Int" and not is_kept:
        return _sum(scope, term)
    result, *rest = (scope.value(arg) for arg in term.args)
    for operand in rest:
        result = arithmetic(result, _OPERATORS[op], operand)
    return result if rest else node(Form.PREFIX, result.type, "-", result)


def _bits(scope: Scope, term: Term, wanted: Type) -> Expr:
    """Both sides have one machine type, which is that of the cast around the operation if there is one."""
    operator, (left, *rest) = decode(term.op).name, (scope.value(arg) for arg in term.args)
    is_shift = operator in ("<<", ">>")
    types = [wanted, left.type, *(side.type for side in rest if not is_shift)]
    type_ = next((type_ for type_ in types if type_.is_integer and type_ not in (INT, NAT)), UNKNOWN)
    if type_ is UNKNOWN and scope.sst:
        raise Unwritable("bits of a number of no fixed width")
    left = coerced(left, type_)
    left = cast(left, type_) if left.origin == UNINFERRED else pinned(left, type_)
    if not rest:
        return node(Form.PREFIX, type_, "!", left)
    return node(Form.INFIX, type_, operator, left, rest[0] if is_shift else coerced(rest[0], type_))


def _cast(scope: Scope, term: Term) -> Expr:
    type_, operand = named_type(term), unwrapped(term.args[-1])
    if sense(operand) is Sense.BITS and operand not in scope.names:
        own = scope.value(operand.args[0]).type
        inner = _bits(scope, operand, UNKNOWN if own.is_integer and own not in (INT, NAT) else type_)
    else:
        inner = scope.value(term.args[-1])
    is_small = operand.op == "mod" and value_of(operand.args[1]) in _FITS_ANY_TYPE and type_.is_integer
    is_small |= inner.type is LITERAL and type_.is_integer and type_.holds(int(inner.label))
    is_needless = not scope.verbatim and (is_small or (type_ == NAT and inner.args and is_natural(inner)))
    return inner if is_needless or inner.type == type_ else cast(inner, type_)


def as_it_stands(scope: Scope, term: Term) -> Expr:
    """A sum is not collected where it is a trigger: `i + 0` matches only `i + 0`."""
    if (bare := unwrapped(term)).op in ("+", "-") and len(bare.args) == 2 and term not in scope.names:
        return arithmetic(scope.value(bare.args[0]), bare.op, scope.value(bare.args[1]))
    return scope.value(term)


def _sum(scope: Scope, term: Term) -> Expr:
    """Z3 writes `i - 1` as `-1 + i`, and naming leaves `i - 1 + 1`. Collect the terms first."""
    factors: dict[Expr, int] = {}
    constant = 0
    todo = [(term, 1)]
    while todo:
        part, factor = todo.pop()
        part = part if part in scope.names else unwrapped(part)
        if (number := value_of(part)) is not None:
            constant += factor * number
        elif part.op == "*" and len(part.args) == 2 and value_of(part.args[0]) == -1:
            todo.append((part.args[1], -factor))
        elif part.op in ("+", "-"):
            first = -factor if part.op == "-" and len(part.args) == 1 else factor
            rest = [(arg, factor if part.op == "+" else -factor) for arg in part.args[1:]]
            todo += [(part.args[0], first), *rest][::-1]
        else:
            is_beyond = sense(part) is Sense.BEYOND  # one more than the `MAX` that is written for it
            operand = _extreme(named_type(part), "MAX") if is_beyond else scope.value(part)
            constant += factor * is_beyond
            if operand.type is LITERAL:  # as `(2 - 1) as nat` is written
                constant += factor * int(operand.label)
            else:
                factors[operand] = factors.get(operand, 0) + factor
    signed = [
        (factor > 0, operand if abs(factor) == 1 else arithmetic(integer(abs(factor)), "*", operand))
        for operand, factor in factors.items()
        if factor
    ]
    if constant or not signed:
        signed.append((constant > 0, integer(abs(constant))) if signed else (True, integer(constant)))
    is_positive, result = signed.pop(next((n for n, (positive, _) in enumerate(signed) if positive), 0))
    if not is_positive:
        result = node(Form.PREFIX, INT, "-", coerced(result, INT) if result.origin == UNINFERRED else result)
    for is_positive, operand in signed:
        result = arithmetic(result, "+" if is_positive else "-", operand)
    return result
