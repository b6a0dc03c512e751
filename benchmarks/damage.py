"""Damage a lift in many ways, and count what the checker catches: `python benchmarks/damage.py OUT`.

OUT is what `vcot lift` wrote. Each kind of damage lists the ways in which it can strike one program, and a
seeded sample of them is tried. A way counts as caught if the checker names the step or the file that was hit.
"""

import argparse
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from lift.chain.steps import (
    Assert,
    Basis,
    Case,
    Cited,
    Forall,
    Kind,
    Lemma,
    Premise,
    Split,
    Step,
    mapped,
    walk,
)
from lift.chain.storage import dumps, loads
from lift.pipeline.commands.check import written_programs
from lift.recheck.output import Written, check_program
from lift.smt.terms import FALSE, TRUE, app, negate, number

#: The name that the checker should give, and how to make the damaged copy.
Way = tuple[str, Callable[[], Written]]
Damage = Callable[[Written], Iterator[Way]]

KINDS: dict[str, Damage] = {}


def kind(damage: Damage) -> Damage:
    KINDS[damage.__name__.replace("_", " ")] = damage
    return damage


def in_steps(change: Callable[[Step], tuple[str, Step] | None]) -> Damage:
    """A kind that changes one inserted step of a stored chain, and says which step should then fail."""

    def damage(written: Written) -> Iterator[Way]:
        stored = loads(written.chains, "")
        inserted = {row["obligation"] for row in written.steps if row["status"] == "inserted"}

        def with_step(index: int, old: Step, new: Step) -> Written:
            chains, placed = list(stored.chains), stored.chains[index]
            steps = mapped(placed.chain.steps, lambda step: new if step.id == old.id else step)
            chains[index] = replace(placed, chain=replace(placed.chain, steps=steps))
            return replace(written, chains=dumps(replace(stored, chains=chains)))

        for index, placed in enumerate(stored.chains):
            for step in walk(placed.chain.steps) if placed.chain.id in inserted else ():
                if (found := change(step)) and found[0] in stored.texts:
                    yield found[0], lambda args=(index, step, found[1]): with_step(*args)

    damage.__name__ = change.__name__
    return kind(damage)


def _is_fact(step: Step) -> bool:
    return isinstance(step, Assert) and step.kind is Kind.FACT and step.use in _sources(step)


def _sources(step: Step) -> list[object]:
    return [premise.source for premise in step.premises]


@in_steps
def a_claim_is_negated(step):
    """Only in a block that cannot be reached could both hold, and a step there needs no instance."""
    return (
        (step.id, replace(step, claim=negate(step.claim))) if _is_fact(step) and step.use.is_axiom else None
    )


@in_steps
def a_step_loses_its_premises(step):
    return (step.id, replace(step, premises=())) if _is_fact(step) else None


@in_steps
def a_claim_is_passed_off_as_a_hypothesis(step):
    return (
        (step.id, replace(step, premises=(*step.premises, Premise(FALSE, Basis.HYPOTHESIS))))
        if _is_fact(step)
        else None
    )


@in_steps
def a_claim_is_passed_off_as_an_identity(step):
    made_up = Premise(app("=", step.claim, TRUE), Basis.IDENTITY)
    return (step.id, replace(step, premises=(*step.premises, made_up))) if _is_fact(step) else None


@in_steps
def a_hypothesis_is_passed_off_as_an_axiom(step):
    if not _is_fact(step) or step.use.is_axiom:
        return None
    return step.id, replace(step, premises=(*step.premises, Premise(TRUE, replace(step.use, is_axiom=True))))


@in_steps
def an_instance_is_at_values_of_another_sort(step):
    if not _is_fact(step):
        return None
    wrong = Premise(TRUE, replace(step.use, values=(TRUE,) * len(step.use.values)))
    return step.id, replace(step, premises=(*step.premises, wrong))


