"""Loops and recursion that Verus is told not to check for termination."""

from collections.abc import Iterator

from lift.audit.case import Case, place_at
from lift.audit.declared import declared_trust
from lift.audit.findings import Finding, listed

_MESSAGE = "nothing shows that the function ends, and one that never ends meets any postcondition"


def unproved_termination(case: Case) -> Iterator[Finding]:
    """Verus accepts them without `decreases` only under `exec_allows_no_decreases_clause`."""
    logged = [case.place_of_function(path) for path, each in case.logged.items() if each.may_not_end]
    for finding in _of_source(case):
        logged = [p for p in logged if (p.file, p.function) != (finding.place.file, finding.place.function)]
        yield finding
    for place in logged:
        evidence = "It calls itself, or a macro gives it a loop, without `decreases`."
        yield Finding("note", place, _MESSAGE, evidence, "Give it a `decreases` clause.")


def _of_source(case: Case) -> Iterator[Finding]:
    for source, function in case.functions():
        if not function.in_verus or not function.body or declared_trust(source, function):
            continue
        loops = [
            block.head
            for block in function.body.walk()
            if block.role == "loop" and not source.text.startswith("for", block.head)
            if all(clause.keyword != "decreases" for clause in block.clauses)
        ]
        if loops:
            yield Finding(
                "note",
                place_at(source, loops[0]),
                _MESSAGE,
                listed("Loops without `decreases`:", (f"line {source.position(at)[0]}" for at in loops)),
                "Give each loop a `decreases` clause.",
            )
