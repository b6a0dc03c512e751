"""Time and memory of a cold, verified lift of systems programs, and the share of obligations with a proof.

python benchmarks/systems.py SAMPLE OUT [--jobs 2]

SAMPLE is JSON Lines with each program's `name` and `source`. Needs Verus.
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
    given = parser.parse_args()
    programs = [json.loads(line) for line in given.sample.read_text(encoding="utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as sources:
        for program in programs:
            Path(sources, f"{program['name']}.rs").write_text(program["source"], encoding="utf-8")
        options = ("--verus-flag=--crate-type=lib", "--jobs", given.jobs, "--out", given.out)
        print(vcot("lift", sources, *options, "--no-cache", cache=given.out))
    verified = pl.read_parquet(given.out / "programs.parquet")["verified"]
    proved = pl.read_parquet(given.out / "obligations.parquet")["outcome"] == "proved"
    print(f"Verus accepts {verified.sum()} of {len(programs)} programs")
    print(f"{proved.sum():,} of {len(proved):,} obligations have a proof: {proved.mean():.1%}")


if __name__ == "__main__":
    main()
