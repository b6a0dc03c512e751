"""Move the steps that both sides of a case split make out of it."""

from collections.abc import Iterable
from dataclasses import replace

from lift.chain.steps import Assert, Basis, Chain, Choose, Kind, Split, Step, renamed
from lift.smt.terms import Term
from lift.verus.encoding.symbols import skolems


def merge(chain: Chain, _: object = None) -> Chain:
    twins: dict[str, str] = {}
    steps = _merged(chain.steps, twins)
    for dropped in reversed(twins):  # the step that stays may itself have gone from a split further out
        twins[dropped] = twins.get(twins[dropped], twins[dropped])
    return renamed(replace(chain, steps=steps), twins) if twins else chain


def _merged(steps: Iterable[Step], twins: dict[str, str]) -> tuple[Step, ...]:
    found: list[Step] = []
    for step in steps:
        step = replace(step, body=_merged(step.body, twins)) if step.body else step
        found += _shared(step, twins) if isinstance(step, Split) and len(step.body) == 2 else [step]
    return tuple(found)


def _shared(split: Split, twins: dict[str, str]) -> list[Step]:
    """Both copies use the same quantifier, so the one step that is left still takes a single fact."""
    left, right = (list(case.body) for case in split.body)
    guards = {case.claim for case in split.body}
    chosen = {value for step in (*left, *right) if isinstance(step, Choose) for value in step.values}
    moved: dict[int, list[Step]] = {0: [], -1: []}
    for end, steps in moved.items():
        while left and right and _alike(left[end], right[end], chosen):
            steps.append(_fused(left.pop(end), right.pop(end), guards, twins))
    cases = tuple(
        replace(case, body=tuple(body)) for case, body in zip(split.body, (left, right), strict=True)
    )
    return [*moved[0], replace(split, body=cases), *reversed(moved[-1])]


def _alike(one: Step, other: Step, chosen: set[Term]) -> bool:
    return (
        one.kind is other.kind
        and one.kind in (Kind.FACT, Kind.DEFINITION, Kind.CONCLUSION, Kind.CASE)
        and (one.claim, one.implied, one.assumed) == (other.claim, other.implied, other.assumed)
        and [use.quantifier for use in one.uses] == [use.quantifier for use in other.uses]
        and not any(isinstance(step, Assert) and step.prompts for step in (one, other))
        and chosen.isdisjoint(skolems(one.claim))
        and len(one.body) == len(other.body)
        and all(_alike(*pair, chosen) for pair in zip(one.body, other.body, strict=True))
    )


def _fused(one: Step, other: Step, guards: set[Term], twins: dict[str, str]) -> Step:
    """What follows under a condition and under its negation follows without either."""
    twins[other.id] = one.id
    both = dict.fromkeys((*one.premises, *other.premises))
    premises = tuple(p for p in both if not (p.source is Basis.ASSUMED and p.formula in guards))
    body = tuple(_fused(*pair, guards, twins) for pair in zip(one.body, other.body, strict=True))
    return replace(one, premises=premises, body=body)
