"""Proofs that hang on Z3's random seed."""

from collections.abc import Iterator

from lift.audit.case import Case, denial, rlimit_of
from lift.audit.findings import Finding
from lift.checking.each_query import function_of

SEEDS = (1, 2)
#: A function on which Verus spent less of Z3's resource count than this is seldom unstable.
_COSTLY = 100_000


def unstable_proof(case: Case) -> Iterator[Finding]:
    """Bit-vector and nonlinear queries are left out: in a session Z3 solves them another way."""
    costs = case.run.costs if case.run and not case.is_thorough else {}
    units = [unit for unit in case.units if unit.obligations and not unit.prover and case.is_proved(unit)]
    units = [unit for unit in units if costs.get(function_of(unit.query), _COSTLY) >= _COSTLY]
    for seed in SEEDS:
        prover = case.seeded_prover(seed)
        failed = [u for u in units if not prover.refutes(case.setting(u), [denial(u)], rlimit_of(u))]
        for unit in failed:
            units.remove(unit)
            yield Finding(
                "warning",
                case.place(unit.span),
                "this proof fails under another random seed, so an unrelated edit may break it",
                f"With smt.random_seed and sat.random_seed at {seed}, Z3 leaves query {unit.index + 1} "
                f"of the log {unit.log} open within Verus's limit of {rlimit_of(unit):,} resource units.",
                "Add the steps that Z3 has to search for, or split the function.",
            )
