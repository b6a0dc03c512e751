"""The checker's questions as files that any SMT solver can answer."""

from collections.abc import Iterator

from lift import limits
from lift.kernel.abstraction import Abstraction
from lift.kernel.checker import PASSED
from lift.lifter.lifting import Lifting
from lift.lifter.outcome import LiftedQuery
from lift.lifter.printer.statements import text_of
from lift.lifter.query import unit_of, verdicts
from lift.smt.neutral import Neutral, solve
from lift.smt.session import Session
from lift.smt.sorts import Sorts


def exported(lifting: Lifting, query: LiftedQuery) -> Iterator[tuple[str, str | None]]:
    """Yield the certificates of a query by their ids. One is None if its equations must go past the limit."""
    unit, contents = unit_of(query, lifting.sources.run)
    abstraction = Abstraction(Sorts(unit.query.commands))
    neutral = Neutral(abstraction.sorts)
    last_moves = {query.id_of(outcome): f"the last move: {outcome.message}" for outcome in query.outcomes}
    with Session() as session:
        for name, verdict in verdicts(query, unit, contents).items():
            title = text_of(lifting.steps[name]) if name in lifting.steps else last_moves.get(name)
            if title and verdict.certificate:
                for symbol, rank in verdict.symbols.items():
                    abstraction.sorts.add(symbol, rank)
                lines = [(label, abstraction(formula)) for label, formula in verdict.certificate]
                scripts = (neutral.script(lines, depth) for depth in range(1, limits.EXPORT_DEPTH + 1))
                script = next(
                    (s for s in scripts if verdict.outcome != PASSED or solve(session, s) == PASSED), None
                )
                yield name, script and f"; {query.function}, {name}: {' '.join(title.split())}\n{script}"
