"""Tell without a proof what each obligation of a query takes: nothing, a definition, one fact, or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from lift import limits
from lift.chain.steps import Premise
from lift.chain.uses import Use
from lift.kernel.axioms import asserted
from lift.lifter.bind.reasons import is_routine
from lift.lifter.plan.visibility import is_shown
from lift.smt.script import Command
from lift.smt.solver import SolverFailure
from lift.smt.terms import Binder
from lift.verus.encoding.quantifiers import may_define
from lift.verus.obligations import Hypothesis, Obligation, Unit
from lift.verus.switches import (
    WATCHED_AXIOM,
    Attempt,
    OutOfWork,
    SwitchedSession,
    Watch,
    never_leaps,
    one_fact,
    switched,
    watched,
)


@dataclass(frozen=True)
class Needs:
    """What Z3 took to prove an obligation."""

    #: None if it did not prove it.
    is_leap: bool | None
    #: By their position in the switched query.
    facts: tuple[int, ...] = ()
    #: Whether it unfolded a definition or a contract that a reader should see.
    unfolds: bool = False
    #: Those that a reader would look up.
    hypotheses: tuple[Hypothesis, ...] = ()
    #: Whether it counts as a leap because the search for one fact reached its limit.
    is_limited: bool = False
    #: Whether Z3 ran out of resources with all facts on. It then does so while it records a proof, too.
    is_exhausted: bool = False


class Sorter:
    """Holds one query with a switch for each fact, and a watch on its hypotheses and definitions."""

    def __init__(self, unit: Unit) -> None:
        known = dict.fromkeys(h for obligation in unit.obligations for h in obligation.hypotheses)
        cited = {h.position for h in known if h.position >= 0 and not is_routine(Premise(h.term, h))}
        self.unit, self.problem = unit, switched(unit.query, Watch(cited, _is_shown))
        self._guards = [WATCHED_AXIOM, *map(watched, sorted(cited))]
        #: The command that makes all that is watched hold.
        self.unwatched = f"(assert (and true {' '.join(self._guards)}))"

    def sort(self, obligations: Sequence[Obligation]) -> dict[Obligation, Needs]:
        if self.unit.prover and not self.problem.wiring:  # Verus has proved it, and there is no fact to take.
            return dict.fromkeys(obligations, Needs(False))
        exempt, found = never_leaps(self.unit.query), dict[Obligation, Needs]()
        with SwitchedSession(self.problem, self.unit.log) as session:
            for obligation in obligations:
                try:
                    found[obligation] = self._needs(session, obligation, obligation.label in exempt)
                except SolverFailure:
                    found[obligation] = Needs(None, tuple(range(len(self.problem.wiring))))
        return found

    def _needs(self, session: SwitchedSession, obligation: Obligation, is_exempt: bool) -> Needs:
        """A failure costs far more than a proof, so an attempt that may fail gets little room."""
        label, every = obligation.label, tuple(range(len(self.problem.wiring)))
        if every and not isinstance(obligation.goal, Binder):
            bare = session.attempt(label, (), also=self._guards, rlimit=limits.GLANCE_RLIMIT)
            if bare.proved:
                return _needs(obligation, bare, (), is_leap=False)
        whole = session.attempt(label, every, True, also=self._guards)
        if not whole.proved:
            return Needs(None, every, is_exhausted=whole.exhausted)
        room = limits.ONE_FACT_RLIMIT + whole.work

        def trial(facts: Sequence[int], is_traced: bool) -> Attempt:
            nonlocal room
            outcome = session.attempt(label, facts, is_traced, given=self.unwatched, rlimit=max(room, 1))
            room -= outcome.work
            if outcome.exhausted:
                raise OutOfWork
            return outcome

        try:
            enough = whole.used if is_exempt or not every else one_fact(trial, every, whole)
        except OutOfWork:
            return _needs(obligation, whole, whole.used, is_leap=True, is_limited=True)
        return _needs(obligation, whole, whole.used if enough is None else enough, is_leap=enough is None)


def _needs(
    obligation: Obligation, proof: Attempt, facts: tuple[int, ...], *, is_leap: bool, is_limited: bool = False
) -> Needs:
    core = set(proof.core)
    hypotheses = tuple(h for h in obligation.hypotheses if watched(h.position) in core)
    return Needs(is_leap, facts, WATCHED_AXIOM in core, hypotheses, is_limited)


@lru_cache(maxsize=16_384)
def _is_shown(axiom: Command) -> bool:
    """Tell whether an axiom is a definition or a contract whose instances may become steps."""
    formulas = asserted(axiom, frozenset())[1] if may_define(axiom.text) else ()
    return any(is_shown(Use(f, f.variables, None, is_axiom=True)) for f in formulas if isinstance(f, Binder))
