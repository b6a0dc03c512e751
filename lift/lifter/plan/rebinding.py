"""Restate Z3's instances at values that a reader would pick.

Z3 binds a variable to any term that happens to be equal to the right one. An instance is valid at any value,
so a change here is kept whenever the goal still follows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product

from lift.chain.uses import Use
from lift.lifter.plan.context import Backing, Context
from lift.lifter.plan.equations import sides
from lift.lifter.plan.iterators import iterator_values
from lift.lifter.plan.shorthands import ensured_values, int_values
from lift.lifter.plan.visibility import is_shorthand
from lift.smt.sorts import COMPARISONS
from lift.smt.terms import (
    Binder,
    Term,
    Variable,
    app,
    conjuncts,
    number,
    outside_binders,
    substitute,
    subterms,
    value_of,
)
from lift.verus.encoding.building import boxed, opened, unboxed
from lift.verus.encoding.library import SEQ_INDEX, SEQ_LEN, VIEW, is_set_view
from lift.verus.encoding.quantifiers import Role, is_about_callable, written_in
from lift.verus.encoding.symbols import BOXED, Sense, sense, skolems, unwrapped


def at_code_terms(context: Context, uses: list[Use], goal: Term, only: Use | None = None) -> list[Use]:
    """A fact about `s.push(y)`, where the code or the goal has `s.push(x)` and `x == y`, is put about `x`."""
    setting = context.setting
    laws = {use: about for use in uses if use.is_axiom and use.role is Role.FACT and (about := _subject(use))}
    if not (laws := {use: about for use, about in laws.items() if only in (None, use)}):
        return uses
    stated = (right for h in (*setting.hypotheses, *setting.later) for _, right in setting.equations.of(h)[0])
    unfolded = (*(right for _, right in setting.shorthands), *(t for t in subterms(goal) if not t.free))
    parts = subterms(*stated, *unfolded, children=outside_binders)
    code = [term for term in parts if sense(term) is Sense.CALL]
    restated: list[Use] = []
    for use in uses:
        pattern = laws.get(use)
        alike = [side for side in code if pattern and side.op == pattern.op]
        given: dict[Term, Term] = dict(zip(use.quantifier.variables, use.values, strict=True))
        subject = pattern and alike and substitute(pattern, given)
        if not (pattern and subject) or any(context.hopeful_namer.equal(subject, side) for side in alike):
            restated.append(use)
            continue
        for side in alike:
            values = given | {
                unwrapped(arg): opened(arg, value) if sense(arg) is Sense.BOX else value
                for arg, value in zip(pattern.args, side.args, strict=True)
                if isinstance(unwrapped(arg), Variable) and sense(arg) is not Sense.UNBOX
            }
            restated.append(replace(use, values=tuple(values[bound] for bound in use.quantifier.variables)))
    if restated == uses:
        return uses
    return _if_enough(context, restated, goal) or uses


def at_numerals(context: Context, uses: list[Use], goal: Term) -> list[Use]:
    """Where the goal `v[i] > 0` fails, Z3 knows `v[i] == 0`, and may say `v[i]` for the code's index 0."""
    claims = (part for f in (goal, *(u.conclusion for u in uses if u.is_witness)) for part in subterms(f))
    pairs = (part.args for part in claims if part.op in (*COMPARISONS, "=") and not part.free)
    sides = [(unwrapped(a), value_of(unwrapped(b))) for pair in pairs for a, b in permutations(pair, 2)]
    for term, bound in dict.fromkeys(sides):
        if bound is not None and sense(term) is Sense.CALL and any(term in int_values(use) for use in uses):
            for numeral in map(number, (bound, bound - 1, bound + 1)):
                same = {term: boxed(numeral, "Int") if context.sorts.of(term) == BOXED else numeral}
                restated = [use if use.is_witness else _unboxing(_rebound(use, same)) for use in uses]
                if needed := _if_enough(context, restated, goal):
                    uses = needed
                    break
    return uses


def at_known_indices(context: Context, uses: list[Use], goal: Term) -> list[Use]:
    """Where `v[j] == 0` follows, Z3 may say `v[j]` for the index 0, even inside `i + 0`."""
    indices = subterms(*(value for use in uses if not use.is_witness for value in int_values(use)))
    reads = [term for term in indices if term.op == SEQ_INDEX and not skolems(term)]
    for read, numeral in product(reads, (number(0), number(1))):
        same = {read: boxed(numeral, "Int")}
        known = [*context.known, *(use.formula for use in uses if not use.is_witness)]
        if context.setting.entailments.entails(known, app("=", unboxed(read, "Int"), numeral)):
            restated = [use if use.is_witness else _unboxing(_rebound(use, same)) for use in uses]
            uses = _if_enough(context, restated, goal) or uses
    return uses


