"""Check again all that `vcot lift` wrote for one program, from its stored queries and chains."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from lift.chain.steps import Kind, walk
from lift.kernel.checker import PASSED, Checker, Verdict
from lift.kernel.storage import Stored, loads
from lift.kernel.tables import Fault, Row, citations, placement
from lift.smt.neutral import solve
from lift.smt.spares import LazySolver
from lift.verus.encoding.axioms import Axioms
from lift.verus.obligations import read_units
from lift.verus.runs import Log

_CLAIM_NOTHING = (Kind.SNAPSHOT, Kind.NAME, "prover")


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
    faults: list[Fault]
    #: How many steps and last moves passed, from their chains or else from their certificates.
    passed: int


def check_program(written: Written) -> Checked:
    program, steps = written.program, written.steps
    faults = list(citations(steps, written.obligations, program))
    for table, rows in (("steps", steps), ("obligations", written.obligations)):
        if program[table] != len(rows):
            faults.append(
                Fault(f"{table}.parquet", f"has {len(rows)} rows of this program, and not {program[table]}")
            )
    inserted = [row for row in steps if row["status"] == "inserted"]
    paths = [file["path"] for file in program["files"]]
    faults += (
        Fault(row["step"], "is in no file of the program") for row in inserted if row["file"] not in paths
    )
    for file in program["files"]:
        if (own := [row for row in inserted if row["file"] == file["path"]]) or file["original"] != file[
            "lifted"
        ]:
            faults += placement(file["path"], file["original"], file["lifted"], own)
    with closing(LazySolver()) as solver:
        outcomes = {name: solve(solver, text, f"{name}.smt2") for name, text in written.certificates.items()}
    faults += (
        Fault(name, "its file in certificates/ has a counterexample")
        for name in outcomes
        if outcomes[name] == "failed"
    )
    if written.chains is not None:
        stored, verdicts = loads(written.chains, program["chains"]), dict[str, Verdict]()
        faults += _chains(stored, written.obligations, verdicts)
        faults += _rows(stored, written, verdicts)
        outcomes = {name: verdict.outcome for name, verdict in verdicts.items()}
    names = (row.get("step") or row["obligation"] for row in (*steps, *written.obligations))
    return Checked(list(dict.fromkeys(faults)), sum(outcomes.get(name) == PASSED for name in names))


def _chains(stored: Stored, obligations: Sequence[Row], verdicts: dict[str, Verdict]) -> Iterator[Fault]:
    """Check each chain against the obligation that the logs have, and see that each of those has its row."""
    ids = {(row["log"], row["query"], row["label"]): row["obligation"] for row in obligations}
    for name, text in stored.logs.items():
        with closing(Checker(Axioms())) as checker:
            for unit in read_units(Log(name, text, None, None), None):
                found = {o.label: (o, ids.pop((name, unit.index, o.label), None)) for o in unit.obligations}
                if any(own is None for _, own in found.values()):
                    yield Fault(unit.function, "has an obligation with no row in obligations.parquet")
                for placed in (p for p in stored.chains if (p.log, p.query) == (name, unit.index)):
                    obligation, own = found.get(placed.label, (None, None))
                    if obligation is not None and own == placed.chain.id:
                        verdicts |= checker.check(placed.chain, unit, obligation)
                    else:
                        yield Fault(
                            placed.chain.id, "its chain is not about the obligation that its row names"
                        )
    yield from (Fault(own, "is not an obligation of the run") for own in ids.values())


def _rows(stored: Stored, written: Written, verdicts: Mapping[str, Verdict]) -> Iterator[Fault]:
    """The rows say what the chains do, and nothing that is inserted lacks a passing verdict."""
    steps = {step.id: step for placed in stored.chains for step in walk(placed.chain.steps)}
    rows = {row["step"]: row for row in written.steps}
    yield from (Fault(name, "has no row in steps.parquet") for name in stored.texts if name not in rows)
    for name, row in (*rows.items(), *((row["obligation"], row) for row in written.obligations)):
        verdict, step = verdicts.get(name), steps.get(name)
        if verdict and verdict.outcome != PASSED and row.get("status") == "inserted":
            yield Fault(name, verdict.why)
        elif row["certificate"] != (verdict and verdict.outcome):
            yield Fault(name, (verdict and verdict.why) or f"its certificate is not `{row['certificate']}`")
        if "step" not in row:
            continue
        cited = {premise["step"] for premise in row["premises"] or () if premise["step"]}
        if row["text"] != stored.texts.get(name):
            yield Fault(name, "its text is not that of the step which was checked")
        elif row["kind"] not in ([step.kind] if step else _CLAIM_NOTHING):
            yield Fault(name, "its kind is not that of the step which was checked")
        elif step and step.kind is not Kind.CASE and cited != set(step.cited):
            yield Fault(name, "its premises are not those of the step which was checked")
