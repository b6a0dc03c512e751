"""Times the verified lift of one crate: with one worker, with two, and again after an edit to one function.

python benchmarks/crate.py ROOT FILE OLD NEW [--module M]... [--same-bytes]

The edit puts NEW for the first OLD in FILE, in a copy of ROOT's folder. Verus's first run of each version is
not timed. `--same-bytes` also lifts on Dask, and once more after a kill. Needs Verus.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from measuring import vcot


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def on_dask(scratch: Path) -> None:
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        options = ("--scheduler", cluster.scheduler_address, "--no-cache", "--out", scratch / "on Dask")
        print(f"{'on Dask':<12}{vcot('lift', scratch / 'first', *options, cache=scratch).wall:7.2f} s wall")


def after_a_kill(scratch: Path, seconds: float) -> None:
    arguments, cache = ("lift", scratch / "first", "--out", scratch / "after a kill"), scratch / "cache 0"
    with suppress(subprocess.TimeoutExpired):
        command, environment = [sys.executable, "-m", "lift", *arguments], {"VCOT_CACHE": str(cache)}
        subprocess.run(command, env=os.environ | environment, capture_output=True, timeout=seconds)
        sys.exit("the lift ended before it could be killed")
    print(f"{'after a kill':<12}{vcot(*arguments, cache=cache)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    for name in ("file", "old", "new"):
        parser.add_argument(name)
    parser.add_argument("--module", action="append", default=[])
    parser.add_argument("--same-bytes", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        copy = shutil.copytree(given.root.parent, scratch / "crate")
        record = ("record", copy / given.root.name, *(f"--module={module}" for module in given.module))
        vcot(*record, "--out", scratch / "first", cache=scratch / "recording")
        text = (copy / given.file).read_text(encoding="utf-8")
        if given.old not in text:
            sys.exit(f"{given.file} has no `{given.old}`")
        (copy / given.file).write_text(text.replace(given.old, given.new, 1), encoding="utf-8")
        vcot(*record, "--out", scratch / "edited", cache=scratch / "recording")
        costs = []
        for label, run, jobs in (
            ("one worker", "first", 1),
            ("two workers", "first", 2),
            ("edit", "edited", 2),
        ):
            options = ("--jobs", jobs, "--out", scratch / label)
            costs.append(vcot("lift", scratch / run, *options, cache=scratch / f"cache {jobs}"))
            print(f"{label:<12}{costs[-1]}", flush=True)
        one, two, edit = (cost.wall for cost in costs)
        print(f"one worker / two: {one / two:.2f}")
        print(f"edit / one worker: {edit / one:.3f}; edit / two workers: {edit / two:.3f}", flush=True)
        if given.same_bytes:
            on_dask(scratch)
            after_a_kill(scratch, two / 3)
        for label in ("two workers", *["on Dask", "after a kill"] * given.same_bytes):
            is_same = contents(scratch / label) == contents(scratch / "one worker")
            print(f"{label}: {'the same' if is_same else 'other'} bytes")


if __name__ == "__main__":
    main()
