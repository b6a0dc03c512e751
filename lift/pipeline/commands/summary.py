"""What a command gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lift.errors import VcotError

FAILING = "functions that do not verify"
MAY_BE_FALSE = (
    "A function that does not verify may have a false contract, and Verus proves its callers from that "
    "contract. `vcot audit` lists them."
)
_NAMED = 5


@dataclass(frozen=True)
class Summary:
    """The account of one command: `done` inputs gave a result, and each of `failures` did not.

    `counts` are its figures by name, `outputs` the main files that it wrote, and `notes` what else the
    user should know. `found_errors` says that it finished, and found fault with its inputs.
    """

    command: str
    done: int
    counts: Mapping[str, int] = field(default_factory=dict)
    failures: tuple[VcotError, ...] = ()
    outputs: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    found_errors: bool = False

    @property
    def status(self) -> int:
        """The exit status: 0 done, 1 some inputs failed or errors were found, 2 nothing usable."""
        if not self.done:
            return 2
        return 1 if self.failures or self.found_errors else 0


def first_few(names: Sequence[str]) -> str:
    """The start of a list, for a note."""
    return ", ".join(names[:_NAMED]) + ", ..." * (len(names) > _NAMED)
