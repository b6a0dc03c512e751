"""Have Verus check a lifted program, and take back any step that it rejects or that does harm."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from lift.chain.numbering import owner
from lift.chain.steps import walk
from lift.errors import LimitError, VcotError
from lift.lifter.arrange.budget import longest
from lift.lifter.lifting import Lifting, Where, set_apart
from lift.limits import WITHDRAWAL_ROUNDS
from lift.pipeline.lifting.omissions import DECLARATIONS, Dependencies
from lift.pipeline.lifting.reverify import Reverifier
from lift.pipeline.lifting.steadiness import made_costly, made_fragile
from lift.verus.diagnostics import Diagnostic, Span
from lift.verus.encoding.laws import has_division
from lift.verus.faults import VerusCrash
from lift.verus.runs import Run
from lift.verus.source import parsed
from lift.verus.verdicts import excusing

FRAGILE = "with its steps it fails under a random seed that it passes without"
_UNUSED = "the steps that named it were withdrawn"


@dataclass(frozen=True)
class Checked:
    #: Its steps may have moved into lemmas.
    lifting: Lifting
    #: That of the program which Verus accepted.
    run: Run
    #: Each with the error that it caused, or that a step which it names did.
    withdrawn: dict[str, str]
    #: False if Verus ran out of time or memory, which another try may not.
    settled: bool


def check_lifting(lifting: Lifting, omit: Callable[[Lifting], Collection[str]] | None) -> Checked:
    """`omit` gives the steps that are not to be written."""
    withdrawn: dict[str, str] = {}
    program, verify, settled = lifting.sources.run.program, Reverifier(lifting.sources), True
    round_ = -1
    while (round_ := round_ + 1) < 2 * WITHDRAWAL_ROUNDS + 2:
        files, where = lifting.print({*(omit(lifting) if omit else ()), *withdrawn})
        try:
            verdict = excusing(verify(program.with_files(files)), lifting.sources.run)
        except (LimitError, VerusCrash) as error:
            if not where:
                raise
            withdrawn |= _taken_back(
                lifting, dict.fromkeys(_suspects(error, files, where), error.problem), where
            )
            settled = False
            continue
        steps = steps_by_function(lifting, where) if verdict.ok else {}
        # No one step is at fault if a function runs out of resources, or one of its author's proofs fails.
        unpinned = (e for e in verdict.errors if is_exhaustion(e.message) or not _at_place(e, where))
        crowded = [_in_function(error, files, where) for error in unpinned]
        crowded += (steps[function] for function in made_costly(lifting.sources.run, verdict.run, steps))
        apart, fragile = _set_apart(lifting, crowded), []
        if verdict.ok and not apart:
            fragile = _fragile(lifting, verdict.run, steps)
            if not fragile:
                return Checked(lifting, verdict.run, withdrawn, settled)
            apart = _set_apart(lifting, fragile)
        if not where:
            break
        if apart:
            # The steps of a query that has changed get another try.
            pairs = zip(lifting.arranged, apart.arranged, strict=True)
            same = {
                query.id_of(outcome) for query, new in pairs if new is query for outcome in query.outcomes
            }
            blamed = {name: why for name, why in withdrawn.items() if owner(name) in same and why != _UNUSED}
            lifting, round_ = apart, round_ - 1  # nothing is withdrawn in this one
            withdrawn = _taken_back(lifting, blamed, lifting.printed[1]) if blamed else {}
            continue
        blame = (
            _blame(error, lifting, files, where, fine=round_ < WITHDRAWAL_ROUNDS) for error in verdict.errors
        )
        blamed = {
            name: error.message for error, names in zip(verdict.errors, blame, strict=True) for name in names
        }
        for own in fragile:
            blamed |= dict.fromkeys(_costliest(lifting, own) if round_ < WITHDRAWAL_ROUNDS else own, FRAGILE)
        if not blamed or round_ == 2 * WITHDRAWAL_ROUNDS:
            blamed = dict.fromkeys(where, verdict.errors[0].message if verdict.errors else "Verus failed")
        withdrawn |= _taken_back(lifting, blamed, where)
    first = verdict.errors[0] if verdict.errors else None
    problem = f"Verus rejects the program even without our steps{f': {first.message}' if first else ''}"
    remedy = "Record it again with this Verus, or lift it with --no-verify"
    raise VcotError(problem, first.place if first and first.place else program.root, remedy)


def rejected_steps(lifting: Lifting, errors: Iterable[Diagnostic], where: Where) -> Collection[str]:
    """Return the innermost step at each error's place, and the steps that cannot stay without those."""
    blamed = {_innermost(hit, where): error.message for error in errors if (hit := _at_place(error, where))}
    return _taken_back(lifting, blamed, where)


