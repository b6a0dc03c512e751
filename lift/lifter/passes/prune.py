"""Drop the steps that the last move does not depend on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from lift.chain.steps import Assert, Chain, Choose, Cited, Forall, Kind, Premise, Step, walk
from lift.chain.uses import Use
from lift.smt.terms import Term
from lift.verus.encoding.symbols import skolems


def prune(chain: Chain, _: object = None, pinned: Iterable[str] = ()) -> Chain:
    """The `pinned` steps stay too, with what they depend on."""
    absorbed = {step.id for step in chain.absorbed}  # which have given their premises away
    contracts = [step for step in walk(chain.steps) if step.kind is Kind.CONTRACT and step.id not in absorbed]

    def behind(premises: Iterable[Premise]) -> Iterator[str]:
        for source in (premise.source for premise in premises):
            if isinstance(source, Cited):
                yield source.id
            elif isinstance(source, Use):  # the contract itself, where a step says what it gives
                yield from (step.id for step in contracts if step.uses[0].quantifier is source.quantifier)

    needs = {step.id: [*behind(step.premises), *others] for step, others in _needs(chain.steps, {}, ())}
    used, todo = set[str](), [*behind(chain.closing or ()), *pinned]
    while todo:
        if (name := todo.pop()) not in used:
            used.add(name)
            todo += needs.get(name, ())
    return replace(chain, steps=_kept(chain.steps, used))


def _needs(
    steps: Sequence[Step], chosen: Mapping[Term, str], around: Sequence[str]
) -> Iterator[tuple[Step, list[str]]]:
    """What each step needs besides its premises: its prompts, the names in it, and the cases around it."""
    for step in steps:
        terms = skolems(*written(step)) if chosen else []
        prompts = step.prompts if isinstance(step, Assert) else ()
        yield step, [*around, *prompts, *(chosen[term] for term in terms if term in chosen)]
        yield from _needs(step.body, chosen, [step.id] if step.kind is Kind.CASE else ())
        if isinstance(step, Choose):
            chosen = {**chosen, **dict.fromkeys(step.values, step.id)}


def written(step: Step) -> tuple[Term, ...]:
    """The terms that a step's statement and its comment may name."""
    guards = step.guards if isinstance(step, Forall) else ()
    return step.claim, *step.values, *guards, *(term for trigger in step.triggers for term in trigger)


def _kept(steps: Sequence[Step], used: set[str]) -> tuple[Step, ...]:
    kept = (step for step in steps if step.id in used)
    return tuple(replace(step, body=_kept(step.body, used)) if step.body else step for step in kept)
