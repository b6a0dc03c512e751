"""Stabilize one run: try its functions under other seeds and solvers, and mend the fragile ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import pyarrow as pa

from lift import limits
from lift.chain.steps import walk
from lift.checking.reruns import Result, Trial, asks_the_same, rerun
from lift.errors import LimitError, VcotError
from lift.jobs import Flow, Job, in_place
from lift.lifter.lifting import Lifting
from lift.pipeline.lifting.omissions import Dependencies
from lift.pipeline.lifting.reverify import Reverifier
from lift.pipeline.patched import Patched
from lift.smt.solver import Z3
from lift.stabilizing.fewest import spare_steps
from lift.stabilizing.remedies import REMEDIES, with_steps
from lift.tables import Row, schema
from lift.verus.failures import asked_in
from lift.verus.faults import VerusCrash
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources
from lift.verus.spans import log_span
from lift.verus.verdicts import failures_of

FRAGILE = schema(
    "fragile",
    [
        *((name, pa.string()) for name in ("program", "function", "file")),
        ("line", pa.int32()),
        ("mended", pa.bool_()),
        *((name, pa.int32()) for name in ("lines_added", "trials", "passes_before", "passes_after")),
        *((name, pa.int64()) for name in ("cost_before", "cost_after")),
        ("failed_before", pa.list_(pa.string())),
    ],
)


@dataclass(frozen=True)
class _Tried:
    run: Run
    #: By a log's name, and then for each trial, the result of each function.
    by_log: dict[str, list[dict[str, Result]]]

    @cached_property
    def results(self) -> dict[str, list[Result]]:
        found: dict[str, list[Result]] = {}
        for own in self.by_log.values():
            for name in own[0]:
                earlier = found.get(name, [Result()] * len(own))
                found[name] = [result + trial[name] for result, trial in zip(earlier, own, strict=True)]
        return found

    @cached_property
    def fragile(self) -> dict[str, list[int]]:
        """For each fragile function, the numbers of the trials in which it fails or comes near its limit."""
        failed = {
            name: [n for n, r in enumerate(own) if not r.passed or 100 * r.load >= limits.FRAGILE_PERCENT]
            for name, own in self.results.items()
        }
        return {f.function: [0] for f in self.run.failures} | {
            name: own for name, own in failed.items() if own
        }


def stabilize_run(run: Run, solvers: Mapping[str, str], seeds: int) -> Flow[Patched]:
    """`solvers` has the path of each further Z3, by its version."""
    others = (Z3(Path(path), version) for version, path in solvers.items() if version != run.z3.version)
    trials = [Trial(z3, seed) for z3 in (run.z3, *others) for seed in range(seeds)]
    first = now = yield from _tried(run, trials)
    added: dict[str, int] = {}
    for remedy in REMEDIES:
        if now.fragile:
            ((now, lines),) = yield [Job(partial(_mended, now, trials, remedy), "mend", 1)]
            added |= lines
    rows = [_row(name, trials, first, now, added.get(name, 0)) for name in first.fragile | now.fragile]
    problem = "is still fragile: no choice of the steps of its proof makes it pass"
    left = [row for row in rows if not row["mended"]]
    return Patched(
        now.run.program,
        rows,
        {"functions tried": len(first.results), "fragile": len(rows), "mended": len(rows) - len(left)},
        list(map(_note, rows)),
        [VcotError(f"`{row['function']}` {problem}", f"{row['file']}:{row['line']}") for row in left],
    )


def _tried(run: Run, trials: Sequence[Trial], earlier: _Tried | None = None) -> Flow[_Tried]:
    """Put each log to each trial, unless it is as it was `earlier`."""
    known, old = (
        earlier.by_log if earlier else {},
        {log.name: log for log in earlier.run.logs} if earlier else {},
    )
    new = [log for log in run.logs if log.name not in old or not asks_the_same(log, old[log.name])]
    bare = (replace(log, air=None, sst=None) for log in new)
    found = iter(
        (yield [Job(partial(rerun, log, t), "try", 1, len(log.smt)) for log in bare for t in trials])
    )
    results = known | {log.name: [next(found) for _ in trials] for log in new}
    return _Tried(run, {log.name: results[log.name] for log in run.logs})


def _mended(before: _Tried, trials: Sequence[Trial], remedy: int) -> tuple[_Tried, dict[str, int]]:
    """Return the run with the steps that mend a function and harm none, and the lines that each got."""
    failed = {name: [trials[n] for n in own] for name, own in before.fragile.items()}
    lifting = with_steps(replace(before.run, failures=()), failed, remedy)
    verify = Reverifier(Sources(before.run), trusts_run=True)

    def verified(gone: set[str]) -> Run | None:
        try:
            verdict = verify(before.run.program.with_files(lifting.print(gone)[0]))
        except (LimitError, VerusCrash):
            return None
        return None if (failures := failures_of(verdict)) is None else replace(verdict.run, failures=failures)

    steps, where = _steps_by_function(lifting), lifting.printed[1]
    if not steps or (full := verified(set())) is None:
        return before, {}
    choices = {
        name: spare_steps(
            full, name, {s: where[s] for s in own}, list(dict.fromkeys([*failed[name], *trials]))
        )
        for name, own in steps.items()
    }
    while helped := [name for name, own in choices.items() if own]:
        gone = set[str]().union(*(own[0] if own else steps[name] for name, own in choices.items()))
        gone.update(Dependencies(lifting).unused(where, gone))
        if (run := verified(gone)) is None:
            break
        after = in_place(_tried(run, trials, before))
        unmended = [name for name in helped if name in after.fragile]
        if not unmended and after.fragile.keys() <= before.fragile.keys():
            return after, _lines_added(lifting, {name: steps[name] for name in helped}, gone)
        for name in unmended or helped[-1:]:
            del choices[name][0]
    return before, {}


def _steps_by_function(lifting: Lifting) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for _, query, outcome in lifting.outcomes():
        for step in (step for step in walk(outcome.written) if step.id in lifting.printed[1]):
            found.setdefault(query.function, set()).add(step.id)
    return found


def _lines_added(lifting: Lifting, steps: Mapping[str, set[str]], gone: set[str]) -> dict[str, int]:
    def lines(without: set[str]) -> int:
        files = lifting.sources.run.program.with_files(lifting.print(without)[0]).files
        return sum(text.count("\n") for text in files.values())

    return {name: lines(gone) - lines(gone | own) for name, own in steps.items()}


def _row(name: str, trials: Sequence[Trial], first: _Tried, last: _Tried, lines: int) -> Row:
    span = next((log_span(query.span) for query in asked_in(first.run.logs) if query.function == name), None)
    file, function = Sources(first.run).function_at(span)
    row: Row = {
        "function": name,
        "file": file or first.run.program.root,
        "line": Sources(first.run)[file].position(function.signature.start)[0] if file and function else 1,
        "mended": name not in last.fragile,
        "lines_added": lines,
        "trials": len(trials),
        "failed_before": [str(trials[n]) for n in first.fragile.get(name, ())],
    }
    for when, tried in (("before", first), ("after", last)):
        results = tried.results.get(name, ())
        row[f"passes_{when}"] = sum(result.passed for result in results)
        row[f"cost_{when}"] = max((result.cost for result in results), default=0)
    return row


def _note(row: Row) -> str:
    before, after = (
        f"{row[f'passes_{when}']} of {row['trials']} trials at a cost of up to {row[f'cost_{when}']:,}"
        for when in ("before", "after")
    )
    change = (
        f"; with {row['lines_added']} more line{'s' if row['lines_added'] > 1 else ''}, {after}"
        if row["lines_added"]
        else ""
    )
    return f"`{row['function']}` passed {before}{change}"
