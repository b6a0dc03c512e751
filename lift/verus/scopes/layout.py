"""A query's events, laid over the function that they come from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lift.verus.air import Event
from lift.verus.align import Origin
from lift.verus.obligations import Obligation, Unit
from lift.verus.runs import Run
from lift.verus.scopes.drops import borrows_temporary
from lift.verus.source import Block, Function, Node, Source, Span, Statement
from lift.verus.source.macros import repetitions, start_of_rounds
from lift.verus.source.statements import matched_value, takes_proof
from lift.verus.source.tokens import at
from lift.verus.spans import LogSpan

HYPOTHESES = {
    "requires": "precondition",
    "invariant": "loop invariant",
    "assertion": "earlier assertion",
    "condition": "condition",
    "assume": "assumption",
}


@dataclass
class Layout:
    run: Run
    unit: Unit
    file: str
    source: Source
    function: Function
    _firsts: dict[Statement, Event | None] = field(default_factory=dict)

    def offset(self, span: LogSpan | None) -> int | None:
        if span is None or self.run.file_of(span.path) != self.file:
            return None
        offset = self.source.offset(span.line, span.column)
        return offset if self.function.start <= offset < self.function.end else None

    @cached_property
    def positions(self) -> Mapping[Event, int]:
        spans = {event: event.origin.at for event in self.unit.events if event.origin and event.origin.at}
        found = {event: offset for event, span in spans.items() if (offset := self.offset(span)) is not None}
        if all(event in found or not span.expanded for event, span in spans.items()):
            return found
        # A macro that is given only variables leaves no span of the function's. It is the next that has none.
        calls = [s for s in self._macros() if not any(s.start <= at < s.end for at in found.values())]
        placed, last, call, first = dict[Event, int](), self.region.start, None, None
        for event, span in spans.items():
            if event in found:
                placed[event], last, call = found[event], max(last, found[event]), None
            elif span.expanded and self.run.file_of(span.path) is None:
                if call is None or span == first:
                    call, first = next((s for s in calls if s.start > last), None), span
                if call:
                    placed[event] = last = call.start
        return placed

    def _macros(self) -> Iterator[Statement]:
        """The calls to vstd's macros of proof in the query's own block, in order."""
        todo = list(self.region.statements[::-1])
        while todo:
            statement = todo.pop()
            if statement.kind == "macro" and any(takes_proof(node.text) for node in statement.nodes):
                yield statement
            elif statement.kind not in ("while", "for", "loop"):
                todo += [inner for block in statement.blocks[::-1] for inner in block.statements[::-1]]

    @cached_property
    def region(self) -> Block:
        """The block that the query is about: the function's body, or that of a loop or an assertion."""
        assert self.function.body is not None
        start = self.offset(self.unit.span)
        trail = self.source.trail(start) if start is not None else []
        statement = trail[-1][1] if trail else None
        return (statement.blocks[-1] if statement and statement.blocks else None) or self.function.body

    @property
    def item_start(self) -> int:
        return self.source.item_start(self.function)

    @property
    def may_call_lemmas(self) -> bool:
        """Each expansion of a macro would define one again, and a definition may be more public than it."""
        return self.function.mode != "spec" and self.function not in self.source.templates

    @cached_property
    def _repetitions(self) -> list[Span]:
        return repetitions(self.source, self.function)

    def is_repeated(self, offset: int) -> bool:
        """Whether a macro writes this point once for each of its arguments, though a step is about one."""
        return start_of_rounds(self._repetitions, offset) < offset

    def is_in_a_round(self, obligation: Obligation) -> bool:
        offset = self.last_offset(obligation.event) if obligation.event and self._repetitions else None
        return offset is not None and self.is_repeated(offset)

    def room_at(self, offset: int) -> tuple[Block, Statement] | None:
        """The innermost statement around a point that a proof can stand ahead of, and its block.

        In a specification there is none, except in the body of a spec function, for its termination.
        """
        found, is_definition = None, self.function.mode == "spec"
        for block, statement in self.source.trail(offset):
            is_definition &= block.mode == "spec"
            is_open = block.mode != "spec" or (is_definition and (block.braced or block.role == "arm"))
            if is_open and (block.braced or block.role != "else"):
                if statement and self.is_repeated(statement.start):
                    return found or self._ahead_of_rounds(block, statement)
                found = (block, statement) if statement else None
        return found

    def _ahead_of_rounds(self, block: Block, statement: Statement) -> tuple[Block, Statement]:
        """Return the first statement with an event in the `$(...)*` around another, which stands for all."""
        start = self.start_of(statement)
        return block, next(
            (s for s in block.statements if s.start > start and self.first_event(s)), statement
        )

    def start_of(self, statement: Statement) -> int:
        return start_of_rounds(self._repetitions, statement.start)

    @cached_property
    def epilogue(self) -> list[Event]:
        """The checks of its invariants that a state machine adds to a proof, under the span of all of it."""
        body = self.function.body
        calls = ((e, at) for e, at in self.positions.items() if e.origin and e.origin.callee)
        return [event for event, offset in calls if body and offset < body.start]

    def is_routine(self, obligation: Obligation) -> bool:
        """Whether a lone step would not earn its lines: it takes a `proof` block in a definition, or only
        sums up the invariants of a state machine."""
        is_definition = self.function.mode == "spec" and obligation.kind == "decreases"
        return is_definition or (obligation.kind == "postcondition" and bool(self.epilogue))

    def last_offset(self, event: Event) -> int | None:
        """Where the last statement up to an event is, of those that have a place in the function."""
        earlier = (offset for other, offset in self.positions.items() if other.number <= event.number)
        return [None, *earlier][-1]

    def first_event(self, statement: Statement) -> Event | None:
        if statement not in self._firsts:
            inside = (e for e, offset in self.positions.items() if statement.start <= offset < statement.end)
            own = (event for event in inside if event.origin and event.origin.position != "function")
            self._firsts[statement] = next(own, None)
        return self._firsts[statement]

    def boundaries(self, offset: int, before: Event) -> list[tuple[Block, Statement, Event]]:
        """The statements that run before a point, in the blocks around it, the nearest first."""
        found = []
        for block, _ in self.source.trail(offset):
            usable = block.mode != "spec" and (block.braced or block.role != "else")
            for statement in block.statements if usable and block.start >= self.region.start else ():
                is_before = statement.start <= offset and not self.is_repeated(statement.start)
                if is_before and (event := self.first_event(statement)):
                    found.append((block, statement, event))
        return [item for item in found[::-1] if item[2].number <= before.number]

    def matching_loops(self, offset: int) -> Iterator[tuple[Block, Statement, Event]]:
        """Yield each `while let` around a point, with the first event of the value that it matches on.

        A block must be able to go around that value, and drop nothing sooner.
        """
        for block, loop in self.source.trail(offset)[::-1] if self.function.in_verus else ():
            if loop and loop.body and loop.body.start <= offset and (value := matched_value(loop)):
                inside = (event for event, at_ in self.positions.items() if value.start <= at_ < value.end)
                can_wrap = not (
                    self.is_repeated(loop.start) or borrows_temporary(self.source.nodes_between(*value))
                )
                if can_wrap and (first := next(inside, None)):
                    yield block, loop, first

    def branch(self, event: Event, offset: int) -> tuple[Block | Span, bool] | None:
        """What runs only if the condition that an event assumes holds or, with True, only if it fails.

        That is the first block of an `if`, or the right side of `&&` or `||`.
        """
        span, whole = (event.origin.span, event.origin.at) if event.origin else (None, None)
        source, trail = self.source, self.source.trail(offset)
        block, statement = trail[-1]
        if span is None or whole is None or statement is None or self.is_repeated(offset):
            return None
        if any(outer.role == "by" for outer, _ in trail):  # Verus allows no assignment there
            return None
        end, last = (source.offset(s.end_line, s.end_column) for s in (span, whole))
        tested = _inside_parentheses(source.nodes_between(offset, end))
        for then in statement.blocks:
            condition = source.nodes_between(*then.condition) if then.condition else []
            if then.role == "then" and _inside_parentheses(condition) == tested:
                return then, False
        both = _inside_parentheses(source.nodes_between(source.offset(whole.line, whole.column), last))
        operator, *right = [node for node in both if node.start >= end] or [at((), 0)]
        if operator.text not in ("&&", "||") or not right or block.ghost or whole.expanded:
            return None
        return Span(right[0].start, right[-1].end), operator.text == "||"

    def describe(self, origin: Origin) -> str:
        """What a reader calls a hypothesis, by the statement that it really comes from."""
        offset = self.offset(origin.span)
        trail = [] if offset is None else self.source.trail(offset)
        statement = next((found for block, found in trail[::-1] if block.mode != "spec"), None)
        kind, clauses = (statement.kind, statement.clauses) if statement else ("", ())
        if kind == "for" and offset is not None and not any(c.start <= offset < c.end for c in clauses):
            return "range of the loop"
        if origin.kind == "condition":
            return "loop condition" if kind == "while" else "branch condition"
        if origin.kind in ("assertion", "assume") and kind not in ("assert", "assume", "macro"):
            return "earlier check" if origin.kind == "assertion" else "code"
        return HYPOTHESES.get(origin.kind, "code")


def _inside_parentheses(nodes: Sequence[Node]) -> list[Node]:
    while len(nodes) == 1 and nodes[0].text == "(":
        nodes = nodes[0].children
    return list(nodes)
