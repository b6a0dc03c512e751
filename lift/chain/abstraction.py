"""Quantified subformulas as uninterpreted atoms."""

from collections.abc import Sequence

from lift.smt.sorts import Rank, Sorts
from lift.smt.terms import Binder, Term, app, fold, outside_binders, rebuild, variable


class Abstraction:
    """Replaces a quantifier by a predicate of its closed subterms.

    So an invariant `forall k. a[k] > 0` about two versions of `a` is one predicate, and if they are equal
    the one gives the other.
    """

    def __init__(self, sorts: Sorts) -> None:
        self.sorts = sorts
        self._predicates: dict[Term, str] = {}
        self._memo: dict[Term, Term] = {}

    def __call__(self, term: Term) -> Term:
        return fold(term, self._abstract, self._memo, self._children) if term.quantified else term

    @staticmethod
    def _children(term: Term) -> Sequence[Term]:
        return outside_binders(term) if term.quantified else ()

    def _abstract(self, term: Term, args: list[Term]) -> Term:
        if not isinstance(term, Binder):
            return rebuild(term, args)
        holes: list[Term] = []
        names: dict[Term, Term] = {}
        # Each occurrence is a hole of its own: `0 <= k < n` has the same shape whether or not `n` is 0.
        stack: list[tuple[Term, list[Term]]] = [(term, [])]
        while True:
            part, done = stack[-1]
            if len(done) < len(part.args):
                child = part.args[len(done)]
                if not child.free:
                    holes.append(self(child))
                    done.append(app(f"hole {self.sorts.of(child)}"))
                elif child.args:
                    stack.append((child, []))
                else:
                    done.append(names.setdefault(child, variable(str(len(names)), self.sorts.of(child))))
                continue
            stack.pop()
            bound = [names.get(v, v) for v in part.variables] if isinstance(part, Binder) else []
            shape = app(part.op, *bound, *done)
            if not stack:
                break
            stack[-1][1].append(shape)
        # To match two `forall`s that were written apart takes an instance, and so a fact.
        shape = app(term.qid, shape) if term.op == "forall" else shape
        if shape not in self._predicates:
            self._predicates[shape] = f"{term.op}%{len(self._predicates)}"
            self.sorts.add(self._predicates[shape], Rank(tuple(map(self.sorts.of, holes)), "Bool"))
        return app(self._predicates[shape], *holes)