@in_steps
def an_arbitrary_value_is_a_numeral(step):
    if not isinstance(step, Forall) or [v.sort for v in step.use.quantifier.variables] != ["Poly"]:
        return None
    return step.id, replace(step, uses=(replace(step.use, values=(app("I", number(0)),)),))


@in_steps
def a_step_comes_before_its_premise(step):
    for index, inner in enumerate(step.body[1:], 1):
        if step.body[index - 1].id in inner.cited and not isinstance(step, Split):
            body = (*step.body[: index - 1], inner, step.body[index - 1], *step.body[index + 1 :])
            return inner.id, replace(step, body=body)
    return None


@in_steps
def a_step_cites_itself(step):
    return (
        (step.id, replace(step, premises=(*step.premises, Premise(TRUE, Cited(step.id)))))
        if _is_fact(step)
        else None
    )


@in_steps
def a_guard_is_used_outside_its_case(step):
    if not isinstance(step, Split) or len(step.body) < 2:
        return None
    first, second = step.body
    for inner in first.body:
        if any(p.source is Basis.ASSUMED and p.formula in first.assumed for p in inner.premises):
            swapped = replace(first, body=second.body), replace(second, body=first.body)
            return inner.id, replace(step, body=swapped)
    return None


@in_steps
def the_cases_are_not_exhaustive(step):
    if not isinstance(step, Split) or len(step.body) < 2 or not isinstance(second := step.body[1], Case):
        return None
    return second.id, replace(step, body=(step.body[0], replace(second, assumed=(*second.assumed, FALSE))))


@in_steps
def a_lemma_loses_its_preconditions(step):
    return (step.id, replace(step, assumed=())) if isinstance(step, Lemma) and step.assumed else None


def _inserted(written: Written) -> list[dict]:
    return [row for row in written.steps if row["status"] == "inserted" and row["kind"] == "fact"]


def _with_lifted(written: Written, row: dict, change: Callable[[str], str]) -> Written:
    files = [
        f | {"lifted": change(f["lifted"])} if f["path"] == row["file"] else f
        for f in written.program["files"]
    ]
    return replace(written, program={**written.program, "files": files})


@kind
def a_cited_row_is_missing(written):
    for row in written.steps:
        for cited in filter(None, (premise["step"] for premise in row["premises"])):
            rest = [other for other in written.steps if other["step"] != cited]
            yield row["step"], lambda rest=rest: replace(written, steps=rest)


@kind
def a_row_has_another_text(written):
    for row in _inserted(written):
        steps = [other | {"text": "assert(true);"} if other is row else other for other in written.steps]
        yield row["step"], lambda steps=steps: replace(written, steps=steps)


@kind
def an_obligation_has_no_row(written):
    for row in written.obligations:
        rest = [other for other in written.obligations if other is not row]
        yield row["function"], lambda rest=rest: replace(written, obligations=rest)


@kind
def an_assumption_is_slipped_in(written):
    for row in _inserted(written):

        def change(text: str, line: int = row["line"]) -> str:
            lines = text.split("\n")
            return "\n".join([*lines[: line - 1], f"assume(false); {lines[line - 1]}", *lines[line:]])

        yield row["file"], lambda row=row, change=change: _with_lifted(written, row, change)


def is_caught(way: Way) -> bool:
    return way[0] in {fault.name for fault in check_program(way[1]()).faults}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--each", type=int, default=20, help="how many ways of each kind to try")
    options = parser.parse_args()
    programs = [written for _, written in written_programs(options.out, []) if isinstance(written, Written)]
    for name, damage in KINDS.items():
        ways = [(written.program["program"], way) for written in programs for way in damage(written)]
        tried = random.Random(name).sample(ways, min(options.each, len(ways)))
        missed = [f"{program} {way[0]}" for program, way in tried if not is_caught(way)]
        print(f"{len(tried) - len(missed):4} of {len(tried):4}  {name}  {', '.join(missed)}", flush=True)


if __name__ == "__main__":
    main()
