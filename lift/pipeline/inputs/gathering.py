"""Finds a command's programs, without taking an earlier output for an input."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from lift.errors import VcotError
from lift.verus.inputs import Input, find_inputs, only_own_output
from lift.verus.references import absolute


def gather(paths: Sequence[Path], without: Iterable[Path] = ()) -> tuple[list[Input], list[VcotError]]:
    """The programs at `paths`, less those under `without` and under a lift's `lifted`, edited or not.

    A folder that is left out is searched all the same if one of `paths` leads into it.
    """
    found, failures = find_inputs(paths)
    entered = {folder for path in paths for folder in upwards(path)}
    skipped = set(map(absolute, without))

    def is_skipped(folder: Path) -> bool:
        return folder not in entered and (folder in skipped or (folder.name == "lifted" and _is_ours(folder)))

    kept = [item for item in found if not any(map(is_skipped, upwards(item.path)))]
    if len(kept) == len(found):
        return found, failures
    if not kept:
        failures.append(only_own_output(", ".join(map(str, paths))))
    return named_again(kept), failures


def _is_ours(lifted: Path) -> bool:
    from lift.pipeline.lifting.manifest import is_lift_output  # pyarrow is slow to load

    return is_lift_output(lifted.parent)


def named_again(items: Iterable[Input]) -> list[Input]:
    """Names collide less among fewer programs."""
    items = list(items)
    wanted = {(item.path, item.kind) for item in items}
    return [item for item in find_inputs(item.path for item in items)[0] if (item.path, item.kind) in wanted]


def upwards(path: Path) -> tuple[Path, ...]:
    """A path and every folder above it."""
    return absolute(path), *absolute(path).parents
