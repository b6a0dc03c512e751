"""Functions without `decreases` that do not end on small inputs, and so meet any postcondition there."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.evaluation.samples import Samples, leaves
from lift.audit.experiments.studies import Study, studies_of
from lift.audit.findings import Finding
from lift.limits import RUN_STEPS
from lift.smt.terms import FALSE

#: An input with no greater number is too small to explain so many steps.
_SMALL = 12


def never_returns(case: Case) -> Iterator[Finding]:
    """One that ensures `false` says that it never returns."""
    is_possible = case.may_run and any(logged.may_not_end for logged in case.logged.values())
    for study in studies_of(case) if is_possible else ():
        if not study.endless or not study.contract.logged.may_not_end or study.contract.post is FALSE:
            continue
        inputs = min(study.endless, key=_size)
        if _size(inputs) <= _SMALL or not (study.trials or study.broken):
            yield _finding(study, inputs)


def _size(inputs: Samples) -> int:
    return max((abs(part) for part in leaves(inputs) if isinstance(part, int)), default=0)


def _finding(study: Study, inputs: Samples) -> Finding:
    count = f"{len(study.endless)} of the {len(study.inputs)} inputs that were tried"
    return Finding(
        "warning",
        study.contract.place,
        "this function does not end on an input that it allows, and there Verus accepts any postcondition",
        f"{study.judge.trials.said_of(inputs)}\nIt runs out of stack, or of {RUN_STEPS:,} steps, on {count}.",
        "Give it a `decreases` clause, and rule out the inputs that have no answer.",
    )
