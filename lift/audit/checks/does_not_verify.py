"""Proofs that Verus rejects."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.findings import Finding
from lift.audit.identity import around


def does_not_verify(case: Case) -> Iterator[Finding]:
    """Without Verus the recorded queries are solved again, and one that Z3 leaves open is only a doubt."""
    if case.verdict is None:
        for unit in case.units:
            if not case.is_proved(unit):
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
            remedy = "Repair the proof, the code or the specification until Verus accepts it."
            places = [case.place_of_span(span) for span in error.spans if span.file]
            spans = [case.text_of(span) for span in error.spans]
            functions = dict.fromkeys(text for place in places for text in around(case, place))
            about = (message, *spans, *functions) if places else ()
            yield Finding("error", case.place_of(error), message, error.rendered.strip(), remedy, about=about)
