"""The stated limits. Those on the size of an input are well above what VeruSAGE-Bench needs."""

from lift.errors import LimitError

MIB = 1 << 20

SOURCE_BYTES = 16 * MIB
"""One source file."""

SOURCE_NESTING = 100
"""Brackets inside each other in a source file."""

LOG_BYTES = 512 * MIB
"""One SMT, AIR or SST log."""

RECIPE_BYTES = 1 * MIB
"""One recipe."""

SOLVER_RLIMIT = 60_000_000
"""Z3's resource count for the proof of one obligation: twice what Verus allows a whole query."""

LEAP_RLIMIT = 60_000_000
"""Z3's resource count for finding the leaps of one lifted query."""

LARGE_PROGRAM_CHARACTERS = 20_000
"""Past this, the check of whether a program's tasks need an answer has the next two limits."""

MASK_RUNS = 3
"""The tasks of a large program whose empty answer is put to Verus."""

MASK_RLIMIT = 20_000_000
"""Z3's resource count for the steps, and for the leaps, of one query of a large program."""

CHAIN_CHECKS = 20_000
"""The entailments asked of Z3 while the steps of one obligation are put in order."""

CHAIN_RLIMIT = 100_000_000
"""Z3's resource count for those entailments. Past it a chain ends, and keeps the steps that it has."""

TERM_CHARACTERS = 2_000
"""One term of a step, before its repeated parts get names. Nobody reads a longer one."""

SOLVER_SECONDS = 120
"""One answer of Z3. The resource count normally stops it long before."""

SOLVER_MEMORY_MB = 1536
"""One Z3 process."""

SOLVER_OUTPUT_BYTES = 128 * MIB
"""One proof."""

VERUS_SECONDS = 900
"""One run of Verus on a program."""

VERUS_MEMORY_MB = 8192
"""Each process of a run of Verus."""

ANSWER_BYTES = 4 * MIB
"""One answer to a task."""

ANSWERS_BYTES = 2048 * MIB
"""One file of answers."""

ANSWER_SECONDS = 300
"""One run of Verus on an answer."""

ANSWER_MEMORY_MB = 4096
"""Each process of a run of Verus on an answer."""


def check(amount: int, limit: int, what: str, place: str, remedy: str = "") -> None:
    """Refuse an input whose `amount` of `what` (a plural, such as "bytes") is past `limit`."""
    if amount > limit:
        raise LimitError(f"{amount:,} {what} is past the limit of {limit:,}", place, remedy)
