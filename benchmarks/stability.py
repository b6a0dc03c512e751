"""Count the proofs that survive another solver, before and after lifting.

python benchmarks/stability.py OUT [--z3 PATH]... [--seeds 3]

OUT is what `vcot lift` wrote. Verus logs each program as written and as lifted. The logs then go, with
their resource limits, to Verus's own Z3 under other random seeds, and to each other Z3 that is named.
A program survives if every query is still answered `unsat`.
"""

import argparse
import subprocess
from collections import Counter
from pathlib import Path

from lift.checking.verify import verify
from lift.limits import SOLVER_SECONDS
from lift.pipeline.lifting.manifest import read_lifted
from lift.verus.runs import Run
from lift.verus.toolchain import find_toolchain


def survives(run: Run, z3: Path, seed: int) -> bool:
    command = [z3, "-in", f"-T:{SOLVER_SECONDS:.0f}", f"smt.random_seed={seed}", f"sat.random_seed={seed}"]
    for log in run.logs:
        said = subprocess.run(command, input=log.smt, capture_output=True, encoding="utf-8").stdout
        if said.splitlines().count("unsat") < log.smt.count("(check-sat)"):
            return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--z3", type=Path, action="append", default=[])
    parser.add_argument("--seeds", type=int, default=3)
    given, own = parser.parse_args(), find_toolchain().z3
    trials = {f"seed {seed}": (own, seed) for seed in range(1, given.seeds + 1)}
    trials |= {str(z3): (z3, 0) for z3 in given.z3}
    counts: Counter[tuple[str, int]] = Counter()
    programs = 0
    for done in read_lifted(given.out):
        runs = verify(done.original).run, verify(done.lifted).run
        if not all(survives(run, own, 0) for run in runs):
            print(f"left out, as its logs do not replay with nothing changed: {done.name}")
            continue
        programs += 1
        for name, trial in trials.items():
            before, after = (survives(run, *trial) for run in runs)
            counts.update({(name, 0): before, (name, 1): after})
            if not (before and after):
                fate = "rescued" if after else "broken by lifting" if before else "broken either way"
                print(f"{done.name}, {name}: {fate}", flush=True)
    for name in trials:
        print(f"{name}: {counts[name, 0]} of {programs} survive as written, {counts[name, 1]} when lifted")


if __name__ == "__main__":
    main()
