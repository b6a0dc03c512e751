"""Break obligations at random, and compare our span with the one in Verus's error.

Run `python benchmarks/spans.py RUNS`. A clause is broken by negating it, and a check in code by turning the
preconditions and invariants before it into `true`.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lift.checking.verify import verify
from lift.smt.replay import replay_alone
from lift.verus.obligations import Obligation, Unit, read_units
from lift.verus.programs import Program
from lift.verus.runs import Run, load_run
from lift.verus.source import parse
from lift.verus.sst import Sst


def obligations(run: Run) -> Iterator[tuple[Unit, Obligation]]:
    for log in run.logs:
        for unit in read_units(log, Sst(log.sst) if log.sst else None):
            yield from ((unit, obligation) for obligation in unit.obligations)


def broken(run: Run, obligation: Obligation) -> Program:
    is_clause = obligation.kind in ("invariant", "postcondition", "assertion")
    given = [h.origin for h in obligation.hypotheses if h.kind in ("requires", "invariant")]
    origins = [obligation.origin] if is_clause else given
    source = parse(run.program.files[run.program.root])
    text = source.text
    for span in sorted({origin.span for origin in origins if origin and origin.span}, reverse=True):
        start, end = source.offset(span.line, span.column), source.offset(span.end_line, span.end_column)
        text = text[:start] + (f"!({text[start:end]})" if is_clause else "true") + text[end:]
    return run.program.with_files({run.program.root: text})


def compare(program: Program, target: Obligation, function: str) -> bool | None:
    """Whether Verus's first error of the target's kind is where we put an obligation that Z3 cannot prove."""
    verdict = verify(program)
    error = next((e for e in verdict.errors if e.message == target.message), None)
    if error is None:
        return None
    spans = [(span.line, span.column, span.end_line, span.end_column) for span in error.spans]
    for unit, obligation in obligations(verdict.run):
        origin = obligation.origin
        if unit.function == function and obligation.message == error.message and origin and origin.span:
            # At a `break` or `continue`, Verus's primary span is the exit and the clause is a second one.
            ours = (
                origin.span[1:5] in spans
                if error.message == "loop invariant not satisfied"
                else origin.span[1:5] == spans[0]
            )
            if ours and not replay_alone(unit.query.text, unit.alone(obligation), 5_000_000).proof:
                return True
    print(f"differs: {program.name}: {error.place}: {error.message}")
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folders, chance = sorted(options.runs.iterdir()), random.Random(options.seed)
    results: Counter[tuple[str, bool]] = Counter()
    while results.total() < options.count:
        run = load_run(chance.choice(folders))
        unit, target = chance.choice(list(obligations(run)))
        if (same := compare(broken(run, target), target, unit.function)) is not None:
            results[target.kind, same] += 1
    for (kind, same), count in sorted(results.items()):
        print(f"{count:4}  {kind}: {'the same span' if same else 'ANOTHER SPAN'}")


if __name__ == "__main__":
    main()
