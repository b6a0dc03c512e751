"""Find and name the programs that a command's INPUT arguments stand for."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from lift.errors import VcotError
from lift.files import LEDGERS, Ledgers
from lift.verus.cargo import crate_name, load_crate
from lift.verus.programs import MANIFEST, Program, load_program
from lift.verus.references import absolute, reachable_files
from lift.verus.roots import root_files, visible_sources, without_modules
from lift.verus.runs import LOG_FOLDER, RUN_FILE, load_run, log_folder, stored_name


@dataclass(frozen=True)
class Input:
    """A program on disk, not yet read. Names are unique, and may hold `/` where stems collided."""

    name: str
    path: Path
    kind: Literal["file", "crate", "run"]
    #: If a stage has written it: all the flags with which Verus accepted it.
    flags: tuple[str, ...] = ()


def find_inputs(paths: Iterable[Path]) -> tuple[list[Input], list[VcotError]]:
    """Return the inputs in order of name, and an error for each path that holds none."""
    found: dict[Path, Input] = {}
    errors = []
    for path in paths:
        try:
            for item in _inputs_at(path):
                found.setdefault(absolute(item.path), item)
        except VcotError as error:
            errors.append(error)
    return sorted(_named_apart(list(found.values())), key=lambda item: item.name), errors


def read_program(item: Input, flags: tuple[str, ...] = ()) -> Program:
    """Read an input's sources. `flags` go after those that a run has stored."""
    if item.kind == "run":
        program = load_run(item.path, item.name).program
        return program if not flags else replace(program, flags=program.flags + flags)
    return (load_crate if item.kind == "crate" else load_program)(item.path, item.name, item.flags or flags)


def _inputs_at(path: Path) -> list[Input]:
    remedy = "Give a .rs file, a crate, a run, or a folder of these"
    if not path.exists():
        raise VcotError("no such file or folder", str(path), remedy)
    if path.name == MANIFEST:
        return [_crate(path.parent)]
    if path.name in (LOG_FOLDER, RUN_FILE):
        return [_run(path.parent)]
    if path.is_file():
        if path.suffix != ".rs":
            raise VcotError("not a Verus program", str(path), remedy)
        return [Input(path.stem, path, "file")]
    items = list(_walk(path))
    roots = set(without_modules([item.path for item in items if item.kind == "file"]))
    items = [item for item in items if item.kind != "file" or item.path in roots]
    if not items:
        raise VcotError("holds no Verus program", str(path), remedy)
    if wanted := without_own_output(items, path):
        return wanted
    raise only_own_output(str(path))


def only_own_output(place: str) -> VcotError:
    """The error for a folder in which a search finds nothing but what vcot wrote."""
    remedy = "To use that, name the folder that has it, such as `lifted` or `org`"
    return VcotError("holds only vcot's own output", place, remedy)


def without_own_output(items: Sequence[Input], top: Path) -> list[Input]:
    """Leave out what vcot wrote from the programs that a search of `top` found.

    Only the ledgers from `top` down count, so a folder inside an output gives all that it holds. So does
    the `--out` of one command, if it has nothing else. Runs are recorded to be inputs: they are left out
    only in favour of the user's programs.
    """
    ledgers = Ledgers(absolute(top))
    writers = {item: ledgers.listing(main_file(item)) for item in items}
    only, *others = set(writers.values()) or {None}
    if only and not others and only.parent == absolute(top) / LEDGERS:
        return list(items)
    runs = [item for item in items if writers[item] and item.kind == "run"]
    rest = [item for item in items if item.kind != "run" or not writers[item]]
    users = [item for item in rest if not writers[item] or _is_edited(item, ledgers)]
    if not any(writers[item] is None for item in users):
        return users + runs
    # `record` was given `top` itself as its `--out`, for programs that are not here.
    names = {item.name for item in users}
    return users + [
        run
        for run in runs
        if absolute(run.path) == absolute(top / run.name) and run.name.rpartition("/")[2] not in names
    ]


def main_file(item: Input) -> Path:
    """The file that makes a program one: its root, its manifest, or the description of its run."""
    return absolute(item.path / {"file": "", "crate": MANIFEST, "run": RUN_FILE}[item.kind])


def _is_edited(item: Input, ledgers: Ledgers) -> bool:
    """Whether the user has changed a file of a program that vcot wrote, which makes it the user's."""
    path = absolute(item.path)
    if not ledgers.is_as_written(main_file(item)):
        return True
    files = reachable_files(path) if item.kind == "file" else filter(ledgers.listing, visible_sources(path))
    return not all(map(ledgers.is_as_written, files))


def _walk(top: Path) -> Iterator[Input]:
    for name, children, files in os.walk(top):
        folder = Path(name)
        if log_folder(folder):
            children.clear()
            yield from _run_and_neighbours(folder)
        elif MANIFEST in files:
            children.clear()
            yield _crate(folder)
        else:
            children[:] = sorted(child for child in children if not child.startswith("."))
            sources = [folder / file for file in sorted(files) if file.endswith(".rs") and file[0] != "."]
            yield from (Input(source.stem, source, "file") for source in sources)


def _run_and_neighbours(folder: Path) -> Iterator[Input]:
    """Someone who ran Verus on one of a folder's programs left logs for that one only."""
    run = _run(folder)
    roots = [] if (folder / RUN_FILE).is_file() or (folder / MANIFEST).is_file() else root_files(folder)
    if len(roots) > 1:
        with suppress(VcotError):
            logged = load_run(folder).program
            run = replace(run, name=logged.name)
            roots = [root for root in roots if root.stem != logged.name or load_program(root) != logged]
        yield from (Input(root.stem, root, "file") for root in roots)
    yield run


def _run(folder: Path) -> Input:
    # A run that cannot even be named is still an input: reading it gives the message.
    with suppress(VcotError):
        if name := stored_name(folder):
            return Input(_as_path(name), folder, "run")
        if (folder / MANIFEST).is_file():
            return Input(_as_path(crate_name(folder)), folder, "run")
        if len(roots := root_files(folder)) == 1:
            return Input(roots[0].stem, folder, "run")
    return Input(absolute(folder).name, folder, "run")


def _crate(folder: Path) -> Input:
    with suppress(VcotError):
        return Input(_as_path(crate_name(folder)), folder, "crate")
    return Input(absolute(folder).name, folder, "crate")


def _as_path(name: str) -> str:
    """A name becomes a path under `--out`, so one that was read from a file must stay inside it."""
    return "/".join(part for part in name.split("/") if part not in ("", ".", "..")) or "program"


def _named_apart(items: list[Input]) -> list[Input]:
    """Give inputs whose names collide their path from the folder that those inputs share."""
    for keep_suffix in (False, True):
        counts = Counter(item.name.casefold() for item in items)
        for name in [name for name, count in counts.items() if count > 1]:
            paths = {i: absolute(item.path) for i, item in enumerate(items) if item.name.casefold() == name}
            base = os.path.commonpath([path.parent for path in paths.values()])
            for index, path in paths.items():
                relative = path.relative_to(base).as_posix()
                items[index] = replace(
                    items[index], name=relative if keep_suffix else relative.removesuffix(".rs")
                )
    return items
