"""What one place can name: variables as they are, as `old(x)`, or through a ghost snapshot.

The planner asks here whether a term can be written, and what it costs a reader.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from lift.chain.expressions import Expr, Form, literal, node
from lift.chain.uses import Use
from lift.lifter.bind import calls, logic
from lift.lifter.bind.captures import Capture
from lift.lifter.bind.paths import Paths
from lift.lifter.bind.places import Place
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.typing import UNINFERRED, dereferenced, path, sized, view
from lift.smt.sorts import Sorts
from lift.smt.terms import Term, negate
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.library import VIEW, is_array_code, is_model_of_std
from lift.verus.encoding.ranges import ITERATOR
from lift.verus.encoding.symbols import CURRENT, FUTURE, Sense, decode
from lift.verus.obligations import Unit
from lift.verus.scopes.locals import Locals
from lift.verus.source import Block, Span, Statement
from lift.verus.source.bindings import PARAMETER, declaration, may_be_uninferred
from lift.verus.source.statements import matched_value
from lift.verus.sst import Sst
from lift.verus.types import BOOL, SEQ, UNKNOWN, Type

#: What a reader pays for an operator or a constant, by what it is. Boxes are invisible, but equal terms
#: should be spelled alike.
_COSTS = dict.fromkeys([Sense.BOX, Sense.UNBOX, Sense.COERCION], 1 / 64)
_COSTS |= dict.fromkeys([Sense.THEORY, Sense.ARITHMETIC, Sense.BITS, Sense.CAST, Sense.RANGE], 1.0)
_COSTS |= dict.fromkeys([Sense.LOWEST, Sense.BEYOND, Sense.WORD_SIZE, Sense.EXT_EQUAL, Sense.DECREASES], 1.0)
_COSTS |= dict.fromkeys(
    [Sense.FIELD, Sense.ARRAY, Sense.ARRAY_INDEX, Sense.CONST_PARAMETER, Sense.STRING, Sense.TYPING], 1.0
)
_OWN_COSTS = {CURRENT: 1 / 64, VIEW: 0.5, "ite": 4.0, FUTURE: 12.0}
_WAYS = {"": None, "iterator": None, "old": 2.0, "lent": 2.0}  # an iterator is given a name only to count
_WAYS |= {"capture": 16.0, "update": 4.0, "turn": 12.0}
_HEADER_NAMES = {"iterator": "iter", "update": "prev"}
_APPLICATIONS = (Sense.CALL, Sense.CLOSURE, Sense.APPLY, Sense.CHOOSE, Sense.CONSTRUCTOR, Sense.TEST)


@dataclass(frozen=True)
class Saved:
    """The `origin` of a variable that is to be declared as `let ghost name = value;` ahead of a statement."""

    symbol: str
    value: Expr
    block: Block
    statement: Statement
    #: For a flag, the branch or the operand that sets it. For the result of a call, the call. For a snapshot
    #: that each turn of a `while let` takes anew, the value that the loop matches on.
    branch: Block | Span | None = None
    #: Whether it is declared instead in the head of the statement's block: as the iterator of a `for` loop,
    #: or the old value of an atomic.
    is_header: bool = False
    is_result: bool = False

    @property
    def is_flag(self) -> bool:
        return not self.symbol


class Site:
    """Without a place, every variable is written as its name and version."""

    def __init__(
        self,
        place: Place | None,
        locals_: Locals | None,
        unit: Unit,
        paths: Paths,
        sorts: Sorts,
        axioms: Axioms,
        sst: Sst | None,
        models: bool = False,
        captures: Mapping[str, Capture] | None = None,
    ) -> None:
        self._captures = captures or {}
        self.place, self.locals, self.function = place, locals_, unit.path
        self.variables = locals_.by_symbol if locals_ else unit.locals
        self._scope = Scope(self, paths, sorts, axioms, sst, logic.translate, models=models)
        self._costs: dict[str, float | None] = {}
        self._raw: dict[str, str] = {}
        self._flags: dict[Term, Expr] = {}
        self._ways: dict[str, tuple[str, tuple[Block, Statement] | None]] = {}

    def scope(self, witnesses: tuple[Use, ...] = ()) -> Scope:
        """The scope in which the values of some uses have names."""
        scope = self._scope
        for use in witnesses:
            scope = scope.binding_like(use.quantifier, use.values)
        return scope

    @cached_property
    def result_name(self) -> str:
        assert self.locals is not None
        wanted = self.locals.layout.function.return_name or "result"
        options = (wanted, f"{wanted}_value", f"{wanted}_returned", f"{wanted}_at_exit")
        return next(
            name for name in options if not (self._is_visible(name) or self._scope.paths.is_item(name))
        )

    @cached_property
    def iterators(self) -> list[str]:
        """The symbols of the iterators of the `for` loops around the place."""
        symbols = (symbol for symbol, local in self.variables.items() if local.type.name == ITERATOR)
        return [symbol for symbol in symbols if self._way(symbol)[0] in ("name", "iterator")]

    def is_saved_integer(self, symbol: str) -> bool:
        local = self.variables.get(symbol)
        return local is not None and local.type.is_integer and self._way(symbol)[0] == "snapshot"

    def is_live_integer(self, symbol: str) -> bool:
        local = self.variables.get(symbol)
        return local is not None and local.type.is_integer and self._way(symbol)[0] == "name"

    def _is_visible(self, name: str) -> bool:
        if self.locals is None or self.place is None:
            return any(local.name == name for local in self.variables.values())
        return declaration(self.locals.layout.source, name, self.place.offset) is not None

    def is_taken(self, name: str) -> bool:
        is_result = self.place is not None and self.place.style == "result" and name == self.result_name
        return is_result or self._is_visible(name)

    def _way(self, symbol: str) -> tuple[str, tuple[Block, Statement] | None]:
        """As "name", "result", "old", "lent" (only inside `old`), "raw", "capture" or "" for not at all; or
        as a "snapshot", one of each "turn" of a loop, an "iterator" or an "update", and where."""
        if symbol not in self._ways:
            self._ways[symbol] = self._find_way(symbol)
        return self._ways[symbol]

    def _find_way(self, symbol: str) -> tuple[str, tuple[Block, Statement] | None]:
        local, place, locals_ = self.variables.get(symbol), self.place, self.locals
        if place is None or locals_ is None:
            return ("" if decode(symbol).sense is Sense.SKOLEM else "raw"), None
        if symbol in self._captures:
            return "capture", None
        if local and local.kind == "Return" and place.style == "result":
            return "result", None
        if local and (loop := locals_.unnamed_loop(local, place.offset, place.event)):
            return "iterator", loop
        if local and (macro := locals_.unnamed_update(local, place.offset)):
            return "update", macro
        if local is None or decode(symbol).generated or local.kind == "Return":
            return "", None
        if locals_.is_current(local, place.offset, place.event):
            return "name", None
        is_initial = local.type.name == "&mut" and local.kind == "Param" and local.version == 0
        if is_initial and declaration(locals_.layout.source, local.name, place.offset) == PARAMETER:
            return "lent" if locals_.is_lent(local, place.offset, place.event) else "old", None
        for block, statement, event in locals_.layout.boundaries(place.offset, place.event):
            if locals_.is_current(local, statement.start, event):
                return "snapshot", (block, statement)
        for block, statement, event in locals_.layout.matching_loops(place.offset):
            if locals_.is_current(local, statement.start, event):
                return "turn", (block, statement)
        return "", None

    def variable(self, symbol: str, form: str) -> Expr | None:
        (way, where), local = self._way(symbol), self.variables.get(symbol)
        type_ = self.scope().resolve(local.type) if local else UNKNOWN
        if way == "raw":
            type_ = type_ if form == "value" or type_.name == "&mut" else Type("&mut", (UNKNOWN,))
        # Only what is behind a `&mut` can be written, and only a snapshot stands for a view.
        elif not way or local is None or (form != "view" and (type_.name == "&mut") == (form == "value")):
            return None
        elif way == "capture":
            name, call, block, statement = self._captures[symbol]
            saved = Saved(symbol, literal(False), block, statement, call, is_result=True)
            return node(Form.VARIABLE, type_, name, origin=saved) if form == "value" else None
        elif where and way in ("iterator", "update"):
            saved, name = Saved(symbol, literal(True), *where, is_header=True), _HEADER_NAMES[way]
            return node(Form.VARIABLE, type_, name, origin=saved) if form == "value" else None
        elif where:
            live = node(Form.VARIABLE, type_, local.name)
            taken_at = matched_value(where[1]) if way == "turn" else None
            return None if form == "final" else _snapshot(symbol, live, where, form, taken_at)
        elif form == "final" and local.kind != "Param":
            return None
        if form == "view":
            return None
        name = self.result_name if way == "result" else decode(symbol).name
        name = self._raw_name(symbol) if way == "raw" else name
        origin = UNINFERRED if type_.is_integer and self._is_loose(name) else None
        written = node(Form.VARIABLE, type_, name, origin=origin)
        if way == "lent" or (way == "old" and form != "final"):
            written = node(Form.CALL, type_, "", path("old"), written)
        written = node(Form.CALL, type_, "", path("final"), written) if form == "final" else written
        return written if form == "value" else dereferenced(written)

    def _is_loose(self, name: str) -> bool:
        place, locals_ = self.place, self.locals
        return bool(locals_ and place and may_be_uninferred(locals_.layout.source, name, place.offset))

    def _raw_name(self, symbol: str) -> str:
        """`v` for a first version and `v_2` for a later one. A variable that shadows another gets a prime."""
        if symbol not in self._raw:
            found = decode(symbol)
            name = (found.name or symbol) + f"_{found.version}" * bool(found.version)
            while name in self._raw.values():
                name += "'"
            self._raw[symbol] = name
        return self._raw[symbol]

    def offer_flag(self, condition: Term) -> bool:
        """Arrange for a ghost variable to record which way a branch goes, if it has a place for one."""
        if self.locals is None or self.place is None:
            return False
        layout = self.locals.layout
        for asked in (condition, negate(condition)):
            event = layout.unit.conditions.get(asked)
            start = layout.offset(event.origin.span) if event and event.origin else None
            if event is None or start is None or (found := layout.branch(event, start)) is None:
                continue
            for block, statement, _ in layout.boundaries(self.place.offset, self.place.event):
                if statement.start <= start < statement.end <= self.place.offset:
                    saved = Saved("", literal(False), block, statement, found[0])
                    taken = negate(asked) if found[1] else asked
                    flag = node(Form.VARIABLE, BOOL, "taken", origin=saved)
                    self._flags |= {taken: flag, negate(taken): node(Form.PREFIX, BOOL, "!", flag)}
                    self._scope = replace(self._scope)  # it has forgotten how it wrote the condition
                    return True
        return False

    def flag(self, condition: Term) -> Expr | None:
        return self._flags.get(condition)

    def calls_closure(self, term: Term) -> bool:
        """Whether a term is a closure that can be written here only to be called."""
        is_closure = self._scope.models and decode(term.op).sense is Sense.CLOSURE
        return is_closure and calls.is_quantified_closure(self._scope.axioms, term.op)

    def cost(self, term: Term) -> float | None:
        """The price of a term's own constant or operator; None if it cannot be written."""
        if term.op not in self._costs:
            self._costs[term.op] = self._cost(term)
        return self._costs[term.op]

    def _cost(self, term: Term) -> float | None:
        op, symbol = term.op, decode(term.op)
        if is_array_code(term) and self.place:  # A read can be written only if it is of a literal.
            return 30.0 if symbol.sense is Sense.ARRAY_INDEX else None
        if cost := _OWN_COSTS.get(op) or _COSTS.get(symbol.sense):
            return cost
        if is_model_of_std(symbol.path) or symbol.sense is Sense.CALLABLE:
            return 12.0 if self._scope.models else None
        if symbol.sense is Sense.CLOSURE and not calls.is_writable_closure(self.scope().axioms, op):
            return 20.0 if self.calls_closure(term) else None
        if symbol.sense is Sense.CLOSURE and calls.calls_another(self.scope().axioms, op):
            return 8.0 if self._scope.models else None
        if symbol.sense is Sense.CHOOSE and self.place and calls.is_nested_choice(self.scope().axioms, op):
            return None
        if symbol.sense in _APPLICATIONS:
            return 1.0 if len(term.args) > 2 else 1.75
        way = "" if term.args else self._way(op)[0]
        if way == "snapshot":  # `i - 1` reads better than a snapshot of `i`
            local = self.variables[op]  # of two equal versions, take the earlier
            return (3.5 if local.type.is_integer else 2.0) + (local.version or 0) / 1024
        return 50.0 if way == "raw" and symbol.generated else _WAYS.get(way, 1.0)


def _snapshot(
    symbol: str, live: Expr, where: tuple[Block, Statement], form: str, taken_at: Span | None
) -> Expr | None:
    name, live = f"{live.label}_before", sized(dereferenced(live)) if live.type.name == "&mut" else live
    if form == "view":
        if live.type.bare.name not in calls.INDEXED:
            return None
        live = view(live, Type(SEQ, live.type.bare.args[:1]))
    return node(Form.VARIABLE, live.type, name, origin=Saved(symbol, live, *where, taken_at))
