"""The stated limits. Each is well above what the largest programs of VeruSAGE-Bench need."""

from lift.errors import LimitError

MIB = 1 << 20

SOURCE_BYTES = 16 * MIB
"""One source file."""

LOG_BYTES = 512 * MIB
"""One SMT, AIR or SST log."""

RECIPE_BYTES = 1 * MIB
"""One recipe."""


def check(amount: int, limit: int, what: str, place: str, remedy: str = "") -> None:
    """Refuse an input whose `amount` of `what` (a plural, such as "bytes") is past `limit`."""
    if amount > limit:
        raise LimitError(f"{amount:,} {what} is past the limit of {limit:,}", place, remedy)
