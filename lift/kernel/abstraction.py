"""Formulas as quantifier-free SMT-LIB: each quantified subformula is an uninterpreted atom."""

from collections.abc import Sequence

from lift.smt.sorts import Rank, Sorts, declaration
from lift.smt.terms import Binder, Term, app, fold, outside_binders, rebuild, spell, variable

_INLINE_CHARACTERS = 240
_PREDICATES = ("forall%", "exists%")


class Abstraction:
    """Replaces a quantifier by a predicate of its closed subterms.

    So an invariant `forall k. a[k] > 0` about two versions of `a` is one predicate, and if they are equal
    the one gives the other.
    """

    def __init__(self, sorts: Sorts) -> None:
        self.sorts = sorts
        self._predicates: dict[Term, str] = {}
        self._memo: dict[Term, Term] = {}
        self._texts: dict[Term, tuple[str, tuple[str, ...]]] = {}

    def written(self, formula: Term) -> tuple[str, tuple[str, ...]]:
        """A formula's text, and the commands that define the names in it."""
        return self._texts.get(formula) or fold(self(formula), self._spell, self._texts)

    def _spell(self, term: Term, below: list[tuple[str, tuple[str, ...]]]) -> tuple[str, tuple[str, ...]]:
        if not (below or term.op.startswith(_PREDICATES)):
            return term.op, ()
        text = spell(term, [inner for inner, _ in below])
        definitions = [command for _, commands in below for command in commands]
        if term.op.startswith(_PREDICATES):
            definitions.append(declaration(term.op, self.sorts.rank(term.op) or Rank((), "Bool")))
        if len(text) > _INLINE_CHARACTERS and below:
            name = f"t%{len(self._texts)}"
            definitions.append(f"(define-fun {name} () {self.sorts.of(term)} {text})")
            text = name
        return text, tuple(dict.fromkeys(definitions))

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

        def numbered(bound: Term) -> Term:
            return names.setdefault(bound, variable(str(len(names)), self.sorts.of(bound)))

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
                    done.append(numbered(child))
                continue
            stack.pop()
            bound = [app("bound", *map(numbered, part.variables))] if isinstance(part, Binder) else []
            shape = app(part.op, *bound, *done)
            if not stack:
                break
            stack[-1][1].append(shape)
        # To match two `forall`s that were written apart takes an instance, and so a fact.
        shape = app(f"qid {term.qid}", shape) if term.op == "forall" else shape
        if shape not in self._predicates:
            self._predicates[shape] = f"{term.op}%{len(self._predicates)}"
            self.sorts.add(self._predicates[shape], Rank(tuple(map(self.sorts.of, holes)), "Bool"))
        return app(self._predicates[shape], *holes)
