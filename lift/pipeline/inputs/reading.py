"""Reads a command's inputs, and leads from a place in a program back to the user's own file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Self

from lift.errors import VcotError
from lift.verus.fit import check_fit
from lift.verus.inputs import Input, read_program
from lift.verus.programs import Program
from lift.verus.runs import RUN_FILE, Run, load_run


@dataclass(frozen=True)
class Named:
    """A program's name, and each of its files as the user knows it."""

    program: str
    files: Mapping[str, str] = field(default_factory=dict)
    #: The path of its root file, which tells it from other programs of its name.
    root: Path = Path()
    #: The dataset or the lift in which it is, and from which its `files` are then named.
    folder: Path = Path()

    @classmethod
    def of(cls, item: Input, program: Program) -> Self:
        top = item.path
        if item.kind == "file":  # The keys start at the folder that holds all of the program's files.
            top = Path(os.path.normpath(top.joinpath(*[".."] * len(PurePosixPath(program.root).parts))))
        return cls(item.name, {key: str(top / key) for key in program.files}, top / program.root)

    def path_of(self, file: str, task_id: str | None = None) -> Path:
        """Return where one of its files is. A task is where `vcot export` would put it."""
        return self.folder / (f"{task_id}.rs" if task_id else self.files.get(file, self.program))

    def placed(self, error: VcotError) -> VcotError:
        """A stage knows a file by its key alone, which many programs may share."""
        key, colon, rest = error.place.partition(":")
        if key in self.files:
            error.place = self.files[key] + colon + rest
        elif self.files and error.place:
            error.place = f"{self.program}: {error.place}"
        else:
            error.place = error.place or self.program
        return error


def read_input(item: Input, flags: tuple[str, ...] = ()) -> tuple[Program, Run | None]:
    """An input's program, and its logs if it is a run."""
    run = read_run(item, flags) if item.kind == "run" else None
    return run.program if run else read_program(item, flags), run


def read_run(item: Input, flags: tuple[str, ...]) -> Run:
    run = load_run(item.path, item.name)
    return replace(run, program=with_flags(run.program, flags))


def with_flags(program: Program, flags: tuple[str, ...]) -> Program:
    """Verus refuses an option that comes twice, so the flags that a program has stored are not repeated."""
    return program if set(flags) <= set(program.flags) else replace(program, flags=program.flags + flags)


def check_logs(item: Input, run: Run) -> None:
    """Refuse logs of another text. Our own runs have checksums, which loading them has checked."""
    if not (item.path / RUN_FILE).is_file():
        check_fit(run, item.path)
