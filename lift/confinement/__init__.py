"""Start programs that can reach only the files they are given, and no network.

Every process that handles a user's input starts here: Verus, Cargo, Z3 and compiled programs.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

from lift.confinement.access import Access
from lift.errors import VcotError

if sys.platform == "darwin":
    from lift.confinement import seatbelt as _system
else:
    from lift.confinement import landlock as _system

__all__ = [
    "ALLOW",
    "MEANS",
    "Access",
    "inherited_environment",
    "require_confinement",
    "start",
    "why_code_may_not_run",
    "why_unconfined",
]

MEANS = _system.MEANS
ALLOW = "If you trust the code, set $VCOT_UNCONFINED to 1"


def why_unconfined() -> str:
    """Say why programs are not confined, or nothing if they are."""
    return "$VCOT_UNCONFINED is set" if _is_waived() else _why_unavailable()


def why_code_may_not_run() -> str:
    """Say why an input's own code must not run: there is no confinement, and the user has not waived it."""
    return "" if _is_waived() else _why_unavailable()


def require_confinement(what: str, place: str) -> None:
    """Refuse to do `what` if an input's own code must not run."""
    if why := why_code_may_not_run():
        raise VcotError(f"{what}, and cannot be confined here ({why})", place, ALLOW)


def inherited_environment() -> dict[str, str]:
    """All of our environment that a confined program gets: where programs and libraries are."""
    return {
        name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH", "GLIBC_TUNABLES") if name in os.environ
    }


def start(command: Sequence[str], access: Access, **options: Any) -> "subprocess.Popen[Any]":
    """Start a command as `subprocess.Popen` does, confined if that is to be had. `env` must be given."""
    assert "env" in options
    if why_unconfined():
        return subprocess.Popen(command, **options)
    return _system.start(command, access, options)


def _is_waived() -> bool:
    return os.environ.get("VCOT_UNCONFINED") == "1"


@cache
def _why_unavailable() -> str:
    return _system.why_unavailable()
