"""Take the body out of a function, and leave its contract for others to rely on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from lift.tasks.model import Hole, Task, holed_offset, splice
from lift.verus.source import Function, Source

#: A span of the source, and the text that takes its place.
Edit = tuple[int, int, str]
TRUST, _NO_BODY = "#[verifier::external_body] ", "{ unimplemented!() "
#: Attributes that do not read a function's body. Any other may be a macro that does, as `auto_spec` is.
_INERT = re.compile(
    r"#!?\s*\[\s*(verifier|verus\w*|rustfmt|rustc_\w+|clippy|cfg|cfg_attr|doc|allow|warn|deny|expect|inline|cold"
    r"|must_use|deprecated|track_caller|no_mangle|unsafe|test|inductive)\b"
)


@lru_cache(maxsize=4096)
def stubbing(function: Function, source: Source) -> list[Edit]:
    """Nothing for a function whose body others may need. No line moves."""
    said = " ".join(source[span] for span in function.attributes)
    result = source[function.return_type] if function.return_type else ""
    body = function.body
    is_needed = (
        any(word in said for word in ("external", "via_fn", "_by"))
        or not all(_INERT.match(source[span]) for span in function.attributes)
        or {"const", "async", "axiom"} & set(function.modifiers)
        or "impl" in result
        or any(function.start < i.start < function.end and i.kind != "use" for i in source.items)
    )
    if body is None or function.mode == "spec" or not function.in_verus or is_needed:
        return []
    at, lines = function.signature.start, "\n" * source[body].count("\n")
    return [(at, at, TRUST), (body.start, body.end, f"{_NO_BODY}{lines}}}")]


@lru_cache(maxsize=64)
def outermost(source: Source) -> list[Function]:
    """The functions that are inside no other."""
    found: list[Function] = []
    for function in source.functions:
        found += [function] * (not found or function.start >= found[-1].end)
    return found


def function_around(source: Source, offset: int) -> Function | None:
    return next((f for f in outermost(source) if f.start <= offset < f.end), None)


def edited(task: Task, edits: Mapping[str, Sequence[Edit]]) -> Task:
    """The edits are to the ground truth, and touch no hole."""
    holes, own = [hole for hole in task.holes if hole.file == task.file], edits.get(task.file, ())
    files = {file: splice(text, edits.get(file, ())) for file, text in task.solved.files.items()}
    in_holed = ((at := holed_offset(holes, start), at + end - start, text) for start, end, text in own)
    task = shifted(task, _growth(own, task.part[0])) if task.part else task
    moved = task.holes if task.part else tuple(moved_hole(hole, edits) for hole in task.holes)
    source = splice(task.source, in_holed)
    return replace(task, source=source, reference=files[task.file], files=files, holes=moved)


def moved_hole(hole: Hole, edits: Mapping[str, Sequence[Edit]]) -> Hole:
    return _shifted(hole, _growth(edits.get(hole.file, ()), hole.reference_start))


def shifted(task: Task, by: int) -> Task:
    """A task that was cut by function, with its offsets as they are once that function has moved."""
    return replace(
        task,
        holes=tuple(_shifted(hole, by) for hole in task.holes),
        part=task.part and (task.part[0] + by, task.part[1] + by),
        hidden=tuple(each._replace(start=each.start + by, end=each.end + by) for each in task.hidden),
    )


def _shifted(hole: Hole, by: int) -> Hole:
    return replace(hole, start=hole.start + by, end=hole.end + by, reference_start=hole.reference_start + by)


def _growth(edits: Sequence[Edit], offset: int) -> int:
    return sum(len(text) - (end - start) for start, end, text in edits if end <= offset)
