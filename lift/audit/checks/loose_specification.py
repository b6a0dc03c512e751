"""Specifications that need real work, and still accept two results for one input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lift.audit.case import Case
from lift.audit.changes import Change, changes
from lift.audit.checks.weak_specification import needs_no_work
from lift.audit.contracts import Contract, contracts_of
from lift.audit.findings import NOT_CHECKED, Finding
from lift.audit.lemmas import lemma
from lift.audit.running import obstacle, results
from lift.audit.samples import Built, Sample
from lift.audit.trials import Trial, Trials, name_of, said
from lift.smt.terms import subterms


@dataclass(frozen=True)
class _Freedom:
    """A change to one output of a trial, which the specification accepts."""

    trial: Trial
    output: int
    change: Change

    @property
    def variants(self) -> list[tuple[Sample, ...]]:
        outputs = self.trial.outputs
        return [(*outputs[: self.output], new, *outputs[self.output + 1 :]) for new in self.change.samples]


def loose_specification(case: Case) -> Iterator[Finding]:
    """All functions are compiled at once, so their inputs are drawn first."""
    open_: list[tuple[Trials, list[Trial]]] = []
    for contract in filter(_promises_something, contracts_of(case)):
        trials = Trials(contract)
        if trials.is_determined() or needs_no_work(contract):
            continue
        if trials.unknown or len(contract.arguments) < len(contract.signature.parameters):
            names = ", ".join(f"`{name_of(value)}`" for value in trials.unknown) or "an argument"
            yield _not_tried(contract, f"way to write small values of {names}")
        elif drawn := list(trials.drawn()):
            open_.append((trials, drawn))
        else:
            yield _not_tried(contract, "small input that provably meets the preconditions")
    reasons = [obstacle(trials.contract) for trials, _ in open_]
    runnable = [pair for pair, reason in zip(open_, reasons, strict=True) if not reason]
    calls = [(t.contract, t.inputs, t.outputs, [trial.inputs for trial in drawn]) for t, drawn in runnable]
    returned = results(case, calls) if calls else {}
    for (number, call), outputs in returned.items():
        drawn = runnable[number][1]
        drawn[call] = replace(drawn[call], outputs=outputs, is_returned=True)
    for (trials, drawn), reason in zip(open_, reasons, strict=True):
        found = (trial if trial.is_returned else trials.solved(trial) for trial in drawn)
        if done := list(filter(None, found)):
            yield from _examine(trials, done, reason or "it did not compile as a test, or did not end")
        else:
            yield _not_tried(trials.contract, "result that provably meets the postconditions")


def _promises_something(contract: Contract) -> bool:
    has_output = contract.result or contract.changed
    is_own = any(clause.text for clause in contract.ensures)
    return bool(contract.signature.mode == "exec" and has_output and is_own and not contract.is_vacuous)


def _not_tried(contract: Contract, why: str) -> Finding:
    message = "`loose-specification` could not try this function"
    return Finding(
        "note", contract.place, message, f"It found no {why}.", "Read it yourself.", check=NOT_CHECKED
    )


def _examine(trials: Trials, done: Sequence[Trial], why_not_run: str) -> Iterator[Finding]:
    meant: dict[str, _Freedom] = {}
    for freedom in (each for trial in done for each in _tried(trials, trial)):
        what = _what(trials, freedom)
        is_news = not freedom.change.is_meant or what not in meant
        if is_news and all(trials.accepts(freedom.trial, outputs) for outputs in freedom.variants):
            if not freedom.change.is_meant and not _is_idle(trials, done, freedom):
                yield _finding(trials, freedom, [what], why_not_run, is_meant=False)
                return
            meant.setdefault(what, freedom)
    if meant:
        yield _finding(trials, next(iter(meant.values())), list(meant), why_not_run, is_meant=True)


def _tried(trials: Trials, trial: Trial) -> Iterator[_Freedom]:
    """An argument that no postcondition mentions is scratch space, and one change shows that."""
    mentioned = set(subterms(trials.contract.post))
    for index, ((value, shape), sample) in enumerate(zip(trials.outputs, trial.outputs, strict=True)):
        own = list(changes(sample, shape, trial.inputs))
        if value.term not in mentioned and value is not trials.contract.result:
            own = [replace(change, freedom="anything about {}", part="", is_meant=True) for change in own[:1]]
        yield from (_Freedom(trial, index, change) for change in own)


def _what(trials: Trials, freedom: _Freedom) -> str:
    name = name_of(trials.outputs[freedom.output][0])
    return freedom.change.freedom.format(f"`{name}{freedom.change.part}`")


def _is_idle(trials: Trials, done: Sequence[Trial], freedom: _Freedom) -> bool:
    """Whether it is one of several parts, and is fixed for another input: an index beside `found`, say."""
    sample = freedom.trial.outputs[freedom.output]
    if len(trials.outputs) == 1 and not (isinstance(sample, Built) and len(sample.fields) > 1):
        return False
    flags = _flags(freedom.trial.outputs)
    return any(
        trials.rejects(trial, other.variants[0])
        for trial in done
        if _flags(trial.outputs) != flags
        for other in _tried(trials, trial)
        if _what(trials, other) == _what(trials, freedom) and "whether" not in other.change.freedom
    )


def _flags(outputs: Sequence[Sample]) -> list[object]:
    """The truth values and variants among the outputs and their fields."""
    parts = [*outputs, *(part for each in outputs if isinstance(each, Built) for part in each.fields)]
    return [
        each.variant if isinstance(each, Built) else each for each in parts if isinstance(each, Built | bool)
    ]


def _finding(
    trials: Trials, freedom: _Freedom, free: Sequence[str], why_not_run: str, is_meant: bool
) -> Finding:
    contract, trial, other = trials.contract, freedom.trial, freedom.variants[0]
    first = said(trials.outputs, trial.outputs)
    evidence = [
        f"Input: {said(trials.inputs, trial.inputs) or 'none'}",
        f"The function gives: {first}" if trial.is_returned else f"Accepted: {first}",
        f"Also accepted: {said(trials.outputs, other)}",
        *[f"The function was not run, as {why_not_run}."] * (not trial.is_returned),
    ]
    proof = lemma(
        contract,
        "also_meets",
        [pin.text for pin in trials.pins(trials.inputs, trial.inputs)],
        [pin.text for pin in trials.pins(trials.outputs, other)],
        [clause.text for clause in contract.ensures],
        shows=[clause.text for clause in contract.requires],
        body=[definition.reveal for definition in trials.definitions],
    )
    if is_meant:
        message, remedy = "the specification leaves a choice", "If callers may not rely on it, that is right."
    else:
        message, remedy = (
            "the specification accepts a changed result",
            "Add a postcondition that rules it out.",
        )
    return Finding(
        "note" if is_meant else "warning",
        contract.ensures[0].place,
        f"{message}: it does not fix {', nor '.join(free)}",
        "\n".join(evidence),
        remedy,
        proof,
    )
