"""Chains that read worse, and so serve only to remove a leap."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from lift.chain.steps import Chain, walk
from lift.chain.uses import Use
from lift.lifter.budget import Brevity
from lift.lifter.passes.absorb import count_leaps
from lift.lifter.passes.merge import merge
from lift.lifter.passes.prune import prune
from lift.lifter.passes.situation import Pass
from lift.lifter.plan.context import Context
from lift.lifter.plan.extract import Extract
from lift.lifter.plan.flat import flattened, has_several, leans_on_twin
from lift.lifter.plan.general import generalised, trimmed
from lift.lifter.plan.start import Request, first_context
from lift.lifter.plan.visibility import leaps_in, unwritten
from lift.lifter.planner import plan
from lift.smt.terms import Binder, Term
from lift.verus.encoding.symbols import skolems

_Option = tuple[Chain | None, Request]


@dataclass(frozen=True)
class Resorts:
    passes: Sequence[Pass]
    improved: Callable[[Chain, Context | None, Request, Sequence[Pass]], Chain]
    #: Gives Z3's proof of another goal at the place of a request's steps.
    proved: Callable[[Request, Term], Extract | None]
    #: Gives a request at the sites that can name more: vstd's models, and then nested calls too.
    wider: Callable[[Request], Iterator[Request]]

    def best(self, chain: Chain, request: Request) -> tuple[Chain, Request]:
        """The first chain with fewer leaps, or else the one that is given."""
        is_nested = any(step.claim.quantified for step in walk(chain.steps))
        may_leap = chain.gap or unwritten(chain) or is_nested or has_several(request.obligation.goal)
        leaps = _leaps(chain, request) if may_leap else (0, 0)
        if request.site.place and (leaps[1] or (chain.gap and leaps[0])):
            for other, its in self._options(request, chain.id):
                if other and not other.gap and other.closing is not None and _leaps(other, its) < leaps:
                    return other, its
        return chain, request

    def _options(self, request: Request, name: str) -> Iterator[_Option]:
        wider = self.wider(request)
        request = next(wider)
        yield self._again(request, name)
        if "CHAIN_DEPTH" in request.entailments.limits and not request.is_terse:  # that has fewer cases
            yield self._again(replace(request, brevity=Brevity.TERSE), name)
        context = first_context(request, hopeful=False)
        if context.setting.later and (uses := generalised(request, context)):
            yield self._by_way_of(uses, request, context, name, trimmed), request
        tried: set[Term] = set()
        for whole in (False, True):
            context = first_context(request, hopeful=False)
            if (uses := flattened(request, context, whole=whole)) and uses[0].quantifier not in tried:
                tried.add(uses[0].quantifier)
                yield self._by_way_of(uses, request, context, name, lambda inner: inner), request
        yield from (self._again(widest, name) for widest in wider)

    def _again(self, request: Request, name: str) -> _Option:
        return self.improved(*plan(request, name, strict=True), request, self.passes), request

    def _by_way_of(
        self,
        uses: list[Use],
        request: Request,
        context: Context,
        name: str,
        simplified: Callable[[Request], Request],
    ) -> Chain | None:
        """Prove the quantifier of the first use, which takes a proof of its own. The uses give the goal."""
        if (found := self.proved(request, own := uses[0].quantifier)) is None:
            return None
        symbols = request.extract.symbols | found.symbols
        if not request.extract.symbols.items() <= symbols.items():  # two proofs gave one name to two things
            return None
        request.entailments.restart(symbols)
        inner = simplified(replace(request, obligation=request.instead(own), extract=found))
        other = self.improved(*plan(inner, name, strict=True), inner, (merge, prune))
        proved = inner.obligation.goal
        assert isinstance(proved, Binder)
        uses = [replace(use, quantifier=proved) if use.quantifier is own else use for use in uses]
        given = {**context.later, **{use.formula: use for use in uses}}
        closing = context.after(other.steps[-1:]).support(request.obligation.goal, given)
        is_apart = found.symbols.keys().isdisjoint(t.op for t in skolems(*(p.formula for p in closing or ())))
        return replace(other, closing=closing, symbols=symbols) if is_apart else None


def _leaps(chain: Chain, request: Request) -> tuple[int, int]:
    """Those between the program's facts, and then those in which a step's own quantifier has a part."""
    return leaps_in(chain), count_leaps(chain) or leans_on_twin(chain, request)
