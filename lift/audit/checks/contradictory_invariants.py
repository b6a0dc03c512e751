"""Loops whose invariants cannot all hold."""

from collections.abc import Iterator

from lift.audit.case import Case, goals, place_at
from lift.audit.findings import Finding, listed, one_line
from lift.smt.terms import Term
from lift.tasks.steps import ProofStatement
from lift.verus.source import Source


def contradictory_invariants(case: Case) -> Iterator[Finding]:
    """Take the clauses as they are checked on entry, and forget all that is known there but the types."""
    for unit in case.units:
        raw = goals(unit)
        loops: dict[object, dict[tuple[Source, ProofStatement], Term]] = {}
        for obligation in unit.obligations:
            origin = obligation.origin
            if origin and origin.kind == "invariant" and "before loop" in obligation.message:
                found = case.step_at(origin.span)
                if found and found[1].kind == "invariant":
                    loops.setdefault(origin.at, {})[found] = raw[obligation.label].term
        for clauses in loops.values():
            if conflict := case.prover.conflict(case.typed_setting(unit), [], clauses):
                lines = [
                    f"line {s.position(step.span.start)[0]}: {one_line(s[step.span])}" for s, step in conflict
                ]
                yield Finding(
                    "error",
                    place_at(conflict[0][0], conflict[0][1].span.start),
                    "the invariants cannot hold, so Verus accepts any loop body and anything after the loop",
                    listed("The smallest set of clauses that cannot hold:", lines),
                    "Correct or remove one of these clauses.",
                    about=tuple(source[step.span] for source, step in conflict),
                )
