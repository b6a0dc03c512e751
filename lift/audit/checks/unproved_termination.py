"""Loops that Verus is told not to check for termination."""

from collections.abc import Iterator

from lift.audit.case import Case, declared_trust, place_at
from lift.audit.findings import Finding, listed


def unproved_termination(case: Case) -> Iterator[Finding]:
    """Verus accepts a loop without `decreases` only under `exec_allows_no_decreases_clause`."""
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
                "nothing shows that the function ends, and one that never ends meets any postcondition",
                listed("Loops without `decreases`:", (f"line {source.position(at)[0]}" for at in loops)),
                "Give each loop a `decreases` clause.",
            )
