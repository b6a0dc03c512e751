"""Read the logs that Verus wrote into a folder."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from lift.errors import ParseError
from lift.files import read_text
from lift.limits import LOG_BYTES

RECORD_AGAIN = "Record it again with `vcot record`"
SST_SUFFIX = "-sst.vir"
#: Verus solves a failed query again to improve its message, and heads it so. That is no new obligation.
REPEATED = r"Function-Recommends|Function-Expand-Errors|[\w-]+-Profile-Rerun"
_REPEATED = re.compile(rf"^;; (?:{REPEATED}) ", re.MULTILINE)


@dataclass(frozen=True)
class Log:
    """One solver session: a module, or a query that Verus spun off from it. `sst` is the module's."""

    name: str
    smt: str
    air: str | None
    sst: str | None
    #: The spans of the queries that `Contents` leaves out, since their functions do not verify.
    passed_over: tuple[str, ...] = ()
    #: Z3's resource count for the functions whose first query is here, if Verus has told it.
    costs: tuple[tuple[str, int], ...] = ()


def read_logs(folder: Path) -> tuple[Log, ...]:
    """Read every session under a log folder. Each crate of a workspace has a subfolder."""
    modules: dict[Path, dict[str, str]] = {}
    for path in sorted(folder.rglob("*" + SST_SUFFIX)):
        modules.setdefault(path.parent, {})[path.name.removesuffix(SST_SUFFIX)] = _read_log(path)
    logs = []
    for path in sorted(folder.rglob("*.smt2")):
        smt, air, ssts = _read_log(path), path.with_suffix(".air"), modules.get(path.parent, {})
        if not _only_repeats(path.stem, smt):
            name = path.relative_to(folder).as_posix().removesuffix(".smt2")
            sst = ssts.get(module_stem(path.stem, smt, ssts) or "")
            logs.append(Log(name, smt, _read_log(air) if air.is_file() else None, sst))
    return tuple(sorted(logs, key=lambda log: log.name))


def module_stem(stem: str, smt: str, stems: Collection[str]) -> str | None:
    """Tell which of the modules' `stems` a log belongs to.

    A spun-off log is named `<module><crate>!<function>._<n>`, with nothing between the first two.
    """
    head = stem.partition("!")[0]
    if head == stem:
        return stem if stem in stems else None
    fitting = [own for own in stems if head.startswith(own) and head != own]
    return max(fitting, key=lambda own: (f" {head[len(own) :]}::" in smt, len(own)), default=None)


def _only_repeats(stem: str, smt: str) -> bool:
    """A spun-off log has one query. Its name cannot tell, as a function may be called anything."""
    return "!" in stem and bool(_REPEATED.search(smt))


def _read_log(path: Path) -> str:
    text = read_text(path, LOG_BYTES)
    if not text.strip() and not path.name.endswith(SST_SUFFIX):  # A module with no items has an empty SST.
        raise ParseError("the log is empty", str(path), RECORD_AGAIN)
    return text
