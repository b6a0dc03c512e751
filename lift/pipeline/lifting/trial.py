"""Lift a program that has each kind of loop, exit and query, to see which of them work on a Verus."""

from collections.abc import Iterator
from importlib import resources

from lift.checking.verify import verify
from lift.pipeline.lifting.stage import Lifted, lift_run
from lift.verus.programs import Program, single_file
from lift.verus.source import parse


def trial_program() -> Program:
    text = resources.files("lift.data").joinpath("doctor/forms.rs").read_text(encoding="utf-8")
    return single_file("forms", text)


def try_forms() -> dict[str, str]:
    """What goes wrong with each form that does not work."""
    program = trial_program()
    verdict = verify(program)
    if verdict.ok:
        return faults(lift_run(verdict.run, verify=True))
    source, found = parse(program.files[program.root], program.root), {}
    for error in verdict.errors:
        function = error.span and source.function_at(source.offset(error.span.line, error.span.column))
        found[_form(function.name) if function else "every form"] = f"Verus rejects it: {error.message}"
    return found


def faults(lifted: Lifted) -> dict[str, str]:
    """The first fault of each form."""
    return {_form(function): fault for function, fault in [*_faults(lifted)][::-1]}


def _faults(lifted: Lifted) -> Iterator[tuple[str, str]]:
    delegated = {row["function"] for row in lifted.steps if row["kind"] == "prover"}
    for function, why in lifted.stepless.items():
        if why or function not in delegated:
            yield function, f"it gets no steps: {why or 'none was found'}"
    for row in lifted.steps:
        if row["status"] != "inserted" and row["kind"] != "prover":
            yield row["function"], f"a step is {row['status']}"
    for row in lifted.obligations:
        if row["line"] is None:
            yield row["function"], "an obligation has no place in the source"
        elif row["leap"]:
            yield row["function"], "a leap is left"


def _form(function: str) -> str:
    return function.rpartition("::")[2].replace("_", " ")
