"""An answer made by machine, and the forms in which it is handed to the grader."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from lift.tasks.model import Hole, Task, splice
from lift.verus.source import Function, Source, parsed

Edit = tuple[int, int, str]
UNREACHED = "vstd::pervasive::unreached()"


@dataclass(frozen=True)
class Answer:
    """The grader gets `reply`. `files` are the files with holes as they then read, for Verus alone."""

    family: str
    variant: str
    reply: str | Mapping[str, str]
    files: Mapping[str, str]


def filled(task: Task, family: str, fills: Sequence[str]) -> Answer:
    """The answer that has a text in each hole."""
    program = task.filled(fills)
    files = {hole.file: program.files[hole.file] for hole in task.holes}
    return Answer(family, "", files, files)


def empty_fills(task: Task) -> list[str]:
    """Fills that say nothing, yet compile: where a value is due, it is one that Verus cannot prove."""
    return [_empty_fill(hole) for hole in task.holes]


def _empty_fill(hole: Hole) -> str:
    if hole.kind == "body":
        return f" {UNREACHED} "
    if hole.kind != "lemma":
        return hole.placeholder
    text = hole.placeholder + "{}" * (not hole.placeholder.endswith("}"))  # VCoT-Bench's have no body.
    has_result = any(f.return_type for f in parsed(f"verus! {{ {text} }}", hole.file).functions)
    return text[:-1] + "vstd::pervasive::proof_from_false() }" if has_result else text


def only_true(task: Task) -> list[str]:
    """Fills that state `true` in each hole for assertions or invariants, and are empty elsewhere."""
    said = {"invariant": "invariant true,\n", "assertion": "assert(true);\n"}
    return [said.get(hole.kind, empty) for hole, empty in zip(task.holes, empty_fills(task), strict=True)]


def compatible(edits: Iterable[Edit]) -> list[Edit]:
    """Drop repeated and overlapping edits, and join insertions at one offset in the order given."""
    kept: list[Edit] = []
    for start, end, text in sorted(dict.fromkeys(edits), key=lambda edit: edit[:2]):
        if kept and kept[-1][:2] == (start, end) and start == end:
            kept[-1] = (start, end, kept[-1][2] + text)
        elif not kept or kept[-1][1] <= start:
            kept.append((start, end, text))
    return kept


def functions_only(source: Source, functions: Sequence[Function], edits: Sequence[Edit]) -> str:
    """Print some functions with the edits made to them, each inside its `impl` or trait."""
    pieces = []
    for owner, group in groupby(functions, key=lambda function: function.owner):
        texts = [
            splice(
                source[f], ((a - f.start, b - f.start, new) for a, b, new in edits if f.start <= a < f.end)
            )
            for f in group
        ]
        if owner:
            brace = source.nodes_between(owner.start, owner.end)[-1]
            texts = [source.text[owner.start : brace.start + 1], *texts, "}"]
        pieces += texts
    return "\n\n".join(pieces)


def fenced(code: str) -> str:
    return f"```rust\n{code}\n```\n"
