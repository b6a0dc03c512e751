"""Shows how `vcot lift --no-verify` grows at ten times the programs, the functions, or the length of one.

python benchmarks/scaling.py [--length 5]

One worker lifts, without the cache. The programs are copies of the demo's runs. Needs Verus.
"""

import argparse
import shutil
import tempfile
from importlib import resources
from pathlib import Path

import polars as pl
from measuring import Cost, vcot

from lift.archives import untar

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
_NEXT_FUNCTION = "}}\nfn long{n}(xs: &Vec<u32>) {{\n"
_TRIVIAL = "    assert(xs.len() >= 0);\n"
_TAIL = "}\n} // verus!\nfn main() {}\n"


def lift(label: str, runs: Path, scratch: Path) -> Cost:
    out = scratch / "out"
    cost = vcot("lift", runs, "--no-verify", "--no-cache", "--jobs", 1, "--out", out, cache=scratch)
    obligations, steps = pl.read_parquet(out / "programs.parquet").select("obligations", "steps").sum().row(0)
    logs = sum(path.stat().st_size for path in runs.glob("**/.verus-log/*")) / 2**20
    print(
        f"{label:<24}{cost} {obligations:5,} obligations {steps:5,} steps {logs:4.0f} MB of logs", flush=True
    )
    return cost


def compare(small: Cost, large: Cost, empty: Cost) -> None:
    """The cost of starting would hide growth that is worse than linear, so it is taken off."""
    cpu = (large.cpu - empty.cpu) / (small.cpu - empty.cpu)
    driver, worker = large.driver_mb / small.driver_mb, large.worker_mb / small.worker_mb
    print(f"  at ten times: CPU x{cpu:.1f} (x{large.cpu / small.cpu:.1f} with starting)", end=", ")
    print(f"the driver's memory x{driver:.2f}, a worker's x{worker:.2f}\n")


def more_programs(scratch: Path, empty: Cost) -> None:
    untar(Path(str(resources.files("lift.data") / "demo/runs.tar.xz")), scratch / "few")
    for copy in range(10):
        shutil.copytree(scratch / "few", scratch / f"many/{copy}")
    count = len(list((scratch / "few").iterdir()))
    few = lift(f"{count} programs", scratch / "few", scratch)
    compare(few, lift(f"{10 * count} programs", scratch / "many", scratch), empty)


def function_of(what: str, piece: str, size: int, scratch: Path) -> Cost:
    source, runs = scratch / "long.rs", scratch / f"{what} {size}"
    source.write_text(_HEAD + "".join(piece.format(n=n, divisor=n + 2) for n in range(size)) + _TAIL)
    vcot("record", source, "--out", runs, cache=scratch)
    return lift(f"{size} {what}", runs, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=5, help="the loops of the shorter function")
    length = parser.parse_args().length
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        empty = function_of("trivial assertion", _TRIVIAL, 1, scratch)
        more_programs(scratch, empty)
        # A few blocks would cost less than the noise in starting.
        for what, piece, few in (
            ("functions", _LOOP + _NEXT_FUNCTION, 4 * length),
            ("loops", _LOOP, length),
            ("straight-line blocks", _STRAIGHT, 4 * length),
        ):
            short, long = (function_of(what, piece, size, scratch) for size in (few, 10 * few))
            compare(short, long, empty)


if __name__ == "__main__":
    main()
