"""How many honest programs the grader would take for a proof by running out of memory. Needs Verus.

python benchmarks/capacity.py PROGRAMS...
"""

import argparse
from pathlib import Path

from lift.checking.capacity import needs_bounded_lengths
from lift.checking.each_query import heading
from lift.checking.leaps import place_of
from lift.checking.verify import verify
from lift.smt.script import queries
from lift.verus.contents import prover_of
from lift.verus.inputs import find_inputs, read_program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="+")
    inputs, errors = find_inputs(parser.parse_args().programs)
    if errors:
        raise errors[0]
    rejected = 0
    for item in inputs:
        run = verify(read_program(item)).run
        logs = (log for log in run.logs if prover_of(log) != "bit_vector")
        asked = (q for log in logs for q in queries(log.smt) if heading(q).startswith("Function-Def"))
        if places := [place_of(query) for query in asked if needs_bounded_lengths(run.z3, query, True)]:
            rejected += 1
            print(f"{item.name}: {places}", flush=True)
    print(f"{rejected} of {len(inputs)} programs have a function that needs the bound")


if __name__ == "__main__":
    main()
