"""The releases of Verus that vcot is tested with, and what older ones cannot do."""

import re
from collections.abc import Iterable

from lift.verus.toolchain import ToolchainError

TESTED = ("0.2026.07.12.0b42f4c", "0.2026.08.22.eb66c53")
#: The first whose SST says what each call's target is.
_NAMES_CALLS = "0.2026.05.13"
_DATED = re.compile(r"0\.\d{4}\.\d\d\.\d\d")
USE_TESTED = f"Use Verus {' or '.join(TESTED)}"
UNTESTED = "vcot is not tested with Verus"


def untested(versions: Iterable[str]) -> tuple[str, ...]:
    """One warning, if some of the versions call for it. A run that someone else recorded may state none.

    A build from an edited checkout adds `.dirty` to its release's version.
    """
    names = ", ".join(sorted({v for v in versions if v and v.removesuffix(".dirty") not in TESTED}))
    return (f"{UNTESTED} {names}. `vcot doctor` tries what works on the Verus that it finds.",) * bool(names)


def release_date(version: str) -> str | None:
    """The day of a release, as `2026-07-12`."""
    return dated[0][2:].replace(".", "-") if (dated := _DATED.match(version)) else None


def require_call_check(version: str) -> None:
    """Without that check, an answer could change what a program does and still pass."""
    if (dated := _DATED.match(version)) and dated[0] < _NAMES_CALLS:
        problem = f"Verus {version} does not log what a function calls, so answers cannot be checked"
        raise ToolchainError(problem, remedy=USE_TESTED)
