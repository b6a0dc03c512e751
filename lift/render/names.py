"""The variables that a place can name: as they are, as `old(x)`, or through a ghost snapshot."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from lift.chain.instances import SAY
from lift.limits import TERM_CHARACTERS
from lift.render import numbers
from lift.render.calls import is_model_of_std, is_writable_closure
from lift.render.expressions import Printer
from lift.render.places import Layout, Place
from lift.render.scopes import declaration, is_parameter, may_be_uninferred
from lift.render.syntax import Expr, Level, Unsayable, atom, dereferenced, receiver
from lift.smt.sexpr import Sexpr
from lift.smt.sorts import COMPARISONS, CONNECTIVES
from lift.smt.terms import Binder, Term, Variable, negate
from lift.verus.air import Event
from lift.verus.encoding import (
    CURRENT,
    FUTURE,
    VIEW,
    function_path,
    is_generated,
    is_typing,
    source_name,
    unwrapped,
)
from lift.verus.obligations import Local
from lift.verus.source import Block, Span, Statement
from lift.verus.types import BOOL, SEQ, UNKNOWN, VEC, Type


@dataclass(frozen=True)
class Snapshot:
    """`let ghost name = value;` ahead of a statement."""

    symbol: str
    value: str
    block: Block
    statement: Statement
    #: For a flag, the branch or the operand that sets it.
    branch: Block | Span | None = None


@dataclass
class Declarations:
    """Where each variable of a query is declared, and the names given to its snapshots."""

    layout: Layout
    snapshots: dict[Snapshot, str] = field(default_factory=dict)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.layout.source[self.layout.function]))

    @cached_property
    def locals(self) -> Mapping[str, Local]:
        """In `Tracked(x): Tracked<T>` the name is for the `T`, though the logs give it the wrapper's type."""
        layout = self.layout
        opened = re.findall(
            r"\b(?:Tracked|Ghost)\s*\(\s*(?:mut\s+)?(\w+)\s*\)", layout.source[layout.function.params]
        )
        return {
            symbol: replace(local, type=local.type.args[0])
            if local.kind == "Param" and local.name in opened and local.type.name in ("Tracked", "Ghost")
            else local
            for symbol, local in layout.unit.locals.items()
        }

    @cached_property
    def _first_mentions(self) -> Mapping[str, tuple[int, bool]]:
        """For each variable, an offset where it is initialised, or failing that mentioned."""
        found: dict[str, tuple[int, bool]] = {}
        for event, offset in self.layout.positions.items():
            origin, declared = event.origin, _assigned(event)
            clause = self.layout.offset(origin.span) if origin and origin.kind == "invariant" else offset
            todo = [event.node]
            while todo:
                if isinstance(item := todo.pop(), list):
                    todo += item
                elif item not in found and clause is not None:
                    found[item] = (clause, item == declared)
        return found

    def position(self, local: Local) -> int | None:
        if local.kind == "Param":
            return declaration(self.layout.source, local.name, self.layout.function.params.start)
        offset, declaring = self._first_mentions.get(local.variable, (None, False))
        if offset is None:
            return None
        declaring = declaring or local.kind == "AssertByVar"
        return declaration(self.layout.source, local.name, offset, declaring=declaring)

    def is_current(self, local: Local, offset: int, event: Event) -> bool:
        """Whether the variable's own name means this version of it, at an offset just before an event."""
        if local.version is not None and event.versions.get(local.variable) != local.version:
            return False
        position = self.position(local)
        return position is not None and position == declaration(self.layout.source, local.name, offset)


def _assigned(event: Event) -> Sexpr | None:
    """The variable that an event gives a value or a type."""
    kind = event.origin.kind if event.origin else ""
    match event.node:
        case ["assign", variable, _]:
            return variable
        case ["assume", [_, *_, result]] if kind == "call":
            return result
        case ["assume", ["=" | "has_type", variable, _]] if kind in ("assignment", "assume"):
            return variable
    return None


