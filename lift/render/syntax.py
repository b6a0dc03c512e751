"""Verus expressions as text, with the casts and parentheses that they need and no more."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from lift.verus.types import BOOL, INT, NAT, UNKNOWN, WRAPPERS, Type


class Unsayable(Exception):
    """A term has no counterpart in Verus, or none at this place."""


class Level(IntEnum):
    """How tightly an expression binds."""

    OPEN = 0  # closures, quantifiers and `if`
    IFF = 1
    IMPLIES = 2
    OR = 3
    AND = 4
    COMPARE = 5
    BITS = 6
    SUM = 7
    PRODUCT = 8
    CAST = 9
    PREFIX = 10
    ATOM = 11


#: An integer literal takes the type that its place asks for.
LITERAL = Type("literal")


@dataclass(frozen=True)
class Expr:
    text: str
    level: Level
    type: Type
    #: For `*x`, the expression `x`, which a method call or a field can use as it is.
    receiver: str = ""
    #: For an integer variable, that Rust may not have inferred its type yet, which arithmetic on it needs.
    loose: bool = False
    #: For a sum or product, that none of its operands can be negative.
    natural: bool = False

    def at(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


def atom(text: str, type_: Type = UNKNOWN) -> Expr:
    return Expr(text, Level.ATOM, type_)


def dereferenced(expr: Expr) -> Expr:
    return Expr(
        f"*{expr.at(Level.PREFIX)}", Level.PREFIX, expr.type.args[0], expr.receiver or expr.at(Level.ATOM)
    )


def value(expr: Expr) -> Expr:
    """The value behind any references, boxes and ghost wrappers."""
    while expr.type.name in WRAPPERS:
        ghost = expr.type.name in ("Ghost", "Tracked")
        expr = (
            atom(f"{expr.receiver or expr.at(Level.ATOM)}@", expr.type.args[0])
            if ghost
            else dereferenced(expr)
        )
    return expr


def receiver(expr: Expr) -> str:
    inner = value(expr)
    if inner.type is LITERAL:
        return f"{inner.text}int"
    return inner.receiver or inner.at(Level.ATOM)


def cast(expr: Expr, type_: Type) -> Expr:
    return Expr(f"{value(expr).at(Level.CAST)} as {type_.name}", Level.CAST, type_)


def coerced(expr: Expr, wanted: Type) -> Expr:
    """An expression as an argument of the wanted type."""
    if wanted.name in ("?", "projection") or expr.type == wanted:
        return expr
    if wanted.name in WRAPPERS:
        inner = coerced(expr, wanted.args[0])
        if wanted.name == "&":
            return Expr(f"&{inner.at(Level.PREFIX)}", Level.PREFIX, wanted)
        return atom(
            f"{wanted.name}{'' if wanted.name in ('Ghost', 'Tracked') else '::new'}({inner.text})", wanted
        )
    expr = value(expr)
    _check_types(expr.type, wanted)
    if wanted.name == "char" and expr.type is LITERAL:
        return character(int(expr.text))
    numeric = wanted.is_integer or wanted.name == "char"
    return cast(expr, wanted) if numeric and expr.type not in (wanted, LITERAL, UNKNOWN) else expr


def _check_types(one: Type, other: Type) -> None:
    """To Z3 all instances of a generic type are one sort, so it may put one's `None` for another's."""
    if one.name == other.name and one.clashes(other):
        raise Unsayable("a value of another type")


def character(code: int) -> Expr:
    plain = 32 <= code < 127 and chr(code) not in "'\\"
    return atom(f"'{chr(code)}'" if plain else f"'\\u{{{code:x}}}'", Type("char"))


_BOUNDS = {
    bound: (f"{sign}{bits}", name)
    for bits in (16, 32, 64, 128)
    for sign, name, bound in (
        ("u", "MAX", 2**bits - 1),
        ("i", "MAX", 2 ** (bits - 1) - 1),
        ("i", "MIN", -(2 ** (bits - 1))),
    )
}


def integer(number: int) -> Expr:
    if number in _BOUNDS:
        return atom("::".join(_BOUNDS[number]), Type(_BOUNDS[number][0]))
    return atom(str(number), LITERAL) if number >= 0 else Expr(str(number), Level.PREFIX, INT)


def ends_with_cast(text: str) -> bool:
    return re.search(r" as \w+$", text) is not None


def infix(left: Expr, operator: str, right: Expr, level: Level, type_: Type) -> Expr:
    """A left-associative operator; comparisons, implications and bit operators do not associate."""
    strict = level in (Level.COMPARE, Level.IMPLIES, Level.IFF, Level.BITS)
    tighter = Level.SUM if level is Level.BITS else level + 1
    first = left.at(tighter if strict else level)
    if operator in ("<", "<<") and ends_with_cast(first):
        first = f"({first})"  # or `<` would open the generics of the type
    return Expr(f"{first} {operator} {right.at(level if level is Level.IMPLIES else tighter)}", level, type_)


def arithmetic(left: Expr, operator: str, right: Expr) -> Expr:
    unsigned = operator != "-" and all(is_natural(value(operand)) for operand in (left, right))
    left, right = (cast(e, INT) if e.type.name == "char" else e for e in (value(left), value(right)))
    left = cast(left, INT) if left.loose else left
    if operator in "/%":  # both sides must have one type
        if left.type is LITERAL or (right.type not in (left.type, LITERAL)):
            left, right = coerced(left, INT), coerced(right, INT)
        signed = operator == "/" and left.type.name.startswith("i")
        return infix(
            left, operator, right, Level.PRODUCT, INT if signed or left.type is LITERAL else left.type
        )
    natural = operator != "-" and {left.type, right.type} <= {NAT, LITERAL}
    result = infix(
        left, operator, right, Level.PRODUCT if operator == "*" else Level.SUM, NAT if natural else INT
    )
    return replace(result, natural=unsigned)


def is_natural(expr: Expr) -> bool:
    return expr.natural or expr.type in (NAT, LITERAL) or (expr.type.is_integer and expr.type.name[0] == "u")


def comparison(left: Expr, operator: str, right: Expr) -> Expr:
    left, right = value(left), value(right)
    _check_types(left.type, right.type)
    if "char" in (left.type.name, right.type.name) and left.type != right.type:
        wanted = Type("char") if LITERAL in (left.type, right.type) else INT
        left, right = coerced(left, wanted), coerced(right, wanted)
    return infix(left, operator, right, Level.COMPARE, BOOL)


def joined(parts: Sequence[Expr], operator: str) -> Expr:
    if len(parts) == 1:
        return parts[0]
    level = Level.AND if operator == "&&" else Level.OR
    # `&&` inside `||` needs no parentheses, but reads better with them.
    inner = level if operator == "&&" else Level.COMPARE
    return Expr(f" {operator} ".join(value(part).at(inner) for part in parts), level, BOOL)
