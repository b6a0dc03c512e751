"""Print the quality figures of a lift: `python benchmarks/lift_quality.py OUT`.

OUT is what `vcot lift RUNS --certificates --out OUT` wrote, with Verus present. `--counter` names another
program to count the leaps in SMT logs; a program that takes it longer than `--seconds` is
named and left out of its sums. `--before` also counts the originals' leaps.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from second_opinion import in_cvc5

from lift.checking.each_query import numbered
from lift.checking.leaps import leaps_among
from lift.checking.verify import verify
from lift.limits import LEAP_RLIMIT
from lift.pipeline.lifting.manifest import read_lifted
from lift.verus.programs import Program
from lift.verus.runs import Run

SOLVER_NAME = re.compile(r"tmp%|\bPoly\b|%%|!skolem|\w@\d|VERUS_|vstd!")


def code_lines(program: Program) -> int:
    lines = (line.strip() for text in program.files.values() for line in text.splitlines())
    return sum(1 for line in lines if line and not line.startswith("//"))


def counted(counter: Path, run: Run, seconds: float) -> int:
    """The number that the counter's output starts with."""
    with tempfile.TemporaryDirectory() as folder:
        logs = [Path(folder, f"{index}.smt2") for index in range(len(run.logs))]
        for path, log in zip(logs, run.logs, strict=True):
            path.write_text(log.smt, "utf-8")
        command = ["timeout", str(seconds), sys.executable, counter, *logs]
        return int(subprocess.run(command, capture_output=True, check=True).stdout.split()[0]) if logs else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--counter", type=Path)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--before", action="store_true")
    parser.add_argument("--max-bytes", type=int, help="only programs of at most this size")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    for done in read_lifted(options.out):
        if options.max_bytes and sum(map(len, done.original.files.values())) > options.max_bytes:
            continue
        verdict = verify(done.lifted)
        counts["programs"] += 1
        counts["programs that Verus accepts"] += verdict.ok
        counts["lines of code added"] += code_lines(done.lifted) - code_lines(done.original)
        for file, text in done.original.files.items():
            lines = text.count("\n")
            counts["files of over 500 lines that more than double"] += (
                500 < lines < done.lifted.files[file].count("\n") / 2
            )
        runs = {"after": verdict.run} | ({"before": verify(done.original).run} if options.before else {})
        if options.counter:
            try:
                found = {when: counted(options.counter, run, options.seconds) for when, run in runs.items()}
                counts.update({f"leaps {when}, by the counter": count for when, count in found.items()})
                if found["after"]:
                    print(f"{done.name}: {found}", flush=True)
            except subprocess.CalledProcessError:
                print(f"the counter gives no count for {done.name}", flush=True)
        for when, run in () if options.counter else runs.items():
            for log, _, query in numbered(run.logs):
                leaps, unasked = leaps_among(run.z3, query, log.name, LEAP_RLIMIT)
                counts.update({f"leaps {when}": len(leaps), f"obligations not counted {when}": len(unasked)})
        for row in done.obligations:
            counts["obligations"] += 1
            counts[f"obligations {row['outcome']}"] += 1
            counts["obligations with a gap"] += row["gap"] is not None
            counts[f"last moves' certificates {row['certificate'] or 'absent'}"] += 1
        for row in done.steps:
            counts[f"steps {row['status']}"] += row["kind"] != "prover"
            counts[f"steps of kind {row['kind']}"] += 1
            counts[f"steps' certificates {row['certificate'] or 'absent'}"] += 1
            shown = row["status"] == "inserted" and SOLVER_NAME.search(f"{row['text']} {row['reason']}")
            counts["steps that show a solver's name"] += bool(shown)
    for path in sorted(options.out.glob("certificates/**/*.smt2")):
        answer = in_cvc5(path.read_text("utf-8"))
        counts[f"certificates that cvc5 finds {answer}"] += 1
        if answer != "unsat":
            print(f"cvc5 says {answer}: {path}")
    for name, count in sorted(counts.items()):
        print(f"{count:8,}  {name}", flush=True)


if __name__ == "__main__":
    main()
