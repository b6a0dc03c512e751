"""Lift the steps that may steady some fragile functions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from lift import limits
from lift.checking.reruns import Trial
from lift.lifter.lifting import Lifting, arrange, in_order, set_apart
from lift.lifter.outcome import LiftedQuery
from lift.lifter.query import Detail, lift_query
from lift.smt.script import Query
from lift.trimming.formulas import Formula
from lift.trimming.questions import Asker
from lift.verus.contents import Contents, Entry, contents_of
from lift.verus.obligations import Obligation, Unit, read_unit
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources

#: Steps for the goals that fail alone; steps for all goals; and the same, moved into lemmas.
WEAK_GOALS, ALL_GOALS, LEMMAS = range(3)


def with_steps(run: Run, failed: Mapping[str, Sequence[Trial]], extent: int) -> Lifting:
    """Lift some functions, each of which has `failed` some trials."""
    sources, queries = Sources(run), list[LiftedQuery]()
    for contents, entry in entries_of(run, failed):
        unit, detail = read_unit(contents, entry, contents.sst), Detail(has_budget=extent == LEMMAS)
        if unit.obligations and not unit.prover:
            if extent == WEAK_GOALS:
                weak = _weak_goals(unit, failed[entry.function])
                detail = replace(detail, is_asked=partial(_is_among, weak))
            queries.append(lift_query(contents, entry, sources, detail))
    lifting = arrange(in_order(queries), sources, has_budget=False)
    return (extent == LEMMAS and set_apart(lifting, {name for name, _, _ in lifting.outcomes()})) or lifting


def _is_among(labels: Collection[str], _: Unit, obligation: Obligation) -> bool:
    return obligation.label in labels


def entries_of(run: Run, functions: Collection[str]) -> Iterator[tuple[Contents, Entry]]:
    """Yield the queries of some functions, each with the contents of its log."""
    for log in (log for log in run.logs if any(f" {name}\n" in log.smt for name in functions)):
        contents = contents_of(log)
        yield from ((contents, entry) for entry in contents.entries.values() if entry.function in functions)


def share_of_limit(query: Query, percent: int) -> int:
    """Return the resource count that is a share of a query's limit."""
    return (query.rlimit or limits.VERUS_RLIMIT) * percent // 100


def _weak_goals(unit: Unit, trials: Sequence[Trial]) -> set[str]:
    """Return the goals that fail, or cost much, when they are asked alone in the last trial of some Z3."""
    formula = Formula(unit, lambda _: None, share_of_limit(unit.query, limits.WEAK_GOAL_PERCENT))
    weak = set[str]()
    for trial in {trial.z3: trial for trial in trials}.values():
        with closing(Asker(*trial)) as asker:
            weak.update(x for x in formula.checks if not asker.proves_whole(formula, [x], set()))
    return weak
