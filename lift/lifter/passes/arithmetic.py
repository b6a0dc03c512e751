"""The passes that add a step of arithmetic to a chain, and which obligations they may find one for."""

from collections.abc import Sequence

from lift.lifter.passes.bound import add_bound, has_bounds, is_stated
from lift.lifter.passes.combination import GLANCE, add_combination, is_weighty
from lift.lifter.passes.division import add_division
from lift.lifter.passes.linear import Comparison
from lift.smt.terms import conjuncts, outside_binders, subterms
from lift.verus.encoding.laws import shown_product
from lift.verus.obligations import Hypothesis, Obligation

ARITHMETIC = (add_division, add_combination, add_bound)


def may_get_arithmetic(obligation: Obligation, used: Sequence[Hypothesis], *, bounds: bool) -> bool:
    """Tell from the hypotheses that a proof uses whether these passes, or a product, could give it a step."""
    goals = [part for part in conjuncts(obligation.goal) if not any(part in h.parts for h in used)]
    terms = subterms(*goals, *(h.term for h in used if goals), children=outside_binders)
    if any(term.op in ("div", "mod") or shown_product(term) for term in terms):
        return True
    stated = [part for h in used for part in conjuncts(h.term) if goals and is_stated(part, h)]
    if bounds and len(stated) > 1 and has_bounds(obligation):
        return True
    return any(map(Comparison.of, goals)) and sum(map(is_weighty, stated)) > GLANCE
