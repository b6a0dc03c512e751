"""The `check` command: put what `vcot lift` wrote to the checker again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from lift import limits
from lift.errors import VcotError
from lift.files import read_text
from lift.pipeline.commands.summary import FAILING, MAY_BE_FALSE, Summary, first_few
from lift.pipeline.execution.runner import DEFAULT_RUNNER, Runner
from lift.pipeline.lifting import manifest
from lift.pipeline.lifting.tables import OBLIGATIONS, STEPS
from lift.recheck.faults import name_of
from lift.recheck.output import Written, check_program, claims_among
from lift.tables import Row, read_rows
from lift.verus.failures import Failure
from lift.verus.programs import checked_key

_NO_CHAINS = (
    "came from a vcot that stored no chains: {names}. Their rows, their text and any files in certificates/ "
    "were checked. Their premises, instances, witnesses and cases were not: lift them again for that"
)
_UNCHECKED = "not checked"


@dataclass(frozen=True)
class Subject:
    """What the summary needs to know of a program, besides what its check finds."""

    name: str
    has_chains: bool
    is_verified: bool
    #: How many of its steps and last moves have something to check.
    claims: int
    #: The file and line of each step in the lifted program, and of each obligation in the original.
    lines: Mapping[str, str]
    #: The functions that do not verify, and so have no steps.
    failures: tuple[Failure, ...]

    def place(self, top: Path, name: str) -> str:
        """That of a step, an obligation or a file."""
        return ": ".join(filter(None, [str(top), self.name, self.lines.get(name), name]))


def check_lifted(folder: str | PathLike[str], *, runner: Runner = DEFAULT_RUNNER) -> Summary:
    """Check every step in an output of `lift_programs` again. It needs no Verus, and writes nothing."""
    top = manifest.lift_output_at(Path(folder))
    if top is None:
        raise VcotError(f"has no {manifest.PROGRAMS_FILE}", str(folder), "Give the --out of `vcot lift`")
    failures: list[VcotError] = []
    counts: Counter[str] = Counter()
    partly: list[str] = []
    notes: list[str] = []
    # What an earlier check said is no evidence, so the cache is left out.
    results = replace(runner, cache=False).map(
        check_program, written_programs(top, failures), label="check", total=manifest.count_lifted(top)
    )
    for subject, checked in results:
        name, claims = subject.name, subject.claims
        counts["programs"] += 1
        counts[FAILING] += len(subject.failures)
        notes += (f"not checked: {top}: {name}: {failure.error}" for failure in subject.failures)
        if isinstance(checked, VcotError):
            failures.append(VcotError(checked.problem, f"{top}: {name}: {checked.place}", checked.remedy))
            counts[_UNCHECKED] += claims
            continue
        failures += (VcotError(fault.problem, subject.place(top, fault.name)) for fault in checked.faults)
        notes += (f"not checked: {subject.place(top, own)}: {why}" for own, why in checked.unchecked)
        counts["steps and last moves passed"] += checked.passed
        counts["not passed"] += claims - checked.passed - len(checked.unchecked)
        counts[_UNCHECKED] += len(checked.unchecked)
        counts["programs that Verus has not checked"] += not subject.is_verified
        partly += [name] * (not subject.has_chains)
    notes += [f"{len(partly):,} of the programs {_NO_CHAINS.format(names=first_few(partly))}"] * bool(partly)
    notes += [MAY_BE_FALSE] * bool(counts[FAILING])
    return Summary(
        "check", counts["programs"], +counts, tuple(failures), notes=tuple(notes), found_errors=bool(failures)
    )


def written_programs(top: Path, failures: list[VcotError]) -> Iterator[tuple[Subject, Written | VcotError]]:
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
            lines = {name_of(r): f"{r['file']}:{r['line']}" for r in (*own[0], *own[1]) if r["file"]}
            has_chains, claims = program["chains"] is not None, len(claims_among(*own))
            failed = tuple(map(Failure.of, program["failures"] or ()))
            tag = Subject(name, has_chains, program["verified"] is not None, claims, lines, failed)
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
        ours, found = _lines(lifted.files[key]), _lines(read_text(top / name))
        if ours != found:
            line = next(n for n in range(len(ours) + 1) if ours[n : n + 1] != found[n : n + 1]) + 1
            there = [
                row["step"] for row in steps if row["file"] == key and row["line"] <= line <= row["end_line"]
            ]
            step = f", in step {there[-1]}" if there else ""
            yield VcotError(f"was edited after it was lifted{step}", f"{top / name}:{line}")


def _lines(text: str) -> list[str]:
    """The lines as Rust has them. Python's own would end at a form feed too, where a comment goes on."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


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
