"""Make one `assert forall` of those that a single step rests on, since to use each takes a fact.

`if c { assert forall|k| A } assert forall|k| B` becomes `assert forall|k| (c ==> A) && B`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lift.chain.steps import (
    Basis,
    Case,
    Chain,
    Choose,
    Cited,
    Forall,
    Kind,
    Premise,
    Split,
    Step,
    mapped,
    new_id,
    renamed,
    same_condition,
    walk,
    without,
)
from lift.lifter.passes.prune import written
from lift.lifter.plan.triggers import sets_itself_off
from lift.smt.terms import Term, conjoin, implies, substitute
from lift.verus.encoding.symbols import skolems
from lift.verus.encoding.types import bound_type


class _Part(NamedTuple):
    step: Forall
    #: The cases around it, the outermost first.
    cases: tuple[Step, ...]


def unite(chain: Chain, _: object) -> Chain:
    steps = list(walk(chain.steps))
    if sum(isinstance(step, Forall) for step in steps) < 2:
        return chain
    citers = (*(step.premises for step in steps), chain.closing or ())
    uniter = _Uniter(Counter(name for premises in citers for name in _cited(premises)))
    united = uniter.block(chain.steps, chain.closing or ())
    return renamed(replace(chain, steps=united), uniter.wholes) if uniter.wholes else chain


class _Uniter:
    def __init__(self, citations: Counter[str]) -> None:
        self.citations = citations
        #: The step that each part has gone into.
        self.wholes: dict[str, str] = {}

    def block(self, steps: Sequence[Step], last: Sequence[Premise]) -> tuple[Step, ...]:
        """`last` has the premises of what the block is there to show."""
        done: tuple[Step, ...] = ()
        for step in steps:
            if step.body:
                step = replace(step, body=self.block(step.body, step.premises))
            done = (*(done if step.body else self.ahead_of(done, step.premises)), step)
        return self.ahead_of(done, last)

    def ahead_of(self, steps: tuple[Step, ...], premises: Sequence[Premise]) -> tuple[Step, ...]:
        cited, earlier = _cited(premises), {step.id: step for step in walk(steps)}
        facts = [s for name in cited if (s := earlier.get(name)) and s.kind in (Kind.FORALL, Kind.WITNESS)]
        parts = [part for part in _parts(steps, ()) if part.step in facts]
        if not 1 < len(parts) == len(facts) or any(self.citations[part.step.id] > 1 for part in parts):
            return steps
        widest = max((part.step for part in parts), key=lambda step: len(step.values))
        if not all(_fits(part.step, widest) for part in parts):
            return steps
        whole = self.whole(parts, widest)
        if sets_itself_off(whole):  # Each part's trigger would then feed the loop of another.
            return steps
        self.wholes |= {part.step.id: whole.id for part in parts}
        return (*without(steps, self.wholes), whole)

    def whole(self, parts: Sequence[_Part], widest: Forall) -> Forall:
        claims, implied, body, premises = list[Term](), list[Term](), list[Step](), list[Premise]()
        conditions = [same for part in parts for same in _conditions(part)]
        for step, cases in parts:
            claim = implies(conjoin(step.guards), step.claim)
            given = step.shown
            moved = mapped(step.body, partial(_assuming, cases))
            own = Case(id=new_id(), claim=conjoin(step.guards), assumed=step.assumed, body=moved)
            inner = Split(id=new_id(), body=(own,))
            for case in cases[::-1]:
                claim, given = implies(case.claim, claim), implies(conjoin(case.assumed), given)
                inner = Split(id=new_id(), body=(replace(case, id=new_id(), body=(inner,)),))
            local = {*step.assumed, *(formula for case in cases for formula in case.assumed)}
            premises += (p for p in step.premises if p.source is not Basis.ASSUMED or p.formula not in local)
            claims.append(claim)
            implied.append(given)
            body.append(inner)
        steps = sorted((part.step for part in parts), key=lambda step: step is not widest)
        return Forall(
            id=new_id(),
            claim=conjoin(claims),
            implied=conjoin(implied),
            premises=tuple(dict.fromkeys(premises)),
            body=tuple(body),
            uses=tuple(dict.fromkeys(use for step in steps for use in step.uses)),
            values=widest.values,
            conditions=tuple(dict.fromkeys(conditions)),
            triggers=tuple(dict.fromkeys(t for step in steps for t in _triggers(step, widest))),
        )


def _assuming(cases: Sequence[Step], step: Step) -> Step:
    """A step that has left some cases knows those that stay in them only under their conditions."""
    conditions = (Premise(formula, Basis.ASSUMED) for case in cases for formula in case.assumed)
    return replace(step, premises=tuple(dict.fromkeys([*step.premises, *conditions]))) if step.cited else step


def _conditions(part: _Part) -> Iterator[Term]:
    """Yield that the conditions of a part, as they are written, are those that it assumes.

    Its cases say so too, but one goes when its last step does.
    """
    step = part.step
    own = [same_condition([case.claim], case.assumed) for case in part.cases]
    own.append(same_condition(step.guards, step.assumed))
    yield from (same for same in (*own, *step.conditions) if same.args[0] is not same.args[1])


def _cited(premises: Iterable[Premise]) -> list[str]:
    return list(dict.fromkeys(p.source.id for p in premises if isinstance(p.source, Cited)))


def _parts(steps: Iterable[Step], cases: tuple[Step, ...]) -> Iterator[_Part]:
    """The `assert forall`s that can leave their cases, as they name no value that is chosen there."""
    for step in steps:
        if step.kind is Kind.CASE:
            yield from _parts(step.body, (*cases, step) if isinstance(step, Case) else cases)
        elif isinstance(step, Forall):
            chosen = {
                value for case in cases for s in case.body if isinstance(s, Choose) for value in s.values
            }
            named = skolems(*(term for inner in (*walk([step]), *cases) for term in written(inner)))
            if chosen.isdisjoint(named):
                yield _Part(step, cases)


def _fits(part: Forall, widest: Forall) -> bool:
    """Whether a part has the widest one's variables, or one variable that can stand for each of them."""
    mine, theirs = (
        [bound_type(quantifier, variable) for variable in quantifier.variables]
        for quantifier in (part.uses[0].quantifier, widest.uses[0].quantifier)
    )
    return bool(part.triggers) and (mine == theirs or (len(mine) == 1 and set(theirs) == set(mine)))


def _triggers(part: Forall, widest: Forall) -> list[tuple[Term, ...]]:
    """A trigger must mention every variable, so `a[i]` becomes `a[i], a[j]`, which one term matches twice."""
    spreads = [{part.values[0]: value} for value in widest.values]
    if len(part.values) == len(widest.values):
        spreads = [dict(zip(part.values, widest.values, strict=True))]
    return [tuple(substitute(t, spread) for spread in spreads for t in terms) for terms in part.triggers]