def is_exhaustion(message: str) -> bool:
    return "Resource limit (rlimit) exceeded" in message


def _taken_back(lifting: Lifting, blamed: Mapping[str, str], where: Where) -> dict[str, str]:
    """Return some steps, those that cannot stay without them, and the declarations that are then unused."""
    dependencies = Dependencies(lifting)
    found = dependencies.dependents({name: why for name, why in blamed.items() if name in where}, where)
    return found | dict.fromkeys(dependencies.unused(where, found), _UNUSED)


def _blame(
    error: Diagnostic, lifting: Lifting, files: Mapping[str, str], where: Where, *, fine: bool
) -> list[str]:
    """Return the innermost step at an error's place. If there is none, all the steps of that function."""
    if fine and (hit := _at_place(error, where)):
        return [_innermost(hit, where)]
    found = _in_function(error, files, where)
    return _costliest(lifting, found) if fine and is_exhaustion(error.message) else found


def _innermost(steps: list[str], where: Where) -> str:
    return min(steps[::-1], key=lambda name: where[name][2] - where[name][1])


def _at_place(error: Diagnostic, where: Where) -> list[str]:
    """Return the steps around the first of an error's places that has any."""
    hits = (
        [
            name
            for name, (file, first, last) in where.items()
            if file == span.file and first <= span.line <= last
        ]
        for span in error.spans
    )
    return next(filter(None, hits), [])


def _set_apart(lifting: Lifting, crowded: Iterable[Iterable[str]]) -> Lifting | None:
    return set_apart(lifting, {owner(step) for steps in crowded for step in steps})


def steps_by_function(lifting: Lifting, where: Where) -> dict[str, list[str]]:
    """Return the ids of the steps that are written in each function."""
    steps = defaultdict[str, list[str]](list)
    for _, query, outcome in lifting.outcomes():
        for step in (step for step in walk(outcome.written) if step.id in where):
            steps[query.function].append(step.id)
    return dict(steps)


def _fragile(lifting: Lifting, run: Run, steps: Mapping[str, list[str]]) -> list[list[str]]:
    """Return the steps of each function that they have made fragile."""
    dividing = {name for name, own in steps.items() if has_division(lifting.steps[s].claim for s in own)}
    return [steps[function] for function in made_fragile(lifting.sources.run, run, steps, dividing)]


def _in_function(error: Diagnostic, files: Mapping[str, str], where: Where) -> list[str]:
    """Return the steps of the function that an error is in."""
    for span in error.spans[::-1] if "postcondition" in error.message else error.spans:
        if span.file in files and span.file is not None:
            source = parsed(files[span.file], span.file)
            if function := source.function_at(source.offset(span.line, span.column)):
                first, last = source.position(function.start)[0], source.position(function.end)[0]
                if found := [
                    n for n, (file, line, _) in where.items() if file == span.file and first <= line <= last
                ]:
                    return found
    return []


def _suspects(error: VcotError, files: Mapping[str, str], where: Where) -> list[str]:
    """The steps of the function in which Z3 broke down or got stuck, if Verus says which, and else all."""
    for file in files:
        if at := re.search(rf"{re.escape(file)}:(\d+):(\d+): ", f"{error.place}: {error.problem}"):
            span = Span(file, int(at[1]), int(at[2]), int(at[1]), int(at[2]), "", True)
            return _in_function(Diagnostic("error", "", None, (span,), (), ""), files, where) or list(where)
    return list(where)


def _costliest(lifting: Lifting, steps: list[str]) -> list[str]:
    """The longest chains, which hold half the steps. When a function is too hard, no step is at fault."""
    chains = defaultdict[str, list[str]](list)
    steps = [name for name in steps if lifting.steps[name].kind not in DECLARATIONS]
    for name in steps:
        chains[owner(name)].append(name)
    sizes = {name: len(own) for name, own in chains.items()}
    return [step for name in longest(sizes, math.ceil(len(steps) / 2)) for step in chains[name]]
