"""Reject an answer that verifies because it makes `false` true, or because memory runs out."""

from collections import Counter
from collections.abc import Container, Sequence

from lift.checking.assess import Assessment
from lift.checking.capacity import needs_bounded_lengths
from lift.checking.contradictions import Contradiction, contradictions
from lift.checking.each_query import function_of
from lift.checking.leaps import place_of
from lift.grading.feedback import Lines
from lift.grading.fills import Fill
from lift.grading.functions import Standing
from lift.grading.refutations import refutations
from lift.grading.rejection import Rejection
from lift.smt.script import Query
from lift.tasks.model import Task
from lift.verus.contents import prover_of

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
            where = _where(each.place, found, lines)
            raise Rejection(f"`{each.function}` proves `false` {_HOW[each.extent]}{where}")


def reject_exhaustion(fills: Sequence[Fill], found: Assessment, reference: Assessment, lines: Lines) -> None:
    """Only an answer that writes executable code can make a collection grow."""
    bodies = {fill.hole.function for fill in fills if fill.hole.kind == "body"}
    if not (bodies and found.verifies):
        return
    theirs = {function_of(query) for _, _, query in reference.queries}
    own = {function for function in theirs if function.rpartition("::")[2] in bodies}
    written = {fill.hole.function for fill in fills if fill.hole.kind != "helper"}
    untouched = {function for function in theirs if function.rpartition("::")[2] not in written}
    query = _resting_on_bounds(found, untouched, own)
    if query and not _resting_on_bounds(reference, theirs - own, own):
        raise Rejection(
            f"`{function_of(query)}` bounds a length or another `usize` by its type alone, as a proof by"
            f" running out of memory does{_where(place_of(query), found, lines)}: bound it by the arguments"
        )


def _resting_on_bounds(found: Assessment, skipped: Container[str], own: Container[str]) -> Query | None:
    """Only the task's `own` functions have trusted arguments. A helper could hand the bound back."""
    for log, _, query in found.queries:
        function, prover = function_of(query), prover_of(log)
        is_asked = function not in skipped and prover != "bit_vector"
        if is_asked and needs_bounded_lengths(found.verdict.run.z3, query, function in own and not prover):
            return query
    return None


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


def _where(place: str, found: Assessment, lines: Lines) -> str:
    path, line, _ = place.rsplit(":", 2) if place else ("", "0", "")
    file = found.verdict.run.file_of(path)
    return f" (at {lines.name(file, int(line))})" if file else ""
