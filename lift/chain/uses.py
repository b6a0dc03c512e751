"""One use of a quantifier: an instance of it, or a witness against it."""

from dataclasses import dataclass
from functools import cached_property

from lift.kernel.normal import instance
from lift.smt.terms import TRUE, Binder, Term, conjoin, conjuncts, implies, negate
from lift.verus.encoding.building import chosen_values, is_boxed_truth, unboxed
from lift.verus.encoding.quantifiers import Role, role
from lift.verus.encoding.symbols import Sense, sense
from lift.verus.obligations import Hypothesis


@dataclass(frozen=True, eq=False)
class Use:
    """Both `forall` and `exists` are read as a universal statement, `for all x: guards => conclusion`.

    An instance says that the statement gives its clause at `values`. A witness says that, if the statement
    fails, the clause fails at `values`, which are Skolem terms. Either holds whatever the program is.
    """

    quantifier: Binder
    values: tuple[Term, ...]
    #: What the quantifier stands in; None for the goal or an axiom.
    source: "Use | Hypothesis | None"
    is_axiom: bool = False
    is_witness: bool = False
    #: The nodes of Z3's proof that it comes from.
    nodes: tuple[str, ...] = ()
    #: Whether it is a fact about the `Seq::new` with which vstd builds the range of a `for` loop.
    counts_a_range: bool = False
    #: The conditions of the branch that switches its axiom on, if only a branch does. They count as guards.
    branch: tuple[Term, ...] = ()

    @cached_property
    def role(self) -> Role:
        return Role.FACT if self.chosen else role(self.quantifier)

    @property
    def statement(self) -> Term:
        if self.is_axiom:
            return TRUE
        return self.quantifier if self.quantifier.op == "forall" else negate(self.quantifier)

    @cached_property
    def _at_values(self) -> tuple[Term, tuple[tuple[Term, ...], ...]]:
        return instance(self.quantifier, self.values)

    @property
    def body(self) -> Term:
        return self._at_values[0]

    @property
    def triggers(self) -> tuple[tuple[Term, ...], ...]:
        return self._at_values[1]

    @cached_property
    def chosen(self) -> Term | None:
        """The `choose` expression that this instance says is a witness, if it does."""
        term = self.triggers[0][0] if self.is_axiom and self.triggers else TRUE
        exists = self.body.args[0] if sense(term) is Sense.CHOOSE else None
        return term if isinstance(exists, Binder) else None

    @cached_property
    def _clause(self) -> tuple[list[Term], Term]:
        body = self.body
        if self.chosen and isinstance(exists := body.args[0], Binder):
            return [exists], exists.at(chosen_values(self.chosen, exists.variables))[0]
        if self.quantifier.op == "exists":
            *guards, last = conjuncts(body) or [TRUE]
            return guards, negate(last)
        guards = [*self.branch]
        while body.op == "=>":
            guards += conjuncts(body.args[0])
            body = body.args[1]
        return guards, body

    @property
    def guards(self) -> list[Term]:
        return self._clause[0]

    @property
    def conclusion(self) -> Term:
        return self._clause[1]

    @cached_property
    def clause(self) -> Term:
        return implies(conjoin(self.guards), self.conclusion)

    @cached_property
    def formula(self) -> Term:
        if self.is_witness:
            return implies(negate(self.statement), negate(self.clause))
        return implies(self.statement, self.clause)

    @property
    def holder(self) -> "Hypothesis | Term | None":
        """The hypothesis or the contract that the quantifier is a part of, if it is in one."""
        if isinstance(self.source, Use):
            return self.source.holder
        is_contract = self.head is not None and sense(self.head) is Sense.ENSURES
        return self.head if is_contract else self.source

    @property
    def unfolding(self) -> tuple[Term, Term] | None:
        """`f(x)` and its body. A trait's predicate returns its truth value in a box, which is taken off."""
        if self.head is None:
            return None
        body = self.conclusion.args[1]
        return (unboxed(self.head, "Bool"), body.args[0]) if is_boxed_truth(body) else (self.head, body)

    @property
    def head(self) -> Term | None:
        """The application that this instance unfolds, if it has the form `f(x) == body`."""
        unfolds = self.is_axiom and self.conclusion.op == "="
        return self.conclusion.args[0] if unfolds and (self.conclusion.args[0],) in self.triggers else None
