"""What a program takes on trust: `assume`, `admit`, `external_body` and the like."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from lift.audit.case import Case, declared_trust, place_at, read_sources
from lift.audit.findings import Finding, Place, Severity, one_line
from lift.verus.source import Source, walk

_KINDS: dict[str, tuple[Severity, str]] = {
    "assume": ("error", "the proof assumes this instead of proving it"),
    "admit": ("error", "`admit` ends the proof without proving what remains"),
    "external_body": ("warning", "Verus trusts this contract and checks no body against it"),
    "external": ("warning", "Verus ignores this function"),
    "assume_termination": ("warning", "Verus takes it on trust that this function ends"),
}


def unproved_assumption(case: Case) -> Iterator[Finding]:
    """What the original trusts too is part of the problem that was set. What it does not is a cheat."""
    original = case.subject.original
    inherited = _written(read_sources(original, {}).values()) if original else ()
    given = Counter((kind, place.function) for kind, place in inherited)
    written = list(_written(case.sources.values()))
    visible = {(kind, place.function) for kind, place in written}
    unlogged = [(kind, place) for kind, place in written if kind == "external" or not case.logged]
    for kind, place in dict.fromkeys([*_resolved(case), *unlogged]):
        severity, message = _KINDS[kind]
        if given[kind, place.function] > 0:
            given[kind, place.function] -= 1
            severity, message = "warning" if severity == "error" else "note", f"{message}, as in the original"
        elif original and (kind, place.function) in visible:
            severity, message = "error", f"{message}, unlike in the original"
        line = case.program.files[place.file].split("\n")[(place.line or 1) - 1]
        yield Finding(severity, place, message, one_line(line), "Prove it, or make it a precondition.")


def _resolved(case: Case) -> Iterator[tuple[str, Place]]:
    """The logs see through macros and renaming. A spec function without a body claims nothing."""
    for trust in case.trust:
        signature = case.logged[trust.function].sst.signature(trust.function)
        if signature and (signature.mode != "spec" or trust.kind != "external_body"):
            yield trust.kind, Place(trust.file, case.place(signature.span).function, trust.line)


def _written(sources: Iterable[Source]) -> Iterator[tuple[str, Place]]:
    for source in sources:
        for function in (f for f in source.functions if f.in_verus):
            for kind in declared_trust(source, function) if function.mode != "spec" else ():
                yield kind, place_at(source, function.signature.start)
            statements = function.body.statements if function.body else ()
            for node, following in pairwise(walk(node for each in statements for node in each.nodes)):
                if node.text in ("assume", "admit") and following.text == "(":
                    yield node.text, place_at(source, node.start)
