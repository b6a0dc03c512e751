"""The results of nested calls, which a ghost variable can keep.

`v.push(x.clone())` becomes `v.push({ let value = x.clone(); proof { x_copy = value; } value })`.
"""

from typing import NamedTuple

from lift.lifter.bind.places import Place
from lift.verus.encoding.symbols import Sense, decode, sense, unwrapped
from lift.verus.obligations import Obligation
from lift.verus.scopes.drops import borrows_temporary
from lift.verus.scopes.layout import Layout
from lift.verus.source import Block, Span, Statement


class Capture(NamedTuple):
    name: str
    call: Span
    #: Where the variable is declared.
    block: Block
    statement: Statement


def captures(layout: Layout, place: Place, obligation: Obligation) -> dict[str, Capture]:
    """Those that are made before a place, by the symbols of their results."""
    found, source = dict[str, Capture](), layout.source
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
        call = Span(start, source.offset(span.end_line, span.end_column))
        if call.end > place.offset or not _can_wrap(layout, call):
            continue
        around = (
            b[:2] for b in layout.boundaries(place.offset, place.event) if b[1].start <= start < b[1].end
        )
        if (where := next(around, None)) and not where[1].body:
            found[result] = Capture(_name(layout, call), call, *where)
    return found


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
