"""Put the audit's questions to Z3, among the axioms that Verus gave it.

Only `unsat` is an answer. With quantifiers about, Z3 says `unknown` both of what is satisfiable and of what
is too hard for it, so nothing may be concluded from anything else.
"""

from collections.abc import Container, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import combinations, islice
from typing import TypeVar

from lift import limits
from lift.audit.transcript import Transcript
from lift.checking.switches import goal_index
from lift.errors import VcotError
from lift.smt.reader import to_term
from lift.smt.script import Command, Query
from lift.smt.sexpr import read
from lift.smt.solver import Z3, SolverFailure
from lift.smt.terms import Term, negate, smtlib

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Setting:
    """What a question takes for granted: the log so far, and the declarations of one function."""

    shared: tuple[Command, ...]
    own: str = ""

    def declaring(self, more: str) -> "Setting":
        return Setting(self.shared, f"{self.own}\n{more}")


def setting_of(query: Query, without: Iterable[Command] = ()) -> Setting:
    """A query less its goal, and less some of its own assumptions."""
    left_out = {query.commands[goal_index(query)], *without}
    start = min(map(query.commands.index, left_out)) if query.scope is None else query.scope
    own = (command.text for command in query.commands[start:] if command not in left_out)
    return Setting(query.commands[:start], "\n".join(own))


class Prover:
    """One Z3 that moves from setting to setting. Going forward in a log costs only what lies between."""

    def __init__(self, z3: Z3, seed: int = 0) -> None:
        self.z3 = z3
        #: How many questions ran into the resource limit.
        self.exhausted = 0
        self._options = "(set-option :produce-unsat-cores true)"
        self._options += f"(set-option :smt.random_seed {seed})(set-option :sat.random_seed {seed})"
        self._solver: Transcript | None = None
        self._setting = Setting(())

    def refutes(
        self, setting: Setting, formulas: Iterable[Term], rlimit: int = limits.QUESTION_RLIMIT
    ) -> bool:
        """Whether Z3 proves that the formulas cannot all hold."""
        return self._check(setting, formulas, rlimit)[0]

    def refutes_alone(self, query: Query, rlimit: int) -> bool:
        """Whether a new Z3 refutes a query with no `(push)`, as Verus asks bit-vector and nonlinear ones."""
        script = "\n".join(command.text for command in query.commands)
        with closing(Transcript(self.z3)) as solver:
            said = solver.ask(f"{script}(set-option :rlimit {rlimit})(check-sat)")
        return _heeded(said).split()[-1:] == ["unsat"]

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
        refuted, said = self._check(setting, formulas, rlimit, switches, if_refuted="(get-unsat-core)")
        # The core also has the axioms that Verus gave a name.
        names = said.strip("()\n").split()
        return [name for name in names if name in switches or name in also] if refuted else None

    def guess(
        self,
        setting: Setting,
        formulas: Iterable[Term],
        terms: Sequence[Term],
        rlimit: int = limits.QUESTION_RLIMIT,
    ) -> list[Term] | None:
        """The values of terms where Z3 gave up. They may not satisfy the formulas."""
        wanted = f"(get-value ({' '.join(map(smtlib, terms))}))" if terms else ""
        refuted, said = self._check(setting, formulas, rlimit, otherwise=wanted)
        if refuted or "(error" in said:
            return None
        return [to_term(pair[1]) for pairs in read(said) for pair in pairs]

    def close(self) -> None:
        if self._solver:
            self._solver.close()
        self._solver, self._setting = None, Setting(())

    def _check(
        self,
        setting: Setting,
        formulas: Iterable[Term],
        rlimit: int,
        switches: Sequence[str] = (),
        if_refuted: str = "",
        otherwise: str = "",
    ) -> tuple[bool, str]:
        asserted = "".join(f"(assert {smtlib(formula)})" for formula in formulas)
        check = f"(set-option :rlimit {rlimit})(check-sat {' '.join(switches)})(set-option :rlimit 0)"
        try:
            solver = self._moved_to(setting)
            said = _heeded(solver.ask(f"(push){asserted}{check}")).strip()
            if said == "unsat":
                return True, solver.ask(f"{if_refuted}(pop)")
            self.exhausted += said != "sat" and "incomplete" not in solver.ask("(get-info :reason-unknown)")
            return False, solver.ask(f"{otherwise}(pop)")
        except VcotError as error:
            self.close()
            if isinstance(error, SolverFailure):
                raise SolverFailure(f"Z3 gave no answer ({error.problem})") from None
            raise

    def _moved_to(self, setting: Setting) -> Transcript:
        loaded = self._setting.shared
        if self._solver and setting is self._setting:
            return self._solver
        if self._solver and setting.shared[: len(loaded)] == loaded:
            script = "(pop)"
        else:
            self.close()
            self._solver, loaded, script = Transcript(self.z3), (), self._options
        script += "\n".join(command.text for command in setting.shared[len(loaded) :])
        _heeded(self._solver.ask(f"{script}\n(push)\n{setting.own}"))
        self._setting = setting
        return self._solver


def _heeded(said: str) -> str:
    complaints = [line for line in said.splitlines() if line.startswith("(error") and "canceled" not in line]
    if complaints:
        raise VcotError(f"Z3 cannot read the question: {complaints[0]}")
    return said
