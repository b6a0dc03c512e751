"""Specifications that need real work, and still accept two results for one input."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.checks.weak_specification import needs_no_work
from lift.audit.evaluation.samples import leaves
from lift.audit.experiments.changes import OTHER_VALUE, Change
from lift.audit.experiments.freedoms import Freedom, judged_changes
from lift.audit.experiments.intent import is_meant, misses_the_optimum_of_its_name, optimum_that_it_gives
from lift.audit.experiments.judging import Ruling
from lift.audit.experiments.studies import Study, studies_of
from lift.audit.experiments.trials import name_of, said
from lift.audit.experiments.witnesses import acceptance
from lift.audit.findings import NOT_CHECKED, Finding, Severity

#: An input with more parts than this is shown only if no smaller one will do. Its lemma is slow to check.
_SMALL_INPUT = 7
_RULE_IT_OUT = "Add a postcondition that rules it out."


def loose_specification(case: Case) -> Iterator[Finding]:
    for study in studies_of(case):
        if not (study.contract.result or study.contract.changed) or needs_no_work(study.contract):
            continue
        if finding := _examined(study):
            yield finding
        elif not (study.broken or study.endless) and (lack := _lack(study)) and not study.judge.is_determined:
            message = "`loose-specification` could not try this function"
            evidence, remedy = f"It found no {lack}.", "Read it yourself."
            yield Finding("note", study.contract.place, message, evidence, remedy, check=NOT_CHECKED)


def _lack(study: Study) -> str:
    rulings = {ruling for _, ruling in judged_changes(study)}
    return study.lack or ("other result that it could judge" if rulings <= {Ruling.OPEN} else "")


def _examined(study: Study) -> Finding | None:
    accepted = [freedom for freedom, ruling in judged_changes(study) if ruling is Ruling.ACCEPTED]
    accepted += _of_mutants(study)
    accepted.sort(key=lambda freedom: max(len(list(leaves(freedom.trial.inputs))), _SMALL_INPUT))
    meant: dict[str, Freedom] = {}
    for freedom in accepted:
        rulings = (study.judge.ruling(freedom.trial.inputs, outputs) for outputs in freedom.variants)
        if not all(ruling is Ruling.ACCEPTED for ruling in rulings):
            continue
        if not is_meant(study, freedom):
            message = f"the specification accepts a changed result: it does not fix {_what(study, freedom)}"
            return _finding(study, freedom, "warning", message, _RULE_IT_OUT)
        meant.setdefault(_what(study, freedom), freedom)
    if end := optimum_that_it_gives(study, accepted):
        name = name_of(study.judge.trials.outputs[0][0])
        message = f"the body always gives the {end} `{name}` that works, and the specification accepts any"
        return _finding(
            study, accepted[0], "warning", message, f"If the {end} is meant, say so in a postcondition."
        )
    if not meant:
        return None
    if misses_the_optimum_of_its_name(study, accepted):
        message = "the function is named for an optimum, and the specification accepts two values"
        return _finding(study, next(iter(meant.values())), "warning", message, _RULE_IT_OUT)
    message = f"the specification leaves a choice: it does not fix {', nor '.join(meant)}"
    remedy = "If callers may not rely on it, that is right."
    return _finding(study, next(iter(meant.values())), "note", message, remedy)


def _of_mutants(study: Study) -> Iterator[Freedom]:
    """A mutant's result is a likelier answer than a blind change. It counts if one output differs."""
    trials = {trial.inputs: trial for trial in study.trials}
    for inputs, outputs in dict.fromkeys(pair for mutant in study.mutants for pair in mutant.items()):
        trial = trials[inputs]
        changed = [index for index, new in enumerate(outputs) if new != trial.outputs[index]]
        if study.judge.has_spent(5 / 4):
            return
        if len(changed) == 1 and study.judge.ruling(inputs, outputs) is Ruling.ACCEPTED:
            yield Freedom(trial, changed[0], Change((outputs[changed[0]],), OTHER_VALUE, is_meant=True))


def _what(study: Study, freedom: Freedom) -> str:
    name = name_of(study.judge.trials.outputs[freedom.output][0])
    return freedom.change.freedom.format(f"`{name}{freedom.change.part}`")


def _finding(study: Study, freedom: Freedom, severity: Severity, message: str, remedy: str) -> Finding:
    trials, trial, other = study.judge.trials, freedom.trial, freedom.variants[0]
    first = said(trials.outputs, trial.outputs)
    evidence = [
        trials.said_of(trial.inputs),
        f"The function gives: {first}" if trial.is_returned else f"Accepted: {first}",
        f"Also accepted: {said(trials.outputs, other)}",
        *[f"The function was not run, as {study.why_not_run}."] * (not trial.is_returned),
    ]
    proof = acceptance(study.judge, trial.inputs, other)
    return Finding(severity, study.contract.ensures[0].place, message, "\n".join(evidence), remedy, proof)
