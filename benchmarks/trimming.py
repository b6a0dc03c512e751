"""Measure `vcot trim` beside the plain loop of `deleting.py`.

python benchmarks/trimming.py RUN... --loop DIR --out OUT

DIR is what `deleting.py` wrote for the same runs. vcot starts with an empty cache, so its time includes the
run of Verus that records each program. Statements in a lemma that vcot removes whole count for neither.
Each result then goes to Z3 under the seeds that vcot tries and as many others, and is trimmed again.
"""

import argparse
import json
import os
from collections import Counter
from pathlib import Path

import polars as pl
from measuring import vcot
from stability import failing

from lift import Runner, limits, trim_programs
from lift.checking.verify import verify
from lift.pipeline.lifting.manifest import lifted_paths
from lift.verus.programs import Program
from lift.verus.runs import load_run
from lift.verus.toolchain import find_toolchain

SEEDS = range(1, 1 + 2 * len(limits.TRIAL_SEEDS))


def failures(program: Program, seed: int) -> set[str]:
    return {name for log in verify(program).run.logs for name in failing(log, find_toolchain().z3, seed)}


def compared(original: Program, rows: pl.DataFrame, loop: dict) -> dict[str, float]:
    lemmas = rows.filter(kind="lemma").select("file", "line", "end_line").rows()

    def counts(file: str, line: int) -> bool:
        return not any(file == own and first <= line <= last for own, first, last in lemmas)

    ours = sum(n for file, line, n in rows.select("file", "line", "statements").rows() if counts(file, line))
    theirs = sum(counts(file, line) for file, lines in loop["removed"].items() for line in lines)
    print(f"{original.name}: {ours} statements, and {theirs} by the loop", flush=True)
    return {"statements": ours, "lemmas": len(lemmas), "loop's statements": theirs, "loop's CPU": loop["cpu"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--loop", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    os.environ["VCOT_CACHE"] = str(cache := given.out / "cache")
    cost = vcot("trim", *given.runs, "--out", given.out, "--jobs", 0, cache=cache, statuses=(0, 1))
    print(f"vcot trim: {cost}", flush=True)
    table, totals = pl.read_parquet(given.out / "removals.parquet"), Counter[str]()
    for run in given.runs:
        original = load_run(run).program
        paths = {key: given.out / path for key, path in lifted_paths(original, "trimmed").items()}
        trimmed = original.with_files({key: path.read_bytes().decode() for key, path in paths.items()})
        if (loop := given.loop / f"{run.name}.json").exists():
            totals.update(
                compared(original, table.filter(program=original.name), json.loads(loop.read_text()))
            )
        for seed in SEEDS:
            if (new := failures(trimmed, seed)) and (new := new - failures(original, seed)):
                print(f"{original.name}: fails anew under seed {seed}: {sorted(new)}", flush=True)
                totals["fails under a tried seed" if seed in limits.TRIAL_SEEDS else "under another"] += len(
                    new
                )
        again = trim_programs(
            [paths[original.root]], given.out / "again", flags=original.flags, runner=Runner(jobs=0)
        )
        if count := again.counts["lines removed"] or again.counts["statements removed"]:
            print(f"{original.name}: trimming again removes {count}", flush=True)
            totals["changed by trimming again"] += 1
    print({name: round(total) for name, total in totals.items()})


if __name__ == "__main__":
    main()
