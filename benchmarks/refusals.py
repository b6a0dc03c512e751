"""Gives vcot inputs past its limits, under caps on memory and time, and prints how it refuses each.

python benchmarks/refusals.py
"""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from measuring import timed

from lift import limits
from lift.archives import untar

_MEMORY_BYTES = 1 << 30
_SECONDS = 20


def capped() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))


def grown(path: Path, limit: int) -> Path:
    with path.open("ab") as file:
        file.truncate(4 * limit)
    return path


def cases(scratch: Path) -> Iterator[tuple[str, list[object]]]:
    untar(Path(str(resources.files("lift.data") / "demo/runs.tar.xz")), scratch / "runs")
    run, other, *_ = sorted((scratch / "runs").iterdir())
    yield "source", ["mask", grown(scratch / "large.rs", limits.SOURCE_BYTES), "--no-verify"]
    depth = 1000 * limits.SOURCE_NESTING
    (scratch / "deep.rs").write_text(f"verus! {{ fn f() {{ {'(' * depth}{')' * depth} }} }}")
    yield "nesting", ["mask", scratch / "deep.rs", "--no-verify"]
    grown(next(run.glob(".verus-log/*.smt2")), limits.LOG_BYTES)
    yield "log", ["lift", run, "--no-verify"]
    yield "recipe", ["run", grown(scratch / "large.toml", limits.RECIPE_BYTES)]
    log = next(other.glob(".verus-log/*.smt2"))
    log.write_text("(assert " * 1_000_000)
    yield "log nested deep", ["lift", other, "--no-verify"]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, arguments in cases(Path(scratch)):
            command = [sys.executable, "-m", "lift", *map(str, arguments), "--out", f"{scratch}/out"]
            with timed() as cost:
                done = subprocess.run(
                    command, capture_output=True, text=True, timeout=_SECONDS, preexec_fn=capped
                )
            said = " ".join(done.stderr.replace(f"{scratch}/", "").split())
            print(f"{name:<16} status {done.returncode} in {cost.wall:.1f} s: {said}")


if __name__ == "__main__":
    main()
