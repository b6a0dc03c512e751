"""Check again all that `vcot lift` wrote for one program, from its stored queries and chains."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from lift.chain.checking import QueryChecker
from lift.chain.steps import Kind, Split, walk
from lift.chain.storage import Stored, loads
from lift.kernel.checker import FAILED, PASSED, Verdict
from lift.recheck.citations import citations
from lift.recheck.faults import Fault, Row, name_of
from lift.recheck.placement import placement
from lift.smt.neutral import solve
from lift.smt.session import Session
from lift.verus.encoding.axioms import Axioms
from lift.verus.obligations import read_units
from lift.verus.runs import Log

_CLAIM_NOTHING = (Kind.SNAPSHOT, Kind.NAME, Kind.PROVER)


@dataclass(frozen=True)
class Written:
    """A program's row and its other rows, and the content of its files."""

    program: Row
    steps: Sequence[Row]
    obligations: Sequence[Row]
    #: None if its lifter stored none.
    chains: bytes | None
    certificates: Mapping[str, str]


@dataclass(frozen=True)
class Checked:
    """Each of a program's claims passed, has a fault, or is unchecked."""

    faults: list[Fault]
    #: Those that the checker could not be asked about, or did not decide, each with why.
    unchecked: list[Fault]
    #: How many passed, from their chains or else from their certificates.
    passed: int


def claims_among(steps: Sequence[Row], obligations: Sequence[Row]) -> list[Row]:
    """The rows that have something to check: the steps that claim something, and the last moves.

    An obligation that Z3 proves with one fact at most, and that has no chain, has no last move.
    """
    moves = (
        row
        for row in obligations
        if row["steps"] or row["certificate"] or row["leap_as_written"] is not False
    )
    return [*(row for row in steps if row["kind"] not in _CLAIM_NOTHING), *moves]


def check_program(written: Written) -> Checked:
    faults = [*citations(written.steps, written.obligations, written.program), *_files(written)]
    with Session() as session:
        outcomes = {name: solve(session, text, f"{name}.smt2") for name, text in written.certificates.items()}
    faults += (
        Fault(name, "its file in certificates/ has a counterexample")
        for name in outcomes
        if outcomes[name] == FAILED
    )
    doubts = {
        name: "Z3 cannot read or decide its file in certificates/"
        for name in outcomes
        if outcomes[name] != PASSED
    }
    verdicts = {name: Verdict(outcome) for name, outcome in outcomes.items()}
    if written.chains is not None:
        stored, verdicts = loads(written.chains, written.program["chains"]), {}
        faults += _chains(stored, written, verdicts)
        faults += _rows(stored, written, verdicts)
    faulty = {fault.name for fault in faults}
    sound = [row for row in claims_among(written.steps, written.obligations) if name_of(row) not in faulty]
    reasons = ((name_of(row), _why_unchecked(row, verdicts.get(name_of(row)), written)) for row in sound)
    unchecked = [Fault(name, why) for name, own in reasons if (why := doubts.get(name, own))]
    return Checked(list(dict.fromkeys(faults)), unchecked, len(sound) - len(unchecked))


def _why_unchecked(row: Row, verdict: Verdict | None, written: Written) -> str:
    """Empty if it passed."""
    if verdict:
        return "" if verdict.outcome == PASSED else verdict.why
    if written.chains is None:
        return "it has neither a chain nor a file in certificates/"
    if left := [r for r in written.steps if (r["kind"], r["obligation"]) == ("prover", row["obligation"])]:
        return f"it is {left[0]['reason']}"
    return str(row.get("gap") or row.get("why_none") or "no last move was found for it")


def _files(written: Written) -> Iterator[Fault]:
    """The tables have as many rows as the program's says, and each file has the steps of its rows."""
    program = written.program
    for table, rows in (("steps", written.steps), ("obligations", written.obligations)):
        if program[table] != len(rows):
            yield Fault(f"{table}.parquet", f"has {len(rows)} rows of this program, and not {program[table]}")
    inserted = [row for row in written.steps if row["status"] == "inserted"]
    paths = [file["path"] for file in program["files"]]
    yield from (
        Fault(row["step"], "is in no file of the program") for row in inserted if row["file"] not in paths
    )
    for file in program["files"]:
        own = [row for row in inserted if row["file"] == file["path"]]
        if own or file["original"] != file["lifted"]:
            yield from placement(file["path"], file["original"], file["lifted"], own)


def _chains(stored: Stored, written: Written, verdicts: dict[str, Verdict]) -> Iterator[Fault]:
    """Check each chain against the obligation that the logs have, and see that each of those has its row."""
    ids = {(row["log"], row["query"], row["label"]): row["obligation"] for row in written.obligations}
    failed = tuple(span for failure in written.program["failures"] or () for span in failure["queries"])
    for name, text in stored.logs.items():
        axioms = Axioms()
        for unit in read_units(Log(name, text, None, None, failed), None):
            found = {o.label: (o, ids.pop((name, unit.index, o.label), None)) for o in unit.obligations}
            if any(own is None for _, own in found.values()):
                yield Fault(unit.function, "has an obligation with no row in obligations.parquet")
            with closing(QueryChecker(unit.query, axioms)) as checker:
                for placed in (p for p in stored.chains if (p.log, p.query) == (name, unit.index)):
                    obligation, own = found.get(placed.label, (None, None))
                    if obligation is not None and own == placed.chain.id:
                        verdicts |= checker.check(placed.chain, obligation)
                    else:
                        yield Fault(
                            placed.chain.id, "its chain is not about the obligation that its row names"
                        )
    yield from (Fault(own, "is not an obligation of the run") for own in ids.values())


def _rows(stored: Stored, written: Written, verdicts: Mapping[str, Verdict]) -> Iterator[Fault]:
    """The rows say what the chains do, and nothing that is inserted lacks a passing verdict."""
    listed = [
        step for placed in stored.chains for step in walk(placed.chain.steps) if not isinstance(step, Split)
    ]
    ids = Counter([*(step.id for step in listed), *(placed.chain.id for placed in stored.chains)])
    yield from (Fault(name, "is the id of two steps or chains") for name, times in ids.items() if times > 1)
    steps, rows = {step.id: step for step in listed}, {row["step"] for row in written.steps}
    yield from (Fault(name, "has no row in steps.parquet") for name in stored.texts if name not in rows)
    for row in claims_among(written.steps, written.obligations):
        verdict = verdicts.get(name_of(row))
        must_pass = row["certificate"] == PASSED or row.get("status") == "inserted"
        if verdict and (verdict.outcome == FAILED or (must_pass and verdict.outcome != PASSED)):
            yield Fault(name_of(row), verdict.why)
        elif not verdict and (must_pass or "step" in row):
            yield Fault(name_of(row), "no chain has it")
    for row in written.steps:
        name, step = row["step"], steps.get(row["step"])
        cited = {premise["step"] for premise in row["premises"] or () if premise["step"]}
        if row["text"] != stored.texts.get(name):
            yield Fault(name, "its text is not that of the step which was checked")
        elif row["kind"] not in ([step.kind] if step else _CLAIM_NOTHING):
            yield Fault(name, "its kind is not that of the step which was checked")
        elif step and step.kind is not Kind.CASE and cited != set(step.cited):
            yield Fault(name, "its premises are not those of the step which was checked")
