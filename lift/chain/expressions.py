"""The tree of Verus expressions. Each has a Rust type, and none has text until it is printed.

Equal expressions are the same object, so `is` tells whether two read the same.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from weakref import WeakValueDictionary

from lift.smt.terms import fold, subterms
from lift.verus.types import BOOL, Type


class Form(Enum):
    """The comments say what an expression's `label` and `args` are."""

    LITERAL = auto()  # its spelling
    VARIABLE = auto()  # its name
    PATH = auto()  # the path of a constant, a function or a variant, as its place can write it
    CALL = auto()  # the callee, and the arguments
    METHOD = auto()  # the name; the receiver, and the arguments
    POSTFIX = auto()  # `.x`, `->Some_0` or `@`; the subject
    INDEX = auto()  # the subject, and the index
    PREFIX = auto()  # the operator; the operand
    INFIX = auto()  # the operator; two or more operands
    CHAIN = auto()  # the operators of `a <= b < c`, with spaces between; the operands
    CAST = auto()  # the operand
    IS = auto()  # the variant; the subject
    IF = auto()  # the condition, and the two values
    TUPLE = auto()  # the fields
    ARRAY = auto()  # the elements
    STRUCT = auto()  # the path; a `NAMED` for each field
    NAMED = auto()  # a field's name or a variable's; the field's value, or the variable's type as a `PATH`
    BINDER = auto()  # the keyword, which a closure lacks; each variable as `NAMED`, each `TRIGGER`, the body
    TRIGGER = auto()  # the terms of `#![trigger ...]`
    MARKED = auto()  # the term of `#[trigger]`


class Level(IntEnum):
    """How tightly an expression binds."""

    OPEN = auto()
    IFF = auto()
    IMPLIES = auto()
    OR = auto()
    AND = auto()
    COMPARE = auto()
    BITS = auto()
    SUM = auto()
    PRODUCT = auto()
    CAST = auto()
    PREFIX = auto()
    ATOM = auto()


_OPERATORS = {
    Level.OPEN: "implies",
    Level.IFF: "<==>",
    Level.IMPLIES: "==>",
    Level.OR: "||",
    Level.AND: "&&",
    Level.COMPARE: "== != < <= > >= =~= =~~=",
    Level.BITS: "& | ^ << >>",
    Level.SUM: "+ -",
    Level.PRODUCT: "* / %",
}
LEVELS = {operator: level for level, operators in _OPERATORS.items() for operator in operators.split()}
_FORMS = {Form.BINDER: Level.OPEN, Form.IF: Level.OPEN, Form.CHAIN: Level.COMPARE, Form.IS: Level.COMPARE}
_FORMS |= {Form.CAST: Level.CAST, Form.PREFIX: Level.PREFIX, Form.MARKED: Level.PREFIX}
#: About how many characters a form takes besides its label and its arguments: in all, and for each argument.
_PUNCTUATION = {Form.CALL: (-2, 2), Form.METHOD: (-1, 2), Form.INDEX: (2, 0), Form.CAST: (7, 0)}
_PUNCTUATION |= {Form.POSTFIX: (0, 0), Form.PREFIX: (0, 0), Form.INFIX: (-2, 2), Form.IF: (16, 0)}

BOUND = "bound"
"""The `origin` of a variable that a quantifier, a closure or a step declares."""


@dataclass(frozen=True, eq=False)
class Expr:
    form: Form
    type: Type
    label: str
    args: tuple["Expr", ...]
    #: What a variable or a call stands for, where a later pass needs to know.
    origin: Hashable
    #: About how many characters it takes, with all that it shares written out.
    size: int

    @property
    def level(self) -> Level:
        return LEVELS[self.label] if self.form is Form.INFIX else _FORMS.get(self.form, Level.ATOM)

    def with_args(self, args: Sequence["Expr"]) -> "Expr":
        return (
            self
            if tuple(args) == self.args
            else node(self.form, self.type, self.label, *args, origin=self.origin)
        )


_all: WeakValueDictionary[tuple[object, ...], Expr] = WeakValueDictionary()


def node(form: Form, type_: Type, label: str, *args: Expr, origin: Hashable = None) -> Expr:
    key = form, type_, label, args, origin
    if (found := _all.get(key)) is None:
        fixed, each = _PUNCTUATION.get(form, (0, 2))
        size = len(label) + fixed + sum(arg.size + each for arg in args)
        found = _all[key] = Expr(*key, size)
    return found


def literal(truth: bool) -> Expr:
    return node(Form.LITERAL, BOOL, str(truth).lower())


def is_closed(expr: Expr) -> bool:
    """Whether it declares every bound variable that it mentions."""
    parts = list(subterms(expr))
    declared = {part.args[0] for part in parts if part.form is Form.NAMED}
    return declared.issuperset(part for part in parts if part.origin == BOUND)


def has_quantifier(expr: Expr) -> bool:
    """Outside its closures and choices, which are values."""
    parts = subterms(expr, children=lambda part: () if part.form is Form.BINDER else part.args)
    return any(part.form is Form.BINDER and part.type == BOOL and part.label != "choose" for part in parts)


def replaced(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    return fold(expr, Expr.with_args, dict(values))
