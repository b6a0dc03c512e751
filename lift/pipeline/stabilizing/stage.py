"""Stabilize one run: try its functions under other seeds and solvers, and mend the fragile ones."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from lift.checking.reruns import Trial
from lift.errors import VcotError
from lift.jobs import Flow, Job
from lift.pipeline.patched import Patched
from lift.pipeline.stabilizing.mending import mended
from lift.pipeline.stabilizing.remedies import REMEDIES
from lift.pipeline.stabilizing.trials import Tried, file_and_line, tried
from lift.smt.solver import Z3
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


def stabilize_run(run: Run, others: Sequence[Z3], seeds: int) -> Flow[Patched]:
    """Mend what is fragile under the run's own Z3 or any of the `others`."""
    solvers = {z3.version: z3 for z3 in (run.z3, *others)} | {run.z3.version: run.z3}
    trials = [Trial(z3, seed) for z3 in solvers.values() for seed in range(seeds)]
    first = now = yield from tried(run, trials)
    added: dict[str, int] = {}
    for remedy in REMEDIES:
        if now.fragile:
            ((now, lines),) = yield [Job(partial(mended, now, remedy), "mend", 1)]
            added |= lines
    rows = [_row(name, first, now, added.get(name, 0)) for name in first.fragile | now.fragile]
    names = {name for own in first.results.values() for name in own}
    left = [row for row in rows if not row["mended"]]
    return Patched(
        now.run.program,
        rows,
        {"functions tried": len(names), "fragile": len(rows), "mended": len(rows) - len(left)},
        list(map(_note, rows)),
        [_error(row, now) for row in left],
    )


def _row(name: str, first: Tried, last: Tried, lines: int) -> Row:
    file, line = file_and_line(first.run, name)
    row: Row = {
        "function": name,
        "file": file,
        "line": line,
        "mended": name not in last.fragile,
        "lines_added": lines,
        "trials": len(first.trials),
        "failed_before": list(map(str, first.fragile.get(name, ()))),
    }
    for when, found in (("before", first), ("after", last)):
        results = found.results_of(name)
        row[f"passes_{when}"] = sum(result.passed for result in results)
        row[f"cost_{when}"] = max((result.cost for result in results), default=0)
    return row


def _note(row: Row) -> str:
    before, after = (
        f"{row[f'passes_{when}']} of {row['trials']} trials at a cost of up to {row[f'cost_{when}']:,}"
        for when in ("before", "after")
    )
    count = abs(row["lines_added"])
    lines = f"{count} {'fewer' if row['lines_added'] < 0 else 'more'} line{'' if count == 1 else 's'}"
    return f"`{row['function']}` passed {before}" + (f"; with {lines}, {after}" if row["mended"] else "")


def _error(row: Row, last: Tried) -> VcotError:
    prover = last.beyond_steps.get(row["function"])
    why = f"what it leaves to `{prover}` fails" if prover else "no choice of steps makes it pass"
    return VcotError(f"`{row['function']}` is still fragile: {why}", f"{row['file']}:{row['line']}")
