"""Build expressions by Rust's and Verus's rules of typing, with the casts that they need and no more."""

from collections.abc import Sequence

from lift.chain.expressions import Expr, Form, literal, node
from lift.smt.terms import subterms
from lift.verus.encoding.library import VIEW
from lift.verus.literals import EXTREMES, is_coded, spelled
from lift.verus.types import BOOL, CHAR, INT, NAT, REAL, UNKNOWN, UNSIZED, WRAPPERS, Type

LITERAL = Type("literal")
"""The type of a bare numeral, which takes the one that its place asks for. Elsewhere it must be `pinned`."""

UNINFERRED = "uninferred"
"""The `origin` of an integer variable whose type Rust may not know yet, which arithmetic on it needs."""

_OPEN = ("?", "projection")


class Unwritable(Exception):
    """A term has no counterpart in Verus, or none at this place."""


def path(text: str, type_: Type = UNKNOWN) -> Expr:
    return node(Form.PATH, type_, text)


def dereferenced(expr: Expr) -> Expr:
    return node(Form.PREFIX, expr.type.args[0], "*", expr)


def value(expr: Expr) -> Expr:
    """The value behind any references, boxes and ghost wrappers."""
    while expr.type.name in WRAPPERS:
        is_ghost = expr.type.name in ("Ghost", "Tracked")
        expr = node(Form.POSTFIX, expr.type.args[0], "@", _bare(expr)) if is_ghost else dereferenced(expr)
    return expr


def sized(expr: Expr) -> Expr:
    """A value that can be bound or compared, as a `str` or a slice can only behind a reference."""
    if (expr := value(expr)).type.name not in UNSIZED:
        return expr
    reference = Type("&", (expr.type,))
    is_dereferenced = expr.args and expr.args[0].type == reference
    return expr.args[0] if is_dereferenced else node(Form.PREFIX, reference, "&", expr)


def _bare(expr: Expr) -> Expr:
    while (expr.form, expr.label) == (Form.PREFIX, "*"):
        expr = expr.args[0]
    return expr


def receiver(expr: Expr) -> Expr:
    """What a method, a field or an index applies to. Rust follows references by itself."""
    return pinned(_bare(value(expr)))


def method(subject: Expr, name: str, type_: Type, *args: Expr, origin: str) -> Expr:
    """The `origin` of a call is the symbol of its function."""
    return node(Form.METHOD, type_, name, receiver(subject), *args, origin=origin)


def view(subject: Expr, type_: Type) -> Expr:
    return node(Form.POSTFIX, type_, "@", receiver(subject), origin=VIEW)


def integer(number: int) -> Expr:
    if number in EXTREMES:
        return path(EXTREMES[number], Type(EXTREMES[number].partition("::")[0]))
    numeral = node(Form.LITERAL, LITERAL, str(abs(number)))
    return numeral if number >= 0 else node(Form.PREFIX, INT, "-", numeral)


def pinned(expr: Expr, type_: Type = INT) -> Expr:
    """An expression that has its type wherever it stands."""
    type_ = type_.bare if type_.bare.is_integer else INT
    return node(Form.LITERAL, type_, expr.label + type_.name) if expr.type is LITERAL else expr


def is_number(type_: Type) -> bool:
    """Whether `as` takes the type to any other such."""
    return type_.is_integer or type_ in (LITERAL, CHAR)


def cast(expr: Expr, type_: Type) -> Expr:
    if not (is_number((expr := value(expr)).type) or expr.type.name in _OPEN):
        raise Unwritable(f"a cast of {expr.type.name}")
    return node(Form.CAST, type_, "", expr)


def coerced(expr: Expr, wanted: Type) -> Expr:
    """An expression as a value of the wanted type."""
    if wanted.name in _OPEN or expr.type == wanted:
        return expr
    if wanted.name in WRAPPERS:
        inner = coerced(expr, wanted.args[0])
        if wanted.name == "&":
            return node(Form.PREFIX, wanted, "&", inner)
        maker = wanted.name + "::new" * (wanted.name not in ("Ghost", "Tracked"))
        return node(Form.CALL, wanted, "", path(maker), inner)
    expr = value(expr)
    if expr.type is LITERAL and is_coded(wanted):
        if (text := spelled(int(expr.label), wanted)) is None:
            raise Unwritable(f"a number that is no {wanted.name}")
        return node(Form.LITERAL, wanted, text)
    _check_fit(expr.type, wanted)
    fits = wanted.holds(int(expr.label)) if expr.type is LITERAL else expr.type in (wanted, UNKNOWN)
    return cast(expr, wanted) if is_number(wanted) and not fits else expr


