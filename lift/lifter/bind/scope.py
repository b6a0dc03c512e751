"""What decides which expression a term is: a place's variables and paths, and the names bound there."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Protocol

from lift.chain.expressions import BOUND, Expr, Form, node
from lift.lifter.bind.paths import Paths
from lift.lifter.bind.typing import Unwritable, coerced, is_number, path, pinned, value
from lift.smt.sorts import Sorts
from lift.smt.terms import Binder, Term
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.quantifiers import is_vstds
from lift.verus.encoding.symbols import CURRENT, FUTURE, decode, unwrapped
from lift.verus.encoding.types import bound_type
from lift.verus.sst import Sst
from lift.verus.types import BOOL, INT, REAL, UNKNOWN, UNSIZED, Type

_SPARE_NAMES = ("k", "j", "m", "n", "p", "q")


class Variables(Protocol):
    def variable(self, symbol: str, form: str) -> Expr | None:
        """`form` is "value", "current" or "final" (behind `&mut`), or "view" for a snapshot of the view."""

    def flag(self, condition: Term) -> Expr | None:
        """The ghost variable that stands for a branch's condition, if one does."""

    def is_taken(self, name: str) -> bool:
        """Whether a variable of this name is in scope."""


@dataclass(frozen=True)
class Scope:
    variables: Variables
    paths: Paths
    sorts: Sorts
    axioms: Axioms
    sst: Sst | None
    translate: Callable[["Scope", Term, Type, bool], Expr]
    #: Bound variables and Skolem terms.
    names: Mapping[Term, Expr] = field(default_factory=dict)
    #: Inside a closure, a term keeps its shape: Verus tells closures apart by it.
    verbatim: bool = False
    #: Whether that shape has `a <= b < c` as a chain.
    chains: bool = False
    #: Whether a step may speak of vstd's model of the standard library, as it does only to remove a leap.
    models: bool = False
    #: The casts by which a value of one machine type is passed as another that may not hold it, each with the
    #: value's term. To Z3 the value stays the same, so such an expression says the same only if it fits.
    narrowed: dict[Expr, Term] = field(default_factory=dict)
    _known: dict[tuple[Term, Type, bool], Expr | str] = field(default_factory=dict, init=False)
    _inner: dict[tuple[Term, ...], "Scope"] = field(default_factory=dict, init=False)

    def expr(self, term: Term, wanted: Type = UNKNOWN, told: bool = False) -> Expr:
        """`wanted` types closures and constructors, and `told` says that Rust knows it as well."""
        while term not in self.names and term is not unwrapped(term):
            term = term.args[0]
        key = term, wanted, told
        if key not in self._known:
            try:
                found = self.names.get(term) or self.variables.flag(term)
                self._known[key] = found or self.translate(self, term, wanted, told)
            except Unwritable as why:
                self._known[key] = str(why)
        if isinstance(known := self._known[key], str):
            raise Unwritable(known)
        return known

    def value(self, term: Term) -> Expr:
        return value(self.expr(term))

    def argument(self, term: Term, wanted: Type, told: bool = True) -> Expr:
        found = self.expr(term, wanted.bare, told)
        if is_number(wanted.bare) and found.type != wanted:
            own, found = found.type.bare, coerced(found, wanted.bare)
            if _may_not_fit(own, wanted.bare) and not term.free:
                self.narrowed[found] = unwrapped(term)
        return coerced(found if told else pinned(found, wanted), wanted)

    def variable(self, term: Term, *, view: bool = False) -> Expr | None:
        """A variable, or what a `&mut` variable points to. With `view`, only a snapshot of its view."""
        term = unwrapped(term)
        form = {CURRENT: "current", FUTURE: "final"}.get(term.op, "value")
        symbol = term if form == "value" else unwrapped(term.args[0])
        if symbol.args or symbol in self.names or (view and form == "final"):
            return None
        return self.variables.variable(symbol.op, "view" if view else form)

    def resolve(self, type_: Type) -> Type:
        return self.sst.resolve(type_) if self.sst else type_

    def binding(self, terms: Sequence[Term], hints: Sequence[str], types: Sequence[Type]) -> "Scope":
        """The scope in which some terms have names that nothing else has."""
        names = dict(self.names)
        for term, hint, type_ in zip(terms, hints, types, strict=True):
            used = {expr.label for other, expr in names.items() if other is not term}
            options = chain([hint], _SPARE_NAMES, (f"k{number}" for number in count(2)))
            name = next(o for o in options if o not in used and self._is_free(o))
            names[term] = node(Form.VARIABLE, type_, name, origin=BOUND)
        return replace(self, names=names)

    def _is_free(self, name: str) -> bool:
        is_taken = name == "self" or self.variables.is_taken(name) or self.paths.is_item(name)
        return name.isidentifier() and not is_taken

    def binding_like(self, quantifier: Binder, terms: Sequence[Term]) -> "Scope":
        """Bind terms as the variables of a quantifier."""
        if known := self._inner.get(key := (quantifier, *terms)):
            return known
        hints, types = [], []
        for variable in quantifier.variables:
            symbol, type_ = decode(variable.op), bound_type(quantifier, variable)
            is_ours = is_vstds(quantifier.qid) or symbol.generated
            hints.append(symbol.name if not is_ours else "k" if type_.is_integer or type_ is UNKNOWN else "x")
            by_sort = {"Int": INT, "Bool": BOOL, "Real": REAL}.get(variable.sort, UNKNOWN)
            type_ = Type("&", (type_,)) if type_.name in UNSIZED else type_
            types.append(by_sort if type_ is UNKNOWN else self.resolve(type_))
        return self._inner.setdefault(key, self.binding(terms, hints, types))

    def declaration(self, variable: Expr) -> Expr:
        """`k: int`. Only a log that came without its SST may leave a type out."""
        if variable.type is UNKNOWN and self.sst is None:
            return node(Form.NAMED, UNKNOWN, "", variable)
        return node(Form.NAMED, variable.type, "", variable, path(self.paths.type(variable.type)))


def _may_not_fit(given: Type, wanted: Type) -> bool:
    (low, high), is_fixed = given.bounds, wanted.bounds[1] is not None
    if low is None or high is None or given == wanted or not is_fixed:
        return False
    high = 2**64 - 1 if given.name.endswith("size") else high
    return not (wanted.holds(low) and wanted.holds(high))
