"""Leave a step to the solver if those that cite it still take one fact each without it.

A chain that is terse, or that has to leave a leap, loses all such steps. Any other loses only a value that is
chosen from one quantifier just to be the witness of its twin, and a definition that an earlier chain of its
query has unfolded in the same words, as in another branch.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from lift.chain.steps import Assert, Basis, Chain, Choose, Cited, Forall, Kind, Premise, Step, mapped, walk
from lift.lifter.leaps import count_leaps, facts_of
from lift.lifter.passes.merge import merge
from lift.lifter.passes.prune import prune, written
from lift.lifter.passes.situation import Situation
from lift.lifter.plan.visibility import rests_on_products, why_unwritten
from lift.smt.terms import Term, conjuncts, subterms
from lift.verus.encoding.quantifiers import is_about_products
from lift.verus.encoding.symbols import Sense, sense, skolems


def absorb(chain: Chain, situation: Situation) -> Chain:
    steps = [step for step in walk(chain.steps) if step.kind is not Kind.CASE]
    if not steps or chain.closing is None:
        return chain
    request = situation.request
    leaps = count_leaps(chain).open if request.must_leap or chain.gap or why_unwritten(chain) else 0
    if leaps > (not request.is_terse):
        return given_up(chain, situation)
    repeats = (step for step in steps if step.kind is Kind.DEFINITION and step.claim in situation.unfolded)
    options = [*_echoes(steps), *repeats, *(s for s in steps if s.kind is Kind.FACT and s.claim.quantified)]
    return _absorbed(chain, _Graph(chain), steps if request.is_terse or leaps else options, leaps > 0)


def shortest(chain: Chain, pinned: Collection[str]) -> Chain:
    """Return a chain with only the steps that remove a leap, and the `pinned` ones."""
    steps = [step for step in walk(chain.steps) if step.kind is not Kind.CASE and step.id not in pinned]
    return _absorbed(chain, _Graph(chain), steps, False, pinned) if chain.closing is not None else chain


def leaving(chain: Chain, steps: Sequence[Step]) -> Chain:
    """Return a chain without those of some steps that it can leave to the solver."""
    return _absorbed(chain, _Graph(chain), steps, False)


def _absorbed(
    chain: Chain, graph: "_Graph", options: Sequence[Step], may_leap: bool, pinned: Collection[str] = ()
) -> Chain:
    """What takes no fact goes first, then the fact with most steps, and of those the last step."""
    steps = [step for step in walk(chain.steps) if step.kind is not Kind.CASE]
    counts = Counter(map(_quantifier, steps))
    options = list(reversed(options))
    options.sort(key=lambda step: (bool(graph.facts(step.id)), -counts[_quantifier(step)]))
    while [step for step in options if step.id in graph.kept and graph.absorb(step, may_leap=may_leap)]:
        pass
    absorbed = tuple(step for step in steps if step.id not in graph.kept)
    left = mapped(chain.steps, lambda step: replace(step, premises=graph.premises[step.id]))
    shorter = replace(chain, steps=left, closing=graph.premises[chain.id], absorbed=chain.absorbed + absorbed)
    return prune(shorter if pinned else merge(shorter), pinned=pinned) if absorbed else chain


def given_up(chain: Chain, situation: Situation) -> Chain:
    """Steps that turn one leap into several do not earn their lines, nor do terse ones that leave it."""
    context, uses = situation.after(()), {use.formula: use for use in situation.request.shown}
    closing = situation.closing(context, uses)
    gap = chain.gap or why_unwritten(chain)
    return chain if closing is None else replace(chain, steps=(), closing=closing, gap=gap)


def _quantifier(step: Step) -> str:
    return step.use.quantifier.qid if step.use else ""


def _echoes(steps: Sequence[Step]) -> Iterator[Step]:
    """Each `choose`, and the witnesses that repeat it or are all that it is there for."""
    for choice in (step for step in steps if isinstance(step, Choose)):
        yield choice
        naming = [s for s in steps if s is not choice and set(choice.values) & set(skolems(*written(s)))]
        calls = {term for step in naming for term in subterms(step.claim) if sense(term) is Sense.CALL}
        is_idle = all(step.kind is Kind.WITNESS for step in naming) and calls.issubset(subterms(choice.claim))
        for step in (step for step in naming if step.kind is Kind.WITNESS):
            if is_idle or set(conjuncts(step.claim)).issubset(conjuncts(choice.claim)):
                yield step


class _Graph:
    """The premises of each step that is left, and of the last move under the chain's own id."""

    def __init__(self, chain: Chain) -> None:
        self.kept = {step.id: step for step in walk(chain.steps)}
        self.premises = {step.id: step.premises for step in self.kept.values()}
        self.premises[chain.id] = chain.closing or ()
        self._assumed: dict[str, set[Term]] = {chain.id: set()}
        self._note_scopes(chain.steps, set())
        asserts = [step for step in self.kept.values() if isinstance(step, Assert)]
        self._prompts = {name for step in asserts for name in step.prompts}
        self._prompts |= {step.id for step in asserts if step.prompts}
        self._borrowed = [(step.id, set(step.borrowed)) for step in asserts if step.borrowed]

    def _note_scopes(self, steps: Iterable[Step], assumed: set[Term]) -> None:
        for step in steps:
            self._assumed[step.id] = assumed.union(step.assumed)
            self._note_scopes(step.body, self._assumed[step.id])

    def facts(self, name: str, premises: Sequence[Premise] | None = None) -> set[str]:
        return facts_of(name, self.premises[name] if premises is None else premises, self.kept)

    def absorb(self, step: Step, *, may_leap: bool) -> bool:
        """Unless the chain `may_leap`, a second fact among some premises only repeats what a step says."""
        if self._is_needed(step):
            return False
        own = [*self.premises[step.id], *(Premise(use.formula, use) for use in step.uses if use.is_witness)]
        changed = {}
        for name, premises in self.premises.items():
            others = [premise for premise in premises if premise.source != Cited(step.id)]
            if len(others) < len(premises):
                known = (p for p in own if p.source is not Basis.ASSUMED or p.formula in self._assumed[name])
                changed[name] = tuple(dict.fromkeys([*others, *known]))
                after = self.facts(name, changed[name])
                is_free = after <= self.facts(name) and (may_leap or not self.facts(step.id))
                if len(after) > 1 and not is_free:
                    return False
        self.premises |= changed | {step.id: ()}
        del self.kept[step.id]
        return True

    def _is_needed(self, step: Step) -> bool:
        """Whether it has a body, gives a name that is used, or puts a term before the solver."""
        if step.id in self._prompts or any(map(self._is_written, step.body)):
            return True
        if step.use and step.use.counts_a_range:  # Such a step is made only where it removes a leap.
            return True
        if step.kind is Kind.CALL and is_about_products(_quantifier(step)):  # Z3 would apply it only by luck.
            return True
        if isinstance(step, Forall) and rests_on_products(self.premises[step.id], step.values):
            return True
        if isinstance(step, Choose):
            others = (other for other in self.kept.values() if other is not step and self._is_written(other))
            if set(step.values) & set(skolems(*(term for other in others for term in written(other)))):
                return True
        mentioned = set(subterms(step.claim))
        return any(name != step.id and not terms.isdisjoint(mentioned) for name, terms in self._borrowed)

    def _is_written(self, step: Step) -> bool:
        return any(inner.id in self.kept and inner.kind is not Kind.CASE for inner in walk([step]))
