"""Turn terms back into Verus expressions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from lift.chain.axioms import Axioms
from lift.render import calls, numbers
from lift.render.paths import Paths
from lift.render.syntax import (
    Expr,
    Level,
    Unsayable,
    atom,
    coerced,
    comparison,
    ends_with_cast,
    infix,
    integer,
    joined,
    value,
)
from lift.smt.sorts import Sorts
from lift.smt.terms import FALSE, TRUE, Binder, Term, Variable, conjuncts, subterms, value_of
from lift.verus.encoding import CURRENT, FUTURE, bound_type, is_typing, source_name, typing, unwrapped
from lift.verus.sst import Sst
from lift.verus.types import BOOL, INT, UNKNOWN, Type

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!="}
_SPARE_NAMES = ("k", "j", "m", "n", "p", "q")


class Variables(Protocol):
    """The program's variables at a place."""

    def variable(self, symbol: str, form: str) -> Expr | None:
        """`form` is "value", "current" or "final" (behind `&mut`), or "view" for a snapshot of the view."""

    def flag(self, condition: Term) -> Expr | None:
        """The ghost variable that stands for a branch's condition, if one does."""

    def is_taken(self, name: str) -> bool:
        """Whether a variable of this name is in scope."""

    def is_written(self, name: str) -> bool:
        """Whether the name occurs anywhere in the function."""


