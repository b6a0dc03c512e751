"""Certificates of a lifted program that do not check."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.findings import Finding, Place, one_line
from lift.smt.neutral import solve
from lift.smt.session import Session


def failed_certificate(case: Case) -> Iterator[Finding]:
    """Those that were written out are solved again. For the others there is what `vcot lift` recorded."""
    subject = case.subject
    rows = [(row["step"], row, row["text"]) for row in subject.steps if row["status"] != "withdrawn"]
    rows += [(row["obligation"], row, row["message"]) for row in subject.obligations]
    solved = dict(_solved(case)) if subject.certificates else {}
    for name, row, text in rows:
        if (outcome := solved.get(name, row["certificate"])) in ("failed", "unknown"):
            what = (
                "this step"
                if "step" in row
                else f"the last move of an obligation on line {row['line']} of the original"
            )
            said = "has a counterexample" if outcome == "failed" else "is not decided by Z3"
            file = row["file"] if row["file"] in case.program.files else case.program.root
            yield Finding(
                "error" if outcome == "failed" else "warning",
                Place(file, row["function"].partition("::")[2], row["line"] if "step" in row else None),
                f"the certificate of {what} {said}",
                f"{name}: {one_line(text)}",
                "Lift the program again with --certificates. If it still fails, that is a bug in vcot.",
            )


def _solved(case: Case) -> Iterator[tuple[str, str]]:
    with Session() as session:
        for name, text in case.subject.certificates.items():
            yield name, solve(session, text, f"{name}.smt2")