class Names:
    """The vocabulary of a place. Without one, every variable is written as its name and version."""

    def __init__(
        self, declarations: Declarations | None, place: Place | None, locals_: Mapping[str, Local]
    ) -> None:
        self.declarations = declarations
        self.place = place
        self.locals = locals_
        self.printer: Printer
        #: The snapshots that have been written since this was last cleared.
        self.used: dict[Snapshot, None] = {}
        self._costs: dict[str, float | None] = {}
        self._sayable: dict[tuple[object, ...], bool] = {}
        self._raw: dict[str, str] = {}
        self._flags: dict[Term, tuple[str, Snapshot]] = {}
        self._ways: dict[str, tuple[str, tuple[Block, Statement] | None]] = {}

    @cached_property
    def result_name(self) -> str:
        assert self.declarations is not None and self.place is not None
        wanted = self.declarations.layout.function.return_name or "result"
        return next(
            name for name in (wanted, f"{wanted}_value", f"{wanted}_returned") if not self._is_visible(name)
        )

    def _is_visible(self, name: str) -> bool:
        if self.declarations is None or self.place is None:
            return any(local.name == name for local in self.locals.values())
        return declaration(self.declarations.layout.source, name, self.place.offset) is not None

    def is_taken(self, name: str) -> bool:
        is_result = self.place is not None and self.place.style == "result" and name == self.result_name
        return is_result or self._is_visible(name)

    def is_written(self, name: str) -> bool:
        return self.is_taken(name) or (self.declarations is not None and name in self.declarations.words)

    def _way(self, symbol: str) -> tuple[str, tuple[Block, Statement] | None]:
        """How a constant is written: "name", "result", "old", "snapshot" and where to take it, or ""."""
        if symbol not in self._ways:
            self._ways[symbol] = self._find_way(symbol)
        return self._ways[symbol]

    def _find_way(self, symbol: str) -> tuple[str, tuple[Block, Statement] | None]:
        local, place, declarations = self.locals.get(symbol), self.place, self.declarations
        if place is None or declarations is None:
            return ("" if "!skolem" in symbol else "raw"), None
        if local and local.kind == "Return" and place.style == "result":
            return "result", None
        if local is None or is_generated(symbol) or local.kind == "Return":
            return "", None
        if declarations.is_current(local, place.offset, place.event):
            return "name", None
        is_initial = local.type.name == "&mut" and local.kind == "Param" and local.version == 0
        if is_initial and is_parameter(declaration(declarations.layout.source, local.name, place.offset)):
            return "old", None
        for block, statement, event in declarations.layout.boundaries(place):
            if declarations.is_current(local, statement.start, event):
                return "snapshot", (block, statement)
        return "", None

    def variable(self, symbol: str, form: str) -> Expr | None:
        way, where = self._way(symbol)
        local = self.locals.get(symbol)
        type_ = local.type if local else UNKNOWN
        if way == "raw":
            name = self._raw_name(symbol)
            raw = {"value": name, "current": f"*{name}", "final": f"*final({name})"}.get(form)
            inner = type_.args[0] if type_.name == "&mut" and form != "value" else type_
            return Expr(raw, Level.ATOM, inner, raw.lstrip("*")) if raw else None
        # Only what is behind a `&mut` can be written, and only a snapshot stands for a view.
        if not way or local is None or (form != "view" and (type_.name == "&mut") == (form == "value")):
            return None
        if way == "snapshot":
            return None if form == "final" else self._snapshot(local, symbol, where, form)
        if form == "view" or (form == "final" and local.kind != "Param"):
            return None
        name = self.result_name if way == "result" else local.name
        written = atom(
            f"final({name})" if form == "final" else f"old({name})" if way == "old" else name, type_
        )
        if way == "name" and type_.is_integer and self.declarations and self.place:
            source, position = self.declarations.layout.source, self.declarations.position(local) or 0
            return replace(written, loose=may_be_uninferred(source, name, position, self.place.offset))
        return written if form == "value" else dereferenced(written)

    def _raw_name(self, symbol: str) -> str:
        """`v` for a first version and `v_2` for a later one. A variable that shadows another gets a prime."""
        if symbol not in self._raw:
            version = re.search(r"@([1-9]\d*)$", symbol)
            name = source_name(symbol).replace("%", "") + (f"_{version[1]}" if version else "")
            while name in self._raw.values():
                name += "'"
            self._raw[symbol] = name
        return self._raw[symbol]

    def _snapshot(
        self, local: Local, symbol: str, where: tuple[Block, Statement] | None, form: str
    ) -> Expr | None:
        assert self.declarations is not None and where is not None
        live = atom(local.name, local.type)
        live = dereferenced(live) if local.type.name == "&mut" else live
        if form == "view":
            if live.type.bare.name not in (VEC, "slice", "array"):
                return None
            live = atom(f"{receiver(live)}@", Type(SEQ, live.type.bare.args[:1]))
        snapshot = Snapshot(symbol, live.text, *where)
        self.used[snapshot] = None
        return atom(self.declarations.snapshots.get(snapshot, f"{local.name}_before"), live.type)

    def offer_flag(self, condition: Term) -> bool:
        """Arrange for a ghost variable to record which way a branch goes, if it has a place for one."""
        if self.declarations is None or self.place is None:
            return False
        layout = self.declarations.layout
        for asked, sign in ((condition, ""), (negate(condition), "!")):
            event = layout.unit.conditions.get(asked)
            start = layout.offset(event.origin.span) if event and event.origin else None
            if event is None or start is None or (found := layout.branch(event, start)) is None:
                continue
            then, negated = found
            sign = "!" if bool(sign) != negated else ""
            for block, statement, _ in layout.boundaries(self.place):
                if statement.start <= start < statement.end <= self.place.offset:
                    self._flags[condition] = (sign, Snapshot("", "false", block, statement, then))
                    self._flags[negate(condition)] = ("" if sign else "!", self._flags[condition][1])
                    return True
        return False

    def flag(self, condition: Term) -> Expr | None:
        if condition not in self._flags or self.declarations is None:
            return None
        sign, snapshot = self._flags[condition]
        self.used[snapshot] = None
        return Expr(sign + self.declarations.snapshots.get(snapshot, "taken"), Level.PREFIX, BOOL)

    def cost(self, term: Term) -> float | None:
        if term.op not in self._costs:
            self._costs[term.op] = self._cost(term)
        return self._costs[term.op]

    def _cost(self, term: Term) -> float | None:
        op = term.op
        if term is not unwrapped(term) or op == CURRENT:
            return 1 / 64  # invisible, but equal terms should be spelled alike
        if op in (VIEW, FUTURE):
            return 0.5 if op == VIEW else 12.0
        known = op in numbers.OPERATORS or op in CONNECTIVES or op in COMPARISONS or is_typing(term)
        if (
            known
            or op.isdecimal()
            or op in ("true", "false", "ext_eq", "const_int", "array_index", "check_decrease_height")
        ):
            return 1.0
        if op.startswith("vstd!std_specs.") and is_model_of_std(function_path(op)):
            return None
        if op.startswith("%%lambda%%") and not is_writable_closure(self.printer, op):
            return None
        if op == "ite":
            return 4.0
        if op.endswith(".?") or op.startswith(("%%lambda", "%%apply", "%%choose", "is-")) or "./" in op:
            return 1.0 if len(term.args) > 2 or "/?" in op else 1.75
        way = "" if term.args else self._way(op)[0]
        if way == "snapshot":  # `i - 1` reads better than a snapshot of `i`
            local = self.locals[op]  # of two equal versions, take the earlier
            return (3.5 if local.type.is_integer else 2.0) + (local.version or 0) / 1024
        if way == "raw":
            return 50.0 if is_generated(op) else 1.0
        return {"name": 1.0, "result": 1.0, "old": 2.0}.get(way)

    def can_say(self, term: Term, bound: Mapping[Term, tuple[Binder, Variable]]) -> bool:
        key = (term, len(self._flags), *bound.items())
        if key not in self._sayable:
            self._sayable[key] = self._can_say(term, bound)
        return self._sayable[key]

    def _can_say(self, term: Term, bound: Mapping[Term, tuple[Binder, Variable]]) -> bool:
        printer = self.printer.with_names({})
        try:
            for skolem, (quantifier, variable) in bound.items():
                printer.names[skolem] = atom("k", printer.type_of(quantifier, variable))
            if term.op.startswith(SAY):
                written = printer.lemma_call(term.op.removeprefix(SAY), term.args)
            else:
                written = printer.expr(term)
        except Unsayable:
            return False
        return len(written.text) <= TERM_CHARACTERS
