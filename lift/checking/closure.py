"""Find the obligations that fall short, when none may rest on an added one that falls short itself.

What the task gives may be assumed. What an answer adds has to be earned, so a leap that is restated, merged
with another or moved into a lemma is still there.
"""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from contextlib import ExitStack
from functools import cache, partial

from lift.checking.checked import Check, Checked, CheckedFunction
from lift.checking.claims import origin_of
from lift.kernel.symbols import LABEL
from lift.smt.terms import Term, app, fold, rebuild, smtlib
from lift.verus.air import Event
from lift.verus.encoding.statements import is_bookkeeping
from lift.verus.obligations import Unit
from lift.verus.spans import LogSpan
from lift.verus.switches import (
    Attempt,
    SwitchedSession,
    enough_facts,
    goal_index,
    never_leaps,
    switched,
    with_goal,
)

#: The assumptions that no obligation has to earn.
_FREE = ("assignment", "condition", "merge", "result", "reveal", "typing")
#: Gives the assumptions that the proof of a label uses, with some off. None if there is no proof.
_Test = Callable[[str, Collection[Event], bool], list[Event] | None]


class Shortfall:
    """Those of some obligations that are not proved or, if `strict`, that take more than one fact."""

    def __init__(
        self, checked: Checked, checks: Sequence[Check], given: Container[Check], strict: bool
    ) -> None:
        self.strict, self._added = strict, [check for check in checks if check not in given]
        self._ambient, self._earners = list(filter(_is_ambient, self._added)), cache(self._find_earners)
        #: The functions of which it is known what falls short with every assumption on.
        self._known = {name for name in checked.functions if checked.errors.keys().isdisjoint({None, name})}
        leaps = checked.leaps(self._known & {check.function.name for check in checks}) if strict else ()
        self.short = {check for check in checks if check.is_among(leaps)}
        self._rests: dict[Check, list[Check]] = {}

    def settle(self, wanted: Sequence[Check]) -> None:
        """Try the `wanted` obligations and all that their proofs rest on, until none rests on a short one."""
        is_known = all(check.function.name in self._known for check in (*wanted, *self._added))
        if is_known and self.short.isdisjoint(self._added):
            return
        rests, unit = self._rests, None
        with ExitStack() as stack:
            while todo := [c for c in self._relevant(wanted) if c not in rests or self.short & {*rests[c]}]:
                check = next((each for each in todo if each.unit is unit), todo[0])
                if check.unit is not unit:
                    stack.close()
                    unit = check.unit
                    load = cache(partial(_load, stack, check.function, unit))
                if (found := self._rests_on(check, load)) is None:
                    self.short.add(check)
                rests[check] = found or []

    def allows(self, function: CheckedFunction, unit: Unit, event: Event | None) -> bool:
        """Tell whether an obligation or an assumption may be relied on."""
        is_short = event and any(check.event is event for check in self.short)
        return not event or not (is_short or self.short & {*self._earners(function, unit, event)})

    def _relevant(self, wanted: Iterable[Check]) -> list[Check]:
        found = dict.fromkeys(wanted)
        for check in (waiting := [*found]):
            new = [c for c in self._rests.get(check, ()) if c not in found and check not in self.short]
            found |= dict.fromkeys(new)
            waiting += new
        return [check for check in found if check not in self.short]

    def _rests_on(self, check: Check, load: Callable[[], _Test]) -> list[Check] | None:
        """Return the added obligations that a proof of one uses. None if it has to use short ones."""
        before = check.unit.events[: check.event.number if check.event else 0]
        earners = {e: self._earners(check.function, check.unit, e) for e in before if e.node[0] == "assume"}
        off = {event for event, own in earners.items() if not self.short.isdisjoint(own)}
        # Verus leaves no `false` in a query that could be switched off. It drops all that follows.
        fixed = self._ambient + [each for e, own in earners.items() if e.node[1] == "false" for each in own]
        if not self.short.isdisjoint(fixed):
            return None
        is_known = check.function.name in self._known or (check.unit.query.passed and not self.strict)
        if check.label and (off or not is_known):
            used = load()(check.label, off, self.strict)
        else:
            used = list(earners) if check.label else []
        return None if used is None else fixed + [each for event in used for each in earners.get(event, ())]

    def _find_earners(self, function: CheckedFunction, unit: Unit, event: Event) -> list[Check]:
        """Return the added obligations that have to pass for an assumption to hold."""
        origin, own = origin_of(event), [check for check in self._added if check.function is function]
        if not _must_be_earned(function, event) or (span := origin.span) is None:
            return own if origin.span is None and event.node[1] != "false" else []  # That follows a jump.
        found = [check for check in self._added if check.unit.path == origin.callee]
        here = (check for check in function.checks if check.unit is unit)
        if origin.kind == "assertion" and not any(_overlap(check, span) for check in here):
            # Another prover has a query of its own, and only its `requires` are checked here.
            found += [check for check in own if check.unit.prover or check.origin.kind == "check"]
        return found + [check for check in own if _overlap(check, span)]


