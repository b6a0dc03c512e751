"""Preconditions that leave an argument almost no values, without saying so."""

from collections.abc import Iterator

from lift.audit.checks.contradictory_precondition import no_arguments_meet
from lift.audit.contracts import Contract
from lift.audit.examples import inputs
from lift.audit.findings import Finding, listed
from lift.audit.lemmas import lemma
from lift.audit.values import Condition, Value, View, typed
from lift.kernel.normal import normalize
from lift.smt.terms import Term, app, conjuncts, implies, negate, number
from lift.verus.encoding.symbols import decode


def narrow_precondition(contract: Contract) -> Iterator[Finding]:
    """`x == 3` and `v.len() == 0` mean what they say."""
    if contract.signature.mode != "exec" or not contract.requires or contract.is_vacuous:
        return
    parts = (part for clause in contract.pre for part in conjuncts(clause))
    outright = [part for part in parts if not part.quantified and _is_equation(normalize(part, {}))]
    for value in inputs(contract):
        view, hints = value.view, list[Term]()
        if view and contract.can_state(view[0].term):
            hints = [typed(view[0]), typed(view[1])]
        measure = view.length.term if view else value.scalar
        if measure is None or not contract.can_state(measure):
            continue
        for claim in _of_sequence(contract, view, bool(hints)) if view else _of_number(contract, value):
            if contract.prover.proves(contract.setting, outright, claim.term):
                break
            if cause := contract.conflict([*hints, negate(claim.term)], contract.requires):
                named = [f"let _ = {view[index].text};" for index in (0, 1)] if view else []
                if others := contract.conflict([*hints, claim.term], contract.requires):
                    both = [clause for clause in contract.requires if clause in (*cause, *others)]
                    yield no_arguments_meet(contract, both, [*named, f"assert({claim.text});"])
                    return
                yield Finding(
                    "warning",
                    cause[0].place,
                    f"almost nothing meets the preconditions: they allow only {claim.text}",
                    listed("That follows from:", cause),
                    "Widen them. If it is meant, say it outright.",
                    lemma(
                        contract,
                        "only_allows",
                        [c.text for c in cause],
                        [],
                        [],
                        shows=[claim.text],
                        body=named,
                    ),
                )
                break


def _is_equation(part: Term) -> bool:
    """`is_empty()` counts as one."""
    return part.op == "=" or decode(part.op).name == "is_empty"


def _of_number(contract: Contract, value: Value) -> Iterator[Condition]:
    guess = contract.prover.guess(contract.setting, contract.pre, [value.scalar or value.term])
    if guess and value.kind.is_integer and value.is_in_range(guess[0]):
        yield value.equals(guess[0])


def _of_sequence(contract: Contract, view: View, has_elements: bool) -> Iterator[Condition]:
    length = view.length
    yield length.equals(number(0))
    yield Condition(app("<=", length.term, number(1)), f"{length.text} <= 1")
    if has_elements and (first := view[0].scalar) and (second := view[1].scalar):
        is_long = app(">=", length.term, number(2))
        # Elements that are all zero, say, are meant.
        known = [*contract.pre, is_long, typed(view[0])]
        guess = contract.prover.guess(contract.setting, known, [first])
        if guess and not contract.prover.proves(contract.setting, known, app("=", first, guess[0])):
            text = f"{length.text} >= 2 ==> {view[0].text} == {view[1].text}"
            yield Condition(implies(is_long, app("=", first, second)), text)
