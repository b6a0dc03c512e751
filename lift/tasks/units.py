"""What tasks are cut from: a small program as a whole, and a crate or a large file function by function."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lift.tasks.model import Cut
from lift.tasks.stubs import outermost
from lift.tasks.survey import Survey
from lift.verus.programs import Program
from lift.verus.source import Function, Source, parsed


@dataclass(frozen=True)
class Unit:
    #: Its name, as it stands in the ids of its tasks.
    stem: str
    file: str
    blocks: Sequence[Cut]
    lemmas: Sequence[Cut]
    function: Function | None = None
    part: tuple[int, int] | None = None


def units_of(program: Program, found: Survey) -> Iterator[Unit]:
    for file, own in found.blocks.items():
        blocks, lemmas = found.units(file), [lemma.body for lemma in own.lemmas]
        if not found.by_function:
            yield Unit(program.name, file, blocks, lemmas)
            continue
        source, taken = parsed(program.files[file], file), Counter[str]()
        folder = f"{program.name}/{file.removesuffix('.rs')}" if len(program.files) > 1 else program.name
        for function in outermost(source):
            name = _name(function)
            taken[name.lower()] += 1
            stem = f"{folder}/{name}" + f".{taken[name.lower()]}" * (taken[name.lower()] > 1)
            inside = [
                [c for c in cuts if function.start < c.end <= function.end] for cuts in (blocks, lemmas)
            ]
            if inside[0]:
                yield Unit(
                    stem,
                    file,
                    inside[0],
                    inside[1],
                    function,
                    part_of(source, function, (inside[1] or inside[0])[0].start),
                )


def part_of(source: Source, function: Function, first_hole: int) -> tuple[int, int]:
    """A function with its indentation. The hole of a lemma takes the comments above it too."""
    return len(source.text[: min(function.start, first_hole)].rstrip(" \t")), function.end


def _name(function: Function) -> str:
    owner = function.owner
    type_ = (owner.trait or "" if owner.kind == "trait" else owner.self_type) if owner else ""
    words = re.findall(r"\w+", type_.partition("<")[0])[-1:]
    return ".".join([*function.module, *words, function.name.removeprefix("r#")])
