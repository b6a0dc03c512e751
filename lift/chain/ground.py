"""Entailment between formulas, with every quantified subformula read as an uninterpreted atom."""

from collections.abc import Iterable, Mapping, Sequence

from lift.errors import LimitError, VcotError
from lift.limits import CHAIN_CHECKS
from lift.smt.script import Query
from lift.smt.solver import Solver, SolverFailure, limited
from lift.smt.sorts import Rank, Sorts, declaration
from lift.smt.terms import Binder, Term, app, fold, negate, outside_binders, rebuild, spell, variable

_RLIMIT = 2_000_000
_INLINE_CHARACTERS = 120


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


class Ground:
    """Answers for one query. Each formula gets a switch, so a question is one `check-sat-assuming`."""

    def __init__(self, query: Query, sorts: Sorts) -> None:
        self.sorts = sorts
        self.abstract = Abstraction(sorts)
        self._solver: Solver | None = None
        self._checks = 0
        self._pending: list[str] = []
        self._preamble = [
            "(set-option :produce-unsat-cores true)",
            *(c.text for c in query.commands if c.head == "set-option" and "case_split" not in c.subject),
            *(c.text for c in sorts.declarations),
            "(push)",
        ]
        self._texts: dict[Term, str] = {}
        self._switches: dict[Term, str] = {}
        self._predicates: set[str] = set()

    def restart(self, symbols: Mapping[str, Rank]) -> None:
        """Forget the formulas so far, and declare the symbols that a proof made up."""
        self._texts, self._switches, self._predicates = {}, {}, set()
        self._pending, self._checks = ["(pop)(push)"], 0
        for symbol, rank in symbols.items():
            self.sorts.add(symbol, rank)
            self._pending.append(declaration(symbol, rank))

    def close(self) -> None:
        if self._solver is not None:
            self._solver.close()
        self._solver = None

    def entails(self, premises: Iterable[Term], claim: Term) -> bool:
        return self._check([self._switch(premise) for premise in (*premises, negate(claim))])

    def core(self, premises: Iterable[Term], claim: Term) -> list[Term] | None:
        """Some of the premises that imply the claim, in their order; None if all of them do not."""
        switches = {premise: self._switch(premise) for premise in premises}
        if not self._check([*switches.values(), self._switch(negate(claim))]):
            return None
        used = set(self._ask("(get-unsat-core)").strip("()\n ").split())
        return [premise for premise, switch in switches.items() if switch in used]

    def fewest(self, fixed: Sequence[Term], optional: Sequence[Term], claim: Term) -> list[Term] | None:
        """A set of the optional premises from which none can be left out. Later ones are dropped first."""
        core = self.core([*fixed, *optional], claim)
        if core is None:
            return None
        given = set(fixed)
        kept = [premise for premise in dict.fromkeys(optional) if premise in core and premise not in given]
        for candidate in kept[::-1]:
            if candidate in kept:
                rest = [premise for premise in kept if premise is not candidate]
                if (core := self.core([*fixed, *rest], claim)) is not None:
                    kept = [premise for premise in rest if premise in core]
        return kept

    def _check(self, switches: list[str]) -> bool:
        self._pending.append(limited(f"(check-sat-assuming ({' '.join(switches)}))", _RLIMIT))
        script, self._pending = "\n".join(self._pending), []
        self._checks += 1
        if self._checks > CHAIN_CHECKS:
            raise LimitError(f"it takes more than {CHAIN_CHECKS:,} checks")
        answer = self._ask(script).strip()
        if answer not in ("sat", "unsat", "unknown") and "canceled" not in answer:
            raise VcotError(f"Z3 did not take a formula: {answer.splitlines()[0]}")
        return answer == "unsat"

    def _ask(self, script: str) -> str:
        """A solver that fails is replaced at the next `restart`."""
        if self._solver is None:
            self._solver = Solver()
            script = "\n".join([*self._preamble, script])
        try:
            return self._solver.ask(script)
        except SolverFailure:
            self._solver = None
            raise

    def _switch(self, formula: Term) -> str:
        switch = self._switches.get(formula)
        if switch is None:
            text = fold(self.abstract(formula), self._spell, self._texts)
            switch = self._switches[formula] = f"s%{len(self._switches)}"
            self._pending.append(f"(declare-const {switch} Bool)(assert (=> {switch} {text}))")
        return switch

    def _spell(self, term: Term, args: list[str]) -> str:
        if term.op.startswith(("forall%", "exists%")) and term.op not in self._predicates:
            self._predicates.add(term.op)
            self._pending.append(declaration(term.op, self.sorts.rank(term.op) or Rank((), "Bool")))
        text = spell(term, args)
        if len(text) <= _INLINE_CHARACTERS or not args:
            return text
        name = f"t%{len(self._texts)}"
        self._pending.append(f"(define-fun {name} () {self.sorts.of(term)} {text})")
        return name
