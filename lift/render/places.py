"""Where in the source an obligation's steps can go."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from lift.verus.air import Event
from lift.verus.obligations import Obligation, Unit
from lift.verus.runs import Run
from lift.verus.source import Block, Function, Source, Span, Statement
from lift.verus.spans import LogSpan

_SHORT_CIRCUIT = re.compile(r"\s*(&&|\|\|)\s*")
_COUNTING = re.compile(r"(\w+)\s*(?:[+-]=|=\s*\1\s*[+-])\s*\d+\s*;?")

Style = Literal["before", "end", "result", "condition", "item"]


@dataclass(frozen=True)
class Place:
    """Steps go `before` a statement, at the `end` of a block, after the `result` that a statement gives has
    been named, or ahead of a loop's `condition`. A lemma is an `item` of its own."""

    style: Style
    block: Block
    statement: Statement | None
    #: A point of the original text that has the same names in scope.
    offset: int
    #: The first event that comes after the steps.
    event: Event

    def is_visible_from(self, other: "Place") -> bool:
        """Whether what is asserted here is known at another place of the same query."""
        inside = (
            self.block.start <= other.offset <= self.block.end and self.event.number <= other.event.number
        )
        local = self.style == "condition" or (self.style == "result" and other.style != "result")
        return self.offset <= other.offset and inside and not (local and self.key != other.key)

    @property
    def key(self) -> tuple[int, Style]:
        return self.offset, self.style


class NoPlace(Exception):
    """Nothing can be inserted for an obligation. The message says why."""


