"""Postconditions that hold whatever the function does."""

from collections.abc import Iterator

from lift.audit.checks.dead_guard import has_dead_guard
from lift.audit.contracts import Contract
from lift.audit.findings import Finding, listed
from lift.audit.lemmas import lemma
from lift.smt.terms import negate


def trivial_postcondition(contract: Contract) -> Iterator[Finding]:
    """That a lemma's claim always holds is the point of it."""
    if contract.signature.mode == "proof" or contract.is_vacuous:
        return
    for clause in contract.ensures:
        premises = contract.conflict([negate(clause.term)], contract.requires)
        if clause.text and premises is not None and not has_dead_guard(contract, clause):
            why = listed("It follows from:", premises) if premises else "It follows from the types alone."
            yield Finding(
                "warning",
                clause.place,
                "this postcondition holds whatever the function does",
                f"{clause}\n{why}",
                "Say what was meant, or remove the clause.",
                lemma(contract, "always_holds", [premise.text for premise in premises], [], [clause.text]),
            )
