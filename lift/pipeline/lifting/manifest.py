"""`programs.parquet`, and with it everything that `vcot lift` wrote, read back program by program."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from importlib import metadata
from itertools import islice
from pathlib import Path

import pyarrow as pa

from lift.errors import ParseError, VcotError
from lift.files import read_text
from lift.pipeline.commands.summary import FAILING
from lift.pipeline.lifting.tables import OBLIGATIONS, STEPS
from lift.tables import Row, added, read_rows, schema
from lift.verus.cargo_settings import without_secrets
from lift.verus.failures import Failure
from lift.verus.programs import Program, checked_key

PROGRAMS_FILE = "programs.parquet"
STEPS_FILE = "steps.parquet"
OBLIGATIONS_FILE = "obligations.parquet"

_FILE = pa.struct([("path", pa.string()), ("original", pa.string()), ("lifted", pa.string())])
_FAILURE = pa.struct(
    [
        *((name, pa.string()) for name in ("function", "file")),
        *((name, pa.int32()) for name in ("line", "column")),
        ("message", pa.string()),
        *((name, pa.list_(pa.string())) for name in ("queries", "shared_with")),
    ]
)
PROGRAMS = schema(
    "programs",
    [
        ("program", pa.string()),
        ("error", pa.string()),
        ("path", pa.string()),
        ("root", pa.string()),
        ("flags", pa.list_(pa.string())),
        ("files", pa.list_(_FILE)),
        ("verified", pa.bool_()),
        ("detail", pa.string()),
        ("obligations", pa.int32()),
        ("steps", pa.int32()),
        ("verus_version", pa.string()),
        ("z3_version", pa.string()),
        ("vcot_version", pa.string()),
        added("chains", pa.string()),
        added("failures", pa.list_(_FAILURE)),
    ],
)
_BUDGETS = {"QUERY_LINES", "FILE_LINES", "VERUS_RLIMIT"}


@dataclass(frozen=True)
class LiftedProgram:
    """One program before and after lifting, with its rows. `verified` is None if Verus did not check it."""

    name: str
    original: Program = field(repr=False)
    lifted: Program = field(repr=False)
    verified: bool | None
    detail: str
    verus_version: str
    z3_version: str
    steps: list[Row] = field(repr=False)
    obligations: list[Row] = field(repr=False)
    #: The functions that do not verify, at their places in `original`. They have no rows.
    failures: tuple[Failure, ...] = ()

    @property
    def lifted_failures(self) -> tuple[Failure, ...]:
        """The same, at their places in `lifted`."""
        return tuple(failure.moved(self.original, self.lifted) for failure in self.failures)


def is_tree(program: Program) -> bool:
    return program.is_cargo or len(program.files) > 1


def lifted_path(program: Program, folder: str = "lifted") -> str:
    """Where in the output the lifted file or tree goes."""
    return f"{folder}/{program.name}" if is_tree(program) else f"{folder}/{program.name}.rs"


def chains_path(name: str) -> str:
    return f"chains/{name}.json.gz"


def lifted_paths(program: Program, folder: str = "lifted") -> dict[str, str]:
    """Where in the output each file of a lifted program goes."""
    top = lifted_path(program, folder)
    return {key: f"{top}/{key}" if is_tree(program) else top for key in program.files}


def lifted_files(program: Program) -> dict[str, str]:
    """The text of each file of a lifted program, by its path in the output."""
    return {path: program.files[key] for key, path in lifted_paths(program).items()}


def program_row(done: LiftedProgram) -> Row:
    files = done.lifted.files
    return {
        "program": done.name,
        "path": lifted_path(done.lifted),
        "root": done.lifted.root,
        "flags": list(done.lifted.flags),
        "files": [{"path": key, "original": done.original.files[key], "lifted": files[key]} for key in files],
        "verified": done.verified,
        "detail": done.detail,
        "obligations": len(done.obligations),
        "steps": len(done.steps),
        "verus_version": done.verus_version,
        "z3_version": done.z3_version,
        "vcot_version": metadata.version("vcot"),
        "chains": chains_path(done.name),
        "failures": list(map(asdict, done.failures)),
    }


def figures(done: LiftedProgram) -> dict[str, int]:
    """What a summary adds up. A count of faults is left out when it is zero."""
    obligations = done.obligations
    certificates = Counter(row["certificate"] for row in (*done.steps, *obligations))
    limits = [set(row["limits"] or ()) for row in obligations]
    faults = {
        FAILING: len(done.failures),
        "obligations without a proof from Z3": sum(row["outcome"] != "proved" for row in obligations),
        "steps withdrawn": sum(row["status"] == "withdrawn" for row in done.steps),
        "steps with no place in the source": sum(
            row["status"] == "unplaced" and row["kind"] != "prover" for row in done.steps
        ),
        "leaps at a line that restates a quantifier": sum(row["restating"] or 0 for row in obligations),
        "obligations whose leaps are not counted": sum(
            (row["leap_as_written"] if done.verified is None else row["leap"]) is None for row in obligations
        ),
        "obligations that met a limit": sum(bool(met - _BUDGETS) for met in limits),
        "obligations with only the steps that remove a leap": sum(bool(met & _BUDGETS) for met in limits),
        "certificates undecided": certificates["unknown"],
        "certificates failed": certificates["failed"],
    }
    counts = {
        "programs lifted": 1,
        "obligations": len(obligations),
        "steps": sum(row["status"] == "inserted" for row in done.steps),
        "certificates passed": certificates["passed"],
        "leaps as written": sum(bool(row["leap_as_written"]) for row in obligations),
    }
    if done.verified is not None:
        counts["leaps left"] = sum(row["leaps"] or bool(row["leap"]) for row in obligations)
        counts["verified by Verus"] = int(done.verified)
    return counts | {name: count for name, count in faults.items() if count}


def is_lift_output(folder: Path) -> bool:
    return (folder / PROGRAMS_FILE).is_file()


def lift_output_at(path: Path) -> Path | None:
    """The output of `vcot lift` that a path stands for: that folder, or the `lifted` in it."""
    top = path.parent if path.name == "lifted" and not is_lift_output(path) else path
    return top if is_lift_output(top) else None


def count_lifted(folder: Path) -> int:
    return sum(row["error"] is None for row in read_rows(folder / PROGRAMS_FILE, PROGRAMS, ["error"]))


def read_failures(folder: Path) -> dict[str, str]:
    """Why each program that could not be lifted could not."""
    rows = read_rows(folder / PROGRAMS_FILE, PROGRAMS, ["program", "error"])
    return {row["program"]: row["error"] for row in rows if row["error"] is not None}


def read_lifted(
    folder: Path, failures: list[VcotError] | None = None, *, may_be_edited: bool = False
) -> Iterator[LiftedProgram]:
    """Stream the lifted programs of a folder.

    One whose files were edited no longer fits its steps. It goes to `failures`, if given, and the rest
    still follow. With `may_be_edited` it comes as the tables have it.
    """
    steps = read_rows(folder / STEPS_FILE, STEPS)
    obligations = read_rows(folder / OBLIGATIONS_FILE, OBLIGATIONS)
    for row in read_rows(folder / PROGRAMS_FILE, PROGRAMS):
        if row["error"] is not None:
            continue
        done = LiftedProgram(
            row["program"],
            stored_program(row, "original"),
            stored_program(row, "lifted"),
            row["verified"],
            row["detail"],
            row["verus_version"],
            row["z3_version"],
            _own_rows(steps, row["program"], row["steps"], folder / STEPS_FILE),
            _own_rows(obligations, row["program"], row["obligations"], folder / OBLIGATIONS_FILE),
            tuple(map(Failure.of, row["failures"] or ())),
        )
        try:
            if not may_be_edited:
                _check_unedited(done.lifted, folder)
        except VcotError as error:
            if failures is None:
                raise
            failures.append(error)
        else:
            original, lifted = (
                replace(p, files=without_secrets(p.files, p.root)) for p in (done.original, done.lifted)
            )
            yield replace(done, original=original, lifted=lifted)


def stored_program(row: Row, version: str) -> Program:
    files = {checked_key(file["path"], row["program"]): file[version] for file in row["files"]}
    return Program(row["program"], files, row["root"], tuple(row["flags"]))


def _own_rows(rows: Iterator[Row], program: str, count: int, path: Path) -> list[Row]:
    own = list(islice(rows, count))
    if len(own) < count or any(row["program"] != program for row in own):
        raise ParseError(f"does not match {PROGRAMS_FILE}", str(path), "Run `vcot lift` again")
    return own


def _check_unedited(program: Program, folder: Path) -> None:
    for name, text in lifted_files(program).items():
        path = folder / name
        if path.exists() and read_text(path).splitlines() != text.splitlines():
            remedy = "Give this file itself as the input, to work on it without its steps"
            raise VcotError("was edited after it was lifted", str(path), remedy)
