"""An AIR query as a list of events, with the version of every variable at each.

Verus gives a variable a new SMT constant at each assignment, and then folds the statements into one formula.
Doing the same here, with a marker for each statement, tells which statement each part of the real formula is.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lift.kernel.paths import paths
from lift.kernel.symbols import BREAK_LABEL, LABEL, SWITCH_LABEL
from lift.smt.sexpr import Sexpr
from lift.smt.terms import TRUE, Term, app, implies, negate
from lift.verus.align import Origin


@dataclass(frozen=True, eq=False)
class Event:
    """One statement. `number` is its place in the query."""

    number: int
    origin: Origin | None
    #: The version of each mutable variable just before it.
    versions: Mapping[str, int]
    node: Sexpr


@dataclass(frozen=True, eq=False)
class Exit:
    """The end of a branch or a `break`, after which its way joins others."""

    #: Has the versions there, and the number of the next event. A `break` is its own event.
    event: Event
    #: The statements of the branch itself, without those of the branches inside it.
    own: Sequence[Event]


@dataclass(frozen=True)
class Timeline:
    events: tuple[Event, ...]
    #: The events that reach the SMT formula, in the order of `Paths.assumed` and `Paths.goals`.
    assumed: tuple[Event, ...]
    asserted: tuple[Event, ...]
    exits: tuple[Exit, ...]


def timeline(query: Sequence[Sexpr], origins: Mapping[int, Origin]) -> Timeline:
    """Follow a `check-valid`."""
    lowering = _Lowering(origins)
    versions = {str(node[1]): 0 for node in query[1:-1] if node[0] == "declare-var"}
    lowered, _ = lowering.lower(query[-1], versions)
    found = paths(lowering.precondition(lowered, TRUE))
    events = lowering.events
    return Timeline(
        tuple(events),
        tuple(events[int(marker.op)] for marker in found.assumed),
        tuple(events[int(goal.term.op)] for goal in found.goals),
        tuple(lowering.exits),
    )


@dataclass
class _Lowered:
    kind: str
    parts: list["_Lowered"]
    value: Term = TRUE


class _Lowering:
    def __init__(self, origins: Mapping[int, Origin]) -> None:
        self.origins = origins
        self.events: list[Event] = []
        self.breaks: dict[str, list[tuple[_Lowered, dict[str, int]]]] = {}
        self.joins = 0
        self.exits: list[Exit] = []
        self.own: list[Event] = []

    def event(self, node: Sexpr, versions: Mapping[str, int], origin: Origin | None = None) -> Term:
        self.events.append(Event(len(self.events), origin or self.origins.get(id(node)), versions, node))
        self.own += self.events[-1:] * (origin is None)
        return app(str(len(self.events) - 1))

    def branch(self, node: Sexpr, versions: dict[str, int]) -> tuple[_Lowered, dict[str, int]]:
        outer, self.own = self.own, []
        lowered, after = self.lower(node, versions)
        if not any(event.node[0] == "break" or event.node == ["assume", "false"] for event in self.own):
            self.exits.append(Exit(Event(len(self.events), None, after, "end"), self.own))
        self.own = outer
        return lowered, after

    def lower(self, node: Sexpr, versions: dict[str, int]) -> tuple[_Lowered, dict[str, int]]:
        match node:
            case ["assume", formula]:
                marker = self.event(node, versions)
                return _Lowered(
                    "assume", [], app(formula) if formula in ("true", "false") else marker
                ), versions
            case ["assert", *_]:
                return _Lowered("assert", [], self.event(node, versions)), versions
            case ["assign" | "havoc" as kind, str(name), *_]:
                marker = self.event(node, versions)
                after = versions | {name: versions[name] + 1}
                return _Lowered("assume", [], marker if kind == "assign" else TRUE), after
            case ["block" | "deadend" as kind, *statements]:
                parts = []
                for statement in statements:
                    part, versions = self.lower(statement, versions)
                    parts.append(part)
                return _Lowered(kind, parts), versions
            case ["switch", *statements]:
                branches = [self.branch(statement, versions) for statement in statements]
                blocks = [(_Lowered("block", [part]), after) for part, after in branches]
                return _Lowered("switch", [block for block, _ in blocks]), self.join(blocks)
            case ["breakable", str(label), statement]:
                self.breaks[label] = []
                part, after = self.lower(statement, versions)
                block = _Lowered("block", [part])
                versions = self.join([(block, after), *self.breaks.pop(label)])
                return _Lowered("breakable", [block], app(f"{BREAK_LABEL}{label}")), versions
            case ["break", str(label)]:
                self.event(node, versions)
                self.exits.append(Exit(self.events[-1], self.own[:-1]))
                catch_up = _Lowered("block", [])
                self.breaks[label].append((catch_up, versions))
                return _Lowered(
                    "block", [catch_up, _Lowered("break", [], app(f"{BREAK_LABEL}{label}"))]
                ), versions
        self.event(node, versions)
        return _Lowered("block", []), versions

    def join(self, ways: Sequence[tuple[_Lowered, dict[str, int]]]) -> dict[str, int]:
        """Bring every way up to the latest version of each variable."""
        latest = {name: max(versions[name] for _, versions in ways) for name in ways[0][1]}
        for block, versions in ways:
            for name in latest:
                if versions[name] < latest[name]:
                    marker = self.event("merge", versions, Origin("merge", None, None))
                    block.parts.append(_Lowered("assume", [], marker))
        return latest

    def precondition(self, statement: _Lowered, rest: Term) -> Term:
        match statement.kind:
            case "assume":
                return implies(statement.value, rest)
            case "assert":
                return _both([app("=>", app(LABEL), statement.value), rest])
            case "deadend":
                return _both([self.precondition(statement.parts[0], TRUE), rest])
            case "break":
                return statement.value
            case "switch" | "breakable":
                self.joins += 1
                label = (
                    statement.value if statement.kind == "breakable" else app(f"{SWITCH_LABEL}{self.joins}")
                )
                ways = _both([self.precondition(part, label) for part in statement.parts])
                return TRUE if ways is TRUE else app("or", ways, _both([negate(label), rest]))
        for part in reversed(statement.parts):
            rest = self.precondition(part, rest)
        return rest


def _both(parts: Sequence[Term]) -> Term:
    kept = [part for part in parts if part is not TRUE]
    return app("and", *kept) if len(kept) > 1 else kept[0] if kept else TRUE
