"""Find the functions that their steps have made costly, or fragile: failing under a seed that they passed."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial

from lift import limits
from lift.cache import code_version
from lift.checking.each_query import function_of, numbered
from lift.checking.memo import remembered
from lift.smt.script import Query
from lift.smt.session import Session, seeded
from lift.smt.solver import Z3, SolverFailure, own_z3
from lift.verus.runs import Run


def made_costly(before: Run, after: Run, changed: Iterable[str]) -> list[str]:
    """Return those of the `changed` functions whose resource count has doubled, and come near the limit."""
    old, new = before.costs, after.costs
    doubled = (name for name in changed if name in old and new.get(name, 0) > 2 * old[name])
    return [name for name in doubled if _is_near(new[name], limits.VERUS_RLIMIT)]


def made_fragile(
    before: Run, after: Run, changed: Container[str], dividing: Container[str] = ()
) -> Iterator[str]:
    """Yield the fragile `changed` functions. Tried are those near their limit, and with `dividing` steps.

    What Z3 spends on a quotient or a remainder under one seed says little about the next.
    """
    costs, trials = after.costs, [(after.z3, seed) for seed in limits.TRIAL_SEEDS]
    trials += [(own_z3(), 0)] * (own_z3() != after.z3)
    costly = (name for name, cost in costs.items() if name in dividing or _is_near(cost, limits.VERUS_RLIMIT))
    tried = [name for name in costly if name in changed]
    earlier = _queries(before, tried)
    for name, queries in _queries(after, tried).items():
        if name in dividing or _is_near(costs[name], max(query.rlimit for query in queries)):
            failed = (trial for trial in trials if not _passes(queries, *trial))
            yield from [name] * any(_passes(earlier[name], *trial) for trial in failed)


def _is_near(cost: int, limit: int) -> bool:
    return 0 < limit * limits.NEAR_LIMIT_PERCENT <= 100 * cost


def _queries(run: Run, functions: Sequence[str]) -> dict[str, list[Query]]:
    logs = (log for log in run.logs if any(f" {name}\n" in log.smt for name in functions))
    found = defaultdict[str, list[Query]](list)
    for _, _, query in numbered(logs):
        if function_of(query) in functions:
            found[function_of(query)].append(query)
    return found


def _passes(queries: Sequence[Query], z3: Z3, seed: int) -> bool:
    def is_proved(query: Query) -> bool:
        with Session(seeded(seed) + query.text, z3=z3) as session:
            try:
                return session.check(rlimit=query.rlimit or limits.SOLVER_RLIMIT).is_unsat
            except SolverFailure:
                return False

    keys = (
        (("seed", code_version(), z3.version, seed, query.rlimit, query.text), query) for query in queries
    )
    return all(remembered(key, partial(is_proved, query)) for key, query in keys)
