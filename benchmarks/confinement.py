"""Times a cold `vcot lift` with confinement and without it, in turns.

python benchmarks/confinement.py INPUT... [--rounds 5]

Give it only programs that you trust.
A crate needs `$CARGO_TARGET_DIR`, and a first round that has built its dependencies there.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile

from measuring import timed


def cpu_seconds(inputs: list[str], *, confined: bool) -> float:
    """One process does the work, since the time of workers that are killed is not counted."""
    with tempfile.TemporaryDirectory() as folder, timed() as cost:
        command = [sys.executable, "-m", "lift", "lift", *inputs, "--jobs=0", f"--out={folder}/out"]
        environment = os.environ | {
            "VCOT_UNCONFINED": str(int(not confined)),
            "VCOT_CACHE": f"{folder}/cache",
        }
        subprocess.run(command, env=environment, check=True, capture_output=True)
    return cost.cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    ratios = []
    for number in range(given.rounds):
        order = (True, False) if number % 2 else (False, True)
        seconds = {confined: cpu_seconds(given.inputs, confined=confined) for confined in order}
        ratios.append(seconds[True] / seconds[False])
        print(f"confined {seconds[True]:7.2f} s CPU, unconfined {seconds[False]:7.2f} s", flush=True)
    low, middle, high = statistics.quantiles(ratios)
    print(f"confinement costs {middle - 1:+.1%}; the quartiles are {low - 1:+.1%} and {high - 1:+.1%}")


if __name__ == "__main__":
    main()
