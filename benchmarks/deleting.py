"""The plain way to trim a proof, for comparison: delete a statement, run Verus, and keep what verifies.

python benchmarks/deleting.py RUN... --out DIR

Each RUN is one that `vcot record` wrote. The loop tries the parts that `vcot trim`
may remove, from the end of each function, and an assertion before the statements in its `by` block. Each
run of Verus tries one deletion in every function, checks only the modules that have one, and stops at a
function's first error. DIR gets a JSON file for each run,
and a run that has one is passed over.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from measuring import timed

from lift.tasks.scope import module_of
from lift.trimming.deletion import deletions, edited
from lift.trimming.removables import BLOCK, Proof, Removable, going_with, in_trial_order
from lift.verus.diagnostics import json_lines
from lift.verus.failures import text_at
from lift.verus.narrowing import only_modules
from lift.verus.programs import Program, write_program
from lift.verus.runs import load_run
from lift.verus.source import Span, parsed
from lift.verus.toolchain import find_toolchain

QUICK = ("--multiple-errors=0", "--no-auto-recommends-check", "--error-format=json", "--num-threads=1")


Gone = dict[Proof, set[Removable]]


def trials(proof: Proof, gone: set[Removable]) -> Iterator[set[Removable]]:
    """The deletions to try in a function. `gone` grows as they succeed."""
    for part in in_trial_order(set(proof.parts) - proof.fixed):
        if trial := going_with(part, set(proof.parts) - gone):
            yield trial


def failing(output: str, program: Program) -> Iterator[tuple[str, int]]:
    """The file and the number of each function that an error points into, through any macros."""
    for error in (message for message in json_lines(output) if message["level"] == "error"):
        for span in (span for span in error["spans"] if span["label"] != "failed precondition"):
            while span["expansion"] and span["expansion"]["macro_decl_name"] != "verus!":
                span = span["expansion"]["span"]
            file, start = span["file_name"], (span["line_start"], span["column_start"])
            if file in program.files and (function := text_at(program, file, *start).function):
                yield file, parsed(program.files[file], file).functions.index(function)


def rejected(program: Program, gone: Gone, tried: Gone, folder: Path) -> tuple[set[Proof], bool]:
    """The functions that Verus rejects with the `tried` deletions, and whether the program compiles."""
    spans = defaultdict(list)
    for proof, parts in gone.items():
        spans[proof.source] += (Span(part.start, part.end) for part in parts | tried.get(proof, set()))
    program = program.with_files({s.path: edited(s.text, deletions(s, own)) for s, own in spans.items()})
    for source in spans:
        (folder / source.path).write_text(program.files[source.path], newline="")
    modules = {"::".join(module_of(program, p.source.path) + p.function.module) for p in tried}
    flags = only_modules(program.flags, modules)
    flags += ("--verify-function", f"*{next(iter(tried)).function.name}") if len(tried) == 1 else ()
    tools = find_toolchain()
    command = [tools.verus, program.root, *QUICK, *flags]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | tools.environment, capture_output=True, text=True
    )
    places = set(failing(done.stderr, program))
    found = {p for p in tried if (p.source.path, p.source.functions.index(p.function)) in places}
    is_solved = "verification results" in done.stdout and " 0 errors" not in done.stdout
    return found or set(() if is_solved or not done.returncode else tried), is_solved or not done.returncode


def trim(program: Program, folder: Path) -> Gone:
    write_program(program, folder)
    sources = (parsed(text, file) for file, text in program.files.items())
    gone: Gone = {Proof(source, function): set() for source in sources for function in source.functions}
    left = {proof: trials(proof, parts) for proof, parts in gone.items()}
    while tried := {proof: trial for proof, own in left.items() if (trial := next(own, None))}:
        compiles = False
        while tried and not compiles:
            failed, compiles = rejected(program, gone, tried, folder)
            tried = {proof: trial for proof, trial in tried.items() if proof not in failed}
        for proof, trial in tried.items():
            gone[proof] |= trial
    return gone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    for run in given.runs:
        if (result := given.out / f"{run.name}.json").exists():
            continue
        with tempfile.TemporaryDirectory() as folder, timed() as cost:
            gone = trim(load_run(run).program, Path(folder))
        removed = defaultdict(list)
        for proof, parts in gone.items():
            removed[proof.source.path] += (
                proof.source.position(p.start)[0] for p in parts if p.kind != BLOCK
            )
        result.write_text(json.dumps({"cpu": cost.cpu, "removed": removed}))
        print(f"{run.name}: {sum(map(len, removed.values()))} statements, {cost}", flush=True)


if __name__ == "__main__":
    main()
