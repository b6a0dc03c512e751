"""Where each variable of a query is declared, and which of its versions its name means at a point."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise

from lift.smt.sexpr import Sexpr
from lift.verus.air import Event
from lift.verus.encoding.ranges import UNNAMED_ITERATOR
from lift.verus.encoding.statements import assigned_variable, is_forgetting
from lift.verus.encoding.symbols import decode
from lift.verus.obligations import Local
from lift.verus.scopes.layout import Layout
from lift.verus.scopes.loans import Loans
from lift.verus.source import Block, Statement, walk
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
        """For each variable, an offset where it is initialised, or failing that mentioned.

        The head of a loop forgets and types each variable that the body assigns, even those that the body
        declares. That counts only for a variable that is mentioned nowhere else.
        """
        found: dict[str, tuple[int, bool]] = {}
        forgotten: dict[str, tuple[int, bool]] = {}
        previous: Sexpr = ""
        for event, offset in self.layout.positions.items():
            mentions = forgotten if is_forgetting(event.node, previous) else found
            previous = event.node
            origin, declared = (
                event.origin,
                assigned_variable(event.node, event.origin.kind if event.origin else ""),
            )
            clause = self.layout.offset(origin.span) if origin and origin.kind == "invariant" else offset
            todo = [event.node]
            while todo:
                if isinstance(item := todo.pop(), list):
                    todo += item
                elif item not in mentions and clause is not None:
                    mentions[item] = (clause, item == declared)
        return found | {variable: at for variable, at in forgotten.items() if variable not in found}

    @cached_property
    def _declarations(self) -> Mapping[str, int]:
        """Where each variable of the source is declared. Rust and macros make others up, such as the `tmp` of
        `a[i] = x`, under names that the author may use too. Those are mentioned later, or not by name."""
        variables = {local.variable: local for local in self.layout.unit.locals.values()}
        source, owners = self.layout.source, dict[tuple[str, int], str]()
        for variable, (first, declaring) in self._first_mentions.items():
            if (local := variables.get(variable)) is None:
                continue
            statement = next((statement for _, statement in source.trail(first)[::-1]), None)
            if declaring and statement and all(node.text != local.name for node in walk(statement.nodes)):
                continue
            found = declaration(source, local.name, first, declaring=declaring or local.kind == "AssertByVar")
            # The body of `for x in it: xs` gets a copy of `it`, which hides the one that the loop advances.
            is_copy = declaring and statement is not None and statement.start == found
            if found is None or found == PARAMETER or self.layout.is_repeated(found):
                continue
            if is_copy or (local.name, found) not in owners:
                owners[local.name, found] = variable
        return {variable: position for (_, position), variable in owners.items()}

    def unnamed_loop(self, local: Local, offset: int, event: Event) -> tuple[Block, Statement] | None:
        """The `for` loop around a point that a variable would be the iterator of, if the loop named that."""
        is_latest = local.version is None or event.versions.get(local.variable) == local.version
        if local.name != UNNAMED_ITERATOR or not is_latest:
            return None
        for block, loop in self.layout.source.trail(offset):
            has_room = loop and (loop.clauses or self.layout.function.in_verus)  # or else it has no attribute
            if loop and has_room and loop.kind == "for" and loop.body and loop.body.start <= offset:
                mentions = self._first_mentions.items()
                own = [
                    v for v, (at, declaring) in mentions if declaring and loop.start <= at < loop.body.start
                ]
                if [v for v in own if decode(v).name == local.name][-1:] == [local.variable]:
                    return block, loop
        return None

    def unnamed_update(self, local: Local, offset: int) -> tuple[Block, Statement] | None:
        """The `atomic_with_ghost!` around a point whose `update` would name a variable, if it had one.

        The macro binds the atomic's old value just after its ghost variable.
        """
        source = self.layout.source
        for (block, statement), (inner, _) in pairwise(source.trail(offset)):
            words = [node.text for node in source.nodes_between(inner.head, inner.start)]
            if statement and inner.role == "opened" and "ghost" in words and "update" not in words:
                assigned = [str(e.node[1]) for e in self.layout.unit.events if e.node[0] == "assign"]
                ghosts = (n for n, own in enumerate(assigned) if self._declarations.get(own) == inner.head)
                if assigned[next(ghosts, len(assigned)) + 1 :][:1] == [local.variable] and local.version == 1:
                    return block, statement
        return None

    def is_current(self, local: Local, offset: int, event: Event) -> bool:
        """Whether the variable's own name means this version of it, at an offset just before an event."""
        if local.version is not None and event.versions.get(local.variable) != local.version:
            return False
        meant = declaration(self.layout.source, local.name, offset)
        own = PARAMETER if local.kind == "Param" else self._declarations.get(local.variable)
        return (
            meant is not None and meant == own and not (local.version and self.is_lent(local, offset, event))
        )

    @cached_property
    def _loans(self) -> Callable[[int, Event], set[str]]:
        return cache(Loans(self.layout, self._declarations).at)

    def is_lent(self, local: Local, offset: int, event: Event) -> bool:
        return local.variable in self._loans(offset, event)
