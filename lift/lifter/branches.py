"""Prove a goal at the ends of the branches that lead to it, where their variables still have names.

After `if let Some(x) = ... { m.insert(k, x); }` no step can speak of `x`. So the goal is stated in the names
of the branch and proved there, from a proof of its own. The obligation then has it under the branch's
condition.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from lift import limits
from lift.chain.steps import Assert, Basis, Chain, Forall, Kind, Premise, Step, mapped, new_id
from lift.chain.uses import Use
from lift.lifter.bind.places import Place, place_at
from lift.lifter.plan.shown import at_witness, shown_in_branch
from lift.lifter.plan.start import Request, first_context
from lift.smt.terms import Term, conjoin, conjuncts, negate, subterms
from lift.verus.air import Exit
from lift.verus.align import Origin
from lift.verus.encoding.symbols import FUTURE
from lift.verus.obligations import Hypothesis, Obligation
from lift.verus.scopes.layout import Layout


@dataclass(frozen=True)
class Branch:
    place: Place
    #: What holds only if it is taken, a conjunct at a time.
    conditions: tuple[Term, ...]
    #: The obligation on the way through it, and how many of that one's hypotheses hold at the place.
    obligation: Obligation
    known: int


def branches(layout: Layout, obligation: Obligation, before: Place) -> list[Branch]:
    """Return those that end ahead of a place on a way to an obligation, the latest first."""
    exits = (exit_ for exit_ in layout.unit.exits[::-1] if exit_.event.number <= before.event.number)
    found = (branch for exit_ in exits for branch in _branch(layout, obligation, exit_))
    return list(islice(found, limits.BRANCH_PLACES))


def _branch(layout: Layout, obligation: Obligation, exit_: Exit) -> Iterator[Branch]:
    own = set(exit_.own)
    last = next((h for h in obligation.hypotheses[::-1] if h.event in own), None)
    if last is None or (place := place_at(layout, exit_)) is None:
        return
    others = set(map(negate, last.conditions))
    held = [h for h in obligation.hypotheses if others.isdisjoint(h.conditions)]
    earlier = (n for n, h in enumerate(held, 1) if h.event and h.event.number < place.event.number)
    known = max(earlier, default=next(n for n, h in enumerate(held) if h.event))
    conditions = tuple(conjuncts(conjoin(last.conditions)))
    assumed = (Hypothesis(term, (), Origin("condition", None, None), None, term) for term in conditions)
    hypotheses = (*held[:known], *assumed, *held[known:])
    yield Branch(place, conditions, replace(obligation, hypotheses=hypotheses), known + len(conditions))


def goal_in_branch(request: Request) -> Term | None:
    """Return the goal of a request in the names of its place, which is that of a branch."""
    goal = request.obligation.goal
    contract = request.equations.contract(goal)
    goal = contract.conclusion.args[1] if contract else goal
    context = first_context(request, hopeful=False).with_names.knowing({}, [goal], wanted=(goal,))
    later = [h for h in context.setting.later if all(map(context.holds, h.conditions))]
    named = context.setting.namer([*context.active, *later], ()).name(goal)
    if named is None or any(term.op == FUTURE for term in subterms(named)):
        return None
    return context.say(named, shorten=False)


def concluded(chain: Chain, goal: Term) -> tuple[Step, ...]:
    """Return the steps of a chain, the last of which states its goal."""
    last = chain.steps[-1] if chain.steps else None
    if last and goal is (last.shown if isinstance(last, Forall) else last.claim):
        return chain.steps
    why, premises = ("what has to hold after this branch",), chain.closing or ()
    return *chain.steps, Assert(id=new_id(), kind=Kind.CONCLUSION, claim=goal, premises=premises, reason=why)


def as_a_case(steps: Sequence[Step], branch: Branch) -> tuple[Step, ...]:
    """Return steps that take the conditions of their branch as a case does: they hold only inside it."""

    def assumed(premise: Premise) -> Premise:
        is_own = isinstance(premise.source, Hypothesis) and premise.formula in branch.conditions
        return replace(premise, source=Basis.ASSUMED) if is_own else premise

    return mapped(steps, lambda step: replace(step, premises=tuple(map(assumed, step.premises))))


def at_witnesses(goal: Term, uses: Sequence[Use]) -> Iterator[Use]:
    """Yield the instances of what a branch has shown, at the values for which the obligation's goal fails."""
    for witness in (use for use in uses if use.is_witness):
        instances = at_witness(shown_in_branch(goal), witness)
        yield from (use for use in instances if use.quantifier.qid == witness.quantifier.qid)
