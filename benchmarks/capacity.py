"""How many honest programs the grader would take for a proof by running out of memory. Needs Verus.

python benchmarks/capacity.py PROGRAMS...
"""

import argparse
from contextlib import closing
from pathlib import Path

from lift.audit.case import Case, Subject
from lift.grading.exhaustion import bounded_at
from lift.verus.inputs import find_inputs, read_program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="+")
    inputs, errors = find_inputs(parser.parse_args().programs)
    if errors:
        raise errors[0]
    rejected = 0
    for item in inputs:
        case = Case(Subject(read_program(item)), with_verus=True)
        bodies = (
            path for path, logged in case.logged.items() if logged.is_exec and path not in case.unproved
        )
        with closing(case.prover):
            found = [f"{path} {how}" for root in bodies for path, _, how in bounded_at(case, root, ())]
        if found:
            rejected += 1
            print(f"{item.name}: {found}", flush=True)
    print(f"{rejected} of {len(inputs)} programs have a function that needs the bound")


if __name__ == "__main__":
    main()
