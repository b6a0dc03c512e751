"""Specifications that a function meets by returning a constant or an argument, and changing nothing."""

from collections.abc import Iterator
from itertools import islice, product

from lift import limits
from lift.audit.contracts import Contract
from lift.audit.examples import inputs
from lift.audit.findings import Finding, listed
from lift.audit.lemmas import lemma
from lift.audit.memo import kept_on_first_argument
from lift.audit.values import Condition, Value, plain_values, same, together
from lift.smt.terms import subterms, value_of


def weak_specification(contract: Contract) -> Iterator[Finding]:
    """A getter or a constructor is no fault: its specification allows that one result and no other."""
    idle = _idle_result(contract)
    if idle and not contract.prover.proves(contract.setting, [*contract.pre, contract.post], idle.term):
        requires, promises = (
            [clause.text for clause in own] for own in (contract.requires, contract.ensures)
        )
        yield Finding(
            "warning",
            contract.ensures[0].place,
            f"a body that does no work meets the specification: it holds whenever {idle.text}",
            listed("The postconditions:", contract.ensures),
            "Add a postcondition that ties the result to the arguments.",
            lemma(contract, "no_work_meets", requires, [idle.text], promises),
        )


def needs_no_work(contract: Contract) -> bool:
    return _is_trivial(contract) or _idle_result(contract) is not None


def _is_trivial(contract: Contract) -> bool:
    """Then every clause is reported as trivial."""
    return contract.prover.proves(contract.setting, contract.pre, contract.post)


@kept_on_first_argument
def _idle_result(contract: Contract) -> Condition | None:
    is_exec = contract.signature.mode == "exec"
    outputs = [*(contract.result.parts if contract.result else ()), *contract.changed]
    if not is_exec or not outputs or not contract.ensures or contract.is_vacuous or _is_trivial(contract):
        return None
    prover, setting, pre, post = contract.prover, contract.setting, contract.pre, contract.post
    options = [list(_idle(contract, output)) for output in outputs]
    for idle in map(together, islice(product(*options), limits.AUDIT_CANDIDATES)):
        if prover.proves(setting, [*pre, idle.term], post) and not prover.refutes(setting, [*pre, idle.term]):
            return idle
    return None


def _idle(contract: Contract, output: Value) -> Iterator[Condition]:
    """The things that an output can be without any computing."""
    if output in contract.changed:
        options = [same(output.after, output.before)]
    else:
        numerals = [value for term in subterms(contract.post) if (value := value_of(term)) is not None]
        # To return the value behind a reference is to clone it, which is work unless it is a plain one.
        at_hand = (
            given for given in inputs(contract) if given.type.name != "&" or given.scalar or given.view
        )
        options = [*plain_values(output, numerals[:4]), *(same(output, given) for given in at_hand)]
    return (option for option in options if option and contract.can_state(option.term))
