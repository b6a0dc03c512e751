"""Assertions, invariants, lemma calls and other proof that nothing needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from lift.audit.case import Case, place_at
from lift.audit.findings import Finding, Place, one_line
from lift.checking.verify import verify
from lift.tasks.steps import steps_between
from lift.trimming.confirmation import Confirmation
from lift.trimming.proposals import Home, Terms, homes_in, proof_at, propose
from lift.trimming.removables import Removable, outermost
from lift.verus.scopes.sources import Sources

_REMEDY = "Remove it, unless it is there for the reader."
_WITHOUT_ALL = "the function, with no new leap, when all of its steps that are listed here are left out"


def unused_step(case: Case) -> Iterator[Finding]:
    """Report what a first round of `vcot trim --keep-explicit` removes, less the steps that lifting added."""
    assert case.run
    sources, is_confirmed = Sources(case.run), bool(case.verdict and case.verdict.solved)
    for home, parts in sorted(_spare_parts(case, is_confirmed).items()):
        source = sources[home.file]
        for part in outermost(parts, source):
            first = next(iter(steps_between(source, part.start, part.end)), None)
            text = (
                source[first.span]
                if first and first.span.start == part.start
                else source.text[part.start : part.end]
            )
            proof = (
                f"Verus accepts {_WITHOUT_ALL}."
                if is_confirmed
                else f"Z3 proves {_WITHOUT_ALL}. Verus was not asked."
            )
            yield Finding(
                "note",
                place_at(source, part.start),
                f"nothing uses this {part.kind}",
                f"{one_line(text)}\n{proof}",
                _REMEDY,
            )
    yield from _uncited(case)


def _spare_parts(case: Case, is_confirmed: bool) -> dict[Home, Sequence[Removable]]:
    assert case.run
    run, terms = (
        replace(case.run, failures=case.failures),
        Terms(True, kept_lines=frozenset(case.lifted_lines)),
    )
    proposals = propose(run.verified_part, set(homes_in(run).values()), terms)
    if is_confirmed:
        return dict(
            Confirmation(run, terms, partial(verify, adapt=False), with_lemmas=False).of(proposals).parts
        )
    proofs = ((each, proof_at(Sources(run), each.home)) for each in proposals)
    return {each.home: [proof.parts[n] for n in each.spare] for each, proof in proofs}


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
