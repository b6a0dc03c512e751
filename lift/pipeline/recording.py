"""The `record` command, and the runs that other commands start from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from lift.errors import VcotError
from lift.files import output
from lift.pipeline.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.summary import Summary
from lift.verus.inputs import Input, find_inputs, read_program
from lift.verus.programs import Program
from lift.verus.record import place_on_disk, record
from lift.verus.runs import Run, load_run, run_files
from lift.verus.toolchain import ToolchainError, find_toolchain, has_verus


def record_programs(
    inputs: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    flags: Sequence[str] = (),
    runner: Runner = DEFAULT_RUNNER,
) -> Summary:
    """Run Verus on each program, and keep its sources, logs, flags and versions in `out/<program>/`."""
    items, failures = find_inputs(map(Path, inputs))
    return record_inputs(items, Path(out), failures, flags=flags, runner=runner)


def record_inputs(
    items: Sequence[Input], out: Path, failed: Sequence[VcotError], *, flags: Sequence[str], runner: Runner
) -> Summary:
    if items:
        find_toolchain()
    failures = list(failed)
    counts: Counter[str] = Counter({"programs recorded": 0})
    for item, run in _recorded(items, tuple(flags), runner):
        try:
            if isinstance(run, VcotError):
                raise run
            _save(run, out / item.name)
        except VcotError as error:
            failures.append(error)
        else:
            counts.update({"programs recorded": 1, "logs": len(run.logs)})
            counts.update(f"needed {flag}" for flag in run.program.flags if flag not in flags)
    done = counts["programs recorded"]
    return Summary("record", done, dict(counts), tuple(failures), (out,) if done else ())


def verus_versions() -> tuple[str, str] | None:
    """What the cache must know of the Verus that a stage calls. None if the user has no Verus."""
    if not has_verus():
        return None
    toolchain = find_toolchain()
    return toolchain.verus_version, toolchain.z3_version


def runs_of(
    items: Sequence[Input], flags: tuple[str, ...], runner: Runner
) -> Iterator[tuple[Input, Run | VcotError]]:
    """Load the inputs that are runs and record the others, in order."""
    fresh = _recorded([item for item in items if item.kind != "run"], flags, runner)
    for item in items:
        yield (item, _load(item, flags)) if item.kind == "run" else next(fresh)


def _recorded(
    items: Sequence[Input], flags: tuple[str, ...], runner: Runner
) -> Iterator[tuple[Input, Run | VcotError]]:
    try:
        find_toolchain()
    except ToolchainError as error:
        yield from ((item, ToolchainError(f"cannot be recorded: {error}", str(item.path))) for item in items)
        return
    programs = (((item, program), program) for item in items for program in [_read(item, flags)])
    runs = runner.map(record, programs, label="record", total=len(items), tools=verus_versions())
    for (item, program), run in runs:
        if isinstance(run, VcotError) and isinstance(program, Program):
            if not run.place:
                run.place = str(item.path)
            elif not isinstance(run, ToolchainError):
                run.place = place_on_disk(run.place, item, program)
        yield item, run


def _read(item: Input, flags: tuple[str, ...]) -> Program | VcotError:
    try:
        return read_program(item, flags)
    except VcotError as error:
        return error


def _load(item: Input, flags: tuple[str, ...]) -> Run | VcotError:
    try:
        run = load_run(item.path, item.name)
    except VcotError as error:
        return error
    more = () if set(flags) <= set(run.program.flags) else flags
    return replace(run, program=replace(run.program, flags=run.program.flags + more))


def _save(run: Run, folder: Path) -> None:
    with output(folder, "record") as out:
        for name, text in run_files(run).items():
            out.write(name, text)
