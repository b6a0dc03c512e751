"""Try one remedy on the fragile functions of a run, and keep it where the trials show that it helps."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from lift import limits
from lift.checking.reruns import Trial
from lift.errors import LimitError
from lift.jobs import in_place
from lift.lifter.lifting import Lifting, Where
from lift.pipeline.lifting.omissions import Dependencies
from lift.pipeline.lifting.reverify import Reverifier
from lift.pipeline.lifting.withdrawal import rejected_steps, steps_by_function
from lift.pipeline.stabilizing.trials import Tried, is_near_limit, place_of, tried
from lift.stabilizing.fewest import spare_steps
from lift.stabilizing.remedies import OWN_SOLVER, with_own_solvers, with_steps
from lift.trimming.proposals import homes_in
from lift.verus.faults import VerusCrash
from lift.verus.programs import Program
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources
from lift.verus.verdicts import Verdict, failures_of


def mended(before: Tried, trials: Sequence[Trial], remedy: int) -> tuple[Tried, dict[str, int]]:
    """Return the run with the steps that mend a function and harm none, and the lines that each got."""
    failed = {
        name: [trials[n] for n in own]
        for name, own in before.fragile.items()
        if name not in before.beyond_steps
    }
    if remedy == OWN_SOLVER:
        return _spun_off(before, trials, failed)
    lifting = with_steps(replace(before.run, failures=()), failed, remedy)
    verify = Reverifier(Sources(before.run), trusts_run=True)

    def verified(gone: set[str], check: Callable[[Program], Verdict]) -> Verdict | None:
        """Check the program without some steps. Those that do not compile are added to them."""
        with suppress(LimitError, VerusCrash):
            for _ in range(limits.WITHDRAWAL_ROUNDS):
                files, where = lifting.print(gone)
                if (verdict := check(before.run.program.with_files(files))).solved:
                    return verdict
                gone.update(rejected_steps(lifting, verdict.errors, where))
        return None

    steps = {name: set(own) for name, own in steps_by_function(lifting, lifting.printed[1]).items()}
    rejected = set[str]()
    if not steps or (full := verified(rejected, verify.queries)) is None:
        return before, {}
    where, choices = lifting.print(rejected)[1], dict[str, list[set[str]]]()
    for name, own in steps.items():
        ordered, placed = list(dict.fromkeys([*failed[name], *trials])), {s: where[s] for s in own - rejected}
        choices[name] = spare_steps(before.run, full.run, name, placed, ordered)
    while helped := [name for name, own in choices.items() if own]:
        gone = rejected.union(*(own[0] if own else steps[name] for name, own in choices.items()))
        gone.update(Dependencies(lifting).unused(where, gone))
        if (verdict := verified(gone, verify)) is None or (failures := failures_of(verdict)) is None:
            break
        run = replace(verdict.run, failures=failures)
        after, kept = in_place(tried(run, trials, before)), {name: steps[name] - gone for name in helped}
        faults = (name for name in after.fragile if name in kept or name not in before.fragile)
        if not (blamed := {_nearest(run, name, kept, lifting.print(gone)[1]) for name in faults}):
            return after, _lines_added(lifting, kept, gone)
        for name in blamed:
            del choices[name][0]
    return before, {}


def _spun_off(before: Tried, trials: Sequence[Trial], fragile: Iterable[str]) -> tuple[Tried, dict[str, int]]:
    """Give a Z3 of its own to each function that runs out of resources, and passes if it has one."""
    homes, verify = (
        homes_in(replace(before.run, failures=())),
        Reverifier(Sources(before.run), trusts_run=True),
    )
    names = [name for name in fragile if name in homes and any(map(is_near_limit, before.results[name]))]
    names = [name for name in names if with_own_solvers(before.run, [homes[name]]) != before.run.program]
    with suppress(LimitError, VerusCrash):
        while names:
            verdict = verify(with_own_solvers(before.run, (homes[name] for name in names)))
            if (failures := failures_of(verdict)) is None:
                break
            after = in_place(tried(replace(verdict.run, failures=failures), trials, before))
            helped = [name for name in names if name not in after.fragile]
            if helped == names and after.fragile.keys() <= before.fragile.keys():
                return after, dict.fromkeys(names, 1)
            names = names[:-1] if helped == names else helped
    return before, {}


def _nearest(run: Run, fragile: str, steps: Mapping[str, set[str]], where: Where) -> str:
    """Return the function whose steps to blame for one that is fragile: itself, or the one with the nearest.

    A new lemma is a step. Any other function shares a solver with its neighbours.
    """
    file, line = place_of(run, fragile)

    def distance(function: str) -> tuple[bool, float]:
        own = (where[step] for step in steps[function] if step in where and where[step][0] == file)
        return function != fragile, min(
            (max(first - line, line - last, 0) for _, first, last in own), default=math.inf
        )

    return min(steps, key=distance)


def _lines_added(lifting: Lifting, steps: Mapping[str, set[str]], gone: set[str]) -> dict[str, int]:
    def lines(without: set[str]) -> int:
        files = lifting.sources.run.program.with_files(lifting.print(without)[0]).files
        return sum(text.count("\n") for text in files.values())

    return {name: lines(gone) - lines(gone | own) for name, own in steps.items()}
