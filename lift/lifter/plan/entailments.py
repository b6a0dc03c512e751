"""Entailment between formulas, with every quantified subformula read as an uninterpreted atom."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from lift import limits
from lift.errors import LimitError, VcotError
from lift.kernel.abstraction import Abstraction
from lift.smt.script import Query
from lift.smt.session import UNLIMITED, LogSolver
from lift.smt.solver import resource_count
from lift.smt.sorts import Rank, declaration
from lift.smt.terms import TRUE, Term, negate

#: Most chains take fewer checks, and are spared the question of what they cost.
_FREE_CHECKS = 200
_WHY = "(get-info :reason-unknown)"
_Premises = dict[Term, list[frozenset[Term]]]


@dataclass
class Answers:
    """For each claim, premises that gave it and premises that did not. They settle many later questions."""

    enough: _Premises = field(default_factory=dict)
    cores: _Premises = field(default_factory=dict)
    too_few: _Premises = field(default_factory=dict)
    #: Whether some premises count as too few only because Z3 reached its limit.
    is_limited: bool = False


class Entailments:
    """Answers for one query. Each formula gets a switch, so a question is one `check-sat-assuming`."""

    def __init__(self, query: Query, abstract: Abstraction, solver: LogSolver) -> None:
        self.sorts = abstract.sorts
        self.abstract = abstract
        self._ask = partial(solver.ask, query)
        self._checks = 0
        self._start: int | None = None
        #: The limits that the work since `restart` has met.
        self.limits: set[str] = set()
        self._pending: list[str] = []
        self._defined: set[str] = set()
        self._switches: dict[Term, str] = {}
        self._formulas: dict[str, Term] = {}
        self._known = Answers()

    def restart(self, symbols: Mapping[str, Rank], known: Answers | None = None) -> None:
        """Forget the formulas so far, and declare the symbols that a proof made up.

        New answers are added to those that are `known` for these symbols.
        """
        self._switches, self._formulas, self._defined = {}, {}, set()
        self._known = known or Answers()
        self._pending = [f"{UNLIMITED}(pop)(push)(set-option :rlimit {limits.ENTAILMENT_RLIMIT})"]
        self._checks, self._start, self.limits = 0, None, {*["ENTAILMENT_RLIMIT"] * self._known.is_limited}
        for symbol, rank in symbols.items():
            self.sorts.add(symbol, rank)
            self._pending.append(declaration(symbol, rank))

    def is_spent(self) -> bool:
        """Whether the checks since `restart` have used up the resource count of one chain."""
        if self._checks < _FREE_CHECKS:
            return False
        count = resource_count(self._ask)
        self._start = self._start or count
        return count - self._start >= limits.CHAIN_RLIMIT

    def entails(self, premises: Collection[Term], claim: Term) -> bool:
        given = frozenset(premises)
        if claim is TRUE or any(known <= given for known in self._known.enough.get(claim, ())):
            return True
        return self._check(premises, given, claim) is not None

    def core(self, premises: Collection[Term], claim: Term) -> list[Term] | None:
        """Some of the premises that imply the claim, in their order; None if all of them do not."""
        used = self._core(premises, claim)
        return None if used is None else list(dict.fromkeys(filter(used.__contains__, premises)))

    def fewest(self, fixed: Sequence[Term], optional: Sequence[Term], claim: Term) -> list[Term] | None:
        """A set of the optional premises from which none can be left out. Later ones are dropped first."""
        core = self._core([*fixed, *optional], claim)
        if core is None:
            return None
        given = set(fixed)
        kept = [premise for premise in dict.fromkeys(optional) if premise in core and premise not in given]
        for candidate in kept[::-1]:
            if candidate in kept:
                rest = [premise for premise in kept if premise is not candidate]
                if (core := self._core([*fixed, *rest], claim)) is not None:
                    kept = [premise for premise in rest if premise in core]
        return kept

    def _core(self, premises: Collection[Term], claim: Term) -> frozenset[Term] | None:
        given = frozenset(premises)
        for known in self._known.cores.get(claim, ()):
            if known <= given:
                return known
        if (said := self._check(premises, given, claim, "(get-unsat-core)")) is None:
            return None
        used = said.strip("()\n ").split()
        core = given.intersection(map(self._formulas.__getitem__, used))
        self._known.cores.setdefault(claim, []).append(core)
        self._known.enough[claim][-1] = core
        return core

    def _check(
        self, premises: Collection[Term], given: frozenset[Term], claim: Term, then: str = ""
    ) -> str | None:
        """If the claim follows, what Z3 says to `then`, which is sent along to spare a round trip."""
        if any(given <= known for known in self._known.too_few.get(claim, ())):
            return None
        self._checks += 1
        if self._checks > limits.CHAIN_CHECKS:
            self.limits.add("CHAIN_CHECKS")
            raise LimitError(f"it takes more than {limits.CHAIN_CHECKS:,} checks")
        known = self._switches
        switches = " ".join([known.get(f) or self._switch(f) for f in (*premises, negate(claim))])
        script, self._pending = "\n".join([*self._pending, f"(check-sat-assuming ({switches})){then}"]), []
        verdict, _, said = self._ask(script).partition("\n")
        if verdict not in ("sat", "unsat", "unknown") and "canceled" not in verdict:
            raise VcotError(f"Z3 did not take a formula: {verdict}")
        if "canceled" in verdict or (verdict == "unknown" and "incomplete" not in self._ask(_WHY)):
            self.limits.add("ENTAILMENT_RLIMIT")
            self._known.is_limited = True
        answers = self._known.enough if verdict == "unsat" else self._known.too_few
        answers.setdefault(claim, []).append(given)
        return said if verdict == "unsat" else None

    def _switch(self, formula: Term) -> str:
        text, definitions = self.abstract.written(formula)
        if definitions:
            self._pending += [command for command in definitions if command not in self._defined]
            self._defined.update(definitions)
        switch = self._switches[formula] = f"s%{len(self._switches)}"
        self._formulas[switch] = formula
        self._pending.append(f"(declare-const {switch} Bool)(assert (=> {switch} {text}))")
        return switch
