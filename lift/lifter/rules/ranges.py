"""How a `for` loop counts through a range.

vstd builds a range's elements with `Seq::new`. Where it says no more about them, the loop's length and its
variable each take one fact, and an obligation that needs a further one would be a leap.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lift.chain.steps import Assert, Cited, Kind, Step
from lift.chain.uses import Use
from lift.lifter.bind.reading import readable
from lift.lifter.plan.context import Context
from lift.lifter.plan.iterators import simple_equal
from lift.lifter.plan.start import Request, first_context
from lift.lifter.rules.facts import supported
from lift.smt.terms import Term, app, number, rebuild, subterms
from lift.verus.encoding import ranges
from lift.verus.encoding.building import boxed, unboxed
from lift.verus.encoding.library import SEQ_LEN
from lift.verus.encoding.quantifiers import is_fact
from lift.verus.encoding.symbols import unwrapped


def counting(request: Request) -> tuple[tuple[Step, ...], Request]:
    """The steps that open a chain, and what is left to plan after them."""
    own = [use for use in request.extract.uses if use.counts_a_range]
    if not own or not request.site.place or ranges.are_described(request.entailments.sorts):
        return (), request
    goal, context = request.obligation.goal, first_context(_without(request, own), hopeful=False)
    needed = context.needed([*request.shown, *own], goal)
    if needed is None:
        return (), request
    spare, steps = [use for use in own if use not in needed], list[Step]()
    if len({use.quantifier.qid for use in needed if is_fact(use.quantifier.qid) and not use.is_witness}) > 1:
        for use in sorted(filter(needed.__contains__, own), key=lambda use: len(use.values)):
            rest = [*context.known, *context.later, *(other.formula for other in needed if other is not use)]
            for claim in _guesses(context, use):
                step = Assert(id=f"#range{len(steps)}", kind=Kind.FACT, claim=claim, uses=(use,))
                if request.entailments.entails([*rest, claim], goal) and (move := supported(context, step)):
                    steps, context = [*steps, *move.steps], context.after(move.steps)
                    needed.remove(use)
                    spare.append(use)
                    break
    known = {**request.inherited, **{step.claim: Cited(step.id) for step in steps}}
    return tuple(steps), replace(_without(request, spare), inherited=known)


def _without(request: Request, uses: Sequence[Use]) -> Request:
    kept = [use for use in request.extract.uses if use not in uses]
    return replace(request, extract=replace(request.extract, uses=kept))


def _guesses(context: Context, use: Use) -> Iterator[Term]:
    """`iter.seq().len() == end - start` for the length, and `i == start + iter.index@` for an element."""
    subject, known = use.triggers[0][0], list(subterms(*context.known))
    iterators = [(app(symbol), context.sorts.of(app(symbol))) for symbol in context.setting.site.iterators]
    claims: list[Term] = []
    for built in filter(ranges.is_range, known[::-1]):
        start, end = (_named(context, bound) for bound in built.args)
        if start and subject.op != SEQ_LEN and (element := simple_equal(context, subject)):
            for count in (ranges.count_of(iterator, known) for iterator, _ in iterators):
                claims += [app("=", unwrapped(element), _offset("+", count, start))] if count else []
        elif start and end and subject.op == SEQ_LEN:
            whole = rebuild(built, [boxed(start, "Int"), boxed(end, "Int")])
            holders = (boxed(*pair) for pair in (*iterators, (whole, context.sorts.of(whole))))
            lengths = [rebuild(subject, [*subject.args[:-1], e]) for e in ranges.elements(holders, known)]
            size = _offset("-", end, start)
            sizes = size, app("ite", app("<=", start, end), size, number(0))
            claims += [app("=", length, size) for length in lengths for size in sizes]
    return (claim for claim in dict.fromkeys(claims) if readable(claim, context.scope))


def _named(context: Context, bound: Term) -> Term | None:
    found = context.say(bound) or simple_equal(context, bound)
    return found and (
        unboxed(found, "Int") if context.sorts.of(unwrapped(found)) != "Int" else unwrapped(found)
    )


def _offset(sign: str, value: Term, start: Term) -> Term:
    return value if start is number(0) else app(sign, value, start)
