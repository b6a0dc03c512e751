"""Where in the source an obligation's steps can go."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from lift.lifter.bind.drops import drops_quietly, may_make_temporaries
from lift.verus.air import Event
from lift.verus.align import Origin
from lift.verus.obligations import Obligation, Unit
from lift.verus.runs import Run
from lift.verus.source import Block, Function, Node, Source, Span, Statement
from lift.verus.source.tokens import at
from lift.verus.spans import LogSpan
from lift.verus.sst import Sst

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


HYPOTHESES = {
    "requires": "precondition",
    "invariant": "loop invariant",
    "assertion": "earlier assertion",
    "condition": "condition",
    "assume": "assumption",
}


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
        first = self.first_event(last) if last and _is_counting(last) else None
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
        if any(node.text == "let" for node in self.source.nodes_between(*loop.condition)):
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
        tested = _inside_parentheses(self.source.nodes_between(offset, end))
        for then in statement.blocks:
            condition = self.source.nodes_between(*then.condition) if then.condition else []
            if then.role == "then" and _inside_parentheses(condition) == tested:
                return then, False
        both = _inside_parentheses(
            self.source.nodes_between(self.source.offset(whole.line, whole.column), last)
        )
        operator, *right = [node for node in both if node.start >= end] or [at((), 0)]
        if operator.text not in ("&&", "||") or not right or block.ghost or whole.expanded:
            return None
        return Span(right[0].start, right[-1].end), operator.text == "||"

    def describe(self, origin: Origin) -> str:
        """What a reader calls a hypothesis, by the statement that it really comes from."""
        offset = self.offset(origin.span)
        statement = (
            next((s for _, s in self.source.trail(offset)[::-1]), None) if offset is not None else None
        )
        kind, clauses = (statement.kind, statement.clauses) if statement else ("", ())
        if kind == "for" and offset is not None and not any(c.start <= offset < c.end for c in clauses):
            return "range of the loop"
        if origin.kind == "condition":
            return "loop condition" if kind == "while" else "branch condition"
        if origin.kind in ("assertion", "assume") and kind not in ("assert", "assume", "macro"):
            return "earlier check" if origin.kind == "assertion" else "code"
        return HYPOTHESES.get(origin.kind, "code")

    def must_keep_tail(self, place: Place, sst: Sst | None) -> bool:
        """Whether steps follow the tail of a block, and a `;` after it could change what the program does.

        The temporaries of a tail are dropped after the block's variables, and those of a statement before.
        """
        block = place.block
        last = place.statement or next(reversed(block.statements), None)
        if place.style not in ("end", "result") or block.ghost or not last or not last.tail:
            return False
        declared = (local.type for local in self.unit.locals.values() if local.kind == "StmtLet")
        has_variables = any(statement.kind == "let" for statement in block.statements)
        return (
            has_variables
            and may_make_temporaries(last)
            and not all(drops_quietly(type_, sst) for type_ in declared)
        )

    @property
    def item_start(self) -> int:
        """Where the outermost item around the function starts, within its module."""
        outer = next(f for f in self.source.functions if f.start <= self.function.start < f.end)
        return outer.owner.start if outer.owner else outer.start

    def boundaries(self, place: Place) -> list[tuple[Block, Statement, Event]]:
        """The statements that run before a place, in the blocks around it, the nearest first."""
        found = []
        for block, _ in self.source.trail(place.offset):
            usable = block.mode != "spec" and (block.braced or block.role != "else")
            for statement in block.statements if usable and block.start >= self.region.start else ():
                if statement.start <= place.offset and (event := self.first_event(statement)):
                    found.append((block, statement, event))
        return [item for item in found[::-1] if item[2].number <= place.event.number]


def _is_counting(statement: Statement) -> bool:
    """Whether a statement is like `i += 1;` or `i = i - 2;`."""
    words = ["1" if node.kind == "number" else node.text for node in statement.nodes if node.text != ";"]
    return any(words[1:] in ([f"{sign}=", "1"], ["=", words[0], sign, "1"]) for sign in "+-")


def _inside_parentheses(nodes: Sequence[Node]) -> list[Node]:
    while len(nodes) == 1 and nodes[0].text == "(":
        nodes = nodes[0].children
    return list(nodes)
