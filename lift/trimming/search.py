"""Find the parts of one function's proof that its obligations need, by asking Z3 and not Verus.

1. From the obligations of the code and the contract, unsat cores lead to the parts that Z3 uses.
2. A part can serve without being in a core, by naming a term. So goals that now fail get the fewest back.
3. Z3 uses what it is given, needed or not. So the goals that use a part are tried without it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Sequence, Set
from itertools import product

from lift import limits
from lift.trimming.formulas import Formula
from lift.trimming.questions import Asker, Condition
from lift.trimming.removables import Removable, going_with, in_trial_order, with_needs

_Goal = tuple[Formula, str]


class Search:
    def __init__(self, formulas: Sequence[Formula], asker: Asker, fixed: Set[Removable]) -> None:
        """The `fixed` parts stay."""
        self._budget = limits.TRIM_QUERY_RLIMIT
        self._formulas, self._asker, self._fixed, self._kept = formulas, asker, fixed, set(fixed)
        #: The parts that each goal is known to use, and those of them that it is not tried without.
        self._uses, self._pinned = (defaultdict[_Goal, set[Removable]](set) for _ in range(2))
        #: The parts with which each goal was last proved.
        self._proved: dict[_Goal, Set[Removable]] = {}

    def needed(
        self, of_goals: Sequence[Condition], judges: Sequence[Asker], doubted: Container[int]
    ) -> set[Removable]:
        """Return parts with which each goal meets some conditions, and some `judges` prove whole queries.

        What fails with all parts is not asked of fewer. A goal on a `doubted` line keeps the parts of its
        first proof, and must pass alone for each judge.
        """
        while goals := [goal for goal in self._live() if goal not in self._uses]:
            for formula, label in goals:
                ahead = formula.ahead[label]
                core = None if ahead <= self._fixed else self._asker.core(formula, label, ahead)
                # A goal that passes only among the others gets its parts when the whole query is asked.
                self._uses[formula, label] = used = core or set()
                if formula.lines[label] in doubted:
                    self._pinned[formula, label] |= used
                self._kept |= with_needs(used)
        self._mend()
        for _ in range(limits.TRIM_PASSES):
            if not self._drop():
                break
            self._mend()
        for judge, (formula, label) in product(judges, self._live()):
            if formula.lines[label] in doubted:
                self._restore(judge.proves, formula, [label])
        self._mend(of_goals, judges)
        return self._kept

    def _live(self) -> list[_Goal]:
        return [(formula, label) for formula in self._formulas for label in formula.raised_by(self._kept)]

    def _drop(self) -> bool:
        """Drop each part that the goals which use it can do without. Tell whether there was one."""
        before = len(self._kept)
        for part in in_trial_order(self._kept - self._fixed):
            gone = going_with(part, self._kept)
            rest, cores = self._kept - gone, dict[_Goal, set[Removable]]()
            users = [(f, x) for f, x in self._live() if gone & self._uses[f, x] and f.checks[x] not in gone]
            if any(gone & self._pinned[f, x] or self._asker.has_failed(f, [x], rest) for f, x in users):
                continue
            for formula, label in users:
                if (core := self._asker.core(formula, label, rest)) is None:
                    break
                cores[formula, label] = self._uses[formula, label] | core
            else:
                self._kept = rest
                self._uses |= cores
        return len(self._kept) < before

    def _mend(self, of_goals: Sequence[Condition] = (), judges: Sequence[Asker] = ()) -> None:
        """Put parts back until each goal is proved and meets some conditions, and the `judges` agree."""
        before = -1
        while before < len(self._kept):
            before = len(self._kept)
            for formula in self._formulas:
                given = {label: formula.ahead[label] & self._kept for label in formula.raised_by(self._kept)}
                changed = [x for x in given if given[x] != self._proved.get((formula, x), formula.ahead[x])]
                self._restore(self._asker.proves, formula, changed)
                self._proved |= {(formula, label): formula.ahead[label] & self._kept for label in given}
            for condition, formula in product(of_goals, self._formulas):
                if before == len(self._kept):
                    self._restore(condition, formula, formula.raised_by(self._kept))
            for judge, formula in product(judges, self._formulas):
                if before == len(self._kept):
                    self._restore_whole(judge, formula)

    def _restore(self, condition: Condition, formula: Formula, labels: Sequence[str]) -> None:
        """Put back the fewest parts with which each of some goals meets a condition."""

        def holds(more: Iterable[Removable]) -> bool:
            return condition(formula, labels, self._kept | with_needs(more))

        if (spare := formula.ahead_of(labels) - self._kept) and not holds(()):
            if middle := len(labels) // 2:
                self._restore(condition, formula, labels[middle:])
                self._restore(condition, formula, labels[:middle])
            elif holds(spare):
                self._pinned[formula, labels[0]] |= (found := fewest(in_trial_order(spare), holds))
                self._uses[formula, labels[0]] |= found
                self._kept |= with_needs(found)

    def _restore_whole(self, judge: Asker, formula: Formula) -> None:
        """Put back parts with which a whole query is proved: the fewest, while the budget lasts."""

        def holds(more: Iterable[Removable]) -> bool:
            kept = self._kept | with_needs(more)
            return judge.proves_whole(formula, formula.raised_by(kept), kept)

        def suffice(more: Iterable[Removable]) -> bool:
            if self._budget <= 0:
                return False
            before, is_proved = judge.work, holds(more)
            self._budget -= judge.work - before
            return is_proved

        if (spare := formula.parts - self._kept) and not holds(()) and holds(spare):
            self._kept |= with_needs(fewest(in_trial_order(spare), suffice))


def fewest(parts: Sequence[Removable], suffice: Callable[[Collection[Removable]], bool]) -> set[Removable]:
    """Return some parts that suffice, and would not without any one. All do, and none do not."""
    needed, groups = set(parts), [parts]
    while groups:
        group = groups.pop()
        if (rest := needed.difference(group)) and suffice(rest):
            needed = rest
        elif len(group) > 1:
            groups += group[len(group) // 2 :], group[: len(group) // 2]
    return needed
