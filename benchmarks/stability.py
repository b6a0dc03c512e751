"""Count the functions that survive other seeds and solvers, before and after lifting.

python benchmarks/stability.py OUT [--z3 PATH]... [--seeds 4]

OUT is what `vcot lift` wrote. Verus logs each program as written and as lifted. The logs then go whole, with
their resource limits, to Verus's own Z3 and to each other that is named, under each seed. A function survives
if all its queries are answered `unsat` every time. A lemma that the lift added counts for itself. A query
that takes Z3 over 2 GB fails.
"""

import argparse
import re
import subprocess
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from lift.checking.each_query import function_of, numbered
from lift.checking.verify import verify
from lift.pipeline.lifting.manifest import read_lifted
from lift.verus.runs import Log
from lift.verus.toolchain import find_toolchain

ANSWER = re.compile(r"^(?:unsat|sat|unknown)$", re.MULTILINE)
MEGABYTES = 2000


def answers(script: str, z3: Path, seed: int) -> list[str]:
    """What a solver answers, until it runs out of time or memory."""
    command = [
        z3,
        "-in",
        "-T:900",
        f"-memory:{MEGABYTES}",
        f"smt.random_seed={seed}",
        f"sat.random_seed={seed}",
    ]
    return ANSWER.findall(subprocess.run(command, input=script, capture_output=True, text=True).stdout)


def failing(log: Log, z3: Path, seed: int) -> list[str]:
    """The functions of a log that have a query which a solver does not prove."""
    queries, found = [query for _, _, query in numbered([log])], answers(log.smt, z3, seed)
    for query in queries[len(found) :]:  # The solver has stopped, so each of the rest gets a new one.
        found += answers(f"{query.text}(set-option :rlimit {query.rlimit})(check-sat)", z3, seed)[-1:] or [""]
    return [function_of(query) for query, answer in zip(queries, found, strict=False) if answer != "unsat"]


def failures(logs: list[Log], trials: list[tuple[Path, int]]) -> dict[str, list[str]]:
    """The trials that each function fails."""
    found, jobs = defaultdict(list), [(log, *trial) for log in logs for trial in trials]
    with ThreadPoolExecutor(2) as pool:
        for (_, z3, seed), functions in zip(jobs, pool.map(lambda job: failing(*job), jobs), strict=True):
            for function in set(functions):
                found[function].append(f"{z3} at {seed}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--z3", type=Path, action="append", default=[])
    parser.add_argument("--seeds", type=int, default=4)
    given = parser.parse_args()
    trials = list(product([find_toolchain().z3, *given.z3], range(given.seeds)))
    counts: Counter[str] = Counter()
    for done in read_lifted(given.out):
        logs = [verify(program).run.logs for program in (done.original, done.lifted)]
        changed = {row["function"] for row in done.steps if row["status"] == "inserted"}
        before, after = (
            failures([log for log in own if any(f" {name}\n" in log.smt for name in changed)], trials)
            for own in logs
        )
        counts.update({"functions with steps": len(changed), "fragile as written": len(before)})
        counts.update({"steadied by lifting": len(before.keys() - after.keys())})
        for function in after.keys() - before.keys():
            counts["made fragile by lifting"] += 1
            print(f"{done.name}: {function} fails with {', '.join(after[function])}", flush=True)
    for name, count in counts.items():
        print(f"{count:6,}  {name}")


if __name__ == "__main__":
    main()
