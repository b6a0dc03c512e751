"""Arguments that a function may really be called with."""

from collections.abc import Sequence

from lift.audit.contracts import Clause, Contract
from lift.audit.values import LONGEST_EXAMPLE, Condition, Value, plain_values, typed
from lift.smt.terms import Term, app, conjoin, number, value_of


def example(
    contract: Contract, wanted: Sequence[Term], fixed: Sequence[Condition] = ()
) -> list[Condition] | None:
    """Values for the integers, Booleans and short sequences among the arguments, at which `wanted` may hold.

    Z3 guesses them, and then proves that they meet the preconditions whatever the other arguments are.
    `fixed` are values already chosen.
    """
    taken = {condition.text.partition(" == ")[0] for condition in fixed}
    lengths: dict[Value, list[Value]] = {}
    for value in inputs(contract):
        if value.scalar and value.spelled not in taken:
            lengths[value] = []
        elif (view := value.view) and view.length.text not in taken and contract.can_state(view[0].term):
            lengths[view.length] = [view[index] for index in range(LONGEST_EXAMPLE) if view[index].scalar]
    asked = [value for head, elements in lengths.items() for value in (head, *elements)]
    # Naming the elements sets off the quantifiers that speak of them.
    hints = [typed(element) for elements in lengths.values() for element in elements]
    hints += [app("<=", head.term, number(LONGEST_EXAMPLE)) for head, elements in lengths.items() if elements]
    premises = [*contract.pre, *wanted, *hints, *(condition.term for condition in fixed)]
    guessed = contract.prover.guess(
        contract.setting, premises, [value.scalar or value.term for value in asked]
    )
    if guessed is None:
        return None
    at = dict(zip(asked, guessed, strict=True))
    chosen = [value for head, rest in lengths.items() for value in (head, *rest[: value_of(at[head]) or 0])]
    if not all(value.is_in_range(at[value]) for value in chosen):
        return None
    pins = [*fixed, *(value.equals(at[value]) for value in chosen)]
    is_allowed = contract.prover.proves(contract.setting, (pin.term for pin in pins), conjoin(contract.pre))
    return pins if is_allowed else None


def inputs(contract: Contract) -> list[Value]:
    return [part for argument in contract.arguments for part in argument.before.parts]


def edges(contract: Contract) -> list[Condition]:
    """Conditions that each pin one input to a simple or extreme value."""
    found = (edge for value in inputs(contract) for edge in plain_values(value))
    return [edge for edge in found if contract.can_state(edge.term)]


def impossible(contract: Contract) -> tuple[list[Condition], tuple[Clause, ...]] | None:
    """Arguments for which no result meets the contract (none, if for all), and the clauses at fault."""
    clauses = (*contract.requires, *contract.ensures)
    conflict = contract.conflict([], clauses)
    if conflict is not None:
        return [], conflict
    for edge in edges(contract):
        if contract.prover.refutes(contract.setting, [edge.term, *(clause.term for clause in clauses)]):
            is_enough = contract.prover.proves(contract.setting, [edge.term], conjoin(contract.pre))
            pins = [edge] if is_enough else example(contract, [], [edge])
            given = [*contract.pre, *(pin.term for pin in pins or ())]
            if pins and (conflict := contract.conflict(given, contract.ensures)):
                return pins, conflict
    return None
