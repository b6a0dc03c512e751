"""The results of nested calls, which a ghost variable can keep.

`v.push(x.clone())` becomes `v.push({ let value = x.clone(); proof { x_copy = value; } value })`.
Steps for the precondition of `f(x.clone())` go in such a block too.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lift.lifter.bind.places import Place
from lift.verus.encoding.symbols import Sense, decode, sense, unwrapped
from lift.verus.obligations import Hypothesis, Obligation
from lift.verus.scopes.drops import borrows_temporary
from lift.verus.scopes.layout import Layout
from lift.verus.source import Block, Span, Statement, walk


class Capture(NamedTuple):
    name: str
    call: Span
    #: Where the variable is declared.
    block: Block
    statement: Statement


def captures(layout: Layout, place: Place, obligation: Obligation) -> dict[str, Capture]:
    """Those that are made before a place, by the symbols of their results."""
    found, end = dict[str, Capture](), place.call.end if place.call else place.offset
    for _, result, call in _nested_calls(layout, obligation):
        earlier = layout.boundaries(place.offset, place.event) if call.end <= end else ()
        around = (b[:2] for b in earlier if b[1].start <= call.start < b[1].end)
        if (where := next(around, None)) and not where[1].body:
            found[result] = Capture(_name(layout, call), call, *where)
    return found


def after_arguments(layout: Layout, place: Place, obligation: Obligation) -> Place | None:
    """The place after the last call that an obligation's statement makes on the way to it.

    There is none if `&&` or `||` may skip the call, or a variable has changed or been lent by then.
    """
    statement, calls = place.statement, list(_nested_calls(layout, obligation))
    if not (calls and place.style == "before" and statement and obligation.event):
        return None
    ensured, _, call = calls[-1]
    ahead = (node.text for node in walk(statement.nodes) if node.start < call.start)
    if not (ensured.event and statement.start <= call.start < statement.end) or {"&&", "||"} & set(ahead):
        return None
    later = (h.event for h in obligation.hypotheses if h.event and h.event.number > ensured.event.number)
    event = next(later, obligation.event)
    is_same = all(event.versions.get(name) == version for name, version in place.event.versions.items())
    return replace(place, style="argument", event=event, call=call) if is_same else None


def _nested_calls(layout: Layout, obligation: Obligation) -> Iterator[tuple[Hypothesis, str, Span]]:
    """Each call that a block can go around, with what it ensures and the symbol of its result."""
    for hypothesis in obligation.hypotheses if layout.function.in_verus else ():
        term, span = hypothesis.term, hypothesis.origin and hypothesis.origin.span
        if sense(term) is not Sense.ENSURES or not term.args or not span or span.expanded:
            continue
        result, start = unwrapped(term.args[-1]).op, layout.offset(span)
        local = layout.unit.locals.get(result)
        if (
            start is None
            or local is None
            or not decode(result).generated
            or local.type.holds_mutable_reference
        ):
            continue
        if _can_wrap(layout, call := Span(start, layout.source.offset(span.end_line, span.end_column))):
            yield hypothesis, result, call


def _can_wrap(layout: Layout, call: Span) -> bool:
    """Whether it is a whole argument in executable code, and a block around it drops nothing sooner."""
    source, nodes = layout.source, layout.source.nodes_between(*call)
    before, after = source.text[: call.start].rstrip()[-1], source.text[call.end :].lstrip()[0]
    is_call = len(nodes) > 1 and nodes[-1].text == "(" and not borrows_temporary(nodes)
    is_exec = not source.trail(call.start)[-1][0].ghost and not layout.is_repeated(call.start)
    return before in "(," and after in ",)" and is_call and is_exec


def _name(layout: Layout, call: Span) -> str:
    """`row_copy` for `row.clone()`, and `f_result` for `f(x)`."""
    names = [node.text for node in layout.source.nodes_between(*call) if node.kind == "name"] or ["call"]
    is_copy = names[-1] in ("clone", "to_vec") and len(names) > 1
    return f"{names[-2]}_copy" if is_copy else f"{names[-1]}_result"
