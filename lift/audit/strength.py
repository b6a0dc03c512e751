"""How much a function's specification rules out: wrong results, and mutants of its body."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lift.audit.case import Case
from lift.audit.contracts import Contract, contracts_of
from lift.audit.evaluation.samples import Samples
from lift.audit.experiments.freedoms import judged_changes
from lift.audit.experiments.judging import Ruling
from lift.audit.experiments.studies import Study, studies_of
from lift.audit.findings import Place


@dataclass(frozen=True)
class Strength:
    function: Place
    #: The mean of the shares that there are, from 0 to 1.
    value: float | None
    #: Why it lacks a share, or both.
    reason: str = ""
    wrong_results: int = 0
    wrong_results_rejected: int = 0
    mutants: int = 0
    mutants_rejected: int = 0


def strengths(case: Case) -> Iterator[Strength]:
    """Yield that of each executable function which has a result, or changes an argument."""
    studies = {study.contract: study for study in studies_of(case)}
    for contract in contracts_of(case):
        if contract.signature.mode == "exec" and (contract.result or contract.changed):
            yield _measured(studies[contract]) if contract in studies else _unstudied(contract)


def _unstudied(contract: Contract) -> Strength:
    if not contract.ensures:
        return Strength(contract.place, 0.0, "it has no postcondition")
    if contract.is_vacuous:
        return Strength(contract.place, 0.0, "no arguments meet its preconditions")
    return Strength(contract.place, None, "its postconditions come from a trait or a macro")


def _measured(study: Study) -> Strength:
    judge, place = study.judge, study.contract.place
    mutants = Counter(_ruling_on_mutant(study, results) for results in study.mutants)
    results = Counter(
        {(each.trial.inputs, each.variants[0]): own for each, own in judged_changes(study)}.values()
    )
    counts = [(own.total() - own[Ruling.OPEN], own[Ruling.REJECTED]) for own in (results, mutants)]
    if shares := [rejected / tried for tried, rejected in counts if tried]:
        why = (
            f"it was not run, as {study.why_not_run}"
            if study.why_not_run
            else "no mutant gave another result"
        )
        return Strength(place, sum(shares) / len(shares), "" if counts[1][0] else why, *counts[0], *counts[1])
    if judge.is_determined:
        return Strength(place, 1.0, "Z3 proves that it accepts at most one result")
    return Strength(place, None, f"the audit found no {study.lack or 'wrong result that it could judge'}")


def _ruling_on_mutant(study: Study, results: Mapping[Samples, Samples]) -> Ruling:
    """One rejected result rejects it."""
    rulings = set[Ruling]()
    for inputs, outputs in results.items():
        rulings.add(ruling := study.judge.ruling(inputs, outputs))
        if ruling is Ruling.REJECTED:
            return ruling
        if study.judge.has_spent(3 / 2):
            return Ruling.OPEN
    return Ruling.OPEN if Ruling.OPEN in rulings else Ruling.ACCEPTED
