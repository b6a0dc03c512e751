"""The place that a user asks about: a line, perhaps of one file, and the program that the file belongs to."""

import re
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from lift.errors import VcotError
from lift.verus.programs import MANIFEST, Program
from lift.verus.references import absolute, reachable_files
from lift.verus.roots import without_modules
from lift.verus.runs import RUN_FILE

_PLACE = re.compile(r"(?:(.+?):)??([1-9]\d*)(?::\d+)?")


class Place(NamedTuple):
    line: int
    #: As the user wrote it, until `within` makes it a key of the program's files.
    file: str | None = None

    def within(self, program: Program) -> "Place":
        if self.file is None:
            return self
        given = f"/{Path(self.file).as_posix()}"
        keys = [key for key in program.files if given.endswith(f"/{key}")]
        keys = [max(keys, key=len)] if keys else [key for key in program.files if f"/{key}".endswith(given)]
        if len(keys) != 1:
            problem = f"could be any of {', '.join(keys)}" if keys else f"is no file of {program.name}"
            raise VcotError(problem, self.file, "Give its path within the program")
        return Place(self.line, keys[0])


def place_of(text: int | str) -> Place:
    """Read `LINE` or `FILE:LINE`. A column may follow, as in Verus's errors."""
    if (match := _PLACE.fullmatch(str(text))) is None:
        raise VcotError(f"`{text}` is not a line", remedy="Give LINE or FILE:LINE")
    return Place(int(match[2]), match[1])


def program_and_place(path: Path) -> tuple[Path, Place | None]:
    """Split `FILE:LINE` into the run, the crate or the root that has the file, and the place in it."""
    match = _PLACE.fullmatch(str(path))
    if path.exists() or not (match and match[1] and Path(match[1]).is_file()):
        return path, None
    file, place = absolute(Path(match[1])), Place(int(match[2]), str(absolute(Path(match[1]))))
    for folder in file.parents:
        if (folder / RUN_FILE).is_file() or (
            (folder / MANIFEST).is_file() and folder / "src" in file.parents
        ):
            return folder, place
    for folder in reversed(list(takewhile(lambda folder: any(folder.glob("*.rs")), file.parents))):
        for root in without_modules(sorted(folder.glob("*.rs"))):
            with suppress(VcotError):
                if file in reachable_files(root) and root != file:
                    return root, place
    return Path(match[1]), place
