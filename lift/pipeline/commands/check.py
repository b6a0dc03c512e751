"""The `check` command: put what `vcot lift` wrote to the checker again."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

from lift import limits
from lift.errors import VcotError
from lift.files import read_text
from lift.kernel.output import Written, check_program
from lift.pipeline.commands.summary import Summary, first_few
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.lifting import manifest
from lift.pipeline.lifting.tables import OBLIGATIONS, STEPS
from lift.tables import Row, read_rows
from lift.verus.programs import checked_key

_NO_CHAINS = (
    "came from a vcot that stored no chains: {names}. Their rows, their text and any files in certificates/ "
    "were checked. Their premises, instances, witnesses and cases were not: lift them again for that"
)


def check_lifted(folder: str | PathLike[str], *, runner: Runner = DEFAULT_RUNNER) -> Summary:
    """Check every step in an output of `lift_programs` again. It needs no Verus, and writes nothing."""
    top = manifest.lift_output_at(Path(folder))
    if top is None:
        raise VcotError(f"has no {manifest.PROGRAMS_FILE}", str(folder), "Give the --out of `vcot lift`")
    failures: list[VcotError] = []
    counts: Counter[str] = Counter()
    partly: list[str] = []
    # What an earlier check said is no evidence, so the cache is left out.
    results = replace(runner, cache=False).map(
        check_program, written_programs(top, failures), label="check", total=manifest.count_lifted(top)
    )
    for (name, has_chains, claims, unverified), checked in results:
        counts["programs"] += 1
        if isinstance(checked, VcotError):
            failures.append(VcotError(checked.problem, f"{top}: {name}: {checked.place}", checked.remedy))
            continue
        failures += (VcotError(fault.problem, f"{top}: {name}: {fault.name}") for fault in checked.faults)
        counts["steps and last moves passed"] += checked.passed
        counts["not passed, or not checked"] += claims - checked.passed
        counts["programs that Verus has not checked"] += unverified
        partly += [name] * (not has_chains)
    notes = [f"{len(partly):,} of the programs {_NO_CHAINS.format(names=first_few(partly))}"] * bool(partly)
    return Summary(
        "check", counts["programs"], +counts, tuple(failures), notes=tuple(notes), found_errors=bool(failures)
    )


def written_programs(
    top: Path, failures: list[VcotError]
) -> Iterator[tuple[tuple[str, bool, int, bool], Written | VcotError]]:
    """Rows go by their program's name, so that one which is missing or moved costs only itself."""
    steps, obligations = defaultdict[str, list[Row]](list), defaultdict[str, list[Row]](list)
    for rows, file, table in (
        (steps, manifest.STEPS_FILE, STEPS),
        (obligations, manifest.OBLIGATIONS_FILE, OBLIGATIONS),
    ):
        for row in read_rows(top / file, table):
            rows[row["program"]].append(row)
    for program in read_rows(top / manifest.PROGRAMS_FILE, manifest.PROGRAMS):
        if program["error"] is None:
            name = program["program"]
            own = steps.pop(name, []), obligations.pop(name, [])
            claims = len(own[1]) + sum(row["certificate"] is not None for row in own[0])
            tag = name, program["chains"] is not None, claims, not program["verified"]
            try:
                failures += _edited(top, program, own[0])
                yield tag, Written(program, *own, _chains(top, program), _certificates(top, name))
            except VcotError as error:
                yield tag, error
    for name in dict.fromkeys([*steps, *obligations]):
        failures.append(VcotError(f"has rows, but none in {manifest.PROGRAMS_FILE}", f"{top}: {name}"))


def _edited(top: Path, program: Row, steps: list[Row]) -> Iterator[VcotError]:
    """The checker reads the table's copy of each file, so the one in `lifted/` must be the same."""
    lifted = manifest.stored_program(program, "lifted")
    for key, name in manifest.lifted_paths(lifted).items():
        ours, found = lifted.files[key].splitlines(), read_text(top / name).splitlines()
        if ours != found:
            line = next(n for n in range(len(ours) + 1) if ours[n : n + 1] != found[n : n + 1]) + 1
            there = [
                row["step"] for row in steps if row["file"] == key and row["line"] <= line <= row["end_line"]
            ]
            step = f", in step {there[-1]}" if there else ""
            yield VcotError(f"was edited after it was lifted{step}", f"{top / name}:{line}")


def _chains(top: Path, program: Row) -> bytes | None:
    if program["chains"] is None:
        return None
    path = top / checked_key(program["chains"], program["program"])
    if not path.is_file():
        raise VcotError("is missing, so no step can be checked", str(path), "Run `vcot lift` again")
    limits.check(path.stat().st_size, limits.CHAINS_BYTES, "bytes", str(path))
    return path.read_bytes()


def _certificates(top: Path, name: str) -> dict[str, str]:
    files = sorted((top / "certificates" / checked_key(name, name)).glob("*.smt2"))
    return {path.stem: read_text(path, limits.LOG_BYTES) for path in files}
