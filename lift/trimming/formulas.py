"""A query's formula as it would be without some parts of the proof, and with only some of its goals."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from lift.kernel.paths import after_join, is_join
from lift.kernel.symbols import LABEL
from lift.smt.terms import Term, smtlib
from lift.trimming.removables import BLOCK, Removable, around
from lift.verus.air import Event
from lift.verus.obligations import Unit
from lift.verus.settings import setting_of
from lift.verus.switches import goal_index


class _Statement(NamedTuple):
    #: "assume", "assert", "scope", "join" (branches that merge), or "arrive" (the end of such a branch).
    kind: str
    text: str = ""
    label: str = ""
    part: Removable | None = None
    inner: Sequence["_Statement"] = ()


class Formula:
    def __init__(self, unit: Unit, part_of: Callable[[Event | None], Removable | None], rlimit: int) -> None:
        """`rlimit` is the most that any question about it may cost."""
        self.unit, self.rlimit, self._numbers = unit, rlimit, count()
        self._stated = [part_of(event) for event in unit.assumed]
        #: The part that each label checks; None if the code or the contract raises it.
        self.checks = {obligation.label: part_of(obligation.event) for obligation in unit.obligations}
        self.lines = {
            o.label: o.origin.span.line if o.origin and o.origin.span else 0 for o in unit.obligations
        }
        #: The parts that each label can use.
        self.ahead: dict[str, frozenset[Removable]] = {}
        #: The Boolean constant that stands for each part in a core.
        self.switches = {part: f"part%{n}" for n, part in enumerate(dict.fromkeys(self._stated)) if part}
        declared = "".join(f"(declare-const {name} Bool)" for name in self.switches.values())
        self.setting = setting_of(unit.query).declaring(declared)
        denial = unit.query.commands[goal_index(unit.query)].term
        self._statements = self._read(denial.args[0], frozenset(), {})
        ends = {part_of(event) for event in unit.events if event.node == ["assume", "false"]}
        self.checks |= {x: self._way_around(part) for x, part in self.checks.items() if part and part in ends}

    def _way_around(self, end: Removable) -> Removable | None:
        """Return the innermost part around an `assert(false)` that can go without `false` being proved.

        Verus leaves out all that follows the assertion. So `false` stays a goal when the assertion goes,
        unless its `by` block goes too, or an `if` that another branch leaves.
        """
        for outer in around(end):
            after = (x for x, part in self.checks.items() if not (part and outer in (part, *around(part))))
            if outer.kind != BLOCK or outer in self.ahead_of(after):
                return outer
        return None

    @property
    def parts(self) -> set[Removable]:
        return {*self.switches, *filter(None, self.checks.values())}

    def raised_by(self, kept: Container[Removable]) -> list[str]:
        """Return the goals of the code, of the contract and of the parts that are kept."""
        return [label for label, part in self.checks.items() if part is None or part in kept]

    def ahead_of(self, labels: Iterable[str]) -> set[Removable]:
        """Return the parts that any of some goals can use."""
        return set[Removable]().union(*(self.ahead[label] for label in labels))

    def denial(self, labels: Container[str], kept: Container[Removable], *, traced: bool = False) -> str:
        """Return the command that denies some goals. If `traced`, each part holds only with its switch."""
        goal = _written(self._statements, labels, kept, self.switches if traced else {}, set())
        return f"(assert (not {goal or 'true'}))"

    def _read(
        self, rest: Term | None, ahead: frozenset[Removable], arrivals: dict[str, frozenset[Removable]]
    ) -> list[_Statement]:
        """Take a formula apart, in the order in which `paths` numbers its assumptions."""
        found: list[_Statement] = []
        while rest is not None:
            term, rest = rest, None
            if is_join(term):
                arrivals[term.op] = ahead | arrivals.get(term.op, ahead)
                found.append(_Statement("arrive", label=term.op))
            elif term.op == "=>" and term.args[0].op.startswith(LABEL):
                self.ahead[term.args[0].op] = ahead
                found.append(_Statement("assert", smtlib(term), term.args[0].op))
            elif term.op == "=>":
                if part := self._stated[next(self._numbers)]:
                    ahead |= {part}
                found.append(_Statement("assume", smtlib(term.args[0]), part=part))
                rest = term.args[1]
            elif term.op == "and":
                found += (_Statement("scope", inner=self._read(t, ahead, arrivals)) for t in term.args[:-1])
                rest = term.args[-1]
            elif term.op == "or" and len(term.args) == 2:
                for branches, after in (term.args, term.args[::-1]):
                    if join := after_join(after):
                        label, rest = join[0].op, join[1]
                        found.append(
                            _Statement("join", label=label, inner=self._read(branches, ahead, arrivals))
                        )
                        ahead = arrivals.get(label, ahead)
                        break
        return found


def _written(
    statements: Sequence[_Statement],
    labels: Container[str],
    kept: Container[Removable],
    switches: Mapping[Removable, str],
    joins: set[str],
) -> str:
    """Return the weakest precondition, or nothing if it has no goal. `joins` are those that one follows."""
    rest = ""
    for kind, text, label, part, inner in reversed(statements):
        if kind == "assume":
            if rest and (part is None or part in kept):
                rest = (
                    f"(=> (=> {switches[part]} {text}) {rest})"
                    if part and part in switches
                    else f"(=> {text} {rest})"
                )
        elif kind == "arrive":
            rest = label if label in joins else ""
        elif kind == "join" and rest:
            branches = _written(inner, labels, kept, switches, joins | {label})
            if branches != label:
                rest = branches and f"(or {branches} (and (not {label}) {rest}))"
        elif own := text if label in labels else _written(inner, labels, kept, switches, joins):
            rest = f"(and {own} {rest})" if rest and rest != own else own
    return rest
