"""Add the bound behind an index, overflow, division or termination check, when it takes several premises."""

from collections.abc import Iterable
from dataclasses import replace

from lift.chain.steps import Assert, Chain, Cited, Kind, Premise, new_id
from lift.lifter.passes.situation import Situation
from lift.lifter.plan.context import Context
from lift.smt.terms import Term, app, conjoin, conjuncts
from lift.verus.encoding.building import extremes
from lift.verus.encoding.symbols import LIBRARIES, Sense, sense
from lift.verus.encoding.types import is_typing, named_type, typing
from lift.verus.obligations import Hypothesis, Obligation

_STATED = ("requires", "invariant", "condition", "assertion")


def add_bound(chain: Chain, situation: Situation) -> Chain:
    """The last move gives the goal, so no bound takes more premises than that has."""
    closing = chain.closing or ()
    if sum(is_stated(p.formula, p.source) for p in closing) < 2 or not situation.has_room_after(chain):
        return chain
    if situation.request.is_concise or not has_bounds(situation.request.obligation):
        return chain
    contract = situation.request.equations.contract(situation.request.obligation.goal)
    context = situation.after(chain.steps).knowing({contract.formula: contract} if contract else {})
    stated = dict.fromkeys(fact for fact, source in context.facts.items() if is_stated(fact, source))
    routine, identities = [f for f in context.known if f not in stated], context.setting.equations.identities

    def fewest(claim: Term, *more: Term) -> list[Term]:
        return (
            context.setting.entailments.fewest([*routine, *more, *identities([claim])], list(stated), claim)
            or []
        )

    claims, reasons = list[Term](), list[Term]()
    for bound in _bounds(context, situation.request.obligation):
        if len(fewest(bound, *context.later)) > 1:
            claim = context.say(bound) or context.say(bound, hopeful=True)
            if claim and not context.is_evident(claim) and len(needed := fewest(claim)) > 1:
                claims.append(claim)
                reasons += needed
    facts = {fact: source for fact, source in context.facts.items() if fact not in stated or fact in reasons}
    premises = context.changed(facts=facts).support(conjoin(claims)) if claims else None
    if premises is None:
        return chain
    claim, because = conjoin(claims), quoted(context, (p for p in premises if p.formula in stated))
    step = Assert(id=new_id(), kind=Kind.ARITHMETIC, claim=claim, premises=premises, because=because)
    return replace(chain, steps=(*chain.steps, step), closing=(*closing, Premise(step.claim, Cited(step.id))))


def quoted(context: Context, premises: Iterable[Premise]) -> tuple[Premise, ...]:
    """Some premises as a comment lists them."""
    return tuple(Premise(_quotable(context, premise.formula), premise.source) for premise in premises)


def _quotable(context: Context, formula: Term) -> Term:
    """A negated temporary stands for a whole `a || b`, and its name would say only a part of that."""
    return formula if formula.op == "not" and not formula.args[0].args else context.say(formula) or formula


def is_stated(formula: Term, source: object) -> bool:
    """Whether a premise is one that a reader has to look up."""
    if isinstance(source, Hypothesis):
        # A loop's condition may reach the body through a temporary, which says nothing by itself.
        return source.kind in _STATED and bool(formula.args) and not (is_typing(formula) or typing(formula))
    return isinstance(source, Cited)


def has_bounds(obligation: Obligation) -> bool:
    """Tell whether an obligation is a check that Verus adds, or the precondition of a library's function."""
    if obligation.kind == "precondition" and obligation.origin:
        return obligation.origin.callee.partition("::")[0] in LIBRARIES
    return obligation.kind in ("overflow", "division", "decreases", "check")


def _bounds(context: Context, obligation: Obligation) -> list[Term]:
    goal = obligation.goal
    if obligation.kind == "precondition":
        if (contract := context.setting.equations.contract(goal)) is None:
            return []
        goal = contract.conclusion.args[1]
    if sense(goal) is Sense.RANGE:
        low, high = extremes(named_type(goal))
        return [app("<=", low, goal.args[1]), app("<=", goal.args[1], high)]
    parts = (part for part in conjuncts(goal) if not part.quantified)
    return [
        part for part in parts if part.op in ("<", "<=", ">", ">=", "not") or sense(part) is Sense.DECREASES
    ]
