"""Keep the logs that Verus would write over.

A log is named by its module's path, so `mod root` collides with the root module, `a::b` with `a__b`, and a
spun-off function with a module of its name. Verus starts a solver for each log that gets a query. So it is
run with one thread, and with a solver that first moves the logs so far out of the way.
"""

import shlex
from itertools import count
from pathlib import Path

from lift.verus.logs import SST_SUFFIX, module_stem

#: Stands between the name that Verus gave a log, and the number that tells it from its namesakes.
RENAMED = "~"
ONE_THREAD = "--num-threads=1"
_SCRIPT = """#!/bin/sh
n=0
while [ -e {kept}/$n ]; do n=$((n + 1)); done
mkdir -p {kept}/$n && mv {logs}/* {kept}/$n/ 2>/dev/null
exec {z3} "$@"
"""


def write_log_keeper(path: Path, z3: Path, logs: Path) -> None:
    """Write the program that Verus is to take for its solver."""
    words = {"z3": z3, "logs": logs, "kept": _kept(logs)}
    path.unlink(missing_ok=True)
    path.write_text(_SCRIPT.format_map({key: shlex.quote(str(word)) for key, word in words.items()}))
    path.chmod(0o755)


def restore_logs(logs: Path) -> None:
    """Move the kept logs back into their folder, each under a name of its own."""
    if not (kept := _kept(logs)).is_dir():
        return
    batches = sorted(kept.iterdir(), key=lambda batch: int(batch.name))
    batches.append(logs.rename(kept / "last"))
    logs.mkdir()
    modules: dict[str, str] = {}  # The name that each module's logs now get.
    for batch in batches:
        for sst in sorted(batch.glob("*" + SST_SUFFIX)):
            stem = sst.name.removesuffix(SST_SUFFIX)
            modules[stem] = _free(logs, stem, SST_SUFFIX)
            sst.rename(logs / f"{modules[stem]}{SST_SUFFIX}")
        for smt in sorted(batch.glob("*.smt2")):
            module = module_stem(smt.stem, smt.read_text(errors="replace"), modules) or ""
            stem = _free(logs, modules.get(module, "") + smt.stem.removeprefix(module), ".smt2")
            for path in (smt.with_suffix(".air"), smt):
                path.rename(logs / f"{stem}{path.suffix}")


def _kept(logs: Path) -> Path:
    return logs.with_name(f"{logs.name}.kept")


def _free(folder: Path, stem: str, suffix: str) -> str:
    names = (f"{stem}{RENAMED}{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not (folder / f"{name}{suffix}").exists())
