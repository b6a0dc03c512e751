"""Obligations that need two or more facts at once."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.findings import Finding, one_line
from lift.checking.leaps import query_leaps


def leap(case: Case) -> Iterator[Finding]:
    """An obligation in a macro counts for each expansion, as it does in a lift."""
    for unit in filter(case.is_proved, case.units):
        labels = query_leaps(case.prover.z3, unit.query, unit.log)
        for obligation in (obligation for obligation in unit.obligations if obligation.label in labels):
            span, at = (obligation.origin.span, obligation.origin.at) if obligation.origin else (None, None)
            source, start = case.locate(span) or (None, 0)
            claim = (
                source.text[start : source.offset(span.end_line, span.end_column)] if source and span else ""
            )
            yield Finding(
                "warning",
                case.place(span, at, unit.span),
                f"this {obligation.kind} is a leap: Z3 proves it from no single fact",
                f"{one_line(claim)}\nWithout the other facts Verus would say: {obligation.message}\n"
                f"It is {obligation.label} of query {unit.index + 1} in the log {unit.log}.".strip(),
                "State the steps in between. `vcot lift` writes them.",
                about=(claim,) if claim else (),
            )