@dataclass
class Layout:
    """A query's events, laid over the function that they come from."""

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
        found = ((event, self.offset(event.origin.at)) for event in self.unit.events if event.origin)
        return {event: offset for event, offset in found if offset is not None}

    @cached_property
    def region(self) -> Block:
        """The block that the query is about: the function's body, or that of a loop or an assertion."""
        assert self.function.body is not None
        start = self.offset(self.unit.span)
        trail = self.source.trail(start) if start is not None else []
        statement = trail[-1][1] if trail else None
        return (statement.blocks[-1] if statement and statement.blocks else None) or self.function.body

    def first_event(self, statement: Statement) -> Event | None:
        if statement not in self._firsts:
            self._firsts[statement] = next(
                (
                    event
                    for event, offset in self.positions.items()
                    if statement.start <= offset < statement.end
                    and event.origin
                    and event.origin.position != "function"
                ),
                None,
            )
        return self._firsts[statement]

    def places(self, obligation: Obligation) -> list[Place]:
        """The places to try, the least intrusive first."""
        event, origin = obligation.event, obligation.origin
        if event is None or origin is None:
            raise NoPlace(self.unit.unmapped or "it has no statement in the source")
        if self.function.mode == "spec":
            raise NoPlace("a spec function has no place for a proof")
        if not self.function.in_verus or self.function.body is None:
            raise NoPlace("it is outside the `verus!` macro")
        if origin.position == "function":
            return self._at_exit(self.function.body, obligation, event)
        offset = self.positions.get(event)
        trail = (
            [(b, s) for b, s in self.source.trail(offset) if b.mode != "spec"] if offset is not None else []
        )
        while trail and trail[-1][0].role == "else" and not trail[-1][0].braced:
            trail.pop()
        block, statement = trail[-1] if trail else (None, None)
        if offset is None or block is None or statement is None or block.role == "calc":
            raise NoPlace("it comes from a macro")
        inner = [b for b in statement.blocks if b.role == origin.position and b.head <= offset < b.start]
        if origin.position == "loop" and statement.body:
            return self._at_iteration_end(statement.body, event)
        if inner:
            return [Place("end", inner[-1], None, inner[-1].end - 1, event)]
        condition = statement.condition if statement.kind == "while" else None
        if condition and condition.start <= offset < condition.end and origin.kind != "invariant":
            return self._in_condition(block, statement, event)
        if not self.region.start <= statement.start < self.region.end:
            raise NoPlace("it comes from the `for` macro")
        before = Place("before", block, statement, statement.start, self.first_event(statement) or event)
        if statement.kind == "return" and self._result_event(obligation):
            return [before, Place("result", block, statement, statement.start, event)]
        return [before]

    def _at_iteration_end(self, body: Block, event: Event) -> list[Place]:
        """Ahead of a closing `i += 1`, the steps can speak of `a[i]`, as the body does."""
        end = Place("end", body, None, body.end - 1, event)
        last = body.statements[-1] if body.statements else None
        first = self.first_event(last) if last and _COUNTING.fullmatch(self.source[last]) else None
        return [Place("before", body, last, last.start, first), end] if last and first else [end]

    def _at_exit(self, body: Block, obligation: Obligation, event: Event) -> list[Place]:
        last = body.statements[-1] if body.statements else None
        if last is None or not last.tail or self.function.return_type is None:
            return [Place("end", body, None, body.end - 1, event)]
        first = self.first_event(last) or self._result_event(obligation) or event
        before = Place("before", body, last, last.start, first)
        named = Place("result", body, last, last.start, event)
        return [named, before] if last.blocks else [before, named]

    @staticmethod
    def _result_event(obligation: Obligation) -> Event | None:
        return next(
            (h.event for h in obligation.hypotheses[::-1] if h.kind == "result" and not h.conditions), None
        )

    def _in_condition(self, block: Block, loop: Statement, event: Event) -> list[Place]:
        assert loop.condition is not None and loop.body is not None
        inside = (
            e for e, offset in self.positions.items() if loop.condition.start <= offset < loop.condition.end
        )
        in_this_query = any(loop.body.start < offset < loop.body.end for offset in self.positions.values())
        if not in_this_query:
            raise NoPlace("the same check is lifted in the loop's own query")
        if self.source[loop.condition].startswith("let"):
            raise NoPlace("the condition of a `while let` has no place for a proof")
        return [Place("condition", block, loop, loop.condition.start, next(inside, event))]

    def branch(self, event: Event, offset: int) -> tuple[Block | Span, bool] | None:
        """What runs only if the condition that an event assumes holds or, with True, only if it fails.

        That is the first block of an `if`, or the right side of `&&` or `||`.
        """
        span, whole = (event.origin.span, event.origin.at) if event.origin else (None, None)
        trail = self.source.trail(offset)
        block, statement = trail[-1]
        if span is None or whole is None or statement is None:
            return None
        if any(outer.role == "by" for outer, _ in trail):  # Verus allows no assignment there
            return None
        end, last = (self.source.offset(s.end_line, s.end_column) for s in (span, whole))
        text = self.source.text[offset:end].strip("() ")
        for then in statement.blocks:
            tested = then.role == "then" and then.head <= offset < then.start
            if tested and then.condition and self.source[then.condition].strip("() ") == text:
                return then, False
        operator = _SHORT_CIRCUIT.match(self.source.text, end, last)
        if operator is None or block.ghost or whole.expanded:
            return None
        right = self.source.text[operator.end() : last]
        surplus = right.count(")") - right.count("(")  # the span of `(a && b)` has its parentheses
        return (
            (Span(operator.end(), last - surplus), operator[1] == "||")
            if right.endswith(")" * surplus)
            else None
        )

    def boundaries(self, place: Place) -> list[tuple[Block, Statement, Event]]:
        """The statements that run before a place, in the blocks around it, the nearest first."""
        found = []
        for block, _ in self.source.trail(place.offset):
            usable = block.mode != "spec" and (block.braced or block.role != "else")
            for statement in block.statements if usable and block.start >= self.region.start else ():
                if statement.start <= place.offset and (event := self.first_event(statement)):
                    found.append((block, statement, event))
        return [item for item in found[::-1] if item[2].number <= place.event.number]
