"""State a goal that has several quantifiers as one `forall`, since to use each would take a fact.

`(exists|i| A) ==> forall|k| B` becomes `forall|i, k| A ==> B`, and `(forall|i| A) && (forall|k| B)` becomes
`forall|k| A && B`.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import product

from lift.chain.uses import Use
from lift.lifter.plan.context import Context
from lift.lifter.plan.rebinding import moved_ahead
from lift.lifter.plan.start import Request
from lift.smt.terms import (
    PATTERN,
    Binder,
    Term,
    Variable,
    app,
    binder,
    conjoin,
    implies,
    negate,
    substitute,
    variable,
)
from lift.verus.encoding.building import OWN_QID
from lift.verus.encoding.symbols import skolems
from lift.verus.encoding.types import bound_type, typing
from lift.verus.types import Type

_CONNECTIVES = ("and", "or", "not", "=>")
#: How many variables of each type and sort are in use.
_Taken = Counter[tuple[Type, str]]
#: The witnesses that stand together in one way for the goal to fail.
_Way = tuple[Use, ...]


class _NotFlat(Exception):
    """One of the goal's quantifiers has to be instantiated, or stands where it cannot move out."""


def flattened(request: Request, context: Context, *, whole: bool) -> tuple[Context, list[Use]]:
    """The instances of such a statement that give the goal, and then the goal's witnesses.

    Unless it is `whole`, it leaves out the conjuncts in which no quantifier has a part.
    """
    needed = context.needed(request.shown, request.obligation.goal) or ()
    around = (use.source.unfolding for use in needed if use.is_witness and isinstance(use.source, Use))
    bodies = {head.op: body for head, body in filter(None, around)}
    flat = _Flattener({use.quantifier: use for use in request.extract.uses if use.is_witness}, bodies, whole)
    try:
        matrix, ways, _ = flat.matrix(request.obligation.goal, True, Counter())
        values = [flat.values(way) for way in ways if way]
    except _NotFlat:
        return context, []
    witnesses = list(dict.fromkeys(use for way in ways for use in way))
    if len(witnesses) < 2:
        return context, []
    patterns = (app(PATTERN, *(t for use in way for t in use.triggers[0])) for way in ways if way)
    typed = conjoin(substitute(guard, flat.variables) for guard in flat.typings)
    args = dict.fromkeys(substitute(part, flat.variables) for part in (implies(typed, matrix), *patterns))
    statement = binder("forall", list(flat.slots.values()), list(args), OWN_QID)
    instances = [Use(statement, at, None) for at in values]
    wanted = tuple(use.clause for use in instances)
    after, instances = moved_ahead(
        context.with_names.knowing({}, wanted, wanted=wanted).naming(witnesses), instances, hopeful=False
    )
    return after.changed(witnesses=()), [*instances, *witnesses]


@dataclass
class _Flattener:
    witnesses: dict[Binder, Use]
    #: Those of the predicates whose quantifiers the proof opens, by their symbols.
    bodies: dict[str, Term]
    whole: bool
    #: The variables by their type, sort and number, and the one that stands for each Skolem term.
    slots: dict[tuple[Type, str, int], Variable] = field(default_factory=dict)
    variables: dict[Term, Term] = field(default_factory=dict)
    typings: list[Term] = field(default_factory=list)

    def matrix(self, term: Term, positive: bool, taken: _Taken) -> tuple[Term, list[_Way], _Taken]:
        """A formula at its witnesses, the ways in which it fails, and the variables in use after it."""
        if positive and term.op in self.bodies:
            return self.matrix(self.bodies.pop(term.op), positive, taken)
        if not (term.quantified or term.op in _CONNECTIVES):
            return term, [()], taken
        if isinstance(term, Binder):
            return self._opened(term, positive, taken)
        if term.op not in _CONNECTIVES:
            raise _NotFlat
        # Only one of its parts has to fail, so they can share their variables.
        shares = (term.op == "and") == positive
        args, ways, after = list[Term](), list[list[_Way]](), taken
        for index, arg in enumerate(term.args):
            sign = positive != (index == 0 and term.op in ("not", "=>"))
            part, its_ways, used = self.matrix(arg, sign, taken if shares else after)
            args, ways, after = [*args, part], [*ways, its_ways], after | used
        joined = (way for own in ways for way in own) if shares else (sum(p, ()) for p in product(*ways))
        if term.op == "and" and positive and not self.whole and any(map(any, ways)):
            return conjoin(filter(skolems, args)), list(dict.fromkeys(joined)), after
        return app(term.op, *args), list(dict.fromkeys(joined)), after

    def _opened(self, quantifier: Binder, positive: bool, taken: _Taken) -> tuple[Term, list[_Way], _Taken]:
        use, taken = self.witnesses.get(quantifier), taken.copy()
        if use is None or not use.triggers or positive != (quantifier.op == "forall"):
            raise _NotFlat
        for bound, value in zip(quantifier.variables, use.values, strict=True):
            kind = bound_type(quantifier, bound), bound.sort
            is_free = all(bound.op != other.op for other in self.slots.values())
            fresh = bound if is_free else variable(f"own%{len(self.slots)}$", bound.sort)
            self.variables[value] = self.slots.setdefault((*kind, taken[kind]), fresh)
            taken[kind] += 1
        typings = [guard for guard in use.guards if (typed := typing(guard)) and typed[0] in use.values]
        self.typings += typings
        guards = [guard for guard in use.guards if guard not in typings]
        body = (
            implies(conjoin(guards), use.conclusion)
            if positive
            else conjoin([*guards, negate(use.conclusion)])
        )
        inner, ways, taken = self.matrix(body, positive, taken)
        return inner, [(use, *way) for way in ways], taken

    def values(self, way: _Way) -> tuple[Term, ...]:
        """A variable that has no part in it takes the value of the first of its type."""
        own = {self.variables[value]: value for use in way for value in use.values}
        found = [
            own.get(v) or own.get(self.slots[type_, sort, 0]) for (type_, sort, _), v in self.slots.items()
        ]
        if None in found:
            raise _NotFlat
        return tuple(filter(None, found))
