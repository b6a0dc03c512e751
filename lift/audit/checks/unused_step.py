"""Assertions, invariants and lemma calls that nothing uses."""

from collections.abc import Iterator

from lift.audit.case import Case, place_at
from lift.audit.findings import Finding, Place, one_line
from lift.audit.usage import unused_steps

_NAMES = {"assert": "assertion", "invariant": "invariant", "call": "lemma call"}
_REMEDY = "Remove it, unless it is there for the reader."


def unused_step(case: Case) -> Iterator[Finding]:
    """One finding stands for an assertion and all that is in its `by` block."""
    end = dict.fromkeys(case.sources, 0)
    for source, step in sorted(unused_steps(case), key=lambda found: (found[0].path, found[1].span)):
        if step.span.start >= end[source.path]:
            statement = source.trail(step.span.start)[-1][1] if step.kind == "assert" else None
            end[source.path] = statement.end if statement else 0
            yield Finding(
                "note",
                place_at(source, step.span.start),
                f"nothing uses this {_NAMES[step.kind]}",
                f"{one_line(source[step.span])}\n"
                "Z3 proves the rest of the function, with no new leap, when all such steps are left out.",
                _REMEDY,
            )
    yield from _uncited(case)


def _uncited(case: Case) -> Iterator[Finding]:
    """A lifted step is used if another step, or an obligation's last move, has it as a premise.

    A case claims nothing: it is used if a step in it is.
    """
    steps, obligations = case.subject.steps, case.subject.obligations
    cases = {row["step"] for row in steps if row["kind"] == "case"}
    claims = [row for row in steps if row["step"] not in cases]
    cited = {premise["step"] for row in (*claims, *obligations) for premise in row["premises"]}
    for row in reversed(steps):
        if row["step"] in cited and row["parent"] in cases:
            cited.add(row["parent"])
    for row in steps:
        if (
            row["status"] == "inserted"
            and row["certificate"]
            and not row["parent"]
            and row["step"] not in cited
        ):
            place = Place(row["file"], row["function"].partition("::")[2], row["line"])
            evidence = f"{one_line(row['text'])}\nNo step or obligation has {row['step']} as a premise."
            yield Finding("note", place, "nothing uses this lifted step", evidence, _REMEDY)
