"""Times the verified lift of one crate: with one worker, with two, and again after an edit to one function.

python benchmarks/crate.py ROOT FILE OLD NEW [--module M]...

The edit puts NEW for the first OLD in FILE, in a copy of ROOT's folder. Verus's first run of each version is
not timed. Needs Verus.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import vcot


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    for name in ("file", "old", "new"):
        parser.add_argument(name)
    parser.add_argument("--module", action="append", default=[])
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
        print(f"edit / two workers: {edit / two:.3f}")
        print(f"the same bytes: {contents(scratch / 'one worker') == contents(scratch / 'two workers')}")


if __name__ == "__main__":
    main()
