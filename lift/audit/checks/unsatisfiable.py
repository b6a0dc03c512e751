"""Specifications that no result can meet, for any arguments or for some."""

from collections.abc import Iterator

from lift.audit.contracts import Contract
from lift.audit.examples import example, impossible
from lift.audit.findings import Finding, Severity, listed
from lift.audit.lemmas import lemma
from lift.smt.terms import FALSE


def unsatisfiable(contract: Contract) -> Iterator[Finding]:
    """A proved function that ends has a result wherever it returns. Trusted lemmas have their own check."""
    is_proved = contract.is_proved and not (contract.is_trusted or contract.logged.may_not_end)
    if not is_proved and not (contract.is_lemma and contract.is_trusted):
        yield from cannot_be_met(contract)


def cannot_be_met(contract: Contract) -> Iterator[Finding]:
    if not contract.ensures or contract.is_vacuous or not (found := impossible(contract)):
        return
    pins, conflict = found
    promises = [clause for clause in conflict if clause in contract.ensures]
    is_stub = contract.logged.has("is_external_body") and contract.signature.mode == "exec"
    may_panic = is_stub or "assume_specification" in contract.trust
    if may_panic and not any(map(contract.is_about_outputs, promises)):
        return  # Such clauses say where it returns.
    severity: Severity = "error"
    if contract.is_lemma and not pins and contract.requires:
        # It may only say that its preconditions never hold. To be false, it needs arguments that meet them.
        witness = example(contract, [])
        if witness is None and contract.post is FALSE:
            return
        severity, pins = ("warning", []) if witness is None else ("error", witness)
    before = [clause.text for clause in conflict if clause in contract.requires] + [pin.text for pin in pins]
    when = f" when {', '.join(pin.text for pin in pins)}, which the preconditions allow" if pins else ""
    message = "the lemma is false" if contract.is_lemma else "no result can meet the specification"
    message += "" if severity == "error" else " if any arguments meet its preconditions"
    yield Finding(
        "warning" if is_stub and pins else severity,  # It may panic there.
        promises[0].place if promises else contract.place,
        message + when,
        listed("The smallest set of clauses that cannot hold:", conflict),
        "Correct these clauses, or add a precondition that rules the case out.",
        lemma(contract, "unsatisfiable", before, [clause.text for clause in promises], ["false"]),
    )
