"""Print the quality figures of a lift: `python benchmarks/lift_quality.py OUT`.

OUT is what `vcot lift RUNS --certificates --out OUT` wrote, with Verus present. `--counter` names another
program that counts leaps in SMT logs, as a check on ours. `--before` also counts the originals' leaps.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from second_opinion import in_cvc5

from lift.checking.leaps import find_leaps
from lift.checking.verify import verify
from lift.pipeline.lifting.manifest import read_lifted
from lift.verus.programs import Program

SOLVER_NAME = re.compile(r"tmp%|\bPoly\b|%%|!skolem|\w@\d|VERUS_|vstd!")


def code_lines(program: Program) -> int:
    lines = (line.strip() for text in program.files.values() for line in text.splitlines())
    return sum(1 for line in lines if line and not line.startswith("//"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--counter", type=Path)
    parser.add_argument("--before", action="store_true")
    parser.add_argument("--max-bytes", type=int, help="only programs of at most this size")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as logs:
        for done in read_lifted(options.out):
            if options.max_bytes and sum(map(len, done.original.files.values())) > options.max_bytes:
                continue
            verdict = verify(done.lifted)
            counts["programs"] += 1
            counts["programs that Verus accepts"] += verdict.ok
            counts["lines of code added"] += code_lines(done.lifted) - code_lines(done.original)
            if options.before:
                counts["leaps before"] += len(find_leaps(verify(done.original).run))
            for leap in find_leaps(verdict.run):
                counts["leaps"] += 1
                print(f"leap: {done.name}: {leap.function}: {leap.message}")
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
            for index, log in enumerate(verdict.run.logs if options.counter else ()):
                Path(logs, f"{done.name}.{index}.smt2".replace("/", "_")).write_text(log.smt, "utf-8")
        for path in sorted(options.out.glob("certificates/**/*.smt2")):
            answer = in_cvc5(path.read_text("utf-8"))
            counts[f"certificates that cvc5 finds {answer}"] += 1
            if answer != "unsat":
                print(f"cvc5 says {answer}: {path}")
        for name, count in sorted(counts.items()):
            print(f"{count:8,}  {name}", flush=True)
        if options.counter:
            subprocess.run([sys.executable, options.counter, *sorted(Path(logs).iterdir())], check=True)


if __name__ == "__main__":
    main()
