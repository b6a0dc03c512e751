"""The bound behind an index, overflow, division or termination check, when it takes several premises."""

from collections.abc import Sequence

from lift.chain.scope import Scope
from lift.chain.steps import Kind, Premise, Step
from lift.smt.terms import Term, app, conjoin, conjuncts, number
from lift.verus.encoding import LIBRARIES, is_typing, typing
from lift.verus.obligations import Hypothesis, Obligation

_STATED = ("requires", "invariant", "condition", "assertion")
_ORDERS = ("<", "<=", ">", ">=", "not", "check_decrease_height")


def arithmetic_step(scope: Scope, obligation: Obligation, closing: Sequence[Premise]) -> Step | None:
    """`closing` gives the goal, so no bound takes more premises than it has."""
    if sum(_is_stated(premise.formula, premise.source) for premise in closing) < 2:
        return None
    stated = [formula for formula, source in scope.facts.items() if _is_stated(formula, source)]
    claims: list[Term] = []
    reasons: list[Term] = []
    for bound in _bounds(scope, obligation):
        given = set(stated)
        routine = [formula for formula in scope.known if formula not in given]
        if len(scope.setting.ground.fewest([*routine, *scope.later], stated, bound) or ()) < 2:
            continue
        claim = scope.say(bound) or scope.say(bound, hopeful=True)
        routine = [formula for formula in scope.known if formula not in given]
        needed = None if claim is None else scope.setting.ground.fewest(routine, stated, claim)
        if claim is not None and needed is not None and len(needed) > 1:
            claims.append(claim)
            reasons += needed
    if not claims:
        return None
    claim = conjoin(claims)
    others = {formula: scope.facts.pop(formula) for formula in stated if formula not in reasons}
    premises = scope.support(claim)
    scope.facts |= others
    because = tuple(Premise(_quotable(scope, formula), scope.facts[formula]) for formula in reasons)
    return None if premises is None else Step(Kind.ARITHMETIC, claim, premises, because=because)


def _quotable(scope: Scope, formula: Term) -> Term:
    """A negated temporary stands for a whole `a || b`, and its name would say only a part of that."""
    is_temporary = formula.op == "not" and not formula.args[0].args
    return formula if is_temporary else scope.say(formula) or formula


def _is_stated(formula: Term, source: object) -> bool:
    """Whether a premise is one that a reader has to look up."""
    if isinstance(source, Hypothesis):
        # A loop's condition may reach the body through a temporary, which says nothing by itself.
        return source.kind in _STATED and bool(formula.args) and not (is_typing(formula) or typing(formula))
    return isinstance(source, Step)


def _bounds(scope: Scope, obligation: Obligation) -> list[Term]:
    goal, origin = obligation.goal, obligation.origin
    if obligation.kind == "precondition" and origin and origin.callee.partition("::")[0] in LIBRARIES:
        contract = scope.setting.equations.contract(goal)
        if contract is None:
            return []
        scope.setting.trust({contract.formula: contract})
        goal = contract.conclusion.args[1]
    elif obligation.kind not in ("overflow", "division", "decreases", "check"):
        return []
    if goal.op in ("uInv", "iInv"):
        bits, subject = goal.args
        low, high = (
            (number(0), app("uHi", bits)) if goal.op == "uInv" else (app("iLo", bits), app("iHi", bits))
        )
        return [app("<=", low, subject), app("<=", subject, app("-", high, number(1)))]
    return [
        part for part in conjuncts(goal) if part.op in _ORDERS and not part.quantified and not typing(part)
    ]