def _unboxing(use: Use) -> Use:
    """The use with each numeral in one box at most."""
    numerals = (t for t in subterms(*use.values) if t.args and value_of(unwrapped(t)) is not None)
    boxes = (t for t in numerals if sense(t) in (Sense.BOX, Sense.UNBOX))
    return _rebound(
        use, {t: boxed(unwrapped(t), "Int") if sense(t) is Sense.BOX else unwrapped(t) for t in boxes}
    )


def at_goal_calls(context: Context, uses: list[Use], goal: Term) -> list[Use]:
    """Z3 may unfold `f(v[j])`, for a `j` from an `exists`, where the goal has the equal `f(x)`."""
    for use in [use for use in uses if use.role is Role.DEFINITION and skolems(*use.values)]:
        calls = (term for term in subterms(goal) if use.head and term.op == use.head.op and not term.free)
        for moved in (_at_call(use, call) for call in calls if use in uses):
            uses = _if_enough(context, [moved if other is use else other for other in uses], goal) or uses
    return uses


def _at_call(definition: Use, call: Term) -> Use:
    arguments = dict(zip(definition.quantifier.patterns[0][0].args, call.args, strict=False))
    values = zip(definition.quantifier.variables, definition.values, strict=True)
    return replace(definition, values=tuple(arguments.get(bound, value) for bound, value in values))


def at_code_choices(context: Context, uses: list[Use], goal: Term) -> list[Use]:
    """Z3 may know what `let n = choose|k| ...` picks as the same choice in other words, which has no name."""
    if not (choices := [use for use in uses if use.chosen]):
        return uses
    stated = (right for h in context.active for _, right in context.setting.equations.of(h)[0])
    code = [term for term in subterms(*stated) if sense(term) is Sense.CHOOSE and not term.free]
    for use in choices:
        assert use.chosen is not None
        twins = [term for term in code if term.op == use.chosen.op]
        for twin in twins if use in uses and use.chosen not in twins else ():
            if (restated := _at_choice(uses, use, twin)) and (needed := _if_enough(context, restated, goal)):
                uses = needed
                break
    return uses


def _at_choice(uses: Sequence[Use], choice: Use, twin: Term) -> list[Use]:
    assert choice.chosen is not None
    same = {choice.chosen: twin}
    return [
        replace(use, values=twin.args) if use is choice else use if use.is_witness else _rebound(use, same)
        for use in uses
    ]


def _if_enough(context: Context, restated: list[Use], goal: Term) -> list[Use] | None:
    return context.typing(restated).needed(restated, goal)


def _subject(use: Use) -> Term | None:
    """The `s.push(a)` of a trigger `s.push(a).len()`."""
    inner = (unwrapped(arg) for trigger in use.quantifier.patterns[:1] for arg in trigger[0].args)
    inner = (unwrapped(term.args[-1]) if is_set_view(term) else term for term in inner)
    return next((t for t in inner if sense(t) is Sense.CALL and t.op not in (VIEW, SEQ_INDEX, SEQ_LEN)), None)


def through_contracts(context: Context, uses: list[Use], goal: Term) -> list[Use]:
    """What a call such as `v.clone()` ensures is in its contract, and again in an axiom about the function
    as a value. An instance of the first takes one fact, and one of the second takes two."""
    setting = context.setting
    inner = [use for use in uses if isinstance(use.source, Use) and is_about_callable(use.source.quantifier)]
    calls = (setting.equations.contract(h.term) for h in (*setting.hypotheses, *setting.later) if inner)
    twins = [
        replace(use, quantifier=part, source=contract)
        for contract in filter(None, calls)
        for part in conjuncts(contract.conclusion.args[1])
        for use in inner
        if isinstance(part, Binder) and part.variables == use.quantifier.variables
        if written_in(part.qid) == written_in(use.quantifier.qid)
    ]
    return (twins and _if_enough(context, [*twins, *(use for use in uses if use not in inner)], goal)) or uses


