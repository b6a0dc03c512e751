"""The blocks of VCoT-Bench, by its own rules, and the ones that each of its tasks removed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import groupby

from lift.tasks.model import MARKERS, Cut, newline_of
from lift.verus.source import Block, Function, Source


@dataclass(frozen=True)
class Selection:
    task_id: str
    blocks: int  # how many the ground truth has
    selected: tuple[int, ...]  # indices in source order, listed in the order of removal


@cache
def selections() -> dict[str, tuple[Selection, ...]]:
    """The published tasks of each program."""
    table = json.loads(files("lift.data").joinpath("selections/vcot-bench.json").read_bytes())
    return {
        program: tuple(
            Selection(task_id, entry["blocks"], tuple(selected))
            for task_id, selected in entry["tasks"].items()
        )
        for program, entry in table["programs"].items()
    }


def published_cuts(source: Source, file: str) -> list[Cut]:
    """The blocks of a file, in source order."""
    cuts: list[Cut] = []
    for function in source.functions:
        if function.body and function.mode == "proof":
            cuts.append(_lemma(source, file, function, function.body))
        elif function.body and function.mode == "exec":
            cuts += _executable(source, file, function.name, function.body, 0)
    return sorted(cuts, key=lambda cut: cut.start)


def _lemma(source: Source, file: str, function: Function, body: Block) -> Cut:
    clauses = function.clauses
    kept = clauses[0].start - (clauses[0].keyword == "requires") if clauses else body.start
    start = function.signature.start
    placeholder = MARKERS["lemma"] + newline_of(source.text) + source.text[start:kept]
    return Cut("lemma", file, start, function.end, placeholder, function.name)


def _executable(source: Source, file: str, name: str, block: Block, depth: int) -> Iterator[Cut]:
    depth += block.role == "loop"
    for clause in block.clauses:
        if clause.keyword == "invariant":
            yield Cut("invariant", file, clause.start, clause.end, MARKERS["invariant"], name, depth)
    for is_proof, group in groupby(block.statements, lambda s: s.kind in ("assert", "proof")):
        run = list(group)
        if is_proof:
            end = run[-1].end - (source.text[run[-1].end - 1] == ";")
            yield Cut("assertion", file, run[0].start, end, MARKERS["assertion"], name, depth)
            continue
        for inner in (inner for statement in run for inner in statement.blocks if not inner.ghost):
            yield from _executable(source, file, name, inner, depth)
