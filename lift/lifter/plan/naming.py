"""Find the shortest way to write a term with the names that exist at a place.

The equations go into a congruence closure, and each class takes its cheapest member that can be written.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import count

from lift.lifter.plan.equations import Equation
from lift.smt.sorts import COMPARISONS, CONNECTIVES, Sorts
from lift.smt.terms import PATTERN, Binder, Term, Variable, fold, rebuild, subterms
from lift.verus.encoding.symbols import EXT_EQ, TYPE_SORTS, unwrapped

Named = tuple[float, Term]


class Namer:
    def __init__(
        self,
        equations: Iterable[Equation],
        stated: Sequence[Equation],
        cost: Callable[[Term], float | None],
        sorts: Sorts,
        bound: Iterable[Term],
    ) -> None:
        """`equations` define things. Those that the author `stated` only let `f(a)` stand for `f(b)`: to
        write `a` for `b` itself would hide that a step uses them."""
        self._cost = cost
        self._sorts = sorts
        self._bound = frozenset(bound)
        self._type_symbols: dict[str, bool] = {}
        self._equations = list(dict.fromkeys(equations))
        self._stated = stated
        self._best: dict[Term, Named | None] = {}
        self._names: dict[tuple[bool, frozenset[Term]], dict[Term, Named | None]] = {}

    @cached_property
    def _graph(self) -> "_Closure":
        return _Closure(self._equations, self._children)

    @cached_property
    def _wider(self) -> "_Closure":
        return _Closure([*self._equations, *self._stated], self._children) if self._stated else self._graph

    def name(self, term: Term, *, shorten: bool = True, keep: Collection[Term] = ()) -> Term | None:
        """An equal term that can be written. Without `shorten`, parts that already can are left alone.

        The applications in `keep` stay applications of their function.
        """

        def combine(part: Term, below: list[Named | None]) -> Named | None:
            own = self._assemble(part, below)
            may_change = shorten and self._may_shorten(part) and unwrapped(part) not in keep
            if part.free or (own and not may_change):
                return own
            roots = (self._graph.class_of(twin) for twin in (part, *self._wider.twins(part)))
            options = (own, *(self._cheapest(root) for root in roots if root))
            return _shortest(options) or self._as_stated(part)

        found = fold(term, combine, self._names.setdefault((shorten, frozenset(keep)), {}), self._inside)
        return found[1] if found else None

    def _as_stated(self, term: Term) -> Named | None:
        """Sooner than have no name, a term takes that of one which the author has equated with it."""
        members = self._wider.members.get(self._wider.class_of(term) or term, ()) if self._stated else ()
        roots = ((other, self._graph.class_of(other)) for _, other in members)
        return _shortest(self._cheapest(root) if root else self._assemble(other, ()) for other, root in roots)

    def equal(self, left: Term, right: Term) -> bool:
        root = self._wider.class_of(left)
        return root is not None and root is self._wider.class_of(right)

    def occurs(self, term: Term) -> bool:
        """Whether the equations mention a term, or an equal one."""
        return self._graph.class_of(term) is not None

    def _may_shorten(self, term: Term) -> bool:
        return bool(unwrapped(term).args or not unwrapped(term).op.isdecimal()) and not (
            term.op in CONNECTIVES or term.op in COMPARISONS or term.op in ("true", "false", EXT_EQ)
        )

    def _children(self, term: Term) -> Sequence[Term]:
        return () if term in self._bound or isinstance(term, Binder) else term.args

    def _inside(self, term: Term) -> Sequence[Term]:
        return () if term in self._bound or self._is_type(term) else term.args

    def _is_type(self, term: Term) -> bool:
        if term.op not in self._type_symbols:
            self._type_symbols[term.op] = term.op != "ite" and self._sorts.of(term) in TYPE_SORTS
        return self._type_symbols[term.op]

    def _assemble(self, term: Term, below: Sequence[Named | None]) -> Named | None:
        if term in self._bound or isinstance(term, Variable):
            return 1.0, term
        if self._is_type(term):
            return 0.0, term
        cost = 0.0 if isinstance(term, Binder) or term.op == PATTERN else self._cost(term)
        if cost is None or len(below) < len(term.args):
            return None
        args = []
        for part in below:
            if part is None:
                return None
            cost += part[0]
            args.append(part[1])
        return cost, rebuild(term, args)

    def _cheapest(self, start: Term) -> Named | None:
        """The best spelling of a class. Only the classes that its members are made of are looked at."""
        best, graph = self._best, self._graph
        if start not in best:
            classes, members = [start], []
            best[start] = None
            for root in classes:
                for index, term in graph.members[root]:
                    below = [graph.roots[arg] for arg in self._inside(term) if not isinstance(term, Binder)]
                    members.append((index, term, root, below))
                    for other in below:
                        if other not in best:
                            best[other] = None
                            classes.append(other)
            members.sort()
            tried: dict[Term, list[Named | None]] = {}
            changed = True
            while changed:
                changed = False
                for _, term, root, below in members:
                    parts = [best[arg] for arg in below]
                    if tried.get(term) != parts:
                        tried[term], found, known = parts, self._assemble(term, parts), best[root]
                        if found and (known is None or found[0] < known[0]):
                            best[root], changed = found, True
        return best[start]


def _shortest(options: Iterable[Named | None]) -> Named | None:
    return min(filter(None, options), key=lambda named: named[0], default=None)


class _Closure:
    """The classes of terms that some equations make equal."""

    def __init__(self, equations: Sequence[Equation], children: Callable[[Term], Sequence[Term]]) -> None:
        self._children = children
        self._classes: dict[Term, Term | None] = {}
        terms = list(subterms(*(side for pair in equations for side in pair), children=children))
        #: The term that stands for each one's class, and the numbered members of each class.
        self.roots = roots = {term: term for term in terms}
        self.members = {term: [(index, term)] for index, term in enumerate(terms)}
        applications = [term for term in terms if term.args and children(term)]
        self._numbers = dict(zip(applications, count()))
        #: By their function and their arguments' classes. A key with a class that is gone is never asked for.
        self._applications: dict[tuple[object, ...], list[Term]] = {}
        self._merge(equations)
        touched = applications
        while touched:
            pending = []
            for term in touched:
                twins = self._applications.setdefault((term.op, *map(roots.__getitem__, term.args)), [])
                twins.append(term)
                if roots[twins[0]] is not roots[term]:
                    pending.append((term, twins[0]))
            is_still = self._merge(pending).isdisjoint
            touched = [term for term in applications if not is_still(term.args)] if pending else []

    def _merge(self, equations: Iterable[Equation]) -> set[Term]:
        """Gives the terms that another now stands for."""
        roots, members, moved = self.roots, self.members, set()
        for left, right in equations:
            if (left := roots[left]) is not (right := roots[right]):
                if len(members[left]) > len(members[right]):
                    left, right = right, left
                for _, term in members[left]:
                    roots[term] = right
                    moved.add(term)
                members[right] += members.pop(left)
        return moved

    def twins(self, term: Term) -> list[Term]:
        """The applications of the same function to equal arguments."""
        found = self._applications.get((term.op, *map(self.class_of, self._children(term))), [])
        return sorted(found, key=self._numbers.__getitem__)

    def class_of(self, term: Term) -> Term | None:
        def combine(part: Term, below: list[Term | None]) -> Term | None:
            twins = [part] if part in self.roots else self._applications.get((part.op, *below))
            return self.roots[twins[0]] if twins else None

        return self.roots.get(term) or fold(term, combine, self._classes, self._children)
