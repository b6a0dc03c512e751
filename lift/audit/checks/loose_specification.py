"""Specifications that need real work, and still accept two results for one input."""

import re
from collections.abc import Iterator, Sequence

from lift.audit.case import Case
from lift.audit.checks.weak_specification import needs_no_work
from lift.audit.evaluation.expressions import Expr, parts
from lift.audit.evaluation.samples import Built, Sample, leaves
from lift.audit.experiments.changes import OTHER_VALUE, Change
from lift.audit.experiments.freedoms import Freedom, judged_changes
from lift.audit.experiments.judging import Ruling
from lift.audit.experiments.studies import Study, studies_of
from lift.audit.experiments.trials import name_of, said
from lift.audit.experiments.witnesses import acceptance
from lift.audit.findings import NOT_CHECKED, Finding, Severity

#: On how many inputs a body must give the least of several results, or the greatest, for that to be its aim.
_ENOUGH_INPUTS = 3
#: An input with more parts than this is shown only if no smaller one will do. Its lemma is slow to check.
_SMALL_INPUT = 7
_NAMES_AN_END = re.compile("first|last|leftmost|rightmost")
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
        if not freedom.change.is_meant and not _is_idle(study, freedom):
            message = f"the specification accepts a changed result: it does not fix {_what(study, freedom)}"
            return _finding(study, freedom, "warning", message, _RULE_IT_OUT)
        meant.setdefault(_what(study, freedom), freedom)
    if end := _end_that_it_gives(study, accepted):
        name = name_of(study.judge.trials.outputs[0][0])
        message = f"the body always gives the {end} `{name}` that works, and the specification accepts any"
        return _finding(
            study, accepted[0], "warning", message, f"If the {end} is meant, say so in a postcondition."
        )
    if not meant:
        return None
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


def _end_that_it_gives(study: Study, accepted: Sequence[Freedom]) -> str:
    """Say whether a body that returns one number gives the least that is accepted, or the greatest."""
    sides = set[bool]()
    for freedom in accepted:
        match freedom.trial.outputs, freedom.variants[0]:
            case (int(own),), (int(other),) if freedom.trial.is_returned and not isinstance(own, bool):
                sides.add(own < other)
            case _:
                return ""
    if len(sides) != 1 or len({freedom.trial for freedom in accepted}) < _ENOUGH_INPUTS:
        return ""
    is_any = _is_only_an_index(study) and not _NAMES_AN_END.search(study.contract.place.function or "")
    return "" if is_any else "least" if True in sides else "greatest"


def _is_only_an_index(study: Study) -> bool:
    """A search must stop somewhere, so that it gives the first match is no sign of an aim."""
    formulas = study.judge.formulas
    if formulas is None:
        return True
    result, inner = formulas.variables[-1], list(parts(*formulas.ensures))

    def is_result(expr: Expr) -> bool:
        is_near = expr.op in ("cast", "Add", "Sub") and all(arg.op == "const" for arg in expr.args[1:])
        return expr is result or (is_near and is_result(expr.args[0]))

    calls = [part for part in inner if part.op in ("call", "Index") and any(map(is_result, part.args))]
    return bool(calls) and all(
        part.op == "Index" or "index" in part.detail.rpartition("::")[2] for part in calls
    )


def _what(study: Study, freedom: Freedom) -> str:
    name = name_of(study.judge.trials.outputs[freedom.output][0])
    return freedom.change.freedom.format(f"`{name}{freedom.change.part}`")


def _is_idle(study: Study, freedom: Freedom) -> bool:
    """Whether it is one of several parts, and is fixed for another input: an index beside `found`, say."""
    outputs = freedom.trial.outputs
    sample = outputs[freedom.output]
    if len(outputs) == 1 and not (isinstance(sample, Built) and len(sample.fields) > 1):
        return False
    flags, what = _flags(outputs), _what(study, freedom)
    return "whether" not in freedom.change.freedom and any(
        ruling is Ruling.REJECTED and _flags(other.trial.outputs) != flags and _what(study, other) == what
        for other, ruling in judged_changes(study)
    )


def _flags(outputs: Sequence[Sample]) -> list[object]:
    """The truth values and variants among the outputs and their fields."""
    own = [*outputs, *(part for each in outputs if isinstance(each, Built) for part in each.fields)]
    return [
        each.variant if isinstance(each, Built) else each for each in own if isinstance(each, Built | bool)
    ]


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
