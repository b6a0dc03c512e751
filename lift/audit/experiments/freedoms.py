"""Change what a function gives on each input, and see which changes its specification accepts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lift.audit.evaluation.samples import Samples
from lift.audit.experiments.changes import Change, changes
from lift.audit.experiments.judging import Ruling
from lift.audit.experiments.studies import Study, Trial
from lift.audit.memo import kept_on_first_argument
from lift.smt.terms import subterms


@dataclass(frozen=True)
class Freedom:
    """A change to one output of a trial."""

    trial: Trial
    output: int
    change: Change

    @property
    def variants(self) -> list[Samples]:
        outputs = self.trial.outputs
        return [(*outputs[: self.output], new, *outputs[self.output + 1 :]) for new in self.change.samples]


@kept_on_first_argument
def judged_changes(study: Study) -> list[tuple[Freedom, Ruling]]:
    """Return each change with the ruling on its first variant, for as many trials as the steps last."""
    judge, found = study.judge, list[tuple[Freedom, Ruling]]()
    result = study.contract.result
    wanted = {*subterms(study.contract.post), *([result.term] if result else [])}
    is_idle = [value.term not in wanted for value, _ in judge.trials.outputs]
    for trial in study.trials:
        for freedom in _tried(study, trial, is_idle):
            if judge.has_spent():
                return found
            found.append((freedom, judge.ruling(trial.inputs, freedom.variants[0])))
    return found


def _tried(study: Study, trial: Trial, is_idle: list[bool]) -> Iterator[Freedom]:
    """An argument that no postcondition mentions is scratch space, and one change shows that."""
    for index, ((_, shape), sample) in enumerate(zip(study.judge.trials.outputs, trial.outputs, strict=True)):
        own = list(changes(sample, shape, trial.inputs))
        if is_idle[index]:
            own = [replace(change, freedom="anything about {}", part="", is_meant=True) for change in own[:1]]
        yield from (Freedom(trial, index, change) for change in own)
