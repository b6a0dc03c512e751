"""Proofs that Verus rejects."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.findings import Finding
from lift.audit.identity import around
from lift.verus.verdicts import home_of

_REMEDY = "Repair the proof, the code or the specification until Verus accepts it."


def does_not_verify(case: Case) -> Iterator[Finding]:
    """Without Verus the recorded queries are solved again, and one that Z3 leaves open is only a doubt."""
    if case.verdict is None:
        for failure in case.failures:
            message, evidence = (
                f"Verus rejects the proof: {failure.message}",
                "It did when the run was recorded.",
            )
            yield Finding("error", case.place_of_failure(failure), message, evidence, _REMEDY)
        for unit in case.units:
            if not case.is_in_failure(unit.span) and not case.is_proved(unit):
                yield Finding(
                    "warning",
                    case.place(unit.span),
                    "Z3 does not prove this recorded query again",
                    f"Query {unit.index + 1} of the log {unit.log} is open, which does not make it false.",
                    "Audit it with Verus installed, to have Verus's own verdict.",
                )
    elif case.verdict.solved:
        for error in case.verdict.errors:
            message = f"Verus rejects the proof: {error.message.splitlines()[0]}"
            places = [case.place_of_span(span) for span in error.spans if span.file]
            spans = [case.text_of(span) for span in error.spans]
            functions = dict.fromkeys(text for place in places for text in around(case, place))
            about = (message, *spans, *functions) if places else ()
            home = home_of(error, case.program) if case.failures else None
            place = case.place_of_span(home[1] if home else error.span)
            yield Finding("error", place, message, error.rendered.strip(), _REMEDY, about=about)
