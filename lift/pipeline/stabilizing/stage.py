"""Stabilize one run: try its functions under other seeds and solvers, and mend the fragile ones."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

from lift.checking.reruns import Trial
from lift.errors import VcotError
from lift.jobs import Flow, Job
from lift.pipeline.patched import Patched
from lift.pipeline.stabilizing.mending import mended
from lift.pipeline.stabilizing.trials import Tried, place_of, tried
from lift.smt.solver import Z3
from lift.stabilizing.remedies import REMEDIES
from lift.tables import Row, schema
from lift.verus.runs import Run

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


def stabilize_run(run: Run, solvers: Mapping[str, str], seeds: int) -> Flow[Patched]:
    """`solvers` has the path of each further Z3, by its version."""
    others = (Z3(Path(path), version) for version, path in solvers.items() if version != run.z3.version)
    trials = [Trial(z3, seed) for z3 in (run.z3, *others) for seed in range(seeds)]
    first = now = yield from tried(run, trials)
    added: dict[str, int] = {}
    for remedy in REMEDIES:
        if now.fragile:
            ((now, lines),) = yield [Job(partial(mended, now, trials, remedy), "mend", 1)]
            added |= lines
    rows = [_row(name, trials, first, now, added.get(name, 0)) for name in first.fragile | now.fragile]
    left = [row for row in rows if not row["mended"]]
    return Patched(
        now.run.program,
        rows,
        {"functions tried": len(first.results), "fragile": len(rows), "mended": len(rows) - len(left)},
        list(map(_note, rows)),
        [_error(row, now) for row in left],
    )


def _row(name: str, trials: Sequence[Trial], first: Tried, last: Tried, lines: int) -> Row:
    file, line = place_of(first.run, name)
    row: Row = {
        "function": name,
        "file": file,
        "line": line,
        "mended": name not in last.fragile,
        "lines_added": lines,
        "trials": len(trials),
        "failed_before": [str(trials[n]) for n in first.fragile.get(name, ())],
    }
    for when, found in (("before", first), ("after", last)):
        results = found.results.get(name, ())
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


def _error(row: Row, last: Tried) -> VcotError:
    prover = last.beyond_steps.get(row["function"])
    why = (
        f"what it leaves to `{prover}` fails, and no step reaches there"
        if prover
        else "no choice of steps makes it pass"
    )
    remedy = "Prove that with one of vstd's lemmas" if prover else ""
    return VcotError(f"`{row['function']}` is still fragile: {why}", f"{row['file']}:{row['line']}", remedy)
