"""Postconditions of the form `guard ==> claim` whose guard never holds."""

from collections.abc import Iterator

from lift.audit.contracts import Clause, Contract
from lift.audit.findings import Finding, listed
from lift.audit.lemmas import lemma
from lift.smt.terms import FALSE, Binder, Term, binder, implies, negate


def dead_guard(contract: Contract) -> Iterator[Finding]:
    for clause in () if contract.is_vacuous else contract.ensures:
        if (premises := _against_guard(contract, clause)) is not None:
            why = (
                listed("The guard conflicts with:", premises)
                if premises
                else "The guard conflicts with itself."
            )
            yield Finding(
                "warning",
                clause.place,
                "the guard of this postcondition never holds, so it promises nothing",
                f"{clause}\n{why}",
                "Correct the guard, or remove the clause.",
                lemma(contract, "always_holds", [premise.text for premise in premises], [], [clause.text]),
            )


def has_dead_guard(contract: Contract, clause: Clause) -> bool:
    return _against_guard(contract, clause) is not None


def _against_guard(contract: Contract, clause: Clause) -> tuple[Clause, ...] | None:
    if (never := _never(clause.term)) is FALSE:
        return None
    return contract.conflict([negate(never)], contract.requires)


def _never(term: Term) -> Term:
    """The clause with `false` for its claim: `forall i. g(i) ==> p(i)` gives `forall i. g(i) ==> false`."""
    if isinstance(term, Binder) and term.op == "forall":
        return binder("forall", term.variables, [_never(term.body)], term.qid)
    return implies(term.args[0], _never(term.args[1])) if term.op == "=>" else FALSE
