"""Turns the inputs of `vcot audit` into programs, each with its tasks, its lifted steps and its original."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lift.audit.case import Subject
from lift.errors import VcotError
from lift.files import LEDGERS, Ledgers, read_text
from lift.pipeline.inputs.gathering import gather
from lift.pipeline.inputs.reading import Named, check_logs, read_input, with_flags
from lift.pipeline.inputs.sources import open_source
from lift.pipeline.lifting.manifest import (
    count_lifted,
    is_lift_output,
    is_tree,
    lift_output_at,
    lifted_paths,
    read_failures,
    read_lifted,
)
from lift.tasks.dataset import is_dataset, read_tasks
from lift.tasks.layout import layout_root
from lift.tasks.model import BUCKETS, Task
from lift.tasks.repeats import fingerprint
from lift.verus.inputs import Input, main_file, read_program
from lift.verus.programs import Program
from lift.verus.references import absolute
from lift.verus.runs import Run

_ARCHIVES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")


Found = tuple[Named, Subject | VcotError]


def _unpacked(path: Path) -> Path:
    return open_source(str(path), None).folder if path.name.endswith(_ARCHIVES) and path.is_file() else path


def find_subjects(
    paths: Sequence[Path], flags: tuple[str, ...], with_verus: bool, failures: list[VcotError]
) -> tuple[Iterator[Found], int]:
    """The programs at `paths`, and about how many there are."""
    unpacked = {_unpacked(path): path for path in paths}
    tops = dict.fromkeys(map(_top, unpacked))
    folders = [top for top in tops if is_lift_output(top) or is_dataset(top)]
    items, missing = gather([top for top in tops if top not in folders])
    failures += missing
    total, streams = len(items), [_of_inputs(items, with_verus)]
    for folder in folders:
        try:
            truths = _ground_truths(folder, failures) if is_dataset(folder) else {}
            total += max(len(truths), count_lifted(folder) if is_lift_output(folder) else 0)
            streams.append(_of_folder(folder, truths, failures))
        except VcotError as error:
            failures.append(error)
    found = (pair for stream in streams for pair in stream)
    return ((_as_given(named, unpacked), _flagged(subject, flags)) for named, subject in found), total


def _as_given(named: Named, unpacked: Mapping[Path, Path]) -> Named:
    """Root a program from an archive at the archive, and not in the cache that it was unpacked to."""
    for folder, archive in unpacked.items():
        if folder != archive and named.root.is_relative_to(folder):
            return replace(named, root=archive / named.root.relative_to(folder))
    return named


def _top(path: Path) -> Path:
    """`out/lifted` stands for `out`, and an unpacked archive for the dataset that is all it holds."""
    if top := lift_output_at(path):
        return top
    inside = [child for child in path.iterdir() if not child.name.startswith(".")] if path.is_dir() else []
    return inside[0] if len(inside) == 1 and is_dataset(inside[0]) and not is_dataset(path) else path


def _flagged(subject: Subject | VcotError, flags: tuple[str, ...]) -> Subject | VcotError:
    if isinstance(subject, VcotError) or not flags:
        return subject
    program = with_flags(subject.program, flags)
    return replace(
        subject, program=program, tasks=tuple(replace(t, flags=program.flags) for t in subject.tasks)
    )


def _of_inputs(items: Sequence[Input], with_verus: bool = False) -> Iterator[Found]:
    for item in items:
        try:
            program, run = read_input(item)
            run = run and _fitting(item, run, with_verus)
            subject = Subject(program, run, failures=run.failures if run else ())
        except VcotError as error:
            yield Named(item.name), error
        else:
            yield Named.of(item, program), subject


def _fitting(item: Input, run: Run, with_verus: bool) -> Run | None:
    """Logs of another text would give findings about that text. Verus, if it is used, writes fresh ones."""
    try:
        check_logs(item, replace(run, logs=tuple(log for log in run.logs if log.air and log.sst)))
    except VcotError:
        if not with_verus:
            raise
        return None
    return run


def _ground_truths(folder: Path, failures: list[VcotError]) -> dict[tuple[str, str], Subject]:
    """The tasks of a dataset by their ground truth, whose text they share."""
    groups: dict[tuple[str, str], list[Task]] = {}
    firsts: dict[str, str] = {}
    repeats: dict[str, str] = {}
    for task in read_tasks(folder, failures):
        if (first := firsts.setdefault(fingerprint(task), task.task_id)) != task.task_id:
            repeats[task.task_id] = first
        group = groups.setdefault(_key(task.solved), [])
        files = (group[0] if group else task).solved.files
        group.append(replace(task, reference=files[task.file], files=files if task.files else {}, details={}))
    return {
        key: Subject(
            tasks[0].solved,
            tasks=tuple(tasks),
            repeats={task.task_id: repeats[task.task_id] for task in tasks if task.task_id in repeats},
        )
        for key, tasks in sorted(groups.items())
    }


def _key(program: Program) -> tuple[str, str]:
    return program.name, _content(program)


def _of_folder(
    folder: Path, truths: dict[tuple[str, str], Subject], failures: list[VcotError]
) -> Iterator[Found]:
    names = {name for name, _ in truths}
    known = {_content(truth.program) for truth in truths.values()}
    try:
        for name, why in read_failures(folder).items() if is_lift_output(folder) else ():
            problem = f"`{name}` was not lifted, so it cannot be audited"
            failures.append(VcotError(problem, str(folder), f"Lift it again. The error was: {why}"))
        for done in read_lifted(folder, failures) if is_lift_output(folder) else ():
            known.add(_content(done.original))
            lifted = lifted_paths(done.lifted)
            written = sorted((folder / "certificates" / done.name).glob("*.smt2"))
            yield (
                Named(done.name, lifted, folder / lifted[done.lifted.root], folder),
                replace(
                    truths.pop(_key(done.lifted), Subject(done.lifted)),
                    original=done.original,
                    steps=tuple(done.steps),
                    obligations=tuple(done.obligations),
                    failures=done.lifted_failures,
                    certificates={path.stem: read_text(path) for path in written},
                ),
            )
    except VcotError as error:
        failures.append(error)
    layout = layout_root(folder)
    for subject in truths.values():
        program, top = subject.program, "org/" if layout else ""
        paths = {
            key: top + (f"{program.name}/{key}" if is_tree(program) else f"{program.name}.rs")
            for key in program.files
        }
        yield Named(program.name, paths, folder / paths[program.root], layout or folder), subject
    if layout:  # A ground truth may have no task.
        files = sorted((layout / "org").glob("*.rs"))
        yield from _of_inputs([Input(path.stem, path, "file") for path in files if path.stem not in names])
    for named, own in _of_inputs(_users_programs(folder)):
        if isinstance(own, VcotError) or _content(own.program) not in known:
            yield named, own


def _content(program: Program) -> str:
    return replace(program, flags=()).digest()


def _users_programs(folder: Path) -> list[Input]:
    """Find the user's own sources in a folder into which vcot lifted, masked or exported."""
    if not any((folder / LEDGERS / f"{command}.json").is_file() for command in ("lift", "mask", "export")):
        return []
    layout, ledgers = layout_root(folder), Ledgers(absolute(folder))
    items, _ = gather([folder], without=[layout / name for name in ("org", *BUCKETS)] if layout else ())
    return [item for item in items if item.kind != "run" and not ledgers.listing(main_file(item))]


class Originals:
    """The programs of `--against`, found by name."""

    def __init__(self, path: Path) -> None:
        self._items, failures = gather([_unpacked(path)])
        if not self._items:
            raise failures[0]

    def of(self, program: str, is_only: bool) -> Program | None:
        """One program is compared with one original whatever they are called."""
        stem = program.rpartition("/")[2]
        exact = [item for item in self._items if item.name == program]
        alike = [item for item in self._items if item.name.rpartition("/")[2] == stem]
        found = exact or alike or (self._items if is_only else [])
        return read_program(found[0]) if len(found) == 1 else None
