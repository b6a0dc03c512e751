"""All that is tried on each executable function of a program. Several checks, and its strength, read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice

from lift import limits
from lift.audit.case import Case
from lift.audit.contracts import Clause, Contract, contracts_of
from lift.audit.evaluation.evaluator import Evaluator
from lift.audit.evaluation.functions import functions_of
from lift.audit.evaluation.samples import Samples
from lift.audit.experiments.harness import Order
from lift.audit.experiments.inputs import found_inputs
from lift.audit.experiments.judging import Judge
from lift.audit.experiments.literals import written_inputs
from lift.audit.experiments.mutants import mutations
from lift.audit.experiments.running import Ran, obstacle, results
from lift.audit.experiments.trials import Trials, name_of
from lift.tasks.stubs import Edit

#: For how many inputs Z3 is asked for a result, where a function is not run.
_SOLVED = 6


@dataclass(frozen=True)
class Trial:
    inputs: Samples
    #: What the function returned, or else a result that the specification accepts.
    outputs: Samples
    is_returned: bool


@dataclass(eq=False)
class Study:
    judge: Judge
    inputs: list[Samples] = field(default_factory=list)
    #: What there was none of, if nothing could be tried.
    lack: str = ""
    why_not_run: str = ""
    trials: list[Trial] = field(default_factory=list)
    #: The results that the function gave although a postcondition rules them out.
    broken: list[tuple[Trial, Clause]] = field(default_factory=list)
    #: The inputs on which it ran out of steps.
    endless: list[Samples] = field(default_factory=list)
    #: For each mutant that returns wherever the function does, but not always the same: its other results.
    mutants: list[dict[Samples, Samples]] = field(default_factory=list)

    @property
    def contract(self) -> Contract:
        return self.judge.contract


@lru_cache(maxsize=1)
def studies_of(case: Case) -> list[Study]:
    """Study each function that promises something. All are compiled at once, so their inputs come first."""
    studies = [_with_inputs(contract) for contract in contracts_of(case) if _promises_something(contract)]
    runnable = [study for study in studies if study.inputs and not study.why_not_run]
    orders = [Order(study.judge.trials, study.inputs, _mutations(study.contract)) for study in runnable]
    ran = results(case, orders) if orders else {}
    for number, study in enumerate(runnable):
        _record(study, ran.get((number, 0)), [own for (n, body), own in ran.items() if n == number and body])
    for study in (
        each for each in studies if each.inputs and not (each.trials or each.broken or each.endless)
    ):
        judge = study.judge
        for inputs in () if judge.is_determined else study.inputs[:_SOLVED]:
            if (outputs := judge.solved(inputs)) is not None:
                study.trials.append(Trial(inputs, outputs, is_returned=False))
        study.lack = "" if study.trials else "result that provably meets the postconditions"
    return studies


def _promises_something(contract: Contract) -> bool:
    is_own = any(clause.text for clause in contract.ensures)
    return contract.signature.mode == "exec" and is_own and not contract.is_vacuous


def _with_inputs(contract: Contract) -> Study:
    trials = Trials(contract)
    study = Study(Judge(trials, Evaluator(functions_of(contract.case, contract.logged.sst))))
    if trials.unknown or len(contract.arguments) < len(contract.signature.parameters):
        names = ", ".join(f"`{name_of(value)}`" for value in trials.unknown) or "an argument"
        study.lack = f"way to write small values of {names}"
        return study
    study.inputs = list(islice(_allowed(study.judge), limits.TRIAL_INPUTS)) or list(trials.drawn())
    study.lack = "" if study.inputs else "small input that provably meets the preconditions"
    study.why_not_run = obstacle(contract)
    return study


def _allowed(judge: Judge) -> Iterator[Samples]:
    contract, shapes = judge.contract, [shape for _, shape in judge.trials.inputs]
    name, seen = contract.logged.path.rpartition("::")[2], set[Samples]()
    written = (
        each for source in contract.case.sources.values() for each in written_inputs(source, name, shapes)
    )
    for inputs in chain(
        islice(written, limits.TRIAL_INPUTS // 4), found_inputs(judge) if judge.formulas else ()
    ):
        if inputs not in seen and judge.allows(inputs):
            yield inputs
        seen.add(inputs)


def _mutations(contract: Contract) -> list[Edit]:
    source, function = contract.written or (None, None)
    has_outputs = contract.result or contract.changed
    return mutations(source, function) if source and function and function.body and has_outputs else []


def _record(study: Study, own: Ran | None, mutants: Sequence[Ran]) -> None:
    if own is None or not own.returned:
        study.why_not_run = "it returned on no input" if own else "it does not compile as a test"
    if own is None:
        return
    study.endless = [study.inputs[call] for call in own.endless]
    for call, outputs in own.returned.items():
        trial = Trial(study.inputs[call], outputs, is_returned=True)
        if study.judge.has_spent(1 / 2) and study.trials:
            break
        if clause := study.judge.broken_clause(trial.inputs, outputs):
            study.broken.append((trial, clause))
        else:
            study.trials.append(trial)
    right = {trial.inputs: trial.outputs for trial in study.trials}
    for mutant in (each for each in mutants if not each.has_failed):
        given = ((study.inputs[call], outputs) for call, outputs in mutant.returned.items())
        if others := {inputs: outputs for inputs, outputs in given if right.get(inputs, outputs) != outputs}:
            study.mutants.append(others)
