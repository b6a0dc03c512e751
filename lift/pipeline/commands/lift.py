"""The `lift` command: lift many runs, and write their files and tables."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import get_args

from lift import cache
from lift.detail import Detail
from lift.errors import VcotError
from lift.files import Output, output
from lift.pipeline.commands.record import VerusOptions, errors_of, probe_verus, runs_of, verus_versions
from lift.pipeline.commands.summary import FAILING, MAY_BE_FALSE, Summary
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.inputs.gathering import gather
from lift.pipeline.lifting import manifest
from lift.pipeline.lifting.manifest import LiftedProgram
from lift.pipeline.lifting.patch import patch
from lift.pipeline.lifting.stage import Lifted, Options, lift_anywhere
from lift.pipeline.lifting.stepless import NEEDS_NONE, stepless_notes
from lift.pipeline.lifting.tables import OBLIGATIONS, STEPS
from lift.tables import table_writer
from lift.verus.inputs import Input
from lift.verus.releases import untested
from lift.verus.runs import Run
from lift.verus.toolchain import has_verus

_COSTS = ("resource count as written", "resource count as lifted")
_DONE = "programs lifted"


def lift_programs(
    inputs: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    verify: bool = True,
    detail: Detail = "concise",
    certificates: bool = False,
    flags: Sequence[str] = (),
    modules: Sequence[str] = (),
    function: str | None = None,
    runner: Runner = DEFAULT_RUNNER,
) -> Summary:
    """Write each program with Z3's proof in it as steps, and the tables of programs, steps and obligations.

    An input that is not a run is recorded first. With `verify` and a Verus, Verus checks each result.
    Certificates are always checked; `certificates` also writes them as SMT-LIB.
    """
    if detail not in get_args(Detail):
        raise VcotError(f"there is no detail `{detail}`", remedy="Give `concise`, `complete` or `outline`")
    items, failures = gather([Path(path) for path in inputs])
    verus = VerusOptions(tuple(flags), tuple(modules), function)
    return lift_inputs(items, failures, Path(out), verus, runner, verify, detail, certificates)


def lift_inputs(
    items: Sequence[Input],
    failed: Sequence[VcotError],
    folder: Path,
    verus: VerusOptions,
    runner: Runner,
    verify: bool = True,
    detail: Detail = "concise",
    certificates: bool = False,
) -> Summary:
    failures = list(failed)
    if not items:
        return Summary("lift", 0, failures=tuple(failures))
    unverified = _why_not_verified(verify, items, runner)
    tools = None if unverified else verus_versions()
    stage = partial(lift_anywhere, options=Options(tools is not None, detail, certificates))
    counts: Counter[str] = Counter()
    notes: list[str] = []
    releases, without_steps = set(tools[:1] if tools else ()), defaultdict[str, list[str]](list)
    with output(folder, "lift") as out, runner.session() as session, ExitStack() as stack:
        programs = stack.enter_context(table_writer(out.path(manifest.PROGRAMS_FILE), manifest.PROGRAMS))
        steps = stack.enter_context(table_writer(out.path(manifest.STEPS_FILE), STEPS))
        obligations = stack.enter_context(table_writer(out.path(manifest.OBLIGATIONS_FILE), OBLIGATIONS))
        runs = (((item, _without_logs(run)), run) for item, run in runs_of(items, verus, session))
        results = session.run(stage, runs, label="lift", total=len(items), tools=tools, keep=_is_settled)
        for (item, run), lifted in results:
            if isinstance(lifted, VcotError):
                programs.append({"program": item.name, "error": lifted.problem})
                failures.append(_placed(lifted, item, was_read=isinstance(run, Run)))
                continue
            assert isinstance(run, Run)
            done = LiftedProgram(
                item.name,
                run.program,
                lifted.program,
                lifted.verified,
                detail,
                run.verus_version,
                run.z3_version,
                list(lifted.steps),
                list(lifted.obligations),
                run.failures,
            )
            failures += errors_of(item, run)
            _write_files(out, done, lifted)
            programs.append(manifest.program_row(done))
            steps.extend(done.steps)
            obligations.extend(done.obligations)
            counts.update(manifest.figures(done))
            counts.update(dict(zip(_COSTS, lifted.costs or (), strict=False)))
            notes += (f"{item.name}: {warning}" for warning in lifted.warnings)
            releases.add(run.verus_version)
            for function, why in lifted.stepless.items():
                without_steps[why].append(function)
        if not counts[_DONE]:
            out.abandon()
            return Summary("lift", 0, failures=tuple(failures))
    if needless := without_steps.pop("", None):
        counts[NEEDS_NONE] = len(needless)
    notes = [*untested(releases), *stepless_notes(without_steps), *notes]
    notes += [MAY_BE_FALSE] * (FAILING in counts)
    if unverified:
        notes.append(f"The output is not yet verified: {unverified}")
    outputs: tuple[Path, ...] = (
        folder / "lifted",
        folder / manifest.STEPS_FILE,
        folder / manifest.OBLIGATIONS_FILE,
    )
    outputs += (folder / "certificates",) if certificates else ()
    return Summary("lift", counts[_DONE], dict(counts), tuple(failures), outputs, tuple(notes))


def _why_not_verified(wanted: bool, items: Sequence[Input], runner: Runner) -> str:
    """Try Verus if some input is a run. Runs lift without it, so one that fails costs only the check."""
    if not wanted:
        return "Verus was not asked."
    if not has_verus():
        return "Verus was not found (see `vcot doctor`)."
    try:
        verus_versions()
        if any(item.kind == "run" for item in items):
            with cache.in_use(runner.cache):
                probe_verus()
    except VcotError as error:
        return str(error)
    return ""


def _without_logs(run: Run | VcotError) -> Run | VcotError:
    """What the driver keeps of a run while it waits for the result."""
    return replace(run, logs=()) if isinstance(run, Run) else run


def _is_settled(lifted: Lifted) -> bool:
    return lifted.settled


def _placed(error: VcotError, item: Input, was_read: bool) -> VcotError:
    """A stage knows a run by its content alone, so its errors lack the path."""
    if was_read:
        error.place = f"{item.path}: {error.place}" if error.place else str(item.path)
    return error


def _write_files(out: Output, done: LiftedProgram, lifted: Lifted) -> None:
    for name, text in manifest.lifted_files(done.lifted).items():
        out.write(name, text)
    if manifest.is_tree(done.lifted) and (changes := patch(done.original, done.lifted)):
        out.write(f"{manifest.lifted_path(done.lifted)}.patch", changes)
    out.write(manifest.chains_path(done.name), lifted.chains)
    for name, text in lifted.certificates.items():
        out.write(f"certificates/{done.name}/{name}.smt2", text)
