"""Ask Z3 whether goals hold with only some parts of their proof."""

from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from functools import partial

from lift import limits
from lift.checking.leaps import leaps_among
from lift.smt.session import CORE, LEAN, WITH_CORES, Answer, Session, Status, seeded
from lift.smt.solver import Z3, SolverFailure
from lift.trimming.formulas import Formula
from lift.trimming.removables import Removable
from lift.verus.settings import MovingSession, Setting
from lift.verus.switches import with_goal

#: Tells whether some goals of a query are as they should be, with only some parts.
Condition = Callable[[Formula, Sequence[str], Set[Removable]], bool]


class Asker:
    """One Z3, under one seed, for the functions of a log in their order. It must be closed."""

    def __init__(self, z3: Z3, seed: int = 0) -> None:
        self._session = MovingSession(partial(Session, LEAN + WITH_CORES + seeded(seed), z3=z3))
        #: Z3's resource count for each goal, the first time that it was proved alone.
        self._work: dict[tuple[Formula, str], int] = {}
        #: Z3's resource count for all calls of `proves_whole`.
        self.work = 0
        self._failed = defaultdict[Formula, list[tuple[set[str], Set[Removable]]]](list)

    def core(self, formula: Formula, label: str, kept: Set[Removable]) -> set[Removable] | None:
        """Return the parts that a proof of one goal uses, or None if it is not proved as `proves` asks."""
        given = formula.ahead[label] & kept
        names = {name: part for part, name in formula.switches.items() if part in given}
        if (answer := self._proof(formula, [label], kept, list(names))) is None:
            return None
        self._work.setdefault((formula, label), answer.work)
        return {names[name] for name in answer.core if name in names}

    def proves(self, formula: Formula, labels: Sequence[str], kept: Set[Removable]) -> bool:
        """Tell whether some goals are proved, with not much more work than they first took."""
        return self._proof(formula, labels, kept) is not None

    def proves_whole(self, formula: Formula, labels: Sequence[str], kept: Set[Removable]) -> bool:
        """Ask as Verus does, in one scope with the query's assumptions, which can change the answer."""
        script = formula.setting.own + formula.denial(set(labels), kept)
        answer = self._check(Setting(formula.setting.shared), script, formula.rlimit)
        self.work += answer.work
        return answer.is_unsat

    def has_failed(self, formula: Formula, labels: Sequence[str], kept: Set[Removable]) -> bool:
        """Tell whether some of the goals have failed with these parts, or with more."""
        failures = (pair for pair in self._failed[formula] if pair[0].issubset(labels))
        return any(formula.ahead_of(failed) & kept <= given for failed, given in failures)

    def _proof(
        self, formula: Formula, labels: Sequence[str], kept: Set[Removable], switches: Sequence[str] = ()
    ) -> Answer | None:
        if self.has_failed(formula, labels, kept):
            return None
        known = [self._work[formula, label] for label in labels if (formula, label) in self._work]
        rlimit = min(formula.rlimit, limits.TRIM_GOAL_RLIMIT + 2 * sum(known)) if known else formula.rlimit
        answer = self._check(
            formula.setting, formula.denial(set(labels), kept, traced=bool(switches)), rlimit, switches
        )
        if not answer.is_unsat:
            self._failed[formula].append((set(labels), frozenset(kept)))
        return answer if answer.is_unsat else None

    def _check(self, setting: Setting, script: str, rlimit: int, switches: Sequence[str] = ()) -> Answer:
        try:
            session = self._session.at(setting)
            return session.check(script, rlimit=rlimit, assuming=switches, then=CORE if switches else "")
        except SolverFailure:
            self._session.close()
            return Answer(Status.EXHAUSTED, "", rlimit)

    def close(self) -> None:
        self._session.close()


def opens_no_leap(z3: Z3, formula: Formula, labels: Sequence[str], kept: Set[Removable]) -> bool:
    """Tell whether each of some goals takes one fact at most, unless it was a leap with all parts too."""

    def leaps(among: Sequence[str], parts: Set[Removable]) -> set[str]:
        query = with_goal(formula.unit.query, formula.denial(set(among), parts))
        return set(leaps_among(z3, query, formula.unit.log, None)[0])

    changed = [label for label in labels if not formula.ahead[label] <= kept]
    found = leaps(changed, kept) if changed else set()
    return all(leaps([label], formula.ahead[label]) for label in changed if label in found)
