"""Drop a chain whose steps only repeat a goal that the program already spells out."""

from dataclasses import replace

from lift.chain.steps import Chain, Forall, Kind
from lift.lifter.passes.situation import Situation
from lift.smt.terms import Term, app
from lift.verus.encoding.quantifiers import is_fact
from lift.verus.encoding.symbols import EXT_EQ, unwrapped


def drop_restatement(chain: Chain, situation: Situation) -> Chain:
    if len(chain.steps) != 1:
        return chain
    (step,), obligation, context = chain.steps, situation.request.obligation, situation.after(())
    if isinstance(step, Forall):
        only = step.body[0] if len(step.body) == 1 and is_fact(step.uses[0].quantifier.qid) else step
        repeats = only.kind is Kind.FACT and reads_like(only.claim, step.claim)
    else:
        only, is_instance = step, step.kind in (Kind.FACT, Kind.DEFINITION, Kind.CONTRACT)
        is_asserted = is_instance and obligation.kind == "assertion"
        repeats = is_asserted and reads_like(context.say(obligation.goal), context.say(step.claim))
        if is_instance and (locals_ := situation.request.site.locals):
            repeats |= locals_.layout.is_routine(obligation)
    instances = {use.formula: use for use in (*step.uses, *only.uses)}
    closing = situation.closing(context, instances) if repeats else None
    return chain if closing is None else replace(chain, steps=(), closing=closing, direct=only)


def reads_like(one: Term | None, other: Term | None) -> bool:
    return _plain(one) == _plain(other)


def _plain(claim: Term | None) -> object:
    """Verus reads an asserted `==` as `=~=`, and that says nothing new. Nor does `b <= a` after `a >= b`."""
    if claim and claim.op in (">", ">="):
        return app(claim.op.replace(">", "<"), *claim.args[::-1])
    is_equation = claim and claim.op in ("=", EXT_EQ)
    return set(map(unwrapped, claim.args[-2:])) if claim and is_equation else claim
