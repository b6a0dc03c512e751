"""Functions that break their postcondition on arguments that we can name."""

from collections.abc import Iterator, Sequence

from lift.audit.case import goals
from lift.audit.contracts import Contract
from lift.audit.examples import edges, example
from lift.audit.findings import Finding
from lift.audit.values import Condition
from lift.kernel.paths import Goal
from lift.smt.terms import Term, conjoin, disjoin, negate
from lift.verus.spans import LogSpan


def broken_specification(contract: Contract) -> Iterator[Finding]:
    """Z3's model is only a guess. It counts once Z3 proves that every way out of the function then fails.

    That proof goes by the invariants and assertions, so they must all hold.
    """
    case, unit = contract.case, contract.unit
    if unit is None or contract.is_proved:
        return
    raw = goals(unit)
    exits: dict[LogSpan | None, list[Goal]] = {}
    for obligation in unit.obligations:
        if obligation.kind == "postcondition" and obligation.origin:
            exits.setdefault(obligation.origin.span, []).append(raw.pop(obligation.label))
    loops = [other for other in case.units if other.path == unit.path and other is not unit]
    if not contract.prover.refutes(contract.setting, [*contract.pre, _fails(list(raw.values()))]):
        return
    if not all(map(case.is_proved, loops)):
        return
    if any(obligation.kind == "postcondition" for loop in loops for obligation in loop.obligations):
        return  # The function may return from inside a loop, of which this query knows nothing.
    for span, ways in exits.items():
        if pins := next(
            (pins for pins in _candidates(contract, ways) if _breaks(contract, pins, ways)), None
        ):
            yield Finding(
                "error",
                case.place(span, contract.signature.span),
                "the function breaks this postcondition",
                f"It does so when {', '.join(pin.text for pin in pins)}, which the preconditions allow.",
                "Correct the body or the postcondition.",
            )


def _fails(ways: Sequence[Goal]) -> Term:
    return disjoin(conjoin([*(step.formula for step in way.path), negate(way.term)]) for way in ways)


def _candidates(contract: Contract, ways: Sequence[Goal]) -> Iterator[list[Condition]]:
    failure = [_fails(ways)]
    if not contract.prover.refutes(contract.setting, [*contract.pre, *failure]):
        starts = [[], *([edge] for edge in edges(contract))]
        yield from filter(None, (example(contract, failure, fixed) for fixed in starts))


def _breaks(contract: Contract, pins: Sequence[Condition], ways: Sequence[Goal]) -> bool:
    given = [*contract.pre, *(pin.term for pin in pins)]
    kept = disjoin(conjoin([*(step.formula for step in way.path), way.term]) for way in ways)
    refutes = contract.prover.refutes
    return refutes(contract.setting, [*given, kept]) and not refutes(contract.setting, [*given, _fails(ways)])
