"""Shows how `vcot lift --no-verify` grows at ten times the programs, and ten times one function's length.

python benchmarks/scaling.py [--loops 3] [--jobs 2]

The programs are copies of the demo's runs, lifted without the cache. The long functions need Verus.
"""

import argparse
import shutil
import tarfile
import tempfile
from importlib import resources
from pathlib import Path

import polars as pl
from measuring import Cost, vcot

from lift.verus.toolchain import has_verus

_HEAD = """use vstd::prelude::*;
verus! {
fn long(xs: &Vec<u32>) {
"""
_LOOP = """    let mut out{n}: Vec<u32> = Vec::new();
    let mut i{n}: usize = 0;
    while i{n} < xs.len()
        invariant
            i{n} <= xs.len(),
            out{n}.len() == i{n},
            forall|k: int| 0 <= k < i{n} ==> out{n}[k] <= xs[k],
        decreases xs.len() - i{n},
    {{
        out{n}.push(xs[i{n}] / {divisor});
        i{n} += 1;
    }}
"""
_STRAIGHT = """    let mut out{n}: Vec<u32> = Vec::new();
    out{n}.push({n});
    out{n}.push({divisor});
    assert(out{n}[0] < out{n}[1]);
"""
_TAIL = "}\n} // verus!\nfn main() {}\n"


def lift(label: str, runs: Path, scratch: Path, jobs: int) -> Cost:
    out = scratch / "out"
    cost = vcot("lift", runs, "--no-verify", "--no-cache", "--jobs", jobs, "--out", out, cache=scratch)
    obligations, steps = pl.read_parquet(out / "programs.parquet").select("obligations", "steps").sum().row(0)
    print(f"{label:<28}{cost}  {obligations:5,} obligations {steps:5,} steps", flush=True)
    return cost


def compare(small: Cost, large: Cost) -> None:
    ratios = (large.cpu / small.cpu, large.driver_mb / small.driver_mb, large.worker_mb / small.worker_mb)
    print("  at ten times: CPU x{:.1f}, the driver's memory x{:.2f}, a worker's x{:.2f}\n".format(*ratios))


def more_programs(scratch: Path, jobs: int) -> None:
    with tarfile.open(str(resources.files("lift.data") / "demo/runs.tar.xz")) as tar:
        tar.extractall(scratch / "few", filter="data")
    for copy in range(10):
        shutil.copytree(scratch / "few", scratch / f"many/{copy}")
    count = len(list((scratch / "few").iterdir()))
    few = lift(f"{count} programs", scratch / "few", scratch, jobs)
    compare(few, lift(f"{10 * count} programs", scratch / "many", scratch, jobs))


def longer_function(what: str, piece: str, count: int, scratch: Path) -> None:
    costs = []
    for size in (count, 10 * count):
        source, runs = scratch / "long.rs", scratch / f"{what} {size}"
        source.write_text(_HEAD + "".join(piece.format(n=n, divisor=n + 2) for n in range(size)) + _TAIL)
        vcot("record", source, "--out", runs, cache=scratch)
        costs.append(lift(f"{size} {what}", runs, scratch, 1))
    compare(*costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", type=int, default=3, help="the length of the shorter functions")
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        more_programs(Path(scratch), given.jobs)
        if not has_verus():
            print("The long functions are not measured: they need Verus.")
            return
        longer_function("loops", _LOOP, given.loops, Path(scratch))
        longer_function("straight-line blocks", _STRAIGHT, given.loops, Path(scratch))


if __name__ == "__main__":
    main()
