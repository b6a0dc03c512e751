"""Where the last move adds up three or more comparisons, state the partial sums that a person would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from lift.chain.steps import Assert, Chain, Cited, Kind, Premise, new_id
from lift.lifter.passes.bound import is_stated, quoted
from lift.lifter.passes.linear import Comparison
from lift.lifter.passes.situation import Situation
from lift.lifter.plan.context import Context
from lift.smt.terms import Term, conjoin, conjuncts, implies
from lift.verus.encoding.symbols import decode, unwrapped

#: How many comparisons a reader adds up at a glance, besides plain ones.
GLANCE = 2
#: The most comparisons that are tried, and the most terms of a sum that is written.
_MOST, _WIDEST = 10, 5


@dataclass(frozen=True, eq=False)
class _Sum:
    comparison: Comparison
    #: The premises that it adds up, and how many of those are not plain.
    premises: tuple[Term, ...]
    weight: int
    #: What it says, if it is one premise.
    formula: Term


def add_combination(chain: Chain, situation: Situation) -> Chain:
    stated = [p.formula for p in chain.closing or () if is_stated(p.formula, p.source)]
    if sum(map(is_weighty, stated)) <= GLANCE or not situation.has_room_after(chain):
        return chain
    goals = [part for part in conjuncts(situation.request.obligation.goal) if Comparison.of(part)]
    for guards in dict.fromkeys(_guarded(formula)[0] for formula in stated) if goals else ():
        for goal in goals:
            context = situation.after(chain.steps)
            steps = tuple(_steps(context, guards, goal, chain.closing or ()))
            cited = (Premise(step.claim, Cited(step.id)) for step in steps)
            chain = replace(chain, steps=(*chain.steps, *steps), closing=(*(chain.closing or ()), *cited))
    return chain


def is_weighty(formula: Term) -> bool:
    """Tell whether a premise may be a comparison that is not plain, once its terms have their names."""
    comparison = Comparison.of(_guarded(formula)[1])
    return comparison is not None and not (
        comparison.is_plain and not any(map(_is_temporary, comparison.terms))
    )


def _is_temporary(term: Term) -> bool:
    return not unwrapped(term).args and decode(unwrapped(term).op).generated


def _guarded(formula: Term) -> tuple[tuple[Term, ...], Term]:
    """The conditions of the cases and branches in which a premise holds, and what it says there."""
    guards: list[Term] = []
    while formula.op == "=>":
        guards, formula = [*guards, *conjuncts(formula.args[0])], formula.args[1]
    return tuple(guards), formula


def _steps(
    context: Context, guards: Sequence[Term], goal: Term, closing: Sequence[Premise]
) -> Iterator[Assert]:
    entailments, condition = context.setting.entailments, context.say(conjoin(guards))
    stated = [fact for fact, source in context.facts.items() if is_stated(fact, source)]
    routine = [*(formula for formula in context.known if formula not in stated), *context.later, *guards]
    cited = {premise.formula for premise in closing}
    stated = [fact for fact in stated if fact in cited]
    # The latest say most, since each may sum up some before it.
    used = entailments.fewest(routine, stated[::-1], goal) or [] if condition else []
    inner = context.inside(guards, in_case=True)
    sums = [found for formula in used[::-1] if (found := _premise(inner, formula))]
    if not (condition and sum(part.weight for part in sums) > GLANCE and len(sums) <= _MOST):
        return
    if guards and not any(set(_guarded(part.premises[0])[0]) == set(guards) for part in sums):
        return
    routine += [formula for formula in used if all(formula not in part.premises for part in sums)]
    while sum(part.weight > 0 for part in sums) > GLANCE:
        options = sorted(
            _merges(sums), key=lambda option: (len(option[-1].comparison.sum), option[-1].weight)
        )
        enough = (o for o in options if entailments.entails([*routine, *(part.formula for part in o)], goal))
        if (sums := next(enough, [])) == []:
            return
    for part in (part for part in sums if part.weight > 1 and not part.comparison.is_plain):
        claim = inner.say(part.formula, shorten=False)
        facts = {
            f: source for f, source in context.facts.items() if not is_stated(f, source) or f in part.premises
        }
        premises = claim and context.changed(facts=facts).support(implies(condition, claim))
        if claim and premises and not context.is_evident(claim) and not _says(context, goal, part.comparison):
            yield Assert(
                id=new_id(),
                kind=Kind.ARITHMETIC,
                claim=implies(condition, claim),
                premises=premises,
                because=quoted(context, (p for p in premises if p.formula in part.premises)),
            )


def _premise(context: Context, formula: Term) -> _Sum | None:
    if (comparison := _comparison(context, _guarded(formula)[1])) is None:
        return None
    return _Sum(comparison, (formula,), int(not comparison.is_plain), formula)


def _comparison(context: Context, formula: Term) -> Comparison | None:
    """In the program's names, so that equal terms are one."""
    said = context.say(formula) or context.say(formula, hopeful=True) if Comparison.of(formula) else None
    is_numeric = said and (said.op != "=" or context.sorts.of(said.args[0]) == "Int")
    return Comparison.of(said) if said and is_numeric else None


def _says(context: Context, goal: Term, comparison: Comparison) -> bool:
    """Whether a sum is about the goal's own terms, so that to state it would only repeat the goal."""
    own = _comparison(context, goal)
    return own is not None and set(map(unwrapped, own.terms)) == set(map(unwrapped, comparison.terms))


def _merges(sums: Sequence[_Sum]) -> Iterator[list[_Sum]]:
    """Each way to put one sum, which comes last, in the place of two."""
    for one, other in combinations(sums, 2):
        for whole in one.comparison.sums_with(other.comparison):
            if 0 < len(whole.terms) <= _WIDEST:
                merged = _Sum(whole, one.premises + other.premises, one.weight + other.weight, whole.formula)
                yield [*(part for part in sums if part not in (one, other)), merged]
