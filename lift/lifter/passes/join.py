"""Join the cases that pruning has left side by side, or one inside the other."""

from collections.abc import Iterable
from dataclasses import replace

from lift.chain.steps import Chain, Split, Step
from lift.lifter.passes.situation import Situation
from lift.smt.terms import conjoin, negate


def join(chain: Chain, situation: Situation) -> Chain:
    return replace(chain, steps=_joined(chain.steps, situation))


def _joined(steps: Iterable[Step], situation: Situation) -> tuple[Step, ...]:
    found: list[Step] = []
    for step in steps:
        if found and (both := _side_by_side(found[-1], step)):
            found[-1] = both
        else:
            found.append(step)
    return tuple(
        _flat(replace(s, body=_joined(s.body, situation)), situation) if s.body else s for s in found
    )


def _side_by_side(first: Step, second: Step) -> Step | None:
    """`if c { a } if c { b }` is `if c { a b }`. What holds under `c` is of no use under `!c`."""
    if not (isinstance(first, Split) and isinstance(second, Split)):
        return None
    cases = {case.assumed: case for case in first.body}
    sides = {first.body[0].assumed, (negate(conjoin(first.body[0].assumed)),)}
    if not sides.issuperset(case.assumed for case in (*first.body, *second.body)):
        return None
    for case in second.body:
        earlier = cases.get(case.assumed)
        cases[case.assumed] = replace(earlier, body=earlier.body + case.body) if earlier else case
    return replace(first, body=tuple(cases.values()))


def _flat(step: Step, situation: Situation) -> Step:
    """`if c { if d { a } }` is `if c && d { a }`, or `if d { a }` where `d` says it all."""
    if not (isinstance(step, Split) and len(step.body) == len(step.body[0].body) == 1):
        return step
    (outer,), (inside,) = step.body, step.body[0].body
    if not isinstance(inside, Split) or len(inside.body) > 1:
        return step
    (inner,) = inside.body
    if any(situation.request.site.flag(case.claim) for case in (outer, inner)):  # which has no parts to join
        return step
    is_implied = situation.request.entailments.entails([inner.claim], outer.claim)
    claim = inner.claim if is_implied else conjoin([outer.claim, inner.claim])
    return replace(step, body=(replace(inner, claim=claim, assumed=(*outer.assumed, *inner.assumed)),))
