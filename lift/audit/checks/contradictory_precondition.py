"""Preconditions that no arguments meet."""

from collections.abc import Iterator

from lift.audit.contracts import Contract
from lift.audit.findings import Finding, listed
from lift.audit.lemmas import lemma
from lift.smt.terms import FALSE


def contradictory_precondition(contract: Contract) -> Iterator[Finding]:
    argues_by_contradiction = contract.is_lemma and contract.post is FALSE
    if not contract.is_vacuous or argues_by_contradiction:
        return
    conflict = contract.conflict([], contract.requires)
    if conflict:
        # A stub that `requires false` marks unreachable code, and a lemma may serve in a dead branch.
        may_be_meant = contract.is_lemma or (contract.is_trusted and conflict[0].term is FALSE)
        yield Finding(
            "warning" if may_be_meant else "error",
            conflict[0].place,
            "no arguments meet the preconditions, so Verus accepts any body and any postcondition",
            listed("The smallest set of clauses that cannot hold:", conflict),
            "Correct or remove one of these clauses.",
            lemma(contract, "unsatisfiable", [clause.text for clause in conflict], [], ["false"]),
        )
