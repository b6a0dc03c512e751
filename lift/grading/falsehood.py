"""Reject an answer that verifies because it makes `false` true."""

from collections import Counter
from collections.abc import Sequence

from lift.checking.assess import Assessment
from lift.checking.contradictions import Contradiction, contradictions
from lift.grading.feedback import Lines
from lift.grading.fills import Fill
from lift.grading.functions import Standing
from lift.grading.refutations import refutations
from lift.grading.rejection import Rejection
from lift.tasks.model import Task

_HOW = {
    "absolute": "from no assumption, so by a flaw in Verus or vstd, or by code that cannot return",
    "function": "at every exit, where the task has no contradiction",
    "loop": "in every iteration of a loop, where the task has no contradiction",
}


def reject_falsehood(
    task: Task, fills: Sequence[Fill], found: Assessment, reference: Assessment, lines: Lines
) -> None:
    """A contradiction that the reference has too is the task's own, as after a stub that never returns."""
    if not (found.verifies or task.dimension == "whole"):
        return
    ours = [each for each in contradictions(found) if _counts(each, task, fills, found)]
    if not ours:
        return
    theirs = Counter((each.function, each.extent) for each in contradictions(reference))
    excess = Counter((each.function, each.extent) for each in ours) - theirs
    for each in sorted(ours, key=lambda each: each.extent != "absolute"):
        if excess[each.function, each.extent]:
            file, line = _place(each, found)
            where = f" (at {lines.name(file, line)})" if file else ""
            raise Rejection(f"`{each.function}` proves `false` {_HOW[each.extent]}{where}")


def _counts(each: Contradiction, task: Task, fills: Sequence[Fill], found: Assessment) -> bool:
    name = each.function.rpartition("::")[2]
    if not found.verifies:  # A lemma that fails may promise anything, and is wrong already.
        standing = Standing(found)
        key = standing.key_at(each.place)
        helpers = {fill.hole.function for fill in fills if fill.hole.kind == "helper"}
        if key and any(other in standing.errors for other in standing.with_helpers(key, helpers)):
            return False
    if each.extent == "absolute":
        return True
    # A contract that the answer writes may be contradictory on purpose: that is a proof by contradiction.
    given = {
        f.hole.function for f in fills if f.hole.kind not in ("helper", "lemma") or f.hole.keeps_contract
    }
    if each.extent == "loop":  # So may a loop that the answer writes be idle.
        given -= {fill.hole.function for fill in fills if fill.hole.kind == "body"}
    refuted = {proof.function.rpartition("::")[2] for proof in refutations(task, fills, found)}
    return name in given - refuted


def _place(each: Contradiction, found: Assessment) -> tuple[str | None, int]:
    path, line, _ = each.place.rsplit(":", 2) if each.place else ("", "0", "")
    return found.verdict.run.file_of(path), int(line)
