"""The functions that got no steps, and why."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from lift.lifter.pieces import Result
from lift.lifter.printer.notes import Note
from lift.pipeline.commands.summary import first_few

NEEDS_NONE = "functions that need no step"


def stepless(outcomes: Sequence[Result], inserted: Collection[Note]) -> dict[str, str]:
    """Each such function with its first reason, which is empty if its proofs need no step."""
    served = {o.unit.function for o in outcomes if any(note in inserted for note in o.notes)}
    found: dict[str, str] = {}
    for outcome in (o for o in outcomes if o.unit.function not in served):
        found[outcome.unit.function] = found.get(outcome.unit.function) or _why(outcome)
    return found


def _why(outcome: Result) -> str:
    if outcome.unit.prover:
        return ""
    if outcome.gap is None or (outcome.is_inline and not outcome.notes):
        return outcome.remark
    if outcome.notes:
        return outcome.unplaced or "its steps were withdrawn or left out"
    return outcome.gap


def stepless_notes(functions: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """A line for each reason, with some of the functions that it holds for."""
    for why, names in functions.items():
        yield f"{len(names):,} function{'s' * (len(names) > 1)} got no steps ({first_few(names)}): {why}"
