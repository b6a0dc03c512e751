"""Programs that Verus cannot read."""

from collections.abc import Iterator

from lift.audit.case import Case, place_of_error
from lift.audit.findings import Finding


def does_not_compile(case: Case) -> Iterator[Finding]:
    """Without Verus this sees only brackets and quotes. Later errors often follow from the first."""
    remedy = "Correct the program, or pass the flags that it needs with --verus-flag."
    everything = tuple(text for _, text in sorted(case.program.files.items()))
    if case.verdict and not case.verdict.solved:
        first, *more = case.verdict.errors
        evidence = first.rendered.strip() + (f"\n(and {len(more)} more)" if more else "")
        message = f"Verus cannot compile the program: {first.message.splitlines()[0]}"
        yield Finding("error", case.place_of(first), message, evidence, remedy, about=everything)
    elif case.verdict is None:
        for file, error in case.unparsed.items():
            yield Finding("error", place_of_error(file, error), error.problem, error.place, remedy)
