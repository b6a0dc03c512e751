"""Take a query's formula apart into obligations, each with the assumptions on the way to it.

Verus writes a weakest precondition: `assume A; rest` is `A => rest`, an assertion is `label => goal`, and
branches that merge are `(branches, each ending in L) or (not L and rest)`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lift.kernel.symbols import BREAK_LABEL, LABEL, SWITCH_LABEL
from lift.smt.terms import Term, conjoin, disjoin, implies, negate


@dataclass(frozen=True, eq=False)
class Assumption:
    term: Term
    #: Its number among the formula's assumptions; -1 for a summary of several.
    index: int
    #: The conditions of the merged branches in which it was made, outermost first.
    conditions: tuple[Term, ...] = ()

    @property
    def formula(self) -> Term:
        return implies(conjoin(self.conditions), self.term)


@dataclass(frozen=True, eq=False)
class Goal:
    label: str
    term: Term
    path: tuple[Assumption, ...]


@dataclass
class Paths:
    assumed: list[Term] = field(default_factory=list)
    goals: list[Goal] = field(default_factory=list)


def paths(formula: Term) -> Paths:
    found = Paths()
    _walk(formula, [], found, {})
    return found


def is_join(term: Term) -> bool:
    return term.op.startswith((SWITCH_LABEL, BREAK_LABEL))


def after_join(term: Term) -> tuple[Term, Term | None] | None:
    """The label and the rest of `not L and rest`."""
    head, *rest = term.args if term.op == "and" else (term,)
    if head.op == "not" and is_join(head.args[0]):
        return head.args[0], conjoin(rest) if rest else None
    return None


def _walk(
    formula: Term | None, path: list[Assumption], found: Paths, arrivals: dict[Term, list[list[Assumption]]]
) -> None:
    """Follow a sequence of statements in a loop; only nested blocks recur."""
    path = list(path)
    while formula is not None:
        term, formula = formula, None
        if is_join(term):
            arrivals.setdefault(term, []).append(path)
        elif term.op == "=>" and term.args[0].op.startswith(LABEL):
            found.goals.append(Goal(term.args[0].op, term.args[1], tuple(path)))
        elif term.op == "=>":
            path.append(Assumption(term.args[0], len(found.assumed)))
            found.assumed.append(term.args[0])
            formula = term.args[1]
        elif term.op == "and":
            for part in term.args[:-1]:
                _walk(part, path, found, arrivals)
            formula = term.args[-1]
        elif term.op == "or" and len(term.args) == 2:
            for branches, rest in (term.args, term.args[::-1]):
                if join := after_join(rest):
                    _walk(branches, path, found, arrivals)
                    path += _merge([way[len(path) :] for way in arrivals.pop(join[0], [])])
                    formula = join[1]
                    break


def _merge(ways: Sequence[Sequence[Assumption]]) -> list[Assumption]:
    """What is known once one of several ways has been taken."""
    if len(ways) == 1:
        return list(ways[0])
    shared = 0
    while ways and all(shared < len(way) and way[shared] is ways[0][shared] for way in ways):
        shared += 1
    common = list(ways[0][:shared]) if ways else []
    rests = [way[shared:] for way in ways]
    if not all(rests):
        return common
    groups: dict[Assumption, list[Sequence[Assumption]]] = {}
    for rest in rests:
        groups.setdefault(rest[0], []).append(rest[1:])
    heads = [head.formula for head in groups]
    if len(heads) == 2 and (heads[0] is negate(heads[1]) or heads[1] is negate(heads[0])):
        return common + [
            Assumption(inner.term, inner.index, (head.formula, *inner.conditions))
            for head, group in groups.items()
            for inner in _merge(group)
        ]
    return [*common, Assumption(disjoin(conjoin(a.formula for a in rest) for rest in rests), -1)]
