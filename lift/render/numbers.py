"""Arithmetic, casts and ranges."""

from typing import TYPE_CHECKING

from lift.render.syntax import (
    LITERAL,
    Expr,
    Level,
    arithmetic,
    atom,
    cast,
    coerced,
    comparison,
    infix,
    integer,
    value,
)
from lift.smt.terms import FALSE, Term, value_of
from lift.verus.encoding import CLIPS, typing, unwrapped
from lift.verus.types import BOOL, INT, NAT, Type, integer_type

if TYPE_CHECKING:
    from lift.render.expressions import Printer

_PRODUCTS = {"*": "*", "Mul": "*", "div": "/", "EucDiv": "/", "mod": "%", "EucMod": "%"}
_BITS = {"bitand": "&", "bitor": "|", "bitxor": "^", "bitshl": "<<", "bitshr": ">>"}
OPERATORS = frozenset(
    [*_PRODUCTS, *_BITS, *CLIPS, "+", "-", "bitnot", "uHi", "iHi", "iLo", "SZ", "uInv", "iInv", "has_type"]
)


def spell(printer: "Printer", term: Term) -> Expr | None:
    op, args = term.op, term.args
    if op in ("+", "-"):
        return _sum(printer, term)
    if op in _PRODUCTS:
        result = printer.expr(args[0])
        for arg in args[1:]:
            result = arithmetic(result, _PRODUCTS[op], printer.expr(arg))
        return result
    if op in _BITS:
        left, right = (value(printer.expr(arg)) for arg in args)
        type_ = right.type if left.type is LITERAL and op not in ("bitshl", "bitshr") else left.type
        return infix(left, _BITS[op], right if "sh" in op else coerced(right, type_), Level.BITS, type_)
    if op == "bitnot":
        inner = value(printer.expr(args[0]))
        return Expr(f"!{inner.at(Level.PREFIX)}", Level.PREFIX, inner.type)
    if op in CLIPS:
        return _clip(printer, term)
    if op in ("uHi", "iHi", "iLo"):
        type_ = integer_type(op != "uHi", args[0])
        bound = atom(f"{type_.name}::{'MIN' if op == 'iLo' else 'MAX'}", type_)
        return bound if op == "iLo" else arithmetic(bound, "+", integer(1))
    if op == "SZ":
        return atom("usize::BITS", Type("u32"))
    if (typed := typing(term)) and typed[1].is_integer and typed[1] != INT:
        return _range(printer.expr(typed[0]), typed[1])
    if op == "check_decrease_height" and args[2] is FALSE:
        now, before = (value(printer.expr(arg)) for arg in args[:2])
        if now.type.is_integer and before.type.is_integer:
            return Expr(f"0 <= {comparison(now, '<', before).text}", Level.COMPARE, BOOL)
    return None


def _range(subject: Expr, type_: Type) -> Expr:
    if type_ == NAT:
        return comparison(integer(0), "<=", subject)
    low = "0" if type_.name.startswith("u") else f"{type_.name}::MIN"
    return Expr(f"{low} <= {comparison(subject, '<=', atom(f'{type_.name}::MAX')).text}", Level.COMPARE, BOOL)


def _clip(printer: "Printer", term: Term) -> Expr:
    special = {"nClip": NAT, "charClip": Type("char")}
    type_ = special.get(term.op) or integer_type(term.op == "iClip", term.args[0])
    inner = value(printer.expr(term.args[-1]))
    if inner.type is LITERAL and unwrapped(term.args[-1]).op in _BITS:
        return Expr(inner.text.replace(" ", f"{type_.name} ", 1), inner.level, type_)  # `1u64 << n`
    remainder = unwrapped(term.args[-1])
    if remainder.op == "mod" and 0 < (value_of(remainder.args[1]) or 0) < 128 and not printer.verbatim:
        return inner  # it fits every integer type
    if type_ == NAT and inner.natural and not printer.verbatim:
        return inner
    return inner if inner.type == type_ else cast(inner, type_)


def _sum(printer: "Printer", term: Term) -> Expr:
    """Z3 writes `i - 1` as `-1 + i`, and naming leaves `i - 1 + 1`. Collect the terms first."""
    if printer.verbatim and term.free and len(term.args) == 2:
        return arithmetic(printer.expr(term.args[0]), term.op, printer.expr(term.args[1]))
    factors: dict[Term, int] = {}
    constant = 0
    todo = [(term, 1)]
    while todo:
        part, factor = todo.pop()
        part = part if part in printer.names else unwrapped(part)
        if part in printer.names or (part.op not in ("+", "-", "*", "uHi", "iHi") and value_of(part) is None):
            factors[part] = factors.get(part, 0) + factor
        elif (number := value_of(part)) is not None:
            constant += factor * number
        elif part.op == "*" and len(part.args) == 2 and value_of(part.args[0]) == -1:
            todo.append((part.args[1], -factor))
        elif part.op in ("+", "-"):
            first = -factor if part.op == "-" and len(part.args) == 1 else factor
            rest = [(arg, factor if part.op == "+" else -factor) for arg in part.args[1:]]
            todo += [(part.args[0], first), *rest][::-1]
        else:
            constant += factor * (part.op != "*")  # `uHi` is one more than the `MAX` that is written for it
            factors[part] = factors.get(part, 0) + factor
    signed = [(factor > 0, _scaled(printer, part, abs(factor))) for part, factor in factors.items() if factor]
    if constant or not signed:
        signed.append((True, integer(constant)) if not signed else (constant > 0, integer(abs(constant))))
    lead = next((index for index, (positive, _) in enumerate(signed) if positive), 0)
    positive, result = signed.pop(lead)
    if not positive:
        result = Expr(f"-{value(result).at(Level.ATOM)}", Level.PREFIX, INT)
    for positive, operand in signed:
        result = arithmetic(result, "+" if positive else "-", operand)
    return result


def _scaled(printer: "Printer", term: Term, factor: int) -> Expr:
    if term.op in ("uHi", "iHi"):
        type_ = integer_type(term.op == "iHi", term.args[0])
        written = atom(f"{type_.name}::MAX", type_)
    else:
        written = printer.expr(term)
    return written if factor == 1 else arithmetic(integer(factor), "*", written)
