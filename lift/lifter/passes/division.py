"""State the fact about `/` or `%` on which the last move turns, where their ranges are not enough."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from lift.chain.steps import Assert, Chain, Cited, Kind, Premise, new_id
from lift.lifter.passes.linear import ONE, factors
from lift.lifter.passes.situation import Situation
from lift.smt.terms import Term, app, conjoin, implies, number, outside_binders, subterms, value_of
from lift.verus.encoding.laws import with_division_hidden

#: A dividend, and a divisor that is a numeral.
_Division = tuple[Term, int]

#: More facts than this are a calculation, which the solver does better than a reader.
_MOST = 2
_ZERO = number(0)


def add_division(chain: Chain, situation: Situation) -> Chain:
    goal, given = situation.request.obligation.goal, [premise.formula for premise in chain.closing or ()]
    if not (divisions := _divisions(goal, *given)) or not situation.has_room_after(chain):
        return chain
    context, laws = situation.after(chain.steps), dict[Term, str]()
    # A law holds of any dividend, so one that has a name only by the time of the obligation will do.
    names = ((context.say(term) or context.say(term, hopeful=True), by) for term, by in divisions)
    named = list(dict.fromkeys((term, by) for term, by in names if term and value_of(term) is None))
    for law, why in _laws(named):
        if context.say(law, shorten=False) is law:
            laws[law] = why
    hidden = {with_division_hidden(law): law for law in laws}
    ranges = (fact for division in _divisions(goal, *given, *laws) for fact in _evident(*division))
    fixed = list(map(with_division_hidden, [*context.known, *context.later, *ranges]))
    fewest, claim = context.setting.entailments.fewest, with_division_hidden(goal)
    needed = [hidden[law] for law in fewest(fixed, list(hidden), claim) or ()]
    said = context.say(goal, shorten=False)
    if len(needed) > _MOST or any(said and _parts(law) <= _parts(said) for law in needed):
        return chain  # or the goal is that fact, in the author's words
    steps = [Assert(id=new_id(), kind=Kind.ARITHMETIC, claim=law, reason=(laws[law],)) for law in needed]
    cited = (Premise(step.claim, Cited(step.id)) for step in steps)
    return replace(chain, steps=(*chain.steps, *steps), closing=(*(chain.closing or ()), *cited))


def _parts(*formulas: Term) -> set[Term]:
    return {term for term in subterms(*formulas) if term.op in ("div", "mod")}


def _divisions(*formulas: Term) -> list[_Division]:
    found = (term.args for term in subterms(*formulas, children=outside_binders) if term.op in ("div", "mod"))
    return list(dict.fromkeys((term, by) for term, divisor in found if (by := value_of(divisor) or 0) > 1))


def _laws(divisions: Sequence[_Division]) -> Iterator[tuple[Term, str]]:
    """Each with its reason, those that say most in one line first."""
    for (early, by), (late, other) in permutations(divisions, 2):
        step, divisor = factors((late, 1), (early, -1)), number(by)
        if by != other or list(step) != [ONE] or step[ONE] < 0:
            continue
        rest, later = app("mod", early, divisor), app("mod", late, divisor)
        if step[ONE] % by:
            carried = app("mod", app("+", rest, number(step[ONE] % by)), divisor)
            yield app("=", later, carried), "remainder of a sum"
        else:
            more = app("+", app("div", early, divisor), number(step[ONE] // by))
            yield app("=", later, rest), f"a multiple of {by} leaves the remainder alone"
            yield app("=", app("div", late, divisor), more), "quotient of a sum"
    for term, by in divisions:
        whole = app("+", app("*", number(by), app("div", term, number(by))), app("mod", term, number(by)))
        yield app("=", term, whole), "division with remainder"


def _evident(term: Term, by: int) -> Iterator[Term]:
    """What a reader knows of a quotient and a remainder without being told."""
    divisor = number(by)
    quotient, rest = app("div", term, divisor), app("mod", term, divisor)
    yield conjoin(
        [app("<=", _ZERO, rest), app("<", rest, divisor), app("<=", app("*", divisor, quotient), term)]
    )
    yield implies(app("<=", _ZERO, term), conjoin([app("<=", _ZERO, quotient), app("<=", rest, term)]))
    if by == 2:  # as for the middle of a range
        yield app("<=", term, app("+", app("*", divisor, quotient), number(1)))
    for times in (-1, 0, 1, (value_of(term) or 0) // by):
        near = conjoin([app("<=", number(times * by), term), app("<", term, number(times * by + by))])
        values = app("=", quotient, number(times)), app("=", rest, app("-", term, number(times * by)))
        yield implies(near, conjoin(values))
