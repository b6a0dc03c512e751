"""The checker's questions as files that any SMT solver can answer."""

from collections.abc import Iterator, Sequence

from lift import limits
from lift.kernel.abstraction import Abstraction
from lift.kernel.checker import PASSED
from lift.lifter.outcome import Outcome
from lift.lifter.printer.notes import walk_notes
from lift.smt.neutral import Neutral, solve
from lift.smt.script import Query
from lift.smt.sorts import Sorts
from lift.smt.spares import LazySolver


def exported(
    outcomes: Sequence[Outcome], query: Query, solver: LazySolver
) -> Iterator[tuple[str, str | None]]:
    """The certificates of one query, by their ids. One is None if its equations must go past the limit."""
    abstraction = Abstraction(Sorts(query.commands))
    neutral = Neutral(abstraction.sorts)
    for outcome in outcomes:
        titles = {note.id: note.text for note, _ in walk_notes(outcome.notes)}
        for name, title in (titles | {outcome.id: f"the last move: {outcome.obligation.message}"}).items():
            if (verdict := outcome.verdicts.get(name)) and verdict.certificate:
                for symbol, rank in verdict.symbols.items():
                    abstraction.sorts.add(symbol, rank)
                lines = [(label, abstraction(formula)) for label, formula in verdict.certificate]
                scripts = (neutral.script(lines, depth) for depth in range(1, limits.EXPORT_DEPTH + 1))
                script = next(
                    (s for s in scripts if verdict.outcome != PASSED or solve(solver, s) == PASSED), None
                )
                yield (
                    name,
                    script and f"; {outcome.unit.function}, {name}: {' '.join(title.split())}\n{script}",
                )