def with_named_skolems(context: Context, uses: list[Use], goal: Term) -> list[Use]:
    """Z3 may reach a witness `sk(a)` by the name `sk(b)`, where `a == b`. Only the first will get a name."""
    witnesses = [use for use in uses if use.is_witness]
    for first, second in combinations(witnesses, 2):
        if first.values[0].op == second.values[0].op and first in uses and second in uses:
            same = dict(zip(second.values, first.values, strict=True))
            fewer = [use if use.is_witness else _rebound(use, same) for use in uses if use is not second]
            uses = context.needed(fewer, goal) or uses
    named = [term for use in uses if use.is_witness for term in use.values]
    renamed: list[Use] = []
    kept: list[Use] = []
    for use in uses:
        terms = subterms(*use.values, children=lambda term: () if term in named else term.args)
        strays = [term for term in terms if term not in named and term.args and sense(term) is Sense.SKOLEM]
        for stray in strays[-1:]:
            for twin in (term for term in named if term.op == stray.op):
                renamed.append(_rebound(use, {stray: twin}))
        (kept if strays else renamed).append(use)
    if len(renamed) + len(kept) == len(uses):
        return uses
    context = context.typing(renamed)
    return context.needed(renamed, goal) or context.needed([*renamed, *kept], goal) or uses


def without_detours(context: Context, uses: list[Use], goal: Term) -> list[Use]:
    """Z3 may take an index `j` from an `exists`, show that `j == i`, and then say `j` where `i` would do."""
    for witness in (use for use in uses if use.is_witness and use.source and len(use.values) == 1):
        (value,), others = witness.values, [use for use in uses if use is not witness]
        is_used = any(use.is_axiom and value in subterms(*use.values) for use in others)
        has_dependent = any(use.is_witness and value in skolems(use.quantifier) for use in others)
        if witness not in uses or not is_used or has_dependent:
            continue
        near = (term for use in others if value in subterms(*use.values) for term in use.values)
        integers = (t for t in near if not skolems(t) and context.sorts.of(unwrapped(t)) == "Int")
        for rival in (t for t in dict.fromkeys(integers) if context.sorts.of(t) == context.sorts.of(value)):
            fewer = [use if use.is_witness else _rebound(use, {value: rival}) for use in others]
            if (needed := _if_enough(context, fewer, goal)) is not None:
                uses = needed
                break
    return uses


def _rebound(use: Use, values: Mapping[Term, Term]) -> Use:
    return replace(use, values=tuple(substitute(value, values) for value in use.values))


def moved_ahead(context: Context, uses: Sequence[Use], *, hopeful: bool) -> tuple[Context, list[Use]]:
    """Restate uses about values that do not exist yet where the steps go, such as a nested call's result.

    Any instance is valid, and the new one is equal to the old by the time the obligation is reached.
    """
    setting, everywhere = context.setting, context.naming(uses)
    counters = list(iterator_values(context, setting.wanted, ahead=True)) if setting.later else []
    counters += ensured_values(context, setting.wanted, ahead=True) if setting.later else ()
    ahead = (
        everywhere.hopeful_namer
        if hopeful
        else setting.namer([*context.active, *setting.later], everywhere.bound, *counters)
    )

    def earlier(term: Term) -> Term:
        return term if everywhere.namer.name(term, shorten=False) else ahead.name(term, shorten=False) or term

    def move(term: Term) -> Term:
        if not term.quantified and any(sense(part) is Sense.CAST for part in subterms(term)):
            return ahead.name(term) or term  # past its overflow check, `(i - 1) as usize` is `i - 1`
        return earlier(term)

    # A witness `sk(a)` is that of its quantifier at `a`, so the two move together.
    follow = {v: new for v in everywhere.bound if (new := app(v.op, *map(earlier, v.args))) is not v}
    moved = []
    for use in uses:
        quantifier = use.quantifier if use.is_axiom else substitute(move(use.quantifier), follow)
        assert isinstance(quantifier, Binder)
        values = tuple(map(move, use.values))
        moved.append(_rebound(replace(use, quantifier=quantifier, values=values), follow))
    tacit = [source for source in setting.background.values() if isinstance(source, Use) and source.is_axiom]
    laws: dict[Term, Backing] = {
        use.formula: use for use in [_rebound(use, follow) for use in tacit if follow]
    }
    shorthands = (use for use in tacit if use.role is Role.DEFINITION and is_shorthand(use))
    again = [
        at
        for use in shorthands
        if (at := replace(use, values=tuple(map(earlier, use.values)))).values != use.values
    ]
    wanted = (*setting.wanted, *(term for use in moved for term in (*use.values, use.clause)))
    context = context.knowing(laws | {use.formula: use for use in again}, wanted, wanted=wanted)
    return context.typing(again).with_shorthands(map(sides, again)), moved
