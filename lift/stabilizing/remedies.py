"""The ways to add steps to a fragile function, from the least to the most that they add."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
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
from lift.trimming.proposals import Home
from lift.trimming.questions import Asker
from lift.verus.contents import Contents, Entry, contents_of
from lift.verus.obligations import Obligation, Unit, read_unit
from lift.verus.programs import Program
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources
from lift.verus.source.margins import Margins

#: Steps for the goals that fail alone; a solver of its own; steps for all goals; and the same, in lemmas.
REMEDIES = WEAK_GOALS, OWN_SOLVER, ALL_GOALS, LEMMAS = range(4)
_SPIN_OFF = "#[verifier::spinoff_prover]"


def with_steps(run: Run, failed: Mapping[str, Sequence[Trial]], remedy: int) -> Lifting:
    """Lift some functions, each of which has `failed` some trials."""
    sources, queries = Sources(run), list[LiftedQuery]()
    for contents, entry in entries_of(run, failed):
        unit, detail = read_unit(contents, entry, contents.sst), Detail(has_budget=remedy == LEMMAS)
        if unit.obligations and not unit.prover:
            if remedy == WEAK_GOALS:
                detail = replace(
                    detail, is_asked=partial(_is_among, _weak_goals(unit, failed[entry.function]))
                )
            queries.append(lift_query(contents, entry, sources, detail))
    lifting = arrange(in_order(queries), sources, has_budget=False)
    if remedy == LEMMAS:
        return set_apart(lifting, {name for name, _, _ in lifting.outcomes()}) or lifting
    return lifting


def with_own_solvers(run: Run, homes: Iterable[Home]) -> Program:
    """Return a program in which some functions ask for a Z3 of their own, unless they have one."""
    sources, files = Sources(run), dict(run.program.files)
    for file, start in sorted(set(homes), reverse=True):
        source, margins = sources[file], Margins(sources[file])
        function = source.function_at(start)
        if function and not any("spinoff_prover" in source[each] for each in function.attributes):
            at = function.signature.start
            files[file] = (
                f"{files[file][:at]}{_SPIN_OFF}{margins.newline}{margins.indent_at(at)}{files[file][at:]}"
            )
    return run.program.with_files(files)


def _is_among(labels: Collection[str], _: Unit, obligation: Obligation) -> bool:
    return obligation.label in labels


def entries_of(run: Run, functions: Collection[str]) -> Iterator[tuple[Contents, Entry]]:
    for log in (log for log in run.logs if any(f" {name}\n" in log.smt for name in functions)):
        contents = contents_of(log)
        yield from ((contents, entry) for entry in contents.entries.values() if entry.function in functions)


def allowance(query: Query) -> int:
    """Return the resource count within which a mended query must pass: well below where it is fragile."""
    return (query.rlimit or limits.VERUS_RLIMIT) * limits.FRAGILE_PERCENT // 200


def _weak_goals(unit: Unit, trials: Sequence[Trial]) -> set[str]:
    """Return the goals that fail, or cost much, when they are asked alone in the last trial of some Z3."""
    formula, weak = Formula(unit, lambda _: None), set[str]()
    rlimit = allowance(unit.query) // limits.WEAK_GOAL_SHARE
    for trial in {trial.z3: trial for trial in trials}.values():
        with closing(Asker(*trial)) as asker:
            weak.update(x for x in formula.checks if not asker.proves_within(rlimit, formula, [x], set()))
    return weak
