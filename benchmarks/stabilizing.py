"""Check what `vcot stabilize` has mended under seeds that it did not try.

python benchmarks/stabilizing.py OUT ROOT... [--z3 PATH]... [--seeds 4] [--verus-flag FLAG]...

OUT is what `vcot stabilize` wrote with so many seeds, and each ROOT is a program in it. Verus logs it.
The logs of its mended functions then go to Verus's own Z3, and to each other, under as many further seeds.
"""

import argparse
from itertools import product
from pathlib import Path

import polars as pl
from stability import failing

from lift.checking.verify import verify
from lift.verus.programs import load_program
from lift.verus.toolchain import find_toolchain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("roots", type=Path, nargs="+")
    parser.add_argument("--z3", type=Path, action="append", default=[])
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--verus-flag", action="append", default=[])
    given = parser.parse_args()
    mended = pl.read_parquet(given.out / "fragile.parquet").filter("mended")["function"]
    trials = list(product([find_toolchain().z3, *given.z3], range(given.seeds, 2 * given.seeds)))
    for root in given.roots:
        for log in verify(load_program(root, flags=tuple(given.verus_flag))).run.logs:
            if names := [name for name in mended if f";; Function-Def {name}\n" in log.smt]:
                found = [failing(log, *trial) for trial in trials]
                for name in names:
                    passes = sum(name not in failed for failed in found)
                    print(f"{name} ({log.name}): {passes} of {len(trials)}", flush=True)


if __name__ == "__main__":
    main()
