"""Put the audit's questions to Z3, among the axioms that Verus gave it.

Only `unsat` is an answer. With quantifiers about, Z3 says `unknown` both of what is satisfiable and of what
is too hard for it, so nothing may be concluded from anything else.
"""

from collections.abc import Container, Iterable, Sequence
from itertools import combinations, islice
from typing import TypeVar

from lift import limits
from lift.audit.transcript import Transcript
from lift.errors import VcotError
from lift.smt.reader import to_term
from lift.smt.script import Query
from lift.smt.session import CORE, NO_TACTIC, WITH_CORES, Answer, Session, Status, seeded
from lift.smt.sexpr import read
from lift.smt.solver import Z3, SolverFailure
from lift.smt.terms import Term, negate, smtlib
from lift.verus.settings import MovingSession, Setting

T = TypeVar("T")


class Prover:
    """One Z3 for the questions about a program. It must be closed."""

    def __init__(self, z3: Z3, seed: int = 0) -> None:
        self.z3 = z3
        #: How many questions ran into the resource limit.
        self.exhausted = 0
        options = WITH_CORES + NO_TACTIC + seeded(seed).strip()
        self._session = MovingSession(lambda: Session(options, solver=Transcript(z3)))

    def refutes(
        self, setting: Setting, formulas: Iterable[Term], rlimit: int = limits.QUESTION_RLIMIT
    ) -> bool:
        """Whether Z3 proves that the formulas cannot all hold."""
        return self._check(setting, formulas, rlimit).is_unsat

    def refutes_alone(self, query: Query, rlimit: int) -> bool:
        """Whether a new Z3 refutes a query with no `(push)`, as Verus asks bit-vector and nonlinear ones."""
        script = "\n".join(command.text for command in query.commands)
        with Session(script, solver=Transcript(self.z3)) as session:
            return session.check(rlimit=rlimit).is_unsat

    def proves(self, setting: Setting, premises: Iterable[Term], claim: Term) -> bool:
        return self.refutes(setting, [*premises, negate(claim)])

    def conflict(
        self, setting: Setting, given: Sequence[Term], suspects: dict[T, Term]
    ) -> tuple[T, ...] | None:
        """The fewest `suspects` that cannot hold together with `given`; None if Z3 finds no conflict."""

        def clash(chosen: Iterable[T]) -> bool:
            return self.refutes(setting, [*given, *(suspects[key] for key in chosen)])

        if not clash(suspects):
            return None
        needed = tuple(suspects)
        for key in reversed(suspects):
            if clash(rest := tuple(other for other in needed if other != key)):
                needed = rest
        smaller = (chosen for size in range(1, len(needed)) for chosen in combinations(suspects, size))
        return next(filter(clash, islice(smaller, limits.AUDIT_SUBSETS)), needed)

    def core(
        self,
        setting: Setting,
        formulas: Iterable[Term],
        switches: Sequence[str],
        rlimit: int,
        also: Container[str] = (),
    ) -> list[str] | None:
        """The true Boolean constants, and the named axioms of `also`, that a refutation uses."""
        answer = self._check(setting, formulas, rlimit, switches, CORE)
        # The core also has the axioms that Verus gave a name.
        return [name for name in answer.core if name in switches or name in also] if answer.is_unsat else None

    def guess(
        self,
        setting: Setting,
        formulas: Iterable[Term],
        terms: Sequence[Term],
        rlimit: int = limits.QUESTION_RLIMIT,
    ) -> list[Term] | None:
        """The values of terms where Z3 gave up. They may not satisfy the formulas."""
        wanted = f"(get-value ({' '.join(map(smtlib, terms))}))" if terms else ""
        answer = self._check(setting, formulas, rlimit, then=wanted)
        if answer.is_unsat or "(error" in answer.reply:
            return None
        return [to_term(pair[1]) for pairs in read(answer.reply) for pair in pairs]

    def close(self) -> None:
        self._session.close()

    def _check(
        self,
        setting: Setting,
        formulas: Iterable[Term],
        rlimit: int,
        switches: Sequence[str] = (),
        then: str = "",
    ) -> Answer:
        asserted = "".join(f"(assert {smtlib(formula)})" for formula in formulas) or "(assert true)"
        try:
            answer = self._session.at(setting).check(asserted, rlimit=rlimit, assuming=switches, then=then)
        except VcotError as error:
            self.close()
            if isinstance(error, SolverFailure):
                raise SolverFailure(f"Z3 gave no answer ({error.problem})") from None
            raise
        self.exhausted += answer.status is Status.EXHAUSTED
        return answer
