"""Preconditions that no arguments meet."""

from collections.abc import Iterator, Sequence

from lift.audit.contracts import Clause, Contract
from lift.audit.findings import Finding, listed
from lift.audit.lemmas import lemma
from lift.audit.values import typed
from lift.smt.terms import FALSE


def contradictory_precondition(contract: Contract) -> Iterator[Finding]:
    argues_by_contradiction = contract.is_lemma and contract.post is FALSE
    # `verus_spec` with `with` adds `requires false` to a stub that only unverified code may call.
    is_generated = contract.is_trusted and any(c.term is FALSE and not c.text for c in contract.requires)
    if argues_by_contradiction or is_generated or not contract.is_vacuous:
        return
    if conflict := contract.conflict([], contract.requires):
        yield no_arguments_meet(contract, conflict, [])
    elif conflict := contract.conflict(list(map(typed, contract.first_elements)), contract.requires):
        yield no_arguments_meet(
            contract, conflict, [f"let _ = {each.text};" for each in contract.first_elements]
        )


def no_arguments_meet(contract: Contract, conflict: Sequence[Clause], proof: Sequence[str]) -> Finding:
    """`proof` is the statements that Verus needs to see the conflict."""
    # `requires false` marks code that cannot be reached, and a lemma may serve in a dead branch.
    is_meant = conflict[0].term is FALSE and (contract.is_trusted or contract.is_lemma)
    return Finding(
        "note" if is_meant else "warning" if contract.is_lemma else "error",
        conflict[0].place,
        "no arguments meet the preconditions, so Verus accepts any body and any postcondition",
        listed("The smallest set of clauses that cannot hold:", conflict),
        "Correct or remove one of these clauses.",
        lemma(contract, "unsatisfiable", [clause.text for clause in conflict], [], ["false"], body=proof),
        check="contradictory-precondition",
    )
