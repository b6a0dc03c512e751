"""The variables that are mutably borrowed at a point, which even ghost code may not mention there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from lift.verus.air import Event
from lift.verus.obligations import Local
from lift.verus.scopes.layout import Layout
from lift.verus.source import Statement, walk
from lift.verus.source.bindings import declaration


@dataclass
class Loans:
    """A borrow assigns to its variable, and lasts while a reference that it made is still to be used."""

    layout: Layout
    #: Where each variable is declared.
    declarations: Mapping[str, int]

    @cached_property
    def _references(self) -> dict[str, Local]:
        found = (local for local in self.layout.unit.locals.values() if local.type.holds_mutable_reference)
        return {local.variable: local for local in found}

    def at(self, offset: int, event: Event) -> set[str]:
        """Those that are borrowed just before an event. If it is at an exit, the result has been made."""
        holders = {v: at for v, at in self.declarations.items() if v in self._references and at < offset}
        live = [variable for variable, at in holders.items() if self._is_used(variable, at, offset)]
        lent = set[str]()
        if event.origin and event.origin.kind == "postcondition" and self._returns_reference:
            lent.update(self._assigned(self._statement(offset), event, is_whole=True))
            live += [variable for variable in holders if variable in lent]
        for holder in live:  # a reference that is borrowed from keeps its own loan alive
            found = set(self._assigned(self._statement(holders[holder]), event)) - lent - {holder}
            live += [variable for variable in holders if variable in found]
            lent |= found
        return lent

    @cached_property
    def _returns_reference(self) -> bool:
        return any(local.kind == "Return" for local in self._references.values())

    def _statement(self, offset: int) -> Statement | None:
        return next((statement for _, statement in self.layout.source.trail(offset)[::-1] if statement), None)

    def _is_used(self, variable: str, declared: int, offset: int) -> bool:
        """Whether it is mentioned later, or anywhere in a loop that comes round again."""
        source, name = self.layout.source, self._references[variable].name
        loops = (block.start for block, _ in source.trail(offset) if block.role == "loop")
        start = next((start for start in loops if start > declared), offset)
        body = self.layout.function.body
        nodes = walk(source.nodes_between(body.start, body.end) if body else ())
        mentions = (node.start for node in nodes if node.text == name and node.start >= start)
        return any(declaration(source, name, at) == declared for at in mentions)

    def _assigned(self, statement: Statement | None, before: Event, is_whole: bool = False) -> Iterator[str]:
        """The variables that a statement has assigned, in the head of its blocks unless `is_whole`."""
        for event, offset in self.layout.positions.items() if statement else ():
            assert statement is not None
            is_inside = statement.start <= offset < statement.end and event.number < before.number
            in_block = statement.kind != "let" and any(b.start <= offset < b.end for b in statement.blocks)
            if is_inside and event.node[0] == "assign" and (is_whole or not in_block):
                yield str(event.node[1])
