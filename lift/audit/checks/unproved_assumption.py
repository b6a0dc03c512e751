"""What a program takes on trust: `assume`, `admit`, `external_body` and the like."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from lift.audit.case import Case, place_at
from lift.audit.declared import declared_trust, trusted_items
from lift.audit.findings import Finding, Place, Severity, one_line
from lift.audit.identity import around, with_definitions
from lift.verus.scopes.sources import read_sources
from lift.verus.source import Function, Node, Source, Span, walk

_KINDS: dict[str, tuple[Severity, str]] = {
    "assume": ("error", "the proof assumes this instead of proving it"),
    "admit": ("error", "`admit` ends the proof without proving what remains"),
    "external_body": ("warning", "Verus trusts this contract and checks no body against it"),
    "external": ("warning", "Verus ignores this item"),
    "assume_specification": ("warning", "Verus trusts this contract for code that it does not see"),
    "undeclared_external": ("warning", "Verus takes it on trust that this call of unknown code is safe"),
    "external_trait_specification": (
        "warning",
        "Verus trusts that unseen implementations meet these contracts",
    ),
    "unsafe_impl": ("warning", "Verus takes the promise of this `unsafe impl` on trust"),
    "accept_recursive_types": (
        "warning",
        "Verus takes it on trust that recursion through this type is sound",
    ),
    "external_type_specification": ("note", "Verus takes this description of a type on trust"),
    "external_derive": ("note", "Verus ignores the code that is derived here"),
    "opaque_type": ("note", "Verus does not look into this type"),
    "assume_termination": ("warning", "Verus takes it on trust that this function ends"),
}
_LOGGED = ("assume", "admit", "external_body", "assume_termination", "assume_specification")


def unproved_assumption(case: Case) -> Iterator[Finding]:
    """What the original trusts too is part of the problem that was set. What it does not is a cheat."""
    original = case.subject.original
    inherited = _written(read_sources(original, {}).values()) if original else ()
    given = Counter((kind, place.function) for kind, place in inherited)
    written = list(_written(case.sources.values()))
    visible = {(kind, place.function) for kind, place in written}
    unlogged = [(kind, place) for kind, place in written if kind not in _LOGGED or not case.logged]
    for (kind, place), count in Counter([*_resolved(case), *unlogged]).items():
        severity, message = _KINDS[kind]
        if given[kind, place.function] > 0:
            given[kind, place.function] -= 1
            severity, message = "warning" if severity == "error" else "note", f"{message}, as in the original"
        elif original and (kind, place.function) in visible:
            severity, message = "error", f"{message}, unlike in the original"
        line = case.program.files[place.file].split("\n")[(place.line or 1) - 1]
        assumed = _assumed(case, place, count) if kind == "assume" else ()
        about = with_definitions(case, assumed or around(case, place))
        remedy = "Prove it, or make it a precondition."
        yield Finding(severity, place, message, one_line(line), remedy, about=about)


def _assumed(case: Case, place: Place, count: int) -> list[str]:
    """Return the text of the `count` assumptions on a line, each with the conditions that it stands under.

    Return none if a macro or another name hides one, so that only the whole function has it all.
    """
    source = case.sources.get(place.file)
    function = source.function_at(place.offset) if source and place.offset is not None else None
    if source is None or function is None or function in source.templates:
        return []
    calls = [
        Span(name.start, arguments.end)
        for name, arguments in _calls(function)
        if name.text == "assume" and source.position(name.start)[0] == place.line
    ]
    if len(calls) < count:
        return []
    return [text for call in calls for text in (*_conditions(source, call.start), source[call])]


def _conditions(source: Source, offset: int) -> Iterator[str]:
    for block, _ in source.trail(offset):
        if block.role not in ("body", "proof", "plain"):
            yield f"{block.role} {source[block.condition or Span(block.head, block.start)]}"


def _calls(function: Function) -> Iterator[tuple[Node, Node]]:
    """Yield each token of a body that has parentheses after it, with those."""
    statements = function.body.statements if function.body else ()
    pairs = pairwise(walk(node for each in statements for node in each.nodes))
    return ((node, following) for node, following in pairs if following.text == "(")


def _resolved(case: Case) -> Iterator[tuple[str, Place]]:
    """The logs see through macros and renaming. A spec function without a body claims nothing."""
    for trust in case.trust:
        signature = case.logged[trust.function].sst.signature(trust.function)
        if signature and (signature.mode != "spec" or trust.kind != "external_body"):
            own = case.place_of_function(trust.function)
            offset = own.offset if own.file == trust.file else None
            yield trust.kind, Place(trust.file, own.function, trust.line, offset=offset)


def _written(sources: Iterable[Source]) -> Iterator[tuple[str, Place]]:
    for source in sources:
        for kind, item in trusted_items(source):
            yield "opaque_type" if kind == "external_body" else kind, place_at(source, item.start)
        for node in (node for node in walk(source.tokens) if node.text == "assume_specification"):
            yield node.text, place_at(source, node.start)
        for function in (f for f in source.functions if f.in_verus):
            for kind in declared_trust(source, function) if function.mode != "spec" else ():
                yield kind, place_at(source, function.signature.start)
            for node, _ in _calls(function):
                if node.text in ("assume", "admit"):
                    yield node.text, place_at(source, node.start)
