"""Read the expressions of an SST log as trees in which every variable is one object."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lift.smt.sexpr import Sexpr
from lift.verus.encoding.symbols import TEMPORARY, TUPLE
from lift.verus.spans import LogSpan
from lift.verus.sst import fields, span_of
from lift.verus.types import UNKNOWN, Type, sst_type, unquote

#: The operator of an expression that cannot be worked out.
OPAQUE = "opaque"
_WORD_BITS = 64
_TRANSPARENT = frozenset(
    {"Trigger", "CoerceMode", "MustBeFinalized", "MustBeElaborated", "CastToInteger"}
    | {"Box", "Unbox", "CustomErr", "ProofNote"}
)
#: What follows a variable's name where it is bound, by how the log tells it from its namesakes.
_SUFFIXES = {"VirExprNoNumber": "$", "VirParam": "!", "NoBodyParam": "!", "VirSubst": "$$", "RustcId": "~"}
_SUFFIXES |= {"VirParamRecursion": "!$", "VirTemp": "", "AirLocal": ""}


@dataclass(frozen=True, eq=False)
class Expr:
    """`op` is one of the log's operators, such as `Add`, or a form whose `detail` is:

    const: the value. var: its name. call: the path. build, is: the variant. field: the variant and the
    field's name. let, lambda, forall, exists, choose: the variables.
    """

    op: str
    args: tuple["Expr", ...] = ()
    detail: Any = None
    #: That of a variable or a cast, and the datatype of `build` and `field`.
    type: Type = UNKNOWN


def variable(name: str, type_: Type) -> Expr:
    return Expr("var", detail=name, type=type_)


def parts(*roots: Expr) -> Iterator[Expr]:
    """Yield each expression inside some, and those themselves, once."""
    seen, waiting = set[Expr](), list(reversed(roots))
    while waiting:
        if (expr := waiting.pop()) not in seen:
            seen.add(expr)
            yield expr
            waiting += reversed(expr.args)


def substituted(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Return an expression with others in the place of some variables."""
    if expr in values:
        return values[expr]
    args = tuple(substituted(arg, values) for arg in expr.args)
    return expr if args == expr.args else replace(expr, args=args)


def bound_name(ident: Sexpr) -> str:
    """Return the name by which a binder of the log introduces a `VarIdent`."""
    name, kind, rest = unquote(ident[1]), str(ident[2][1]), ident[2][2:]
    if kind == "VirRenumbered":
        return f"{name}${fields(ident[2])['id']}"
    return name + _SUFFIXES.get(kind, "?") + "".join(map(str, rest))


