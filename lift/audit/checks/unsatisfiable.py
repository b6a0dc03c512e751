"""Specifications that no result can meet, for any arguments or for some."""

from collections.abc import Iterator
from dataclasses import replace

from lift.audit.contracts import Contract
from lift.audit.examples import example, impossible
from lift.audit.findings import Finding, Severity, listed
from lift.audit.lemmas import lemma
from lift.smt.terms import FALSE


def unsatisfiable(contract: Contract) -> Iterator[Finding]:
    """A lemma that Verus proves is no axiom, and those that it trusts have a check of their own."""
    if contract.is_lemma and (contract.is_trusted or contract.is_proved):
        return
    for finding in cannot_be_met(contract):
        # A stub may panic or exit where it can give no result.
        is_stub = contract.logged.has("is_external_body") and contract.signature.mode == "exec"
        yield replace(finding, severity="warning") if is_stub else finding


def cannot_be_met(contract: Contract) -> Iterator[Finding]:
    if not contract.ensures or contract.is_vacuous or not (found := impossible(contract)):
        return
    pins, conflict = found
    severity: Severity = "error"
    if contract.is_lemma and not pins and contract.requires:
        # It may only say that its preconditions never hold. To be false, it needs arguments that meet them.
        witness = example(contract, [])
        if witness is None and contract.post is FALSE:
            return
        severity, pins = ("warning", []) if witness is None else ("error", witness)
    before = [clause.text for clause in conflict if clause in contract.requires] + [pin.text for pin in pins]
    promises = [clause for clause in conflict if clause in contract.ensures]
    when = f" when {', '.join(pin.text for pin in pins)}, which the preconditions allow" if pins else ""
    message = "the lemma is false" if contract.is_lemma else "no result can meet the specification"
    message += "" if severity == "error" else " if any arguments meet its preconditions"
    yield Finding(
        severity,
        promises[0].place if promises else contract.place,
        message + when,
        listed("The smallest set of clauses that cannot hold:", conflict),
        "Correct these clauses, or add a precondition that rules the case out.",
        lemma(contract, "unsatisfiable", before, [clause.text for clause in promises], ["false"]),
    )
