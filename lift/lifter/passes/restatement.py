"""Drop a chain whose steps only repeat a goal that the program already spells out."""

from collections.abc import Sequence
from dataclasses import replace

from lift.chain.steps import Chain, Forall, Kind, Step, walk
from lift.chain.uses import Use
from lift.lifter.bind.reading import readable
from lift.lifter.passes.situation import Situation
from lift.lifter.plan.likeness import restates_a_goal, shape
from lift.lifter.plan.visibility import takes_a_fact
from lift.smt.terms import Term, app
from lift.verus.encoding.quantifiers import is_fact
from lift.verus.encoding.symbols import EXT_EQ, unwrapped


def drop_restatement(chain: Chain, situation: Situation) -> Chain:
    chain = _without_repeats(chain, situation)
    if len(steps := _but_for_triggers(chain.steps, situation)) != 1:
        return chain
    (step,), obligation, context = steps, situation.request.obligation, situation.after(())
    if isinstance(step, Forall):
        body = _but_for_triggers(step.body, situation)
        only = body[0] if len(body) == 1 and is_fact(step.uses[0].quantifier.qid) else step
        repeats = only.kind is Kind.FACT and reads_like(only.claim, step.claim)
    else:
        only, is_instance = step, step.kind in (Kind.FACT, Kind.DEFINITION, Kind.CONTRACT)
        is_asserted = is_instance and obligation.kind == "assertion"
        repeats = is_asserted and states_goal(step, situation)
        if is_instance and (locals_ := situation.request.site.locals):
            repeats |= locals_.layout.is_routine(obligation)
    unsaid = (p.source for p in (*only.premises, *(chain.closing or ())) if isinstance(p.source, Use))
    instances = {use.formula: use for use in (*step.uses, *only.uses, *unsaid)}
    closing = situation.closing(context, instances) if repeats else None
    return chain if closing is None else replace(chain, steps=(), closing=closing, direct=only)


def _but_for_triggers(steps: Sequence[Step], situation: Situation) -> Sequence[Step]:
    """The author's own line has set off its quantifier, and needs no step that mentions a trigger."""
    return [step for step in steps if step.kind is not Kind.TRIGGER or not situation.request.is_concise]


def _without_repeats(chain: Chain, situation: Situation) -> Chain:
    """Drop the `assert forall`s that repeat hypotheses and could not be made one. They spare no leap."""
    cited = {name for step in walk(chain.steps) for name in step.cited}
    repeats = [step for step in chain.steps if step.id not in cited and _repeats_a_hypothesis(step)]
    if len(repeats) < 2:
        return chain
    others = tuple(step for step in chain.steps if step not in repeats)
    uses = (*(use for step in repeats for use in step.uses), *_taken(repeats))
    closing = situation.closing(situation.after(others), {use.formula: use for use in uses})
    return chain if closing is None else replace(chain, steps=others, closing=closing)


def _repeats_a_hypothesis(step: Step) -> bool:
    """Whether it is an `assert forall` that only says again what is given."""
    taken = _taken([step]) if isinstance(step, Forall) else []
    return bool(taken) and all(restates_a_goal(use, step.uses) for use in taken)


def _taken(steps: Sequence[Step]) -> list[Use]:
    """Return the instances of facts that some steps state or leave to the solver."""
    sources = (premise.source for step in walk(steps) for premise in step.premises)
    return [source for source in sources if isinstance(source, Use) and takes_a_fact(source)]


def states_goal(step: Step, situation: Situation) -> bool:
    """Whether a step says what its obligation does, in the same terms or in the same words."""
    context, goal = situation.after(()), situation.request.obligation.goal
    goals = [said for shorten in (True, False) if (said := context.say(goal, shorten=shorten))]
    if any(reads_like(own, claim) for own in goals for claim in (step.claim, context.say(step.claim))):
        return True
    written = readable(step.claim, context.scope)
    return written is not None and any(readable(own, context.scope) is written for own in goals)


def reads_like(one: Term | None, other: Term | None) -> bool:
    return _plain(one) == _plain(other)


def _plain(claim: Term | None) -> object:
    """Verus reads an asserted `==` as `=~=`, and that says nothing new. Nor does `b <= a` after `a >= b`."""
    if claim and claim.quantified:
        return shape(claim)
    if claim and claim.op in (">", ">="):
        return app(claim.op.replace(">", "<"), *claim.args[::-1])
    is_equation = claim and claim.op in ("=", EXT_EQ)
    return set(map(unwrapped, claim.args[-2:])) if claim and is_equation else claim
