"""Plant defects at random in programs that verify, and count those that the audit finds. Needs Verus.

Usage: python benchmarks/audit_quality.py PROGRAMS [--each N] [--seed N] [--missed FOLDER]
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from defects import DEFECTS, Defect, Site

from lift.audit.case import Subject
from lift.audit.examine import examine
from lift.checking.verify import verify
from lift.tasks.model import splice
from lift.verus.inputs import Input, find_inputs, read_program
from lift.verus.programs import Program
from lift.verus.source import parsed

_TRIES = 2000


def mutants(items: list[Input], defect: Defect, chance: random.Random) -> Iterator[tuple[Program, Program]]:
    """Each untouched program, with the flags that it needs, and the same with the defect."""
    for _ in range(_TRIES):
        program = read_program(chance.choice(items))
        source = parsed(program.files[program.root], program.root)
        functions = [
            f for f in source.functions if f.mode == "exec" and f.in_verus and f.body and f.body.statements
        ]
        if functions and (edits := defect.plant(Site(source, chance.choice(functions), chance))):
            program = replace(program, flags=verify(program).flags)
            yield program, program.with_files({program.root: splice(source.text, edits)})


def is_defective(mutant: Program, defect: Defect) -> bool:
    """An edit that does not compile is not the defect that was meant, and one that is harmless is none."""
    verdict = verify(mutant)
    if defect.check == "does-not-compile":
        return not verdict.solved
    return verdict.solved and not (defect.check == "does-not-verify" and verdict.ok)


def said(program: Program, defect: Defect, original: Program) -> Counter[tuple[str | None, str]]:
    """What the defect's check says of each function, and how often."""
    subject = Subject(program, original=original if defect.against else None)
    findings = examine(subject, with_verus=True, only=[defect.check]).findings
    return Counter((f.place.function, f.message) for f in findings if f.check == defect.check)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("--each", type=int, default=6, help="defects of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--missed", type=Path, help="a folder for the programs whose defect was missed")
    arguments = parser.parse_args()
    items = find_inputs([arguments.programs])[0]
    total: Counter[str] = Counter()
    for name, defect in DEFECTS.items():
        counts: Counter[str] = Counter()
        for program, mutant in mutants(items, defect, random.Random(f"{arguments.seed}/{name}")):
            if not is_defective(mutant, defect):
                counts["set aside"] += 1
                continue
            is_found = bool(said(mutant, defect, program) - said(program, defect, program))
            counts.update({"planted": 1, "found": is_found})
            if arguments.missed and not is_found:
                arguments.missed.mkdir(parents=True, exist_ok=True)
                path = arguments.missed / f"{defect.plant.__name__}_{counts['planted']}_{program.root}"
                path.write_text(mutant.files[mutant.root])
            if counts["planted"] == arguments.each:
                break
        print(
            f"{name}: {counts['found']} of {counts['planted']} found, {counts['set aside']} set aside",
            flush=True,
        )
        total += counts
    print(f"all: {total['found']} of {total['planted']} found ({total['found'] / total['planted']:.1%})")


if __name__ == "__main__":
    main()
