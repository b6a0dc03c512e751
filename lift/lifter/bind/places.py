"""Where in the source an obligation's steps can go."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lift.verus.air import Event, Exit
from lift.verus.encoding.quantifiers import switches_on_arithmetic
from lift.verus.encoding.statements import closes_invariant
from lift.verus.obligations import Obligation
from lift.verus.scopes.drops import drops_quietly, may_make_temporaries
from lift.verus.scopes.layout import Layout
from lift.verus.source import Block, Span, Statement
from lift.verus.sst import Sst

Style = Literal["before", "end", "result", "argument", "condition", "item", "iterator"]
_BRANCHES = ("then", "else", "arm")


@dataclass(frozen=True)
class Place:
    """Steps go `before` a statement, at the `end` of a block, after the `result` that a statement gives has
    been named, after a call that is an `argument` of another, or ahead of a loop's `condition`. A lemma is an
    `item` of its own."""

    style: Style
    block: Block
    statement: Statement | None
    #: A point of the original text that has the same names in scope.
    offset: int
    #: The first event that comes after the steps.
    event: Event
    #: The call that is the argument.
    call: Span | None = None

    def is_visible_from(self, other: "Place") -> bool:
        """Whether what is asserted here is known at another place of the same query."""
        is_earlier = self.offset <= other.offset and self.event.number <= other.event.number
        is_local = self.style == "condition" or (self.style == "result" and other.style != "result")
        is_inside = self.block.start <= other.offset <= self.block.end
        return is_earlier and is_inside and not (is_local and self.key != other.key)

    @property
    def key(self) -> tuple[int, Style, Span | None]:
        return self.offset, self.style, self.call


class NoPlace(Exception):
    """Nothing can be inserted for an obligation. The message says why."""


def places(layout: Layout, obligation: Obligation) -> list[Place]:
    """The places to try, the least intrusive first."""
    found = [_ahead_of_laws(place, layout, obligation) for place in _places(layout, obligation)]
    if not (found := [place for place in found if not any(map(layout.is_repeated, _edited(place)))]):
        raise NoPlace("its macro repeats the statement, and each round needs different steps")
    return found


def place_at(layout: Layout, exit_: Exit) -> Place | None:
    """The place ahead of a `break`, or the last in a branch, if the source has that."""
    is_break = exit_.event in layout.positions
    offsets = [layout.positions[e] for e in (*exit_.own, exit_.event) if e in layout.positions]
    if not (offsets and (layout.function.in_verus or layout.function.by_attribute)):
        return None
    trail, place = layout.source.trail(offsets[-1] if is_break else max(offsets)), None
    if is_break and (statement := trail[-1][1]) and statement.kind == "break":
        place = Place("before", trail[-1][0], statement, statement.start, exit_.event)
    # The branch's condition stands ahead of its block, and so may the statement that takes its value.
    depths = (n for n, (block, _) in enumerate(trail) if block.role in _BRANCHES and block.start > offsets[0])
    if not is_break and (depth := next(depths, None)) is not None and trail[depth][0].mode != "spec":
        place = _at_branch_end(layout, trail[: depth + 1], exit_.event)
    return None if place is None or any(map(layout.is_repeated, _edited(place))) else place


def _at_branch_end(
    layout: Layout, trail: Sequence[tuple[Block, Statement | None]], event: Event
) -> Place | None:
    """Steps go ahead of the value of a branch that has one."""
    block = trail[-1][0]
    last = block.statements[-1] if block.statements else None
    if block.role == "else" and not block.braced:
        return None
    if last is None or not last.tail or not _has_value(layout, trail):
        return Place("end", block, None, block.end - 1, event)
    return Place("before", block, last, last.start, layout.first_event(last) or event)


def _has_value(layout: Layout, trail: Sequence[tuple[Block, Statement | None]]) -> bool:
    """Whether the last block of a trail may give a value that is not `()`."""
    for block, statement in trail[-2::-1]:
        if statement is None or statement.kind not in ("if", "match", "block", "proof"):
            return True
        if not statement.tail or block.role in ("loop", "by", "macro"):
            return statement.kind == "match" and statement.nodes[-1].text == ";"
    return layout.function.return_type is not None


def _edited(place: Place) -> list[int]:
    """The points at which text may be inserted: a tail is given a name or a `;`."""
    last = place.statement or next(reversed(place.block.statements), None)
    has_tail = last is not None and last.tail and place.style in ("result", "end")
    return [place.offset, *([last.start, last.end] if last and has_tail else [])]


def _ahead_of_laws(place: Place, layout: Layout, obligation: Obligation) -> Place:
    """Once the laws of products are switched on, each further assertion may set off their endless matching.

    Steps call those laws by name, and so can go just ahead of the `broadcast use`. The place keeps its event,
    for a call gives the checker what the switch would.
    """
    switches = [
        layout.positions.get(h.event)
        for h in obligation.hypotheses
        if h.event and switches_on_arithmetic(h.term)
    ]
    earlier = (
        [s for s in place.block.statements if s.end <= place.offset]
        if place.style in ("before", "end")
        else []
    )
    for last in earlier[::-1] if switches else ():
        is_use = any(node.text == "broadcast" for node in last.nodes[:1])  # and no `reveal`, which steps need
        is_switch = is_use and any(at and last.start <= at < last.end for at in switches)
        if not is_switch:
            break
        place = Place("before", place.block, last, last.start, place.event)
    return place


def _places(layout: Layout, obligation: Obligation) -> list[Place]:
    event, origin, function = obligation.event, obligation.origin, layout.function
    if event is None or origin is None:
        raise NoPlace(layout.unit.unmapped or "Verus made it from a statement that vcot does not know")
    if not (function.in_verus or function.by_attribute) or function.body is None:
        raise NoPlace("it has neither `verus!` around it nor a `#[verus_spec]`")
    if origin.position == "function" or event in layout.epilogue:
        return _at_exit(layout, function.body, obligation, next(iter(layout.epilogue), event))
    offset = layout.positions.get(event)
    if closes_invariant(obligation.message) and (block := _opened_block(layout, event)):
        return [Place("end", block, None, block.end - 1, event)]
    if offset is None or (room := layout.room_at(offset)) is None:
        raise NoPlace("it comes from a macro")
    block, statement = room
    before = Place(
        "before", block, statement, layout.start_of(statement), layout.first_event(statement) or event
    )
    if layout.is_repeated(statement.start):
        return [before]
    inner = [b for b in statement.blocks if b.role == origin.position and b.head <= offset < b.start]
    if origin.position == "loop" and statement.body:
        return _at_iteration_end(layout, statement.body, event)
    if inner:
        return [Place("end", inner[-1], None, inner[-1].end - 1, event)]
    condition = statement.condition if statement.kind == "while" else None
    if condition and condition.start <= offset < condition.end and origin.kind != "invariant":
        return _in_condition(layout, block, statement, event)
    if not layout.region.start <= statement.start < layout.region.end:
        raise NoPlace("it comes from the `for` macro")
    if statement.kind == "return" and _result_event(obligation):
        return [before, Place("result", block, statement, statement.start, event)]
    return [before]


def _opened_block(layout: Layout, event: Event) -> Block | None:
    """The block at whose end an event checks the invariant that a macro has opened."""
    offset, closed = layout.last_offset(event), 0
    for earlier in layout.unit.events[: event.number][::-1]:  # Blocks inside it may have just closed theirs.
        if earlier in layout.positions and not closes_invariant(str(earlier.node[1:2])):
            break
        closed += closes_invariant(str(earlier.node[1:2]))
    statements = (statement for _, statement in layout.source.trail(offset or 0)[::-1] if statement)
    blocks = [block for statement in statements for block in statement.blocks if block.role == "opened"]
    return blocks[closed] if closed < len(blocks) else None


def _at_iteration_end(layout: Layout, body: Block, event: Event) -> list[Place]:
    """Ahead of a closing `i += 1`, the steps can speak of `a[i]`, as the body does."""
    end = Place("end", body, None, body.end - 1, event)
    last = body.statements[-1] if body.statements else None
    first = layout.first_event(last) if last and _is_counting(last) else None
    return [Place("before", body, last, last.start, first), end] if last and first else [end]


def _at_exit(layout: Layout, body: Block, obligation: Obligation, event: Event) -> list[Place]:
    last = body.statements[-1] if body.statements else None
    if last is None or not last.tail or layout.function.return_type is None:
        return [Place("end", body, None, body.end - 1, event)]
    first = layout.first_event(last) or _result_event(obligation) or event
    before = Place("before", body, last, last.start, first)
    named = Place("result", body, last, last.start, event)
    return [named, before] if last.blocks else [before, named]


def _result_event(obligation: Obligation) -> Event | None:
    results = (h.event for h in obligation.hypotheses[::-1] if h.kind == "result" and not h.conditions)
    return next(results, None)


def _in_condition(layout: Layout, block: Block, loop: Statement, event: Event) -> list[Place]:
    assert loop.condition is not None and loop.body is not None
    start, end = loop.condition
    if not any(loop.body.start < offset < loop.body.end for offset in layout.positions.values()):
        raise NoPlace("the same check is lifted in the loop's own query")
    if any(node.text == "let" for node in layout.source.nodes_between(start, end)):
        raise NoPlace("the condition of a `while let` has no place for a proof")
    inside = (other for other, offset in layout.positions.items() if start <= offset < end)
    return [Place("condition", block, loop, start, next(inside, event))]


def must_keep_tail(layout: Layout, place: Place, sst: Sst | None) -> bool:
    """Whether steps follow the tail of a block, and a `;` after it could change what the program does.

    The temporaries of a tail are dropped after the block's variables, and those of a statement before.
    """
    last = place.statement or next(reversed(place.block.statements), None)
    if place.style not in ("end", "result") or place.block.ghost or not last or not last.tail:
        return False
    declared = (local.type for local in layout.unit.locals.values() if local.kind == "StmtLet")
    has_variables = any(statement.kind == "let" for statement in place.block.statements)
    return has_variables and may_make_temporaries(last) and not all(drops_quietly(t, sst) for t in declared)


def _is_counting(statement: Statement) -> bool:
    """Whether a statement is like `i += 1;` or `i = i - 2;`."""
    words = ["1" if node.kind == "number" else node.text for node in statement.nodes if node.text != ";"]
    return any(words[1:] in ([f"{sign}=", "1"], ["=", words[0], sign, "1"]) for sign in "+-")
