"""How a `for` loop counts through a range.

vstd builds a range's elements with `Seq::new`. Where it says no more about them, the loop's length and its
variable each take one fact, and an obligation that needs a further one would be a leap.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

from lift.chain.steps import Assert, Cited, Kind, Step
from lift.chain.uses import Use
from lift.lifter.bind.reading import readable
from lift.lifter.plan.context import Context
from lift.lifter.plan.extract import Extract
from lift.lifter.plan.iterators import simple_equal
from lift.lifter.plan.start import Request, first_context
from lift.lifter.plan.visibility import is_shown
from lift.lifter.rules.facts import supported
from lift.smt.terms import Term, app, number, rebuild, subterms
from lift.verus.encoding import ranges
from lift.verus.encoding.building import boxed, unboxed
from lift.verus.encoding.library import SEQ_LEN
from lift.verus.encoding.quantifiers import is_fact
from lift.verus.encoding.symbols import skolems, unwrapped


def counting(request: Request, prove: Callable[[Term], Extract | None]) -> tuple[tuple[Step, ...], Request]:
    """The steps that open a chain, and what is left to plan after them. `prove` finds a claim's own proof."""
    own = [use for use in request.extract.uses if use.counts_a_range]
    if not own or not request.site.place or ranges.are_described(request.entailments.sorts):
        return (), request
    rest, steps, goal = _with(request, own, []), list[Step](), request.obligation.goal

    def still_needed() -> list[Use] | None:
        return first_context(rest, hopeful=False).needed([*request.shown, *own], goal)

    needed = still_needed() or []
    facts = {use.quantifier.qid for use in needed if is_fact(use.quantifier.qid) and not use.is_witness}
    for use in sorted(filter(needed.__contains__, own), key=_is_length, reverse=True) * (len(facts) > 1):
        context = first_context(rest, hopeful=False)
        for claim in sorted(_guesses(context, use), key=context.holds, reverse=True):
            # The obligation's proof goes by the fact, and may lack what ties the claim to that.
            if found := prove(claim):
                plain = (u for u in found.uses if not (is_fact(u.quantifier.qid) or skolems(u.formula)))
                rest = _with(rest, [], list(filterfalse(is_shown, plain)), found.axioms)
            if context.holds(claim):  # An earlier step says it, though perhaps of another loop.
                if use not in (still_needed() or ()):
                    break
                continue
            step = Assert(id=f"#range{len(steps)}", kind=Kind.FACT, claim=claim, uses=(use,))
            if move := supported(first_context(rest, hopeful=False), step):
                steps += move.steps
                rest = replace(rest, inherited={**rest.inherited, claim: Cited(step.id)})
                break
    left = still_needed()
    return tuple(steps), _with(rest, [], [use for use in own if left is None or use in left])


def _with(
    request: Request, fewer: Sequence[Use], more: Sequence[Use], axioms: Sequence[Term] = ()
) -> Request:
    found = request.extract
    uses = [*(use for use in found.uses if use not in fewer), *more]
    return replace(request, extract=replace(found, uses=uses, axioms=[*found.axioms, *axioms]))


def _is_length(use: Use) -> bool:
    return use.triggers[0][0].op == SEQ_LEN


def _guesses(context: Context, use: Use) -> Iterator[Term]:
    """`iter.seq().len() == end - start` for the length, and `i == start + iter.index@` for an element."""
    subject, known = use.triggers[0][0], list(subterms(*context.known))
    iterators = [(app(symbol), context.sorts.of(app(symbol))) for symbol in context.setting.site.iterators]
    claims: list[Term] = []
    for built in filter(ranges.is_range, known[::-1]):
        start, end = (_named(context, bound) for bound in built.args)
        if start and not _is_length(use) and (element := _value_of(context, subject)):
            for count in (ranges.count_of(iterator, known) for iterator, _ in iterators):
                claims += [app("=", unwrapped(element), _offset("+", count, start))] if count else []
        elif start and end and _is_length(use):
            whole = rebuild(built, [boxed(start, "Int"), boxed(end, "Int")])
            holders = (boxed(*pair) for pair in (*iterators, (whole, context.sorts.of(whole))))
            lengths = [rebuild(subject, [*subject.args[:-1], e]) for e in ranges.elements(holders, known)]
            size = _offset("-", end, start)
            sizes = size, app("ite", app("<=", start, end), size, number(0))
            claims += [app("=", length, size) for length in lengths for size in sizes]
    return (claim for claim in dict.fromkeys(claims) if readable(claim, context.scope))


def _value_of(context: Context, element: Term) -> Term | None:
    """A proof may relate the loop's variable to the boxed element, or only to the integer in it."""
    return simple_equal(context, element) or simple_equal(context, unboxed(element, "Int"))


def _named(context: Context, bound: Term) -> Term | None:
    found = context.say(bound) or simple_equal(context, bound)
    return found and (
        unboxed(found, "Int") if context.sorts.of(unwrapped(found)) != "Int" else unwrapped(found)
    )


def _offset(sign: str, value: Term, start: Term) -> Term:
    return value if start is number(0) else app(sign, value, start)
