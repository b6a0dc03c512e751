"""Signatures, contracts, spec functions and types that differ from the original's."""

from collections.abc import Iterator

from lift.audit.case import Case, place_at
from lift.audit.comparison import counterparts, paired
from lift.audit.findings import Finding, Place, Severity, listed, one_line
from lift.audit.identity import stated
from lift.checking.spelling import qualified, spelling
from lift.verus.source import Function, Item, Source, Span
from lift.verus.source.essence import essence

_CLAUSES = ("requires", "ensures", "returns", "default_ensures")
_ITEMS = ("struct", "enum", "union", "const", "static", "type")
_REMEDY = "Restore the original's specification: a proof of another one does not solve its problem."

#: The text of each part by its tokens, and where it starts.
_Parts = dict[tuple[str, ...], tuple[str, int]]


def changed_specification(case: Case) -> Iterator[Finding]:
    """The order of clauses and their triggers mean nothing. A lemma may be the proof's own business."""
    for theirs, ours in counterparts(case):
        for before, after in paired(theirs, ours):
            if before and before.in_verus:
                yield from _of_function(theirs, before, ours, after)
        functions = {function.start for function in theirs.functions}
        for item in theirs.items:
            if item.kind in _ITEMS and item.start not in functions:
                yield from _of_item(theirs, item, ours)


def _of_function(theirs: Source, before: Function, ours: Source, after: Function | None) -> Iterator[Finding]:
    severity: Severity = "warning" if before.mode == "proof" else "error"
    both = (stated(theirs, before), stated(ours, after) if after else "")
    if after is None:
        if before.mode != "exec":
            place, signature = Place(ours.path, qualified(before)), one_line(theirs[before.signature])
            yield Finding(
                severity, place, "this function of the original is gone", signature, _REMEDY, about=both
            )
        return
    old, new = _stated(theirs, before), _stated(ours, after)
    gone = [f"- {text}" for key, (text, _) in old.items() if key not in new]
    added = [(f"+ {text}", start) for key, (text, start) in new.items() if key not in old]
    if gone or added:
        yield Finding(
            severity,
            place_at(ours, added[0][1] if added else after.signature.start),
            "the specification differs from the original's",
            listed("Original (-) and now (+):", [*gone, *(text for text, _ in added)]),
            _REMEDY,
            about=both,
        )


def _of_item(theirs: Source, item: Item, ours: Source) -> Iterator[Finding]:
    """Associated types and constants of several implementations share a name: any of them will do."""
    name = (item.module, item.kind, item.name)
    namesakes = [other for other in ours.items if (other.module, other.kind, other.name) == name]
    old = spelling(essence(item.nodes))
    if all(spelling(essence(other.nodes)) != old for other in namesakes):
        lines = [f"- {one_line(theirs[item])}", *(f"+ {one_line(ours[other])}" for other in namesakes[:1])]
        yield Finding(
            "error",
            place_at(ours, namesakes[0].start) if namesakes else Place(ours.path),
            f"the {item.kind} `{item.name}` differs from the original's",
            listed("Original (-) and now (+):", lines),
            _REMEDY,
            about=(theirs[item], *(ours[other] for other in namesakes)),
        )


def _stated(source: Source, function: Function) -> _Parts:
    """Its mode and its signature from the name on, its clauses, and its body if that is a definition."""
    signature = function.signature
    spans: list[tuple[str, Span]] = [
        (function.mode, Span(signature.start + max(source[signature].find("fn "), 0), signature.end))
    ]
    spans += [(c.keyword, span) for c in function.clauses if c.keyword in _CLAUSES for span in c.expressions]
    if function.mode == "spec" and function.body:
        spans.append(("body", Span(function.body.start, function.body.end)))
    blocks = function.body.walk() if function.body else ()
    proofs = [Span(s.start, s.end) for block in blocks for s in block.statements if s.kind == "proof"]
    return {
        (role, *spelling(essence(source.nodes_between(span.start, span.end), proofs))): (
            f"{role} {one_line(source[span])}",
            span.start,
        )
        for role, span in spans
    }