def _must_be_earned(function: CheckedFunction, event: Event) -> bool:
    is_idle = event.node[1] == "false" or is_bookkeeping(event.node[1])
    return origin_of(event).kind not in _FREE and not (is_idle and function.is_executable(event.origin))


def _is_ambient(check: Check) -> bool:
    """Tell whether anything may rest on an obligation unseen: on a definition, a broadcast or a recursion."""
    function = check.function.function
    is_axiom = function is None or function.mode == "spec" or "broadcast" in function.modifiers
    return is_axiom or check.origin.span is None or check.origin.kind == "decreases"


def _overlap(check: Check, span: LogSpan) -> bool:
    own = check.origin.span or span
    return own.path == span.path and own[1:3] < span[3:5] and span[1:3] < own[3:5]


def _load(stack: ExitStack, function: CheckedFunction, unit: Unit) -> _Test:
    """Load a query with a switch for each assumption that has to be earned."""
    terms = dict(zip(unit.assumed, function.units[unit].paths.assumed, strict=False))
    switches = {term: app(f"use%{e.number}") for e, term in terms.items() if _must_be_earned(function, e)}

    def statements(term: Term) -> Sequence[Term]:
        is_assumption = term.op == "=>" and not term.args[0].op.startswith(LABEL)
        return term.args[1:] if is_assumption else term.args if term.op in ("and", "or", "not") else ()

    def guarded(term: Term, args: list[Term]) -> Term:
        if term.op != "=>" or not args:
            return rebuild(term, args)
        first = term.args[0]
        return app("=>", app("=>", switches[first], first) if first in switches else first, *args)

    formula = fold(unit.query.commands[goal_index(unit.query)].term, guarded, None, statements)
    script = "".join(f"(declare-const {switch.op} Bool)" for switch in switches.values())
    problem = switched(with_goal(unit.query, f"{script}(assert {smtlib(formula)})"))
    session = stack.enter_context(SwitchedSession(problem, unit.log, function.run.z3))
    exempt, facts = never_leaps(unit.query), len(problem.wiring)

    def test(label: str, off: Collection[Event], strict: bool) -> list[Event] | None:
        gone = {terms.get(event) for event in off}
        own = {e: switches[term].op for e, term in terms.items() if term in switches and term not in gone}
        outcomes: list[Attempt] = []

        def attempt(chosen: Sequence[int], is_traced: bool) -> Attempt:
            outcomes.append(session.attempt(label, chosen, is_traced, also=list(own.values())))
            return outcomes[-1]

        lax = not strict or label in exempt
        is_proved = attempt(range(facts), False).proved if lax else enough_facts(attempt, facts) is not None
        return [event for event, name in own.items() if name in outcomes[-1].core] if is_proved else None

    return test
