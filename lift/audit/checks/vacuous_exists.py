"""`exists|k| guard ==> claim`, which any `k` outside the guard makes true."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from lift.audit.case import Case
from lift.audit.contracts import Contract, contracts_of
from lift.audit.definitions import reached
from lift.audit.findings import Finding, Place
from lift.limits import AUDIT_CANDIDATES
from lift.smt.terms import (
    Binder,
    Term,
    Variable,
    app,
    conjoin,
    conjuncts,
    disjoin,
    negate,
    number,
    substitute,
    subterms,
)
from lift.verus.encoding.building import boxed
from lift.verus.encoding.types import bound_type, is_typing


def vacuous_exists(case: Case) -> Iterator[Finding]:
    """In a clause of a contract, or in a spec function that one leads to."""
    seen: set[Place] = set()
    for contract in contracts_of(case):
        clauses = (*contract.requires, *contract.ensures)
        stated = [(clause.place, clause.term) for clause in clauses]
        for definition in reached(contract, [clause.term for clause in clauses]):
            stated += [(definition.place, definition.bodies[-1])]
        for place, term in stated:
            if place not in seen and (witnesses := next(filter(None, _witnesses(contract, term)), None)):
                seen.add(place)
                yield Finding(
                    "warning",
                    place,
                    "this `exists` is over an implication, so it holds whatever follows the `==>`",
                    f"Z3 proves that the guard fails for some {witnesses}, and that is a witness.",
                    "Write `&&` in place of the `==>`.",
                )


def _witnesses(contract: Contract, term: Term) -> Iterator[str]:
    for quantifier in (part for part in subterms(term) if isinstance(part, Binder) and part.op == "exists"):
        claims = [part for part in conjuncts(quantifier.body) if not is_typing(part)]
        if len(claims) == 1 and claims[0].op == "=>" and _can_fail(contract, quantifier, claims[0].args[0]):
            yield ", ".join(f"`{variable.op.rstrip('$!')}`" for variable in quantifier.variables)


def _can_fail(contract: Contract, quantifier: Binder, guard: Term) -> bool:
    """Tries -1, 0 and the guard's own bounds, whatever the variables around the quantifier are."""
    free = sorted((v for v in quantifier.free if isinstance(v, Variable)), key=lambda v: (v.op, v.sort))
    outer: dict[Term, Term] = {v: app(f"outer%{n}") for n, v in enumerate(free)}
    setting = contract.setting.declaring("".join(f"(declare-const {outer[v].op} {v.sort})" for v in free))
    own = set(quantifier.variables)
    orders = (part for part in subterms(guard) if part.op in ("<", "<=", ">", ">="))
    bounds = [
        side
        for order in orders
        for side in order.args
        if side.free <= quantifier.free and not own & side.free
    ]
    values = dict.fromkeys(
        [number(-1), number(0), *bounds, *(app("+", bound, number(1)) for bound in bounds)]
    )
    if not all(bound_type(quantifier, variable).is_integer for variable in own):
        return False
    types = [part for part in conjuncts(quantifier.body) if is_typing(part)]

    def at(chosen: Sequence[Term]) -> Term:
        given: dict[Term, Term] = {
            v: boxed(value, "Int") if v.sort != "Int" else value
            for v, value in zip(quantifier.variables, chosen, strict=True)
        }
        return substitute(substitute(conjoin([*types, negate(guard)]), given), outer)

    choices = islice(product(values, repeat=len(own)), AUDIT_CANDIDATES)
    return contract.prover.proves(setting, [], disjoin(map(at, choices)))
