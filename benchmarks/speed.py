"""Times `vcot lift --no-verify` beside bare Z3 printing the same proofs, then a second run and the help.

python benchmarks/speed.py RUNS [--jobs 2] [--rounds 3]

The ratios are those of the median round, since a shared machine changes speed from minute to minute.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import Cost, timed, vcot

from lift.kernel.symbols import LABEL
from lift.limits import SOLVER_RLIMIT
from lift.smt.script import queries
from lift.smt.solver import z3_path
from lift.verus.inputs import find_inputs
from lift.verus.runs import load_run


def write_scripts(runs: Path, folder: Path) -> tuple[list[Path], int]:
    """A script for each query, which asks for the proof of each obligation alone. This is not timed."""
    scripts, obligations = [], 0
    logs = (log for item in find_inputs([runs])[0] for log in load_run(item.path).logs)
    for query in (query for log in logs for query in queries(log.smt)):
        labels = [
            c.subject for c in query.commands if c.head == "declare-const" and c.subject.startswith(LABEL)
        ]
        lines = ["(set-option :produce-proofs true)", query.text, f"(set-option :rlimit {SOLVER_RLIMIT})"]
        for label in labels:
            others = "".join(f"(assert (not {other}))" for other in labels if other != label)
            lines.append(f"(push){others}(check-sat)(get-proof)(pop)")
        if labels:
            scripts.append(folder / f"{len(scripts)}.smt2")
            scripts[-1].write_text("\n".join(lines), encoding="utf-8")
            obligations += len(labels)
    return scripts, obligations


def bare_z3(scripts: list[Path], jobs: int) -> tuple[Cost, int]:
    """One process a query, `jobs` at a time. Also counts the proofs, to show that Z3 did the work."""

    def prove(script: Path) -> int:
        return subprocess.run([z3_path(), script], stdout=subprocess.PIPE).stdout.count(b"unsat\n")

    with timed() as cost, ThreadPoolExecutor(jobs) as threads:
        proofs = sum(threads.map(prove, scripts))
    return cost, proofs


def help_seconds() -> float:
    def once() -> float:
        with timed() as cost:
            subprocess.run([sys.executable, "-m", "lift", "--help"], check=True, stdout=subprocess.DEVNULL)
        return cost.wall

    return statistics.median(once() for _ in range(9))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, help="a folder of recorded runs")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        scripts, obligations = write_scripts(given.runs, scratch)
        print(f"{len(scripts):,} queries, {obligations:,} obligations")
        lift = ("lift", given.runs, "--no-verify", "--jobs", given.jobs)
        rounds = []
        for number in range(given.rounds):
            bare, proofs = bare_z3(scripts, given.jobs)
            print(f"bare Z3     {bare}  {proofs:,} proofs", flush=True)
            cold = vcot(*lift, "--out", scratch / f"cold{number}", cache=scratch / f"cache{number}")
            print(f"cold lift   {cold}", flush=True)
            rounds.append((cold.wall / bare.wall, bare, cold))
        warm = vcot(*lift, "--out", scratch / "warm", cache=scratch / "cache0")
        print(f"second run  {warm}")
    _, bare, cold = sorted(rounds, key=lambda round_: round_[0])[len(rounds) // 2]
    # Only wall time is compared: the CPU time lacks the solver that ends with each worker.
    print(f"cold / bare Z3: {cold.wall / bare.wall:.2f}")
    print(f"second / cold:  {warm.wall / cold.wall:.3f}")
    print(f"vcot --help:    {help_seconds():.2f} s")


if __name__ == "__main__":
    main()
