"""Time and memory of a cold, verified lift of systems programs, and the share of obligations with a proof.

python benchmarks/systems.py SAMPLE OUT [--jobs 2] [--against CHECKOUT]

SAMPLE is JSON Lines with each program's `name` and `source`. CHECKOUT is another version of vcot, which
then lifts them too. Needs Verus.
"""

import argparse
import json
import tempfile
from pathlib import Path

import polars as pl
from measuring import vcot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--against", type=Path)
    given = parser.parse_args()
    programs = [json.loads(line) for line in given.sample.read_text(encoding="utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as sources:
        for program in programs:
            Path(sources, f"{program['name']}.rs").write_text(program["source"], encoding="utf-8")
        lift = ("lift", sources, "--verus-flag=--crate-type=lib", "--jobs", given.jobs)
        with tempfile.TemporaryDirectory() as name:
            ours = vcot(*lift, "--out", given.out.absolute(), cache=Path(name, "ours"))
            print(f"this version {ours}", flush=True)
            if given.against:
                other = vcot(*lift, "--out", Path(name, "out"), cache=Path(name, "other"), code=given.against)
                print(f"the other    {other}\nCPU, this / the other: {ours.cpu / other.cpu:.2f}")
    verified = pl.read_parquet(given.out / "programs.parquet")["verified"]
    proved = pl.read_parquet(given.out / "obligations.parquet")["outcome"] == "proved"
    print(f"Verus accepts {verified.sum()} of {len(programs)} programs")
    print(f"{proved.sum():,} of {len(proved):,} obligations have a proof: {proved.mean():.1%}")


if __name__ == "__main__":
    main()
