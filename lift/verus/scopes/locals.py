"""Where each variable of a query is declared, and which of its versions its name means at a point."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from lift.verus.air import Event
from lift.verus.encoding.statements import assigned_variable
from lift.verus.obligations import Local
from lift.verus.scopes.layout import Layout
from lift.verus.source import walk
from lift.verus.source.bindings import PARAMETER, declaration, unwrapped_parameters


@dataclass
class Locals:
    layout: Layout

    @cached_property
    def words(self) -> frozenset[str]:
        """Every name in the function. A new variable takes none of them."""
        function = self.layout.function
        return frozenset(
            node.text for node in walk(self.layout.source.nodes_between(function.start, function.end))
        )

    @cached_property
    def by_symbol(self) -> Mapping[str, Local]:
        """In `Tracked(x): Tracked<T>` the name is for the `T`, though the logs give it the wrapper's type."""
        opened = unwrapped_parameters(self.layout.source, self.layout.function)
        return {
            symbol: replace(local, type=local.type.args[0])
            if local.kind == "Param" and local.name in opened and local.type.name in ("Tracked", "Ghost")
            else local
            for symbol, local in self.layout.unit.locals.items()
        }

    @cached_property
    def _first_mentions(self) -> Mapping[str, tuple[int, bool]]:
        """For each variable, an offset where it is initialised, or failing that mentioned."""
        found: dict[str, tuple[int, bool]] = {}
        for event, offset in self.layout.positions.items():
            origin, declared = (
                event.origin,
                assigned_variable(event.node, event.origin.kind if event.origin else ""),
            )
            clause = self.layout.offset(origin.span) if origin and origin.kind == "invariant" else offset
            todo = [event.node]
            while todo:
                if isinstance(item := todo.pop(), list):
                    todo += item
                elif item not in found and clause is not None:
                    found[item] = (clause, item == declared)
        return found

    def is_current(self, local: Local, offset: int, event: Event) -> bool:
        """Whether the variable's own name means this version of it, at an offset just before an event."""
        if local.version is not None and event.versions.get(local.variable) != local.version:
            return False
        meant = declaration(self.layout.source, local.name, offset)
        if meant is None or local.kind == "Param":
            return meant == PARAMETER
        first, declaring = self._first_mentions.get(local.variable, (None, False))
        declaring = declaring or local.kind == "AssertByVar"
        return first is not None and meant == declaration(
            self.layout.source, local.name, first, declaring=declaring
        )
