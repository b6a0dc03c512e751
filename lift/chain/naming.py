"""Find the shortest way to write a term with the names that exist at a place.

The equations go into a congruence closure, and each class takes its cheapest member that can be written.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Protocol

from lift.chain.equations import Equation
from lift.smt.sorts import COMPARISONS, CONNECTIVES, Sorts
from lift.smt.terms import PATTERN, Binder, Term, Variable, fold, outside_binders, rebuild, subterms
from lift.verus.encoding import unwrapped

Named = tuple[float, Term]


class Vocabulary(Protocol):
    """What can be written at a place."""

    def cost(self, term: Term) -> float | None:
        """The price of a term's own constant or operator; None if it cannot be written."""

    def offer_flag(self, condition: Term) -> bool:
        """Make a branch's condition writable by recording it in a ghost variable, if that can be done."""

    def can_say(self, term: Term, bound: Mapping[Term, tuple[Binder, Variable]]) -> bool:
        """Whether a whole term can be written, given the Skolem terms that have a name."""


class Namer:
    def __init__(
        self,
        equations: Iterable[Equation],
        stated: Sequence[Equation],
        vocabulary: Vocabulary,
        sorts: Sorts,
        bound: Iterable[Term],
    ) -> None:
        """`equations` define things. Those that the author `stated` only let `f(a)` stand for `f(b)`: to
        write `a` for `b` itself would hide that a step uses them."""
        self._vocabulary = vocabulary
        self._sorts = sorts
        self._bound = frozenset(bound)
        self._type_symbols: dict[str, bool] = {}
        pairs = list(dict.fromkeys(equations))
        self._graph = _Closure(pairs, self._children)
        self._wider = _Closure([*pairs, *stated], self._children) if stated else self._graph
        self._best = self._cheapest()
        self._names: dict[bool, dict[Term, Named | None]] = {True: {}, False: {}}

    def name(self, term: Term, *, shorten: bool = True, keep: Collection[Term] = ()) -> Term | None:
        """An equal term that can be written. Without `shorten`, parts that already can are left alone.

        The applications in `keep` stay applications of their function.
        """

        def combine(part: Term, below: list[Named | None]) -> Named | None:
            own = self._assemble(part, below)
            if part.free or (
                own and not (shorten and self._may_shorten(part) and unwrapped(part) not in keep)
            ):
                return own
            roots = (self._graph.class_of(twin) for twin in (part, *self._wider.twins(part)))
            options = (own, *(self._best.get(root) for root in roots if root))
            return min(filter(None, options), key=lambda named: named[0], default=None)

        found = fold(term, combine, {} if keep else self._names[shorten], self._inside)
        return found[1] if found else None

    def equal(self, left: Term, right: Term) -> bool:
        root = self._wider.class_of(left)
        return root is not None and root is self._wider.class_of(right)

    def occurs(self, term: Term) -> bool:
        """Whether the equations mention a term, or an equal one."""
        return self._graph.class_of(term) is not None

    def _may_shorten(self, term: Term) -> bool:
        return bool(unwrapped(term).args or not unwrapped(term).op.isdecimal()) and not (
            term.op in CONNECTIVES or term.op in COMPARISONS or term.op in ("true", "false", "ext_eq")
        )

    def _children(self, term: Term) -> Sequence[Term]:
        return () if term in self._bound else outside_binders(term)

    def _inside(self, term: Term) -> Sequence[Term]:
        return () if term in self._bound or self._is_type(term) else term.args

    def _is_type(self, term: Term) -> bool:
        if term.op not in self._type_symbols:
            self._type_symbols[term.op] = term.op != "ite" and self._sorts.of(term) in ("Dcr", "Type")
        return self._type_symbols[term.op]

    def _assemble(self, term: Term, below: Sequence[Named | None]) -> Named | None:
        if term in self._bound or isinstance(term, Variable):
            return 1.0, term
        if self._is_type(term):
            return 0.0, term
        cost = 0.0 if isinstance(term, Binder) or term.op == PATTERN else self._vocabulary.cost(term)
        parts = [part for part in below if part is not None]
        if cost is None or len(parts) < len(term.args):
            return None
        return cost + sum(price for price, _ in parts), rebuild(term, [part for _, part in parts])

    def _cheapest(self) -> dict[Term, Named]:
        best: dict[Term, Named] = {}
        find = self._graph.find
        members = [(t, find(t), [find(arg) for arg in self._children(t)]) for t in self._graph.terms]
        tried: dict[Term, list[Named | None]] = {}
        changed = True
        while changed:
            changed = False
            for term, root, below in members:
                parts = [best.get(arg) for arg in below]
                if tried.get(term) == parts:
                    continue
                tried[term], found = parts, self._assemble(term, parts)
                if found and (root not in best or found[0] < best[root][0]):
                    best[root], changed = found, True
        return best


class _Closure:
    """The classes of terms that some equations make equal."""

    def __init__(self, equations: Sequence[Equation], children: Callable[[Term], Sequence[Term]]) -> None:
        self._children = children
        self.terms = list(subterms(*(side for pair in equations for side in pair), children=children))
        self._parent = {term: term for term in self.terms}
        self._classes: dict[Term, Term | None] = {}
        applications = [term for term in self.terms if children(term)]
        pending = list(equations)
        while True:
            for left, right in pending:
                self._parent[self.find(left)] = self.find(right)
            self._applications: dict[tuple[str, tuple[Term | None, ...]], list[Term]] = {}
            for term in applications:
                self._applications.setdefault((term.op, tuple(map(self.find, term.args))), []).append(term)
            groups = self._applications.values()
            pending = [
                (term, first)
                for first, *rest in groups
                for term in rest
                if self.find(term) is not self.find(first)
            ]
            if not pending:
                break

    def find(self, term: Term) -> Term:
        parent = self._parent
        while parent[term] is not term:
            parent[term] = parent[parent[term]]
            term = parent[term]
        return term

    def twins(self, term: Term) -> list[Term]:
        """The applications of the same function to equal arguments."""
        return self._applications.get((term.op, tuple(map(self.class_of, self._children(term)))), [])

    def class_of(self, term: Term) -> Term | None:
        def combine(part: Term, below: list[Term | None]) -> Term | None:
            twins = [part] if part in self._parent else self._applications.get((part.op, tuple(below)))
            return self.find(twins[0]) if twins else None

        return fold(term, combine, self._classes, self._children)
