"""What `trim` and `stabilize` make of one program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lift.errors import VcotError
from lift.tables import Row
from lift.verus.programs import Program


@dataclass(frozen=True)
class Patched:
    program: Program
    #: Those of the command's table, without the program's name.
    rows: Sequence[Row]
    counts: Mapping[str, int]
    notes: Sequence[str] = ()
    #: What could not be done, placed by the keys of the program's files.
    failures: Sequence[VcotError] = ()
