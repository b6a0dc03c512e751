"""The `trim` and `stabilize` commands: change the proofs of many programs, and write copies and patches."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

import pyarrow as pa

from lift.errors import VcotError
from lift.files import output
from lift.jobs import Flow
from lift.pipeline.commands.record import VerusOptions, errors_of, recorded, verus_versions
from lift.pipeline.commands.summary import Summary
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.inputs.gathering import gather
from lift.pipeline.inputs.reading import Named
from lift.pipeline.lifting.manifest import is_tree, lifted_path, lifted_paths
from lift.pipeline.lifting.patch import patch
from lift.pipeline.patched import Patched
from lift.pipeline.stabilizing.stage import FRAGILE, stabilize_run
from lift.pipeline.trimming import REMOVALS, trim_run
from lift.tables import table_writer
from lift.trimming.proposals import Terms
from lift.verus.inputs import Input
from lift.verus.releases import untested
from lift.verus.runs import Run
from lift.verus.toolchain import find_toolchain, z3_at


@dataclass(frozen=True)
class Patcher:
    """A command that changes programs: its stage, the folder that they go to, and its table."""

    command: str
    stage: Callable[[Run], Flow[Patched]]
    folder: str
    table: str
    schema: pa.Schema
    #: Whether the stage takes on the functions that do not verify, and so reports them itself.
    repairs: bool = False


def trimmer(*, keep_explicit: bool = False) -> Patcher:
    return Patcher(
        "trim", partial(trim_run, terms=Terms(keep_explicit)), "trimmed", "removals.parquet", REMOVALS
    )


def stabilizer(*, z3: Sequence[str | PathLike[str]] = (), seeds: int = 4) -> Patcher:
    if seeds < 1:
        raise VcotError(f"`seeds` is {seeds}", remedy="Give 1 or more")
    stage = partial(stabilize_run, others=[z3_at(Path(path)) for path in z3], seeds=seeds)
    return Patcher("stabilize", stage, "stabilized", "fragile.parquet", FRAGILE, repairs=True)


def trim_programs(
    inputs: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    keep_explicit: bool = False,
    flags: Sequence[str] = (),
    modules: Sequence[str] = (),
    function: str | None = None,
    runner: Runner = DEFAULT_RUNNER,
) -> Summary:
    """Write each program without the proof that it does not need, with a patch and a table of what went.

    Verus confirms each result. With `keep_explicit`, no obligation becomes a leap.
    """
    verus = VerusOptions(tuple(flags), tuple(modules), function)
    return _patch_paths(trimmer(keep_explicit=keep_explicit), inputs, Path(out), verus, runner)


def stabilize_programs(
    inputs: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    z3: Sequence[str | PathLike[str]] = (),
    seeds: int = 4,
    flags: Sequence[str] = (),
    modules: Sequence[str] = (),
    function: str | None = None,
    runner: Runner = DEFAULT_RUNNER,
) -> Summary:
    """Write each program with the fewest steps that make its fragile functions pass, a patch and a table.

    Verus's Z3 and each of `z3` are tried under `seeds` seeds. A function that stays fragile is a failure.
    """
    verus = VerusOptions(tuple(flags), tuple(modules), function)
    return _patch_paths(stabilizer(z3=z3, seeds=seeds), inputs, Path(out), verus, runner)


def _patch_paths(
    patcher: Patcher, inputs: Sequence[str | PathLike[str]], out: Path, verus: VerusOptions, runner: Runner
) -> Summary:
    items, failures = gather([Path(path) for path in inputs])
    summary, _ = patch_inputs(patcher, items, out, verus, runner)
    return replace(summary, failures=(*failures, *summary.failures))


def patch_inputs(
    patcher: Patcher, items: Sequence[Input], folder: Path, verus: VerusOptions, runner: Runner
) -> tuple[Summary, list[Input]]:
    """Patch programs, and return them too. A run is recorded again, so that one Verus judges both."""
    if not items:
        return Summary(patcher.command, 0), []
    notes, counts = list(untested([find_toolchain().verus_version])), Counter[str]()
    failures, written = list[VcotError](), list[Input]()
    with (
        output(folder, patcher.command) as out,
        runner.session() as session,
        table_writer(out.path(patcher.table), patcher.schema) as table,
    ):
        runs = recorded(items, verus.all_flags, session, may_all_fail=patcher.repairs)
        tagged = (
            ((item, replace(run, logs=()) if isinstance(run, Run) else None), run) for item, run in runs
        )
        results = session.run(
            patcher.stage, tagged, label=patcher.command, total=len(items), tools=verus_versions()
        )
        for (item, run), done in results:
            named = Named.of(item, run.program) if run else None
            if isinstance(done, VcotError):
                failures.append(named.placed(done) if named else done)
                continue
            assert run and named
            failures += map(named.placed, done.failures) if patcher.repairs else errors_of(item, run)
            program = replace(done.program, name=item.name)
            paths = lifted_paths(program, patcher.folder)
            for key, path in paths.items():
                out.write(path, program.files[key])
            top = lifted_path(program, patcher.folder)
            if changes := patch(run.program, program):
                out.write(f"{top if is_tree(program) else top.removesuffix('.rs')}.patch", changes)
            table.extend({"program": item.name, **row} for row in done.rows)
            counts.update({f"programs {patcher.folder}": 1, **done.counts})
            notes += (f"{item.name}: {note}" for note in done.notes)
            root = folder / (top if program.is_cargo else paths[program.root])
            written.append(Input(item.name, root, "crate" if program.is_cargo else "file", program.flags))
        if not written:
            out.abandon()
    outputs = (folder / patcher.folder, folder / patcher.table) if written else ()
    return Summary(
        patcher.command, len(written), dict(counts), tuple(failures), outputs, tuple(notes)
    ), written
