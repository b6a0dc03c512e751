"""The `record` command, and the runs that other commands start from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

from lift.checking.verify import verify
from lift.errors import VcotError
from lift.files import output
from lift.jobs import workers
from lift.pipeline.commands.summary import FAILING, MAY_BE_FALSE, Summary
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.inputs.gathering import gather
from lift.pipeline.inputs.reading import Named, check_logs, read_input, read_run
from lift.verus.inputs import Input
from lift.verus.narrowing import narrowed
from lift.verus.process import Budget
from lift.verus.programs import Program
from lift.verus.record import PROBE, accepted
from lift.verus.releases import untested
from lift.verus.runs import Run, run_files
from lift.verus.toolchain import ToolchainError, find_toolchain, has_verus


@dataclass(frozen=True)
class VerusOptions:
    """What the user asks of Verus: more flags, and only some modules or one function."""

    flags: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    function: str | None = None

    @property
    def all_flags(self) -> tuple[str, ...]:
        return narrowed(self.flags, self.modules, self.function)


def record_programs(
    inputs: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    flags: Sequence[str] = (),
    modules: Sequence[str] = (),
    function: str | None = None,
    runner: Runner = DEFAULT_RUNNER,
) -> Summary:
    """Run Verus on each program, and keep its sources, logs, flags and versions in `out/<program>/`."""
    items, failures = gather([Path(path) for path in inputs], without=[Path(out)])
    verus = VerusOptions(tuple(flags), tuple(modules), function)
    summary, _ = record_inputs(items, Path(out), verus, runner)
    return replace(summary, failures=(*failures, *summary.failures))


def record_inputs(
    items: Sequence[Input], out: Path, verus: VerusOptions, runner: Runner
) -> tuple[Summary, list[Input]]:
    """Also returns the runs that it wrote."""
    notes = untested([find_toolchain().verus_version] if items else ())
    failures, runs, flags = [], [], verus.all_flags
    counts: Counter[str] = Counter({"programs recorded": 0})
    for item, run in recorded(items, flags, runner):
        try:
            if isinstance(run, VcotError):
                raise run
            _save(run, out / item.name)
        except VcotError as error:
            failures.append(error)
        else:
            runs.append(Input(item.name, out / item.name, "run"))
            counts.update({"programs recorded": 1, "logs": len(run.logs)})
            counts.update(f"needed {flag}" for flag in run.program.flags if flag not in flags)
            counts.update([FAILING] * len(run.failures))
            failures += errors_of(item, run)
    notes += (MAY_BE_FALSE,) * (FAILING in counts)
    return Summary("record", len(runs), dict(counts), tuple(failures), (out,) if runs else (), notes), runs


def errors_of(item: Input, run: Run) -> list[VcotError]:
    """Name each function of a run that does not verify, at its place in the user's files."""
    return [Named.of(item, run.program).placed(failure.error) for failure in run.failures]


def verus_versions() -> tuple[str, ...] | None:
    """What the cache must know of the Verus that a stage calls, its version first. None without Verus."""
    if not has_verus():
        return None
    toolchain = find_toolchain()
    return toolchain.verus_version, toolchain.z3_version, repr(toolchain.identity)


def probe_verus() -> None:
    """Raise unless Verus proves a small lemma. Only then does it tell that its Z3 is the wrong one."""
    _record(PROBE)


def runs_of(
    items: Sequence[Input], verus: VerusOptions, runner: Runner, *, may_all_fail: bool = False
) -> Iterator[tuple[Input, Run | VcotError]]:
    """Load the inputs that are runs and record the others, in order. Narrowing records a run again."""

    def is_ready(item: Input) -> bool:
        return item.kind == "run" and not (verus.modules or verus.function)

    fresh = recorded(
        [item for item in items if not is_ready(item)], verus.all_flags, runner, may_all_fail=may_all_fail
    )
    for item in items:
        yield (item, _load(item, verus.flags)) if is_ready(item) else next(fresh)


def recorded(
    items: Sequence[Input], flags: tuple[str, ...], runner: Runner, *, may_all_fail: bool = False
) -> Iterator[tuple[Input, Run | VcotError]]:
    """Run Verus on each input, a run too."""
    try:
        find_toolchain()
    except ToolchainError as error:
        yield from ((item, _unrecorded(item, error)) for item in items)
        return
    programs = (((item, program), program) for item in items for program in [_read(item, flags)])
    stage = partial(_record, may_all_fail=may_all_fail)
    runs = runner.map(stage, programs, label="record", total=len(items), tools=verus_versions())
    for (item, program), run in runs:
        if isinstance(run, ToolchainError):
            run = _unrecorded(item, run)
        elif isinstance(run, VcotError) and isinstance(program, Program):
            run.place = run.place or program.root
            run = Named.of(item, program).placed(run)
        yield item, run


def _unrecorded(item: Input, error: ToolchainError) -> ToolchainError:
    cause = f"{error.place}: {error.problem}" if error.place else error.problem
    return ToolchainError(f"cannot be recorded: {cause}", str(item.path), error.remedy)


def _record(program: Program, *, may_all_fail: bool = False) -> Run:
    """`verify` remembers rejections too, and shares its verdicts with masking and auditing."""
    budget = Budget(threads=workers.get() if len(program.files) > 1 else 1)
    run = accepted(verify(program, budget=budget), may_all_fail=may_all_fail)
    # After a failed proof Verus stops, before rustc has checked the borrows of the code outside `verus!`.
    if run.failures and not (compiled := verify(run.program, adapt=False, solve=False)).ok:
        accepted(compiled)
    return run


def _read(item: Input, flags: tuple[str, ...]) -> Program | VcotError:
    try:
        return read_input(item, flags)[0]
    except VcotError as error:
        return error


def _load(item: Input, flags: tuple[str, ...]) -> Run | VcotError:
    try:
        run = read_run(item, flags)
        check_logs(item, run)
    except VcotError as error:
        return error
    return run


def _save(run: Run, folder: Path) -> None:
    with output(folder, "record") as out:
        for name, text in run_files(run).items():
            out.write(name, text)
