"""Trusted code that, when it is run, gives a result which its postconditions rule out."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.experiments.studies import studies_of
from lift.audit.experiments.trials import said
from lift.audit.experiments.witnesses import rejection
from lift.audit.findings import NOT_CHECKED, Finding


def broken_trust(case: Case) -> Iterator[Finding]:
    """A proved function can break its contract only through what it trusts, which is reported instead."""
    broken = [study for study in studies_of(case) if study.broken] if case.may_run else []
    trusted = [study for study in broken if study.contract.is_trusted]
    for study in trusted or [each for each in broken if each.contract.is_proved and not case.failures]:
        (trial, clause), trials = study.broken[0], study.judge.trials
        gives = (
            f"The function gives: {said(trials.outputs, trial.outputs)}" if trial.outputs else "It returns."
        )
        evidence = "\n".join([trials.said_of(trial.inputs), gives, f"That breaks {clause}"])
        proof = rejection(study.judge, trial.inputs, trial.outputs, clause)
        if trusted:
            message = "the trusted code breaks this postcondition, so proofs that use it may be wrong"
            yield Finding(
                "error", clause.place, message, evidence, "Correct the contract or the code.", proof
            )
        else:
            message = "this function seems to break a postcondition that Verus proved"
            remedy = "Something that it trusts is false, or the audit has misread the clause. Read both."
            yield Finding("note", clause.place, message, evidence, remedy, proof, check=NOT_CHECKED)
