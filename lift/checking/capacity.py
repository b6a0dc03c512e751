"""Find the proofs that rest on memory running out.

vstd lets a collection grow with no precondition, and types its length as a `usize`. A loop that only pushes
therefore provably ends, by a panic that Verus does not see, and whatever should follow it is true. Such a
proof has no contradiction in it. It does fail if a `usize` is wider than any number that the program can
name, which an honest proof seldom does: its checks for overflow are against the wider type too.
"""

from functools import partial

from lift.cache import code_version
from lift.checking.memo import remembered
from lift.limits import RETRY_SEEDS, SOLVER_RLIMIT
from lift.smt.script import Query
from lift.smt.session import Session, seeded
from lift.smt.solver import Z3
from lift.verus.encoding.widths import bounds_of_arguments, with_wider_usize


def holds_with_wider_usize(z3: Z3, query: Query, trusts_arguments: bool, known: str = "") -> bool:
    """Whether a query still holds if a `usize` can pass `usize::MAX`.

    With `trusts_arguments` those that are never assigned to cannot, nor their lengths. The constants of the
    commands `known` count as arguments.
    """
    bounds = bounds_of_arguments(query, known) if trusts_arguments else ""
    script = with_wider_usize(query, known) + bounds
    key = ("capacity", code_version(), z3.version, script, query.rlimit)
    return remembered(key, partial(_is_proved, z3, script, query.rlimit or SOLVER_RLIMIT))


def _is_proved(z3: Z3, script: str, rlimit: int) -> bool:
    """Any change to a query can upset a fragile proof, so other seeds are tried too."""
    for seed in (0, *RETRY_SEEDS):
        with Session(seeded(seed) + script, z3=z3) as session:
            session.push()
            if session.check(rlimit=rlimit).is_unsat:
                return True
    return False