@dataclass
class Printer:
    variables: Variables
    paths: Paths
    sorts: Sorts
    axioms: Axioms
    sst: Sst | None
    #: Bound variables, Skolem terms and abbreviations.
    names: dict[Term, Expr] = field(default_factory=dict)
    #: Terms to mark as triggers, where they first occur.
    marks: set[Term] = field(default_factory=set)
    #: Inside a closure, arithmetic keeps its shape: Verus tells closures apart by it.
    verbatim: bool = False

    def text(self, term: Term) -> str:
        return value(self.expr(term)).text

    def argument(self, term: Term, wanted: Type) -> Expr:
        return coerced(self.expr(term, wanted), wanted)

    def expr(self, term: Term, wanted: Type = UNKNOWN) -> Expr:
        """`wanted` types what cannot be typed from inside: closures and constructors."""
        while term not in self.names and term is not unwrapped(term):
            term = term.args[0]
        if term in self.names:
            return self.names[term]
        if flag := self.variables.flag(term):
            return flag
        if term in self.marks:
            self.marks.remove(term)
            inner = self.expr(term, wanted)
            return Expr(f"#[trigger] {inner.at(Level.ATOM)}", Level.PREFIX, inner.type)
        if isinstance(term, Binder):
            return self.quantifier(term)
        if (number := value_of(term)) is not None:
            return integer(number)
        found = self._logic(term, wanted) or numbers.spell(self, term) or calls.spell(self, term, wanted)
        found = found or self.place(term)
        if found is None:
            raise Unsayable(term.op)
        return found

    def place(self, term: Term, *, view: bool = False) -> Expr | None:
        """A variable, or what a `&mut` variable points to. With `view`, only a snapshot of its view."""
        term = unwrapped(term)
        form = {CURRENT: "current", FUTURE: "final"}.get(term.op, "value")
        symbol = term if form == "value" else unwrapped(term.args[0])
        if symbol.args or symbol in self.names or (view and form == "final"):
            return None
        return self.variables.variable(symbol.op, "view" if view else form)

    def _logic(self, term: Term, wanted: Type) -> Expr | None:
        op, args = term.op, term.args
        if op in ("true", "false"):
            return atom(op, BOOL)
        if op == "and":
            return self.conjunction(conjuncts(term))
        if op == "or":
            return joined([self.expr(arg) for arg in args], "||")
        if op == "=>":
            premise = [part for part in conjuncts(args[0]) if not _is_given(part)]
            conclusion = value(self.expr(args[1]))
            return (
                infix(self.conjunction(premise), "==>", conclusion, Level.IMPLIES, BOOL)
                if premise
                else conclusion
            )
        if op == "not":
            return self._negation(args[0])
        if op == "=" or op == "xor":
            return self._equality(args[0], "==" if op == "=" else "!=", args[1])
        if op in _OPPOSITE:
            return comparison(self.expr(args[0]), op, self.expr(args[1]))
        if op == "ext_eq":
            return self._equality(args[2], "=~~=" if args[0] is TRUE else "=~=", args[3])
        if op == "ite":
            then, otherwise = (value(self.expr(arg, wanted)) for arg in args[1:])
            type_ = INT if then.type != otherwise.type and self.sorts.of(term) == "Int" else then.type
            type_ = wanted if type_.name == "literal" and wanted.is_integer else type_
            sides = [coerced(side, type_).text for side in (then, otherwise)]
            if type_.name == "literal" or (type_ is INT and then.type.name == "literal"):
                sides[0], type_ = f"{sides[0]}int", INT
            return Expr(f"if {self.text(args[0])} {{ {sides[0]} }} else {{ {sides[1]} }}", Level.OPEN, type_)
        return None

    def _equality(self, left: Term, operator: str, right: Term) -> Expr:
        for constant, other in ((left, right), (right, left)):
            if operator == "==" and unwrapped(constant) in (TRUE, FALSE) and not self.verbatim:
                return self.expr(other) if unwrapped(constant) is TRUE else self._negation(other)
        first = self.expr(left)
        second = self.expr(right, first.type.bare)
        if (
            operator == "=="
            and BOOL in (first.type, second.type)
            and min(first.level, second.level) <= Level.COMPARE
        ):
            return infix(value(first), "<==>", value(second), Level.IFF, BOOL)
        return comparison(first, operator, second)

    def _negation(self, term: Term) -> Expr:
        inner = unwrapped(term)
        if inner.op == "=" and not (self.verbatim and self.sorts.of(inner.args[0]) == "Bool"):
            return self._equality(inner.args[0], "!=", inner.args[1])
        if inner.op in _OPPOSITE and inner.op != "=" and not self.verbatim:
            return comparison(self.expr(inner.args[0]), _OPPOSITE[inner.op], self.expr(inner.args[1]))
        if inner.op == "not" and not self.verbatim:
            return self.expr(inner.args[0])
        return Expr(f"!{value(self.expr(term)).at(Level.PREFIX)}", Level.PREFIX, BOOL)

    def conjunction(self, parts: Sequence[Term]) -> Expr:
        """Join with `&&`, and chain `a <= b && b < c` as `a <= b < c`."""
        written: list[Expr] = []
        previous = TRUE
        for part in (part for part in parts if not _is_given(part)):
            rising = previous.op in ("<", "<=") and part.op in ("<", "<=")
            middle = self.expr(part.args[0]) if rising and previous.args[1] is part.args[0] else None
            if middle and not ends_with_cast(value(middle).text):
                last = comparison(middle, part.op, self.expr(part.args[1])).text
                tail = last[last.index(f" {part.op} ", len(middle.text) - 1) :]
                written[-1] = Expr(written[-1].text + tail, Level.COMPARE, BOOL)
            else:
                written.append(self.expr(part))
            previous = part
        # That a tuple or a struct matches its pattern is written `true`.
        kept = [expr for expr in written if self.verbatim or expr.text != "true"]
        return joined(kept or [atom("true", BOOL)], "&&")

    def bind(self, terms: Sequence[Term], names: Sequence[str], types: Sequence[Type]) -> str:
        """Give terms names that nothing else has, and return their declarations."""
        declared = []
        for term, name, type_ in zip(terms, names, types, strict=True):
            used = {expr.text for other, expr in self.names.items() if other is not term}
            options = (name, *_SPARE_NAMES, *(f"{name}{n}" for n in range(2, 100)))
            free = next(
                o for o in options if o not in used and o.isidentifier() and not self.variables.is_taken(o)
            )
            self.names[term] = atom(free, type_)
            declared.append(
                free if type_ is UNKNOWN and self.sst is None else f"{free}: {self.paths.type(type_)}"
            )
        return ", ".join(declared)

    def bind_like(self, quantifier: Binder, terms: Sequence[Term]) -> str:
        """Bind terms as the variables of a quantifier."""
        types = [self.type_of(quantifier, bound) for bound in quantifier.variables]
        names = [
            "k" if quantifier.qid.startswith("user_vstd") else source_name(v.op) for v in quantifier.variables
        ]
        return self.bind(terms, names, types)

    def type_of(self, quantifier: Binder, bound: Variable) -> Type:
        type_ = bound_type(quantifier, bound)
        if type_ is UNKNOWN:
            return {"Int": INT, "Bool": BOOL}.get(bound.sort, UNKNOWN)
        return self.sst.resolve(type_) if self.sst else type_

    def lemma_call(self, qid: str, values: tuple[Term, ...]) -> Expr:
        """A call to the broadcast lemma that a quantifier states."""
        path = self.axioms.lemma(qid)
        if path is None:
            raise Unsayable(qid)
        return calls.call(self, path, values)

    def quantifier(self, term: Binder, keyword: str = "") -> Expr:
        outer = dict(self.names)
        declared = self.bind_like(term, term.variables)
        triggers = self.triggers(term.patterns, [term.body])
        body = self.text(term.body)
        result = self.names[term.variables[0]].type if keyword else BOOL
        self.names = outer
        return Expr(f"{keyword or term.op}|{declared}| {triggers}{body}", Level.OPEN, result)

    def triggers(self, triggers: Sequence[Sequence[Term]], body: Sequence[Term]) -> str:
        """Arrange to mark one trigger where it stands. Several, or one not in the body, go ahead of it."""
        if len(triggers) == 1 and set(triggers[0]) <= set(subterms(*body)):
            trial = self.with_names({})
            trial.marks = set(triggers[0])
            for part in body:
                trial.expr(part)
            if not trial.marks:  # a shorter spelling may swallow a term
                self.marks |= set(triggers[0])
                return ""
        return "".join(
            f"#![trigger {', '.join(self.expr(term).text for term in terms)}] " for terms in triggers
        )

    def with_names(self, names: Mapping[Term, Expr]) -> "Printer":
        return Printer(self.variables, self.paths, self.sorts, self.axioms, self.sst, {**self.names, **names})


def _is_given(formula: Term) -> bool:
    """Whether a formula only repeats what Rust's types say."""
    typed = typing(formula)
    if typed and typed[1].is_integer and typed[1] != INT:
        return bool(unwrapped(typed[0]).free) and not unwrapped(typed[0]).args
    return is_typing(formula)
