"""Prove several quantifiers with one `assert forall`.

A goal such as `(forall|i| A) && (forall|i| B)` needs two facts if each has an `assert forall` of its own.
"""

from collections.abc import Mapping, Sequence

from lift.chain.scope import Scope, Source
from lift.chain.steps import Kind, Step, walk
from lift.smt.terms import Term, conjoin, implies, substitute
from lift.verus.encoding import bound_type, typing


def joined(
    scope: Scope, steps: list[Step], parts: Sequence[Step], insides: Mapping[Step, Scope]
) -> list[Step]:
    """The steps, with the `parts` among them as one, if their variables allow. `insides` has their scopes."""
    widest = max(parts, key=lambda part: len(part.values))
    cited = {other for step in walk(steps[steps.index(parts[0]) :]) for other in step.cited}
    if widest.use is None or not all(_fits(part, widest) for part in parts) or cited.intersection(parts):
        return steps
    learnt: dict[Term, Source] = {}
    children: list[Step] = []
    for part in parts:
        guard = conjoin(part.guards)
        for fact, source in insides[part].facts.items():
            if fact not in scope.facts and source != "case":
                learnt[implies(guard, fact)] = source
        learnt |= {
            g: "typing"
            for g in (part.use.guards if part.use else ())
            if (t := typing(g)) and t[0] in part.values
        }
        children += (
            [Step(Kind.CASE, guard, guards=(guard,), children=part.children)]
            if part.guards
            else part.children
        )
    claim = conjoin(implies(conjoin(part.guards), part.claim) for part in parts)
    premises = scope.support(claim, learnt)
    if premises is None:
        return steps
    whole = Step(Kind.FORALL, claim, premises, widest.use, widest.values, children=children)
    whole.aliases = {
        own: shared for part in parts for own, shared in zip(part.values, widest.values, strict=False)
    }
    whole.triggers = tuple(dict.fromkeys(t for part in parts for t in _triggers(part, widest, whole.aliases)))
    whole.needs = [need for part in parts for need in part.needs]
    scope.facts |= {fact: whole for fact, source in scope.facts.items() if source in parts}
    return [whole if step is parts[-1] else step for step in steps if step not in parts[:-1]]


def _fits(part: Step, widest: Step) -> bool:
    """Whether a part has the widest one's variables, or one variable that can stand for each of them."""
    mine, theirs = (
        [bound_type(step.use.quantifier, bound) for bound in step.use.quantifier.variables]
        if step.use
        else []
        for step in (part, widest)
    )
    return not part.aliases and (mine == theirs or (len(mine) == 1 and set(theirs) == set(mine)))


def _triggers(part: Step, widest: Step, aliases: Mapping[Term, Term]) -> list[tuple[Term, ...]]:
    """A trigger must mention every variable, so `a[i]` becomes `a[i], a[j]`, which one term matches twice."""
    spreads = (
        [aliases] if len(part.values) == len(widest.values) else [{part.values[0]: v} for v in widest.values]
    )
    return [
        tuple(substitute(term, spread) for spread in spreads for term in terms) for terms in part.triggers
    ]
