"""Expressions as text, with the parentheses that they need and no more."""

import re
from collections.abc import Sequence
from functools import lru_cache

from lift.chain.expressions import Expr, Form, Level
from lift.smt.terms import fold

#: Operators of these levels do not associate, so each side binds more tightly.
_STRICT = (Level.IFF, Level.COMPARE, Level.BITS)
#: Verus reads `!has` and `!is` as operators, wherever they stand.
_NEGATED_OPERATOR = re.compile(r"(has|is)\b")


@lru_cache(maxsize=16_384)
def text(expr: Expr, level: Level = Level.OPEN) -> str:
    """The text of an expression that stands where it must bind at least so tightly."""
    return _at(expr, fold(expr, _spell), level)


def _at(expr: Expr, spelled: str, level: int) -> str:
    return spelled if expr.level >= level else f"({spelled})"


def _spell(expr: Expr, args: Sequence[str]) -> str:
    def at(index: int, level: int) -> str:
        return _at(expr.args[index], args[index], level)

    label, rest = expr.label, ", ".join(args[1:])
    match expr.form:
        case Form.CALL if args[0].endswith("!"):
            return f"{args[0]}[{' => '.join(args[1:])}]"
        case Form.CALL:  # `(s.f)(x)` calls a field, and `s.f(x)` a method
            return f"({args[0]})({rest})" if expr.args[0].args else f"{args[0]}({rest})"
        case Form.METHOD:
            return f"{at(0, Level.ATOM)}.{label}({rest})"
        case Form.POSTFIX:
            return at(0, Level.ATOM) + label
        case Form.INDEX:
            return f"{at(0, Level.ATOM)}[{rest}]"
        case Form.PREFIX if label == "!" and _NEGATED_OPERATOR.match(args[0]):
            return f"!({args[0]})"
        case Form.PREFIX:
            return label + at(0, Level.ATOM if label == "-" else Level.PREFIX)
        case Form.MARKED:
            return f"#[trigger] {at(0, Level.ATOM)}"
        case Form.CAST:
            return f"{at(0, Level.CAST)} as {expr.type.name}"
        case Form.IS:
            return f"{at(0, Level.ATOM)} is {label}"
        case Form.INFIX | Form.CHAIN:
            operators = label.split() if expr.form is Form.CHAIN else [label] * (len(args) - 1)
            operands = [at(index, _operand_level(expr, index)) for index in range(len(args))]
            for index, operator in enumerate(operators):
                is_bare = operands[index] is args[index]
                if operator in ("<", "<<") and is_bare and _ends_with_cast(expr.args[index]):
                    operands[index] = f"({args[index]})"  # or `<` would open the generics of the type
                operands[index] += f" {operator}"
            return " ".join(operands)
        case Form.IF:
            otherwise = args[2] if expr.args[2].form is Form.IF else f"{{ {args[2]} }}"
            return f"if {at(0, Level.IFF)} {{ {args[1]} }} else {otherwise}"
        case Form.TUPLE:
            return f"({', '.join(args)}{',' * (len(args) == 1)})"
        case Form.ARRAY:
            return f"[{', '.join(args)}]"
        case Form.STRUCT:  # in parentheses, or its brace could be taken for that of an `if`
            return f"({label} {{ {', '.join(args)} }})"
        case Form.NAMED:
            is_shorthand = expr.args[0].form is Form.PATH and args[0] == args[1]  # `Point { x, y }`
            return args[0] if is_shorthand else ": ".join(args)
        case Form.TRIGGER:
            return f"#![trigger {', '.join(args)}]"
        case Form.BINDER:
            return f"{binder_head(expr, args)} {args[-1]}"
    return label


def binder_head(binder: Expr, args: Sequence[str]) -> str:
    """`forall|k: int| #![trigger a[k]]`, from the text of the binder's arguments."""
    count = sum(arg.form is Form.NAMED for arg in binder.args)
    return " ".join([f"{binder.label}|{', '.join(args[:count])}|", *args[count : len(binder.args) - 1]])


def _operand_level(expr: Expr, index: int) -> int:
    level = expr.level
    if level is Level.OR:  # `&&` inside `||` needs no parentheses, but reads better with them
        return Level.COMPARE
    if level is Level.BITS and index == 0 and expr.args[0].label == expr.label:  # `x >> 7 >> 7`
        return level
    if level in _STRICT:
        return Level.SUM if level >= Level.COMPARE else level + 1
    associates = level is Level.AND or (index > 0 if level is Level.IMPLIES else index == 0)
    return level if associates else level + 1


def _ends_with_cast(expr: Expr) -> bool:
    while expr.form is Form.INFIX and expr.args[-1].level >= _operand_level(expr, 1):
        expr = expr.args[-1]
    return expr.form is Form.CAST
