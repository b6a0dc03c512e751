"""Say in a specification's words what the code does with an array, or where a `for` loop has ended.

Code reads `array_index(a, i)` and writes `spec_array_update(a, i, x)`. No author writes either, and `a[i]` is
a fact away. So may be the count of an iterator that is gone. One step first restates in those words what the
hypotheses say, and the others go on from it.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from lift.chain.steps import Assert, Cited, Kind, Step
from lift.chain.uses import Use
from lift.lifter.bind.site import Site
from lift.lifter.plan.context import Context
from lift.lifter.plan.extract import Extract
from lift.lifter.plan.iterators import iterator_values
from lift.lifter.plan.start import Request, first_context
from lift.smt.terms import TRUE, Term, conjoin, conjuncts, implies, subterms
from lift.verus.encoding.library import SEQ_INDEX, SEQ_LEN, VIEW, is_array_code, mentions_iterator
from lift.verus.encoding.symbols import EXT_EQ, Sense, sense, skolems, unwrapped
from lift.verus.encoding.types import is_type_parameter
from lift.verus.obligations import Hypothesis

#: Gives Z3's proof of a goal at the place of a request, without the axioms of some qids.
Prove = Callable[[Request, Term, Collection[str]], Extract | None]


def in_words_of_specifications(request: Request, prove: Prove) -> tuple[tuple[Step, ...], Request]:
    """Return the step that opens a chain, if it needs one, and what is left to plan after it."""
    coded = [
        use
        for use in request.shown
        if request.site.place and request.is_leap and _is_about_code(use, request.site)
    ]
    wanted = tuple(term for use in request.shown if coded for term in (*use.values, use.clause))
    plain = _context(request, wanted).naming(request.shown) if coded else None
    if not (plain and (unsaid := [use for use in coded if _is_unnamed(use, plain, coded)])):
        return (), request
    rest = replace(request, unsaid=tuple(unsaid))
    context, goal = _context(rest, wanted), request.obligation.goal
    given = {use.formula: use for use in request.shown}
    updates = (use.conclusion for use in unsaid if use.conclusion.args[0].op == VIEW)
    core = request.entailments.core([*context.known, *context.later, *given], goal) or ()
    stated = [*_stated(context, set(core)), *updates]
    is_loop = any(mentions_iterator(use.conclusion) for use in unsaid)
    if is_loop:
        context = context.knowing({}, stated, wanted=(*wanted, *stated))
        counted = context.knowing({use.formula: use for use in unsaid})
        context = context.with_shorthands(iterator_values(counted, stated))
    said = (_restated(formula, plain, context) for formula in stated)
    claim = conjoin(dict.fromkeys(own for own in said if own and not context.is_evident(own)))
    # The guards of one instance may take others, such as the length of an array.
    laws = [use for use in request.shown if use.is_axiom]
    laws = [*unsaid, *(context.typing(unsaid).needed(laws, claim) or ())]
    premises = context.typing(laws).support(claim, {use.formula: use for use in laws})
    if premises is None:
        return (), request
    why = ("the invariant, once the loop has ended" if is_loop else "what the code does with the array",)
    step = Assert(id="#bridge", kind=Kind.CONTRACT, claim=claim, premises=premises, reason=why)
    inherited = {**request.inherited, **dict.fromkeys(conjuncts(claim), Cited(step.id))}
    # What is left is proved anew without those laws, unless the goal itself reads the array.
    kept = (h for h in request.obligation.hypotheses if not (is_loop and mentions_iterator(h.term)))
    hypotheses = (*kept, Hypothesis(claim, (), None, None, claim))
    after = replace(
        request, obligation=replace(request.obligation, hypotheses=hypotheses), known=len(hypotheses)
    )
    own = {use.quantifier.qid for use in unsaid if not is_array_code(unwrapped(use.conclusion.args[1]))}
    if claim is not TRUE and (found := prove(after, goal, () if is_loop else own)):
        request.entailments.restart(found.symbols)
        rest = replace(request, extract=found)
    elif is_loop:
        return (), request
    return (step,) * (claim is not TRUE), replace(rest, inherited=inherited)


def _context(request: Request, wanted: tuple[Term, ...]) -> Context:
    return first_context(request, hopeful=False).with_names.knowing({}, wanted, wanted=wanted)


def _is_about_code(use: Use, site: Site) -> bool:
    """Whether an instance gives an iterator's length, an update's view, or an element read or written."""
    if not use.is_axiom or use.conclusion.op != "=" or skolems(*use.values):
        return False
    left, right = map(unwrapped, use.conclusion.args)
    if left.op == SEQ_LEN and mentions_iterator(left):
        return not site.iterators
    if left.op == SEQ_INDEX and sense(right) is Sense.APPLY:  # An array's view is a `Seq::new` of its reads.
        body = site.scope().axioms.closure(unwrapped(right.args[0]).op)
        return body is not None and any(map(is_array_code, subterms(body)))
    return is_array_code(unwrapped(left.args[-1]) if left.op == VIEW else right) and left.op in (
        VIEW,
        SEQ_INDEX,
    )


def _is_unnamed(use: Use, context: Context, others: Sequence[Use]) -> bool:
    """Whether what such an instance gives has no name, or its update is only the value of another."""
    left, right = use.conclusion.args
    values = (unwrapped(value) for other in others if other is not use for value in other.values)
    is_inner = left.op == VIEW and any(
        is_array_code(v) and v.op == unwrapped(left.args[-1]).op for v in values
    )
    return is_inner or context.say(right, hopeful=True) is None


def _stated(context: Context, core: set[Term]) -> Iterator[Term]:
    """Yield the conjuncts of the hypotheses in a core, with each contract unfolded."""
    for hypothesis in (h for h in context.setting.hypotheses if not core.isdisjoint(h.parts)):
        contract = context.setting.equations.contract(hypothesis.term)
        for part in conjuncts(contract.conclusion.args[1] if contract else hypothesis.term):
            yield from [implies(conjoin(hypothesis.conditions), part)] * (not part.quantified)


def _restated(formula: Term, plain: Context, context: Context) -> Term | None:
    """Return a formula in names, if it has some only once the array's reads and updates do."""
    inner = formula.args[1] if formula.op == "=>" else formula
    call = unwrapped(inner.args[-1]) if inner.op in ("=", EXT_EQ) else inner
    parts = call.args if sense(call) is Sense.CALL and not is_array_code(call) else [inner]
    if all(
        plain.say(part, shorten=False, hopeful=True)
        for part in (*parts, *inner.args[-2:-1])
        if not is_type_parameter(part)
    ):
        return None
    said = context.say(formula, shorten=False, hopeful=True)
    return None if said is plain.say(formula, shorten=False, hopeful=True) else said
