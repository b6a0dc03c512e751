"""Tell without a proof what each obligation of a query takes: nothing, a definition, one fact, or several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from lift import limits
from lift.chain.steps import Premise
from lift.chain.uses import Use
from lift.kernel.axioms import asserted
from lift.lifter.bind.reasons import is_routine
from lift.lifter.plan.visibility import is_shown
from lift.smt.script import Command
from lift.smt.solver import SolverFailure
from lift.smt.terms import Binder
from lift.verus.encoding.quantifiers import defines_recursion, may_define
from lift.verus.obligations import Hypothesis, Obligation, Unit
from lift.verus.slices import Slicer
from lift.verus.switches import (
    WATCHED_AXIOM,
    Attempt,
    OutOfWork,
    Switched,
    SwitchedSession,
    Watch,
    never_leaps,
    one_fact,
    switched,
    watched,
)

#: The limits that make an obligation count as a leap, although one fact may give it.
LEAP_LIMITS = ("ONE_FACT_RLIMIT", "SORTED_HYPOTHESES")
#: How many neighbouring obligations share a slice, and so the cost of loading it.
_BATCH = 8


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
    #: Those of `LEAP_LIMITS` that the search for one fact met.
    limits: tuple[str, ...] = ()
    #: Whether Z3 ran out of resources with all facts on. It then does so while it records a proof, too.
    is_exhausted: bool = False


class Sorter:
    """Holds one query with a switch for each fact, and a watch on its hypotheses and definitions."""

    def __init__(self, unit: Unit, *, only_recursion: bool = False) -> None:
        """With `only_recursion`, no definition is watched but those of recursive functions."""
        known = dict.fromkeys(h for obligation in unit.obligations for h in obligation.hypotheses)
        self._cited = {h.position for h in known if h.position >= 0 and not is_routine(Premise(h.term, h))}
        self._watch = Watch(self._cited, _is_recursion if only_recursion else _is_shown)
        self.unit, self.problem = unit, switched(unit.query, self._watch)
        #: The command that makes all that is watched hold.
        self.unwatched = _all_hold(_guards(self._cited))

    def sort(self, obligations: Sequence[Obligation]) -> dict[Obligation, Needs]:
        if self.unit.prover and not self.problem.wiring:  # Verus has proved it, and there is no fact to take.
            return dict.fromkeys(obligations, Needs(False))
        found = self._from_slices([o for o in obligations if len(o.hypotheses) > limits.SORTED_HYPOTHESES])
        return found | self._sort(self.problem, self._cited, [o for o in obligations if o not in found])

    def _from_slices(self, obligations: Sequence[Obligation]) -> dict[Obligation, Needs]:
        """Sort the obligations that the hypotheses near them prove. A far one might have spared a leap."""
        found: dict[Obligation, Needs] = {}
        for start in range(0, len(obligations), _BATCH):
            batch = obligations[start : start + _BATCH]
            far = self._slicer.far_from(batch, limits.SLICE_SIZE)
            problem = switched(self.unit.query, replace(self._watch, left_out=far))
            for obligation, needs in self._sort(problem, self._cited - far, batch).items():
                if needs.is_leap is not None:
                    found[obligation] = replace(needs, limits=("SORTED_HYPOTHESES",) if needs.is_leap else ())
        return found

    @cached_property
    def _slicer(self) -> Slicer:
        return Slicer(self.unit)

    def _sort(
        self, problem: Switched, cited: set[int], obligations: Sequence[Obligation]
    ) -> dict[Obligation, Needs]:
        guards, exempt, found = _guards(cited), never_leaps(self.unit.query), dict[Obligation, Needs]()
        with SwitchedSession(problem, self.unit.log) as session:
            for obligation in obligations:
                try:
                    found[obligation] = _find_needs(session, guards, obligation, obligation.label in exempt)
                except SolverFailure:
                    found[obligation] = Needs(None, tuple(range(len(problem.wiring))))
        return found


def _find_needs(
    session: SwitchedSession, guards: Sequence[str], obligation: Obligation, is_exempt: bool
) -> Needs:
    """A failure costs far more than a proof, so an attempt that may fail gets little room."""
    label, every = obligation.label, tuple(range(len(session.problem.wiring)))
    if every and not isinstance(obligation.goal, Binder):
        bare = session.attempt(label, (), also=guards, rlimit=limits.GLANCE_RLIMIT)
        if bare.proved:
            return _needs(obligation, bare, (), is_leap=False)
    whole = session.attempt(label, every, True, also=guards)
    if not whole.proved:
        return Needs(None, every, is_exhausted=whole.exhausted)
    room = limits.ONE_FACT_RLIMIT + whole.work

    def trial(facts: Sequence[int], is_traced: bool) -> Attempt:
        nonlocal room
        outcome = session.attempt(label, facts, is_traced, given=_all_hold(guards), rlimit=max(room, 1))
        room -= outcome.work
        # With a tiny limit, Z3 gives the last check's reason for stopping.
        if outcome.exhausted or (room <= 0 and not outcome.proved):
            raise OutOfWork
        return outcome

    try:
        enough = whole.used if is_exempt or not every else one_fact(trial, every, whole)
    except OutOfWork:
        return replace(_needs(obligation, whole, whole.used, is_leap=True), limits=("ONE_FACT_RLIMIT",))
    return _needs(obligation, whole, whole.used if enough is None else enough, is_leap=enough is None)


def _guards(cited: set[int]) -> list[str]:
    return [WATCHED_AXIOM, *map(watched, sorted(cited))]


def _all_hold(guards: Sequence[str]) -> str:
    return f"(assert (and true {' '.join(guards)}))"


def _needs(obligation: Obligation, proof: Attempt, facts: tuple[int, ...], *, is_leap: bool) -> Needs:
    core = set(proof.core)
    hypotheses = tuple(h for h in obligation.hypotheses if watched(h.position) in core)
    return Needs(is_leap, facts, WATCHED_AXIOM in core, hypotheses)


@lru_cache(maxsize=16_384)
def _is_shown(axiom: Command) -> bool:
    """Tell whether an axiom is a definition or a contract whose instances may become steps."""
    formulas = asserted(axiom, frozenset())[1] if may_define(axiom.text) else ()
    return any(is_shown(Use(f, f.variables, None, is_axiom=True)) for f in formulas if isinstance(f, Binder))


def _is_recursion(axiom: Command) -> bool:
    return defines_recursion(axiom.text) and _is_shown(axiom)
