"""VCoT-Bench's layout: `org/<program>.rs`, and `<dimension>/<bucket>/<program>_<suffix>.rs`.

A crate and each of its tasks is a folder instead of a file.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path

from lift.errors import ParseError, VcotError
from lift.files import read_text
from lift.tasks.align import find_holes
from lift.tasks.blocks import find_blocks
from lift.tasks.ghosts import find_ghosts
from lift.tasks.model import BUCKETS, Cut, Task, newline_of
from lift.tasks.published import published_cuts
from lift.tasks.stubs import function_around
from lift.tasks.units import part_of
from lift.verus.cargo_settings import without_secrets
from lift.verus.programs import checked_key
from lift.verus.source import Function, Source, parse, parsed

INDEX = "programs.json"
_INDEX_FORMAT = 1


@dataclass(frozen=True)
class Entry:
    """What files cannot say of a program. The published set needs none of it, and has no index."""

    flags: list[str]
    root: str = ""  # This and the next two are a crate's.
    files: list[str] = field(default_factory=list)
    tasks: list[str] = field(default_factory=list)
    #: The tasks that were cut by function.
    parts: list[str] = field(default_factory=list)


def layout_root(path: Path) -> Path | None:
    """The folder with the tasks: `path`, or the one in a checkout of VCoT-Bench."""
    for folder in (path, path / "vcot-bench"):
        if (folder / "org").is_dir() and any((folder / dimension).is_dir() for dimension in BUCKETS):
            return folder
    return None


def read_layout(top: Path) -> Iterator[Task | VcotError]:
    index = _read_index(top / INDEX)
    folders = {top / task_id: name for name, entry in index.items() for task_id in entry.tasks}
    files = [path for dimension in BUCKETS for path in sorted((top / dimension).glob("*/**/*.rs"))]
    parts = {task_id: name for name, entry in index.items() for task_id in entry.parts}
    readers: list[Callable[[], Task]] = [
        *(
            partial(_read_file, top, path, index, parts)
            for path in files
            if folders.keys().isdisjoint(path.parents)
        ),
        *(partial(_read_folder, top, path, name, index[name]) for path, name in folders.items()),
    ]
    for read in readers:
        try:
            task = read()
            yield _by_function(task) if task.task_id in parts else task
        except VcotError as error:
            yield error


def task_of_texts(
    task_id: str, program: str, source: str, reference: str, flags: tuple[str, ...] = ()
) -> Task:
    """The task that a holed file is, given its ground truth."""
    dimension, bucket, _ = task_id.split("/", 2)
    file = program.rpartition("/")[2] + ".rs"
    holes = find_holes(source, reference, file, _cuts(reference, file, dimension))
    return Task(task_id, program, dimension, bucket, file, source, reference, holes, file, flags)


def task_files(task: Task, index: dict[str, Entry]) -> dict[str, str]:
    """The files of a task and its ground truth. What else a reader needs is added to `index`."""
    if not task.files:
        if task.flags or task.part:
            index.setdefault(task.program, Entry(list(task.flags))).parts.extend(
                [task.task_id] * bool(task.part)
            )
        return {f"{task.task_id}.rs": task.source, f"org/{task.program}.rs": task.reference}
    entry = index.setdefault(task.program, Entry(list(task.flags), task.root, sorted(task.files)))
    entry.tasks.append(task.task_id)
    entry.parts.extend([task.task_id] * bool(task.part))
    holed = {f"{task.task_id}/{name}": text for name, text in task.holed.files.items()}
    return holed | {f"org/{task.program}/{name}": text for name, text in task.solved.files.items()}


def index_text(index: Mapping[str, Entry]) -> str:
    programs = {name: asdict(entry) for name, entry in sorted(index.items())}
    return json.dumps({"format": _INDEX_FORMAT, "programs": programs}, indent=1) + "\n"


def _by_function(task: Task) -> Task:
    """A task whose holes have since been moved out of one function is read as its whole file."""
    source = parsed(task.reference, task.file)
    match list({function_around(source, hole.reference_end - 1) for hole in task.holes}):
        case [Function() as function]:
            return replace(task, part=part_of(source, function, task.holes[0].reference_start))
    return task


def _read_file(top: Path, path: Path, index: Mapping[str, Entry], parts: Mapping[str, str]) -> Task:
    task_id = path.relative_to(top).as_posix().removesuffix(".rs")
    program = parts.get(task_id) or task_id.split("/", 2)[2].rpartition("_")[0]
    truth = top / "org" / f"{program}.rs"
    if not truth.is_file():
        raise VcotError(
            "has no ground truth", str(path), "Name a task <program>_<suffix>.rs after its file in org/"
        )
    flags = tuple(index[program].flags) if program in index else ()
    return task_of_texts(task_id, program, *_read_pair(top, path, truth), flags)


def _read_folder(top: Path, folder: Path, program: str, entry: Entry) -> Task:
    task_id = folder.relative_to(top).as_posix()
    dimension, bucket, _ = task_id.split("/", 2)
    pairs = {name: _read_pair(top, folder / name, top / "org" / program / name) for name in entry.files}
    holed = [name for name, (source, reference) in pairs.items() if source != reference] or [entry.root]
    holes = tuple(
        hole
        for name in holed
        for hole in find_holes(*pairs[name], name, _cuts(pairs[name][1], name, dimension))
    )
    files = without_secrets({name: reference for name, (_, reference) in pairs.items()}, entry.root)
    return Task(
        task_id,
        program,
        dimension,
        bucket,
        holed[0],
        *pairs[holed[0]],
        holes,
        entry.root,
        tuple(entry.flags),
        files,
    )


def _read_pair(top: Path, path: Path, truth: Path) -> tuple[str, str]:
    """A task's text and its ground truth, with the task's BOM and line ends: an editor may have saved one."""
    for each in (path, truth):
        if not each.resolve().is_relative_to(top.resolve()):
            raise VcotError("is a link that leads out of the dataset", str(each), "Put the file itself there")
    source, reference = read_text(path), read_text(truth)
    if newline_of(source) != newline_of(reference):
        reference = reference.replace(newline_of(reference), newline_of(source))
    return source, "\ufeff" * source.startswith("\ufeff") + reference.removeprefix("\ufeff")


@lru_cache(maxsize=256)
def _cuts(reference: str, file: str, dimension: str) -> tuple[Cut, ...]:
    try:
        source = parse(reference, file)
    except ParseError:
        return ()  # The task still has markers, and whoever checks its ground truth reports the syntax.
    return possible_cuts(source, file, whole=dimension == "whole")


def possible_cuts(source: Source, file: str, whole: bool) -> tuple[Cut, ...]:
    """Return all that a task, or a `whole` one, may remove: by VCoT-Bench's rules or by ours."""
    ghosts = find_ghosts(source, file).all() if whole else []
    return (*ghosts, *published_cuts(source, file), *find_blocks(source, file).all())


def _read_index(path: Path) -> dict[str, Entry]:
    if not path.exists():
        return {}
    try:
        stored = json.loads(read_text(path).removeprefix("\ufeff"))
        if stored["format"] > _INDEX_FORMAT:
            raise VcotError("has a newer format than this vcot reads", str(path), "Upgrade vcot")
        index = {name: Entry(**entry) for name, entry in stored["programs"].items()}
        for name, entry in index.items():
            for key in (name, *entry.files, *entry.tasks):
                checked_key(key, str(path))
            if entry.tasks and (entry.root not in entry.files or min(t.count("/") for t in entry.tasks) < 2):
                raise ValueError(name)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ParseError("is damaged", str(path), "Export the dataset again") from error
    return index
