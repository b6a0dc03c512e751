"""Tell a leap that no step can remove.

A quantifier that stands inline in a clause has no name, and one that reads the same is another fact. So no
step can do its instances ahead of time, nor name the value at which Z3 tests it.
"""

from collections.abc import Iterator, Sequence

from lift.chain.uses import Use
from lift.lifter.bind.reasons import statement_name
from lift.lifter.plan.start import Request, first_context
from lift.lifter.plan.visibility import takes_a_fact
from lift.verus.encoding.symbols import Sense, sense, skolems
from lift.verus.scopes.layout import Layout


def inseparable(request: Request) -> Use | None:
    """An instance of such a quantifier that the proof needs in one move with an instance of another fact."""
    if next(_paired(request.shown), None) is None:
        return None
    context = first_context(request, hopeful=False)
    needed = context.needed(request.shown, request.obligation.goal) or []
    # Two `exists` that read the same are one atom to us, but Z3 has to match them. So it is with an inner
    # quantifier that a hypothesis and the goal share.
    inner = [use for use in request.shown if any(outer in needed for outer in _around(use))]
    atom = request.entailments.abstract
    twins = [
        use
        for use in request.shown
        if use.quantifier.op == "exists"
        if any(_differ(use, o) and atom(use.quantifier).op == atom(o.quantifier).op for o in request.shown)
    ]
    return next(_paired([*needed, *inner, *twins]), None)


def why_inline(use: Use, layout: Layout | None) -> str:
    source = [use, *_around(use)][-1].source
    is_chosen = isinstance(source, Use) and source.chosen
    clause = "goal" if _is_in_goal(use) else "`choose`" if is_chosen else statement_name(use, layout)
    return f"a quantifier that stands inline in the {clause} takes a second fact. Give it a spec function"


def _is_in_goal(use: Use) -> bool:
    """Whether its quantifier is a part of the goal, which for a call is the callee's precondition."""
    outermost = [use, *_around(use)][-1]
    if isinstance(source := outermost.source, Use):
        return source.head is not None and sense(source.head) is Sense.REQUIRES
    return source is None and not outermost.is_axiom


def _paired(uses: Sequence[Use]) -> Iterator[Use]:
    instances = [use for use in uses if takes_a_fact(use)]
    for use in (use for use in instances if not use.is_axiom):
        # What has to be there at the same time: the quantifiers around it, and those of its goal.
        tied = [*_around(use), *(other for other in uses if _is_in_goal(use) and _is_in_goal(other))]
        # And the values that only its instance brings.
        tied += (other for other in uses if other.is_witness and use in _around(other))
        unnamed = {value.op for other in tied if other.is_witness for value in other.values}
        at_unnamed = (o for o in instances if any(term.op in unnamed for term in skolems(*o.values)))
        if any(_differ(use, other) for other in (*filter(takes_a_fact, tied), *at_unnamed)):
            yield use


def _around(use: Use) -> Iterator[Use]:
    """Those of the quantifiers around its own. A definition has a name, and a lemma can be called."""
    while isinstance(use.source, Use) and not use.source.is_axiom:
        yield (use := use.source)


def _differ(one: Use, other: Use) -> bool:
    return one.quantifier.qid != other.quantifier.qid