def _check_fit(one: Type, other: Type) -> None:
    """To Z3 a float is an integer, and all instances of a generic type are one sort."""
    if not (is_number(one) and is_number(other)) and _differ(one, other):
        raise Unwritable("a value of another type")


def _differ(one: Type, other: Type) -> bool:
    if one.name in _OPEN or other.name in _OPEN:
        return False
    return (one.name, one.label) != (other.name, other.label) or any(map(_differ, one.args, other.args))


def _operands(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    left, right = value(left), value(right)
    _check_fit(left.type, right.type)
    if not all(is_number(type_) or type_ == REAL or type_.name in _OPEN for type_ in (left.type, right.type)):
        raise Unwritable("arithmetic on what is no number")
    return left, right


def arithmetic(left: Expr, operator: str, right: Expr) -> Expr:
    left, right = (cast(side, INT) if side.type == CHAR else side for side in _operands(left, right))
    left = cast(left, INT) if left.origin == UNINFERRED else left
    if REAL in (left.type, right.type):
        return node(Form.INFIX, REAL, operator, left, right)
    if operator not in "/%":
        is_nat = operator != "-" and {left.type, right.type} <= {NAT, LITERAL} and right.origin != UNINFERRED
        return node(Form.INFIX, NAT if is_nat else INT, operator, left, right)
    if left.type is LITERAL or coerced(right, left.type) is not right:  # both sides must have one type
        left, right = pinned(coerced(left, INT)), coerced(right, INT)
    is_signed = operator == "/" and left.type.name.startswith("i")
    return node(Form.INFIX, INT if is_signed else left.type, operator, left, right)


def is_natural(expr: Expr) -> bool:
    """Whether an expression is a sum or product of values that cannot be negative."""

    def operands(part: Expr) -> Sequence[Expr]:
        return part.args if part.form is Form.INFIX and part.label in "+*" else ()

    types = (part.type for part in subterms(expr, children=operands) if not operands(part))
    return all(type_ is LITERAL or type_.bounds[0] == 0 for type_ in types)


def comparison(left: Expr, operator: str, right: Expr) -> Expr:
    left, right = _operands(left, right) if operator[0] in "<>" else (sized(left), sized(right))
    if LITERAL in (types := (left.type, right.type)) and (coded := {*filter(is_coded, types)} - {CHAR}):
        left, right = coerced(left, *coded), coerced(right, *coded)
    _check_fit(left.type, right.type)
    if CHAR in (left.type, right.type) and left.type != right.type:
        numeral = next((int(side.label) for side in (left, right) if side.type is LITERAL), -1)
        wanted = CHAR if 0 <= numeral < 0xD800 else INT
        left, right = coerced(left, wanted), coerced(right, wanted)
    return node(Form.INFIX, BOOL, operator, left, right)


def chained(first: Expr, second: Expr) -> Expr | None:
    """`a <= b < c`, if the two are comparisons that meet so."""
    operators = [*first.label.split(), second.label]
    is_rising = {first.form, second.form} <= {Form.INFIX, Form.CHAIN} and set(operators) <= {"<", "<="}
    if not is_rising or first.args[-1] is not second.args[0] or first.args[-1].form is Form.CAST:
        return None
    return node(Form.CHAIN, BOOL, " ".join(operators), *first.args, second.args[1])


def joined(parts: Sequence[Expr], operator: str) -> Expr:
    if len(parts) < 2:
        return value(parts[0]) if parts else literal(operator == "&&")
    flat = (each for part in map(value, parts) for each in (part.args if part.label == operator else [part]))
    return node(Form.INFIX, BOOL, operator, *flat)


def is_evident(expr: Expr) -> bool:
    """Whether a formula is true by its form, or is about numerals alone. To assert it says nothing."""
    if expr.form is Form.BINDER:
        return expr.label == "forall" and is_evident(expr.args[-1])
    if expr.form is not Form.INFIX:
        return expr is literal(True)
    if expr.label in ("&&", "||"):
        return (all if expr.label == "&&" else any)(map(is_evident, expr.args))
    left, right = expr.args
    if expr.label == "==>":
        return right in (left, *(left.args if left.label == "&&" else ())) or is_evident(right)
    if left.form is right.form is Form.LITERAL and left.type is right.type is LITERAL:
        difference = int(right.label) - int(left.label)
        strict = ("<", "<=", "!=") if difference > 0 else (">", ">=", "!=")
        return expr.label in (strict if difference else _REFLEXIVE)
    return left is right and expr.label in _REFLEXIVE


_REFLEXIVE = ("==", "<=", ">=", "=~=", "=~~=", "<==>")
