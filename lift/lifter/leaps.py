"""Predict from a chain's premises which of its steps Z3 will need two facts for."""

from collections.abc import Iterable, Mapping

from lift.chain.steps import Chain, Choose, Cited, Forall, Kind, Premise, Step, walk
from lift.chain.uses import Use
from lift.lifter.plan.start import Request
from lift.lifter.plan.visibility import takes_a_fact
from lift.smt.terms import Binder, Term, binder, negate, outside_binders, substitute, subterms
from lift.verus.encoding.building import OWN_QID
from lift.verus.encoding.quantifiers import is_fact
from lift.verus.obligations import Hypothesis


def count_leaps(chain: Chain, request: Request | None = None) -> int:
    """Count the steps and last moves that take two facts. With a `request`, look at its goal too."""
    steps = {step.id: step for step in walk(chain.steps)}
    moves = [*((step.id, step.premises) for step in steps.values()), (chain.id, chain.closing or ())]
    count = sum(len(facts_of(name, premises, steps)) > 1 for name, premises in moves)
    return count or int(request is not None and _matches_two_quantifiers(chain, request))


def facts_of(name: str, premises: Iterable[Premise], steps: Mapping[str, Step]) -> set[str]:
    """Return what Z3 has to instantiate for a step. A quantifier that a step shows is a fact too."""
    step = steps.get(name)
    found = {name} if step and (isinstance(step, Choose) or step.claim.quantified) else set()
    for source in (premise.source for premise in premises):
        if isinstance(source, Use):
            found.update(filter(is_fact, [_instantiated(source)]))
        elif isinstance(source, Cited) and (cited := steps.get(source.id)):
            if cited.kind is Kind.WITNESS:
                found.add(cited.uses[0].quantifier.qid)
            elif isinstance(cited, Forall) or cited.claim.quantified:
                found.add(cited.id)
    return found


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