class Reader:
    def __init__(self, is_escaped: Callable[[LogSpan | None], bool]) -> None:
        """The log prints `'a'` and `'\\n'` alike, so `is_escaped` says which a literal's source has."""
        self._is_escaped = is_escaped

    def read(self, node: Sexpr, scope: Mapping[str, Expr]) -> Expr:
        """Read an expression `(@@ span form type)`. `scope` has its free variables by `bound_name`."""

        def each(*nodes: Sexpr) -> tuple[Expr, ...]:
            return tuple(self.read(inner, scope) for inner in nodes)

        match node[2][1:]:
            case ["Const", constant]:
                return self._constant(constant, node)
            case ["Var", ident] | ["VarAt", ident, _]:
                return scope.get(bound_name(ident)) or Expr(OPAQUE)
            case ["Call", [_, "Fun", [_, _, path], resolved], _, list(args)]:
                return Expr("call", each(*args), path if resolved == "None" else resolved[1][2])
            case ["Call", [_, "Recursive", [_, _, path]], _, list(args)]:
                return Expr("call", each(*args[:-1]), path)  # The last argument is fuel.
            case ["StaticVar", [_, _, path]]:
                return Expr("call", (), path)
            case ["CallLambda", function, list(args)]:
                return Expr("apply", each(function, *args))
            case ["Ctor", datatype, variant, list(given)]:
                names = tuple(str(field[1]) for field in given)
                values = each(*(field[2] for field in given))
                return Expr("build", values, (_variant(variant), names), _datatype(datatype))
            case ["ArrayLiteral", list(elements)]:
                return Expr("array", each(*elements))
            case ["If", condition, then, otherwise]:
                return Expr("if", each(condition, then, otherwise))
            case ["WithTriggers", _, inner]:
                return self.read(inner, scope)
            case ["Unary" | "UnaryOpr", operator, inner]:
                return _unary(operator, self.read(inner, scope), inner, node)
            case ["Binary" | "BinaryOpr", operator, left, right]:
                is_nested = operator[1] in ("Inequality", "Arith", "Bitwise")
                name = str(operator[2][1] if is_nested else operator[1])
                return Expr(name, each(left, right), type=sst_type(node[3]) if name == "Shl" else UNKNOWN)
            case ["Bind", [_, _, binder], body]:
                return self._bound(binder, body, scope)
        return Expr(OPAQUE)

    def _constant(self, constant: Sexpr, node: Sexpr) -> Expr:
        match constant[1:]:
            case ["Bool", truth]:
                return Expr("const", detail=truth == "true")
            case ["Int", str(digits)]:
                return Expr("const", detail=int(digits))
            case ["Char", str(printed)]:
                inside = printed.removeprefix("char<").removesuffix(">")
                is_itself = len(inside) == 1 and not self._is_escaped(span_of(node))
                return Expr("const", detail=ord(inside) if is_itself else int(inside, 16))
            case ["StrSlice", str(text)] if text.startswith('"') and "/" not in text:  # `\` is read as `/`.
                return Expr("const", detail=tuple(map(ord, text[1:-1])))
        return Expr(OPAQUE)

    def _bound(self, binder: Sexpr, body: Sexpr, scope: Mapping[str, Expr]) -> Expr:
        inner = dict(scope)
        if binder[1] == "Let":
            values = {str(name): self.read(value, scope) for _, name, value in map(list, binder[2])}
            # Verus names the operands of `a <= b < c`, which would hide the bounds of a quantifier.
            kept = {n: variable(n, UNKNOWN) for n in values if values[n].args and not n.startswith(TEMPORARY)}
            found = self.read(body, inner | values | kept)
            args = (*(values[name] for name in kept), found)
            return Expr("let", args, tuple(kept.values())) if kept else found
        is_quantifier = binder[1] == "Quant"
        declared: Sequence[Sexpr] = binder[3] if is_quantifier else binder[2]
        own = {str(each[1]): variable(str(each[1]), sst_type(each[2])) for each in declared}
        nodes = (binder[4], body) if binder[1] == "Choose" else (body,)
        op = str(binder[2][0] if is_quantifier else binder[1]).lower()
        return Expr(op, tuple(self.read(node, inner | own) for node in nodes), tuple(own.values()))


def _unary(operator: Sexpr, operand: Expr, inner: Sexpr, node: Sexpr) -> Expr:
    match operator[1]:
        case name if name in _TRANSPARENT:
            return operand
        case "IsVariant":
            return Expr("is", (operand,), _variant(fields(operator)["variant"]))
        case "Field":
            found = fields(operator[2])
            detail = _variant(found["variant"]), unquote(found["field"])
            return Expr("field", (operand,), detail, _datatype(found["datatype"]))
        case "Clip":
            target = sst_type(["Typ", "Int", fields(operator)["range"]])
            # A cast out of range wraps only between fixed widths. Verus leaves any other unspecified.
            wraps = None not in (*sst_type(inner[3]).bare.bounds, *target.bounds)
            return Expr("cast", (operand,), wraps, target)
        case "BitNot":
            return Expr("BitNot", (operand,), type=sst_type(node[3]))
        case "IntegerTypeBound" if operator[2][1] == "ArchWordBits":
            return Expr("const", detail=_WORD_BITS)
        case "IntegerTypeBound":
            return Expr(str(operator[2][1]), (operand,))
    return Expr(str(operator[1]), (operand,))


def _variant(name: Sexpr) -> str:
    """Return a variant's name, which is empty for a tuple."""
    return "" if unquote(name).startswith(TUPLE) else unquote(name)


def _datatype(node: Sexpr) -> Type:
    return Type(str(node[2]) if node[1] == "Path" else "tuple")
