"""How many lines the steps of one query and of one file may take, and which steps go if they take more."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from lift import limits
from lift.chain.steps import Case, Chain, Choose, Cited, Forall, Lemma, Split, Step, walk
from lift.lifter.leaps import count_leaps
from lift.lifter.outcome import LiftedQuery, Outcome, has_lemma
from lift.lifter.passes.absorb import shortest
from lift.verus.scopes.layout import Layout

_T = TypeVar("_T")
#: The lines that a step takes besides its formula, and the characters of a formula that fill a line.
_LINES = {Split: 0, Case: 1, Choose: 2, Forall: 2, Lemma: 7}
_WIDTH = 70
NO_LEAP = "it takes one fact at most, which is left to the solver"


def lines(steps: Iterable[Step]) -> int:
    """Estimate how many some spelled steps will take."""
    return sum(_LINES.get(type(step), 1) + step.expr.size // _WIDTH for step in walk(steps))


def allowance(layout: Layout) -> int:
    """Return the lines that a query's steps may take in full: as many as its function or loop has."""
    return max(limits.QUERY_LINES, layout.source.text.count("\n", layout.region.start, layout.region.end))


def excess(original: str, lifted: str, *, is_terse: bool) -> int:
    """Count the lines that a file's steps have past its budget. Terse steps stay in a short file."""
    own = original.count("\n")
    if is_terse and own <= limits.LONG_FILE_LINES:
        return 0
    return lifted.count("\n") - own - max(own, limits.FILE_LINES)


def only_for_leaps(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Drop the steps of a query that remove no leap. The last chain goes first, as it may cite the others."""
    done, cited = list[Outcome](), set[str]()
    for outcome in reversed(outcomes):
        done.append(_shortened(outcome, cited))
        cited |= cited_by(done[-1].chain)
    return done[::-1]


def _shortened(outcome: Outcome, cited: set[str]) -> Outcome:
    chain = outcome.alternative if has_lemma(outcome.chain) else outcome.chain
    if chain is None or not (chain.steps or cited_by(chain)):
        return outcome
    pinned = cited.intersection(step.id for step in walk(chain.steps))
    if not pinned and outcome.is_leap is False:
        return _without_chain(outcome, NO_LEAP)
    if not pinned and outcome.remark and chain.steps and count_leaps(chain).open:  # They leave the leap.
        return _without_chain(outcome, outcome.remark)
    alternative = outcome.chain if has_lemma(outcome.chain) else outcome.alternative
    chain = shortest(chain, pinned)
    remark = outcome.remark or ("" if chain.steps else NO_LEAP)
    return replace(outcome, chain=chain, alternative=alternative if chain.steps else None, remark=remark)


def terse(query: LiftedQuery, limit: str) -> LiftedQuery:
    """Return a query with only the steps that remove a leap, because of a limit."""
    outcomes = tuple(outcome.meeting(limit) for outcome in only_for_leaps(query.outcomes))
    return replace(query, outcomes=outcomes, is_terse=True, is_checked=False)


def leaving_out(query: LiftedQuery, number: int) -> LiftedQuery:
    """Return a query without the chain of one obligation, and without those that rest on it."""
    outcomes, gone = list[Outcome](), set[str]()
    for outcome in query.outcomes:
        if outcome.number == number or not gone.isdisjoint(cited_by(outcome.chain)):
            gone.update(step.id for step in walk(outcome.steps))
            outcome = _without_chain(outcome, "its steps would more than double the file")
            outcome = replace(outcome, limits=("LONG_FILE_LINES",))
        outcomes.append(outcome)
    return replace(query, outcomes=tuple(outcomes))


def uncited(query: LiftedQuery) -> list[Outcome]:
    """Return the outcomes whose steps no other steps rest on."""
    cited = set[str]().union(*(cited_by(outcome.chain) for outcome in query.outcomes if outcome.steps))
    return [o for o in query.outcomes if cited.isdisjoint(step.id for step in walk(o.steps))]


def cited_by(chain: Chain | None) -> set[str]:
    """Return the ids of the steps of other chains that a chain cites."""
    steps = list(walk(chain.steps if chain else ()))
    premises = (*(premise for step in steps for premise in step.premises), *((chain and chain.closing) or ()))
    return {p.source.id for p in premises if isinstance(p.source, Cited)} - {step.id for step in steps}


def longest(sizes: Mapping[_T, int], wanted: int) -> Iterator[_T]:
    """Yield the longest items, as few as have `wanted` lines in all."""
    for item in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if wanted > 0 and sizes[item]:
            wanted -= sizes[item]
            yield item


def _without_chain(outcome: Outcome, why: str) -> Outcome:
    return replace(outcome, chain=None, alternative=None, place=None, remark=why)
