"""The functions that got no steps, and why."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from lift.lifter.lifting import Lifting
from lift.lifter.outcome import Outcome
from lift.pipeline.commands.summary import first_few

NEEDS_NONE = "functions that need no step"


def stepless(lifting: Lifting, inserted: Collection[str]) -> dict[str, str]:
    """Return each such function with its first reason, which is empty if its proofs need no step."""
    outcomes = list(lifting.outcomes())
    served = {query.function for _, query, o in outcomes if any(step.id in inserted for step in o.written)}
    found: dict[str, str] = {}
    for _, query, outcome in (each for each in outcomes if each[1].function not in served):
        found[query.function] = found.get(query.function) or ("" if query.prover else _why(outcome))
    return found


def _why(outcome: Outcome) -> str:
    if outcome.written:
        return outcome.unplaced or "its steps were withdrawn or left out"
    if outcome.is_leap is False and outcome.replay == "proved" and not outcome.met_bug:
        return ""
    return outcome.remark if outcome.chain is None or outcome.is_inline else outcome.chain.gap


def stepless_notes(functions: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """A line for each reason, with some of the functions that it holds for."""
    for why, names in functions.items():
        yield f"{len(names):,} function{'s' * (len(names) > 1)} got no steps ({first_few(names)}): {why}"
