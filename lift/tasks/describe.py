"""The columns that say what a task removes, where, and how hard it is to put back."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from lift.tables import Row
from lift.tasks.model import BUCKETS, Cut, Hole, Task
from lift.tasks.prompts import prompt_of
from lift.tasks.regions import Regions
from lift.tasks.steps import flat_tokens, steps_between, tokens_between
from lift.verus.source import Source, parsed

_WORDS = {
    "arithmetic": {"+", "-", "*", "/", "%", "<<", ">>", "nonlinear_arith", "bit_vector", "integer_ring"},
    "bounds and safety": {"MAX", "MIN"},
    "quantifiers": {"forall", "exists", "choose"},
    "collections": {"Seq", "Set", "Map", "Multiset", "seq", "set", "map", "len", "subrange", "take", "skip"}
    | {
        "push",
        "update",
        "contains",
        "contains_key",
        "dom",
        "insert",
        "remove",
        "filter",
        "index",
        "=~=",
        "[",
    },
    "recursion": {"reveal_with_fuel"},
    "traits": set(),
}
_ORDERINGS = {"<", "<=", ">", ">="}
_GRADES = ((4.0, "easy"), (8.0, "medium"), (math.inf, "hard"))


def describe(task: Task, units: Sequence[Cut], lifted: Sequence[Row] = ()) -> Task:
    """Add the measured columns. `units` are all the blocks, and `lifted` the rows of `steps.parquet`."""
    files = task.solved.files
    sources = {hole.file: parsed(files[hole.file], hole.file) for hole in task.holes}
    by_line = {(row["file"], row["line"]): row for row in reversed(lifted)}
    steps = [
        row
        for index, hole in enumerate(task.holes)
        for row in _steps(sources[hole.file], hole, index, by_line)
    ]
    holes = Regions.of_holes(task.holes)
    removed = [index for index, unit in enumerate(units) if holes.cover(unit.file, unit.start, unit.end)]
    gone = [row for row in lifted if row["file"] in sources and _is_removed(row, sources[row["file"]], holes)]
    depth, facts = _chain_depth(gone), len({row["fact"] for row in gone if row["fact"]})
    reasoning = {
        name for h in task.holes for name in _reasoning(sources[h.file], h.reference_start, h.reference_end)
    }
    details = {
        "prompt": prompt_of(task),
        "steps": steps,
        "removed_share": len(removed) / len(units) if units else 0.0,
        "block_kinds": sorted({hole.kind for hole in task.holes}),
        "reasoning": [name for name in _WORDS if name in reasoning],
        "third": task.bucket if task.dimension == "loc" else _third(removed, len(units)),
        "functions": list(dict.fromkeys(hole.function for hole in task.holes)),
        "loop_depth": max((hole.loop_depth for hole in task.holes), default=0),
        "steps_removed": len(steps),
        "chain_depth": depth if lifted else None,
        "facts_needed": facts if lifted else None,
    }
    return replace(task, details={**task.details, **details, **difficulty(task.holes, len(steps))})


def difficulty(holes: Sequence[Hole], steps: int) -> Row:
    """Z3 can often do without assertions. It never finds an invariant, a body or a lemma's contract."""
    invented = sum(
        h.kind in ("invariant", "body") or (h.kind == "lemma" and not h.keeps_contract) for h in holes
    )
    score = round(math.log2(1 + steps) + 3 * math.log2(1 + invented), 2)
    return {"difficulty_score": score, "difficulty": next(grade for bound, grade in _GRADES if score < bound)}


def _is_removed(row: Row, source: Source, holes: Regions) -> bool:
    line = row["line"]
    return line is not None and holes.touch(row["file"], source.offset(line, 1), source.offset(line + 1, 1))


def _steps(source: Source, hole: Hole, index: int, lifted: Mapping[tuple[str, int], Row]) -> Iterator[Row]:
    for step in steps_between(source, hole.reference_start, hole.reference_end):
        line = source.position(step.span.start)[0]
        known = lifted.get((hole.file, line), {})
        own = {
            "hole": index,
            "line": line,
            "kind": step.kind,
            "text": source[step.span].replace("\r\n", "\n"),
        }
        yield own | {column: known.get(column) for column in ("step", "reason", "fact")}


def _chain_depth(rows: Sequence[Row]) -> int:
    """The most removed steps in a row of which each is a premise, or a part, of the next."""
    depths: dict[object, int] = {}
    parts: dict[object, int] = {}
    # By its last line, a step comes after its premises and after the steps in its `by` block.
    for row in sorted(rows, key=lambda row: (row["file"], row["end_line"] or row["line"], -row["line"])):
        before = [depths.get(premise["step"], 0) for premise in row["premises"] or ()]
        depths[row["step"]] = 1 + max([parts.get(row["step"], 0), *before])
        parts[row["parent"]] = max(parts.get(row["parent"], 0), depths[row["step"]])
    return max(depths.values(), default=0)


def _third(removed: Sequence[int], count: int) -> str | None:
    if not removed:
        return None
    return BUCKETS["loc"][int(3 * (sum(removed) / len(removed) + 0.5) / count)]


@lru_cache(maxsize=4096)
def _reasoning(source: Source, start: int, end: int) -> frozenset[str]:
    """The kinds of reasoning in a span, told from the operators and names that its steps use."""
    function = source.function_at(end - 1)
    if function is None or function.body is None:
        return frozenset()
    recursive, of_traits = _special_names(source)
    found = {"traits"} if function.owner and function.owner.trait else set()
    for step in steps_between(source, start, end):
        own = [flat_tokens(source)[index] for index in tokens_between(source, *step.span)]
        # After an operand, `*` multiplies and `[` indexes.
        infix = {b.text for a, b in pairwise(own) if a.kind not in ("punct", "group") or a.text == "@"}
        words = {token.text for token in own} - {"*", "["} | infix
        found |= {name for name, telling in _WORDS.items() if words & telling}
        if "len" in words and words & _ORDERINGS:
            found.add("bounds and safety")
        if words & recursive:
            found.add("recursion")
        if words & of_traits:
            found.add("traits")
    return frozenset(found)


@lru_cache(maxsize=16)
def _special_names(source: Source) -> tuple[frozenset[str], frozenset[str]]:
    """The names of a file's recursive functions, and of its trait methods."""
    recursive = (f.name for f in source.functions if any(c.keyword == "decreases" for c in f.clauses))
    return frozenset(recursive), frozenset(f.name for f in source.functions if f.owner and f.owner.trait)
