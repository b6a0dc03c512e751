"""Times vcot beside the tools that it runs. Each option adds a part to the one run.

--verified INPUT           A cold, verified lift with one worker, beside plain Verus. INPUT is a folder of
                           files, or a crate's root file.
--runs RUNS                A cold `lift --no-verify` with two workers, beside bare Z3 printing each proof.
--crate ROOT FILE OLD NEW  As --verified; then with two workers, and again once FILE has NEW for an OLD.
--commands INPUT LINE      The other commands, through the command line and the API. `explain` gets LINE.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
from measuring import Cost, python, timed, vcot

from lift.kernel.symbols import LABEL
from lift.limits import SOLVER_RLIMIT
from lift.smt.script import queries
from lift.smt.solver import z3_path
from lift.verus.inputs import find_inputs
from lift.verus.runs import load_run
from lift.verus.toolchain import find_toolchain

JOBS = 2


def show(label: str, cost: Cost, remark: str = "") -> Cost:
    print(f"  {label:<24}{cost}  {remark}", flush=True)
    return cost


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def lifted(source: Path, out: Path, cache: Path, jobs: int) -> Cost:
    """Time a verified lift, and print its leaps."""
    cost = vcot("lift", source, "--jobs", jobs, "--out", out, cache=cache)
    before, after = (
        pl.read_parquet(out / "obligations.parquet").select("leap_as_written", "leaps").sum().row(0)
    )
    return show(out.name, cost, f"{before} leaps become {after}")


def verified(source: Path, scratch: Path) -> Cost:
    """Plain Verus gets the flags that the lift found it to need."""
    cost, tools = lifted(source, out := scratch / "one worker", scratch / "cache", 1), find_toolchain()
    flags = dict(pl.read_parquet(out / "programs.parquet").select("program", "flags").iter_rows())
    with timed() as plain:
        for item in find_inputs([source])[0]:
            command = [tools.verus, item.path, *flags[item.name]]
            subprocess.run(command, env=os.environ | tools.environment, check=True, capture_output=True)
    show("plain Verus", plain, f"the lift takes {cost.cpu / plain.cpu:.2f} times its CPU time")
    return cost


def crate(root: Path, file: str, old: str, new: str, scratch: Path) -> None:
    copy = shutil.copytree(root.parent, scratch / "crate")
    if old not in (text := (copy / file).read_text(encoding="utf-8")):
        sys.exit(f"{file} has no `{old}`")
    one = verified(copy / root.name, scratch)
    two = lifted(copy / root.name, scratch / "two workers", scratch / "shared", JOBS)
    same = "the same" if contents(scratch / "two workers") == contents(scratch / "one worker") else "other"
    print(f"  two workers are {one.wall / two.wall:.2f} times as fast, with {same} bytes")
    (copy / file).write_text(text.replace(old, new, 1), encoding="utf-8")
    edit = lifted(copy / root.name, scratch / "after the edit", scratch / "shared", JOBS)
    print(
        f"  that is {edit.cpu / two.cpu:.2f} of the CPU time, and {edit.wall / two.wall:.2f} of the wall time"
    )


def write_scripts(runs: Path, folder: Path) -> tuple[list[Path], int]:
    """A script for each query, which asks for the proof of each obligation alone. This is not timed."""
    scripts, obligations = [], 0
    logs = (log for item in find_inputs([runs])[0] for log in load_run(item.path).logs)
    for query in (query for log in logs for query in queries(log.smt)):
        labels = [
            c.subject for c in query.commands if c.head == "declare-const" and c.subject.startswith(LABEL)
        ]
        lines = ["(set-option :produce-proofs true)", query.text, f"(set-option :rlimit {SOLVER_RLIMIT})"]
        for label in labels:
            others = "".join(f"(assert (not {other}))" for other in labels if other != label)
            lines.append(f"(push){others}(check-sat)(get-proof)(pop)")
        if labels:
            scripts.append(folder / f"{len(scripts)}.smt2")
            scripts[-1].write_text("\n".join(lines), encoding="utf-8")
            obligations += len(labels)
    return scripts, obligations


def bare_z3(scripts: list[Path], jobs: int) -> tuple[Cost, int]:
    """One process a query, `jobs` at a time. Also counts the proofs, to show that Z3 did the work."""

    def prove(script: Path) -> int:
        return subprocess.run([z3_path(), script], stdout=subprocess.PIPE).stdout.count(b"unsat\n")

    with timed() as cost, ThreadPoolExecutor(jobs) as threads:
        proofs = sum(threads.map(prove, scripts))
    return cost, proofs


def unverified(runs: Path, scratch: Path) -> None:
    scripts, obligations = write_scripts(runs, scratch)
    bare, proofs = bare_z3(scripts, JOBS)
    show("bare Z3", bare, f"{proofs:,} proofs of {obligations:,} obligations")
    lift = ("lift", runs, "--no-verify", "--jobs", JOBS, "--out", scratch / "out")
    cold = vcot(*lift, cache=scratch / "cache")
    show("cold lift", cold, f"{cold.wall / bare.wall:.2f} times its wall time")
    show("second run", vcot(*lift, cache=scratch / "cache"))


def commands(source: Path, line: int, scratch: Path) -> None:
    """Each finds in the cache what `lift` left there, and nothing of its own."""
    out, warm = scratch / "lift", scratch / "warm"
    lifted(source, out, warm, JOBS)
    runner = f"runner=lift.Runner(jobs={JOBS})"
    paths = {"source": source, "lifted": out, "tasks": scratch / "tasks", "other": scratch / "other"}
    for arguments, call in (
        (("explain", "source", "--line", line), f"explain_proofs(source, line={line})"),
        (("check", "lifted", "--jobs", JOBS), f"check_lifted(lifted, {runner})"),
        (("audit", "source", "--out", "other", "--jobs", JOBS), f"audit_inputs([source], other, {runner})"),
        (("mask", "lifted", "--out", "tasks", "--jobs", JOBS), f"mask_programs([lifted], tasks, {runner})"),
        (("export", "tasks", "--out", "other"), "export_dataset(tasks, other)"),
        (("report", "lifted"), "write_report(lifted)"),
    ):
        names = "; ".join(f"{name} = {str(path)!r}" for name, path in paths.items())
        caches = [shutil.copytree(warm, scratch / f"{arguments[0]} {way}") for way in ("command", "API")]
        show(
            f"vcot {arguments[0]}", vcot(*(paths.get(str(word), word) for word in arguments), cache=caches[0])
        )
        show("  through the API", python("-c", f"import lift; {names}; lift.{call}", cache=caches[1]))
    show("vcot --help", vcot("--help", cache=warm))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--verified", type=Path, action="append", default=[])
    parser.add_argument("--runs", type=Path, action="append", default=[])
    parser.add_argument("--crate", nargs=4, action="append", default=[])
    parser.add_argument("--commands", nargs=2, action="append", default=[])
    given = parser.parse_args()
    for part, arguments in (
        *((verified, [source]) for source in given.verified),
        *((unverified, [runs]) for runs in given.runs),
        *((crate, [Path(root), *edit]) for root, *edit in given.crate),
        *((commands, [Path(source), int(line)]) for source, line in given.commands),
    ):
        print(arguments[0], flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            part(*arguments, Path(scratch))


if __name__ == "__main__":
    main()
