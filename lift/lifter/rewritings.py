"""Other forms of an obligation's goal. Their chains read worse, so one is planned only to remove a leap."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from lift.chain.steps import Chain
from lift.chain.uses import Use
from lift.lifter.plan.context import Context
from lift.lifter.plan.extract import Extract
from lift.lifter.plan.flat import flattened
from lift.lifter.plan.general import generalised, trimmed
from lift.lifter.plan.start import Request, first_context
from lift.smt.terms import Binder, Term

#: Gives Z3's proof of another goal at the place of a request's steps.
Prove = Callable[[Request, Term], Extract | None]


@dataclass(frozen=True)
class Rewriting:
    #: What is planned.
    request: Request
    #: If that has a quantifier of our own as its goal: the uses that lead from it to the obligation's goal,
    #: and the request and the context in which they do.
    uses: Sequence[Use] = ()
    outer: tuple[Request, Context] | None = None

    def closed(self, chain: Chain) -> Chain:
        """Return the planned chain with a last move that gives the obligation's goal, or with none."""
        if self.outer is None:
            return chain
        (request, context), own = self.outer, self.request.extract.symbols
        given = {**context.later, **{use.formula: use for use in self.uses}}
        closing = context.after(chain.steps[-1:]).support(request.obligation.goal, given)
        return replace(chain, closing=closing, symbols=request.extract.symbols | own)


def rewritings(wider: Iterator[Request], prove: Prove) -> Iterator[Rewriting]:
    """Yield at most seven, the most readable first. `wider` has the request at sites that can name more."""
    yield Rewriting(request := next(wider))
    if "CHAIN_DEPTH" in request.entailments.limits and not request.is_terse:  # that has fewer cases
        yield Rewriting(replace(request, is_terse=True))
    context, tried = first_context(request, hopeful=False), set[Term]()
    if context.setting.later:
        yield from _by_way_of(*generalised(request, context), request, prove, trimmed)
    for whole in (False, True):
        after, uses = flattened(request, context, whole=whole)
        if uses and uses[0].quantifier not in tried:
            tried.add(uses[0].quantifier)
            yield from _by_way_of(after, uses, request, prove, lambda inner: inner)
    yield from map(Rewriting, wider)


def _by_way_of(
    context: Context,
    uses: list[Use],
    request: Request,
    prove: Prove,
    simplified: Callable[[Request], Request],
) -> Iterator[Rewriting]:
    """Make the quantifier of the first use the goal, which takes a proof of its own."""
    if not uses or (found := prove(request, own := uses[0].quantifier)) is None:
        return
    request.entailments.restart(request.extract.symbols | found.symbols)
    inner = simplified(replace(request, obligation=request.instead(own), extract=found))
    goal = inner.obligation.goal
    assert isinstance(goal, Binder)
    uses = [replace(use, quantifier=goal) if use.quantifier is own else use for use in uses]
    yield Rewriting(inner, uses, (request, context))
