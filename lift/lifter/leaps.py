"""Predict from a chain's premises which of its steps Z3 will need two facts for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from lift.chain.steps import Chain, Choose, Cited, Forall, Kind, Premise, Step, walk
from lift.chain.uses import Use
from lift.lifter.plan.extract import occurrences
from lift.lifter.plan.likeness import restates_a_goal
from lift.lifter.plan.shown import is_shown_in_branch
from lift.lifter.plan.start import Request
from lift.lifter.plan.visibility import takes_a_fact
from lift.smt.terms import (
    Binder,
    Term,
    binder,
    negate,
    outside_binders,
    substitute,
    subterms,
)
from lift.verus.encoding.building import OWN_QID
from lift.verus.encoding.quantifiers import is_fact
from lift.verus.obligations import Hypothesis


class Leaps(NamedTuple):
    """The moves of a chain that take two facts. Fewer of the first kind are worth any of the second."""

    open: int
    #: Those that only restate quantifiers. No step can spare them.
    restating: int


def count_leaps(chain: Chain, request: Request | None = None) -> Leaps:
    """Count the steps and last moves that take two facts. With a `request`, look at its goal too."""
    steps, restating = {step.id: step for step in walk(chain.steps)}, restating_moves(chain)
    leaps = {name for name, premises in _moves(chain) if len(facts_of(name, premises, steps)) > 1}
    if not leaps and request is not None and _matches_two_quantifiers(chain, request):
        leaps = {chain.id}
    return Leaps(len(leaps - restating), len(leaps & restating))


def restating_moves(chain: Chain) -> set[str]:
    """Return the ids of the moves whose quantifiers each stand word for word in a premise.

    One of the premises may be an instance. Z3 tells quantifiers apart by where they are written, so to match
    two takes a fact. A reader sees it at a glance.
    """
    steps, found = {step.id: step for step in walk(chain.steps)}, set[str]()
    for name, premises in _moves(chain):
        uses = [premise.source for premise in premises if isinstance(premise.source, Use)]
        instances = [use for use in uses if _instantiated(use) and not restates_a_goal(use, uses)]
        is_stated = name in steps and _has_own_quantifier(steps[name])
        if not instances:
            is_restating = any(premise.formula.quantified for premise in premises)
        else:
            is_restating = not instances[1:] and (is_stated or instances[0].clause.quantified)
        found |= {name} if is_restating else set()
    return found


def facts_of(name: str, premises: Iterable[Premise], steps: Mapping[str, Step]) -> set[str]:
    """Return what Z3 has to instantiate for a step. A quantifier that a step shows is a fact too."""
    step, sources = steps.get(name), [premise.source for premise in premises]
    cited = [steps[source.id] for source in sources if isinstance(source, Cited) and source.id in steps]
    shown = {use.quantifier for other in cited if isinstance(other, Forall) for use in other.uses}
    uses = (source for source in sources if isinstance(source, Use))
    # What a branch has shown has no hypothesis of the program's, and counts as the step that shows it.
    found = {_instantiated(u) for u in uses if not (u.quantifier in shown and is_shown_in_branch(u.source))}
    for other in cited:
        if other.kind is Kind.WITNESS:
            found.add(other.uses[0].quantifier.qid)
        elif isinstance(other, Forall):
            found |= {other.id, *_inner_qids(other)}
        else:
            stated = {own.quantifier.qid for own in occurrences(other.claim, True, None) if own.universal}
            found |= stated if stated.isdisjoint(found) else set()  # An instance takes only its own.
    # An `assert forall` has its inner quantifiers from its body, if it has one.
    is_own = step and _has_own_quantifier(step) and not (isinstance(step, Forall) and cited)
    return {*filter(is_fact, found), *found.intersection(steps), *[name] * bool(is_own)}


def _moves(chain: Chain) -> list[tuple[str, Sequence[Premise]]]:
    return [*((step.id, step.premises) for step in walk(chain.steps)), (chain.id, chain.closing or ())]


def _has_own_quantifier(step: Step) -> bool:
    return isinstance(step, Choose) or step.claim.quantified


def _inner_qids(step: Forall) -> set[str]:
    return {term.qid for term in subterms(step.claim, *step.guards) if isinstance(term, Binder)}


def _instantiated(use: Use) -> str:
    """To know that a `choose` has a value, Z3 has to find one that meets its `exists`.

    A quantifier that only a step has counts as that step.
    """
    if not (use.chosen or takes_a_fact(use)) or use.quantifier.qid == OWN_QID:
        return ""
    quantifier = use.guards[0] if use.chosen else use.quantifier
    return quantifier.qid if isinstance(quantifier, Binder) else ""


def _matches_two_quantifiers(chain: Chain, request: Request) -> bool:
    """Tell whether the last move takes a `forall` from a step, and another as it stands in a hypothesis.

    To us that one is the same atom as in the goal. To Z3 it is a second fact.
    """
    goal, has_forall = request.obligation.goal, any(isinstance(step, Forall) for step in walk(chain.steps))
    if not (has_forall and chain.closing and sum(isinstance(term, Binder) for term in subterms(goal)) > 1):
        return False
    given = [_apart(p.formula) if isinstance(p.source, Hypothesis) else p.formula for p in chain.closing]
    return not request.entailments.entails(given, goal)


def _apart(formula: Term) -> Term:
    """Return the formula with quantifiers that read like no others."""
    others: dict[Term, Term] = {}
    for term in subterms(formula, children=outside_binders):
        if isinstance(term, Binder):
            same = binder("forall", term.variables, [Use(term, term.variables, None).clause], OWN_QID)
            others[term] = same if term.op == "forall" else negate(same)
    return substitute(formula, others)
