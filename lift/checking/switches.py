"""Give each fact of a query a switch, so that one solver can try any set of facts.

A fact `forall x. P` with trigger `t` becomes `forall x s. on(s) => P` with triggers `t, live(s)`. It has no
instance until `live` and `on` are asserted of some `s`, and then the unsat core says whether it was used. As
a goal it is unchanged. Its negation brings an `on(s)`, so `on` cannot be the trigger: the body of a spec
function is one quantifier for the goal and for the hypotheses, and would switch itself on.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from lift import limits
from lift.errors import VcotError
from lift.kernel.symbols import LABEL
from lift.limits import QUESTION_RLIMIT
from lift.smt.pruning import pruned
from lift.smt.script import Query, commands
from lift.smt.sexpr import Sexpr, read, write
from lift.smt.solver import limited, resource_count
from lift.smt.spares import LazySolver
from lift.verus.encoding.quantifiers import is_fact, may_hold_fact, without_spare_fuel

_SWITCH = "switch%"
_PREAMBLE = "(set-option :produce-unsat-cores true)"
_DECLARATIONS = "(declare-sort Switch% 0)(declare-const flipped% Switch%)"


@dataclass(frozen=True)
class Switched:
    """A query's script, its labels, and for each fact the command that connects its switch.

    Facts go by number: their qids count on from those of other functions, and would spoil the memo.
    """

    script: str
    labels: tuple[str, ...]
    wiring: tuple[str, ...]


def switched(query: Query) -> Switched:
    lines, occurrences = [_PREAMBLE], dict[str, list[str]]()
    declared = False
    lean = pruned(without_spare_fuel(query))
    for index, text in enumerate(command.text for command in lean.commands):
        if may_hold_fact(text):
            text, qids = _with_switches(text, index)
            if qids and not declared:
                lines.append(_DECLARATIONS)
                declared = True
            for number, qid in enumerate(qids):
                for name in _predicates(index, number):
                    lines.append(f"(declare-fun {name} (Switch%) Bool)")
                    occurrences.setdefault(qid, []).append(f"({name} flipped%)")
        lines.append(text)
    lines += [f"(declare-const {_SWITCH}{fact} Bool)" for fact in range(len(occurrences))]
    wiring = [
        f"(assert (=> {_SWITCH}{n} (and {' '.join(ons)})))" for n, ons in enumerate(occurrences.values())
    ]
    return Switched("\n".join(lines), tuple(labelled(goal_text(query))), tuple(wiring))


def goal_index(query: Query) -> int:
    """The assertion that holds a query's labels. Options may follow it."""
    return max(
        (index for index, command in enumerate(query.commands) if command.head == "assert"), default=-1
    )


def with_goal(query: Query, script: str) -> Query:
    """Return the query with some commands in place of its last assertion."""
    last = goal_index(query)
    return replace(query, commands=(*query.commands[:last], *commands(script), *query.commands[last + 1 :]))


def goal_text(query: Query) -> str:
    return query.commands[goal_index(query)].text if query.commands else ""


@lru_cache(maxsize=1)
def labelled(goal: str) -> Mapping[str, str]:
    """Each label of a goal, in order, with the operator of the claim that it guards."""
    return {
        label: str(claim[0] if isinstance(claim, list) else claim)
        for node in lists(read(goal))
        for label, claim in pairwise([*node, ""])
        if isinstance(label, str) and label.startswith(LABEL)
    }


def lists(root: Sexpr) -> Iterator[list[Sexpr]]:
    """Every list in an expression, in the order of the text. One may be changed when it is yielded."""
    stack = [root]
    while stack:
        if isinstance(node := stack.pop(), list):
            yield node
            stack += reversed(node)


def _predicates(index: int, number: int) -> tuple[str, str]:
    return f"on%{index}%{number}", f"live%{index}%{number}"


@lru_cache(maxsize=2048)
def _with_switches(text: str, index: int) -> tuple[str, tuple[str, ...]]:
    command = read(text)[0]
    qids: list[str] = []
    for node in lists(command):
        match node:
            case ["forall" | "exists" as kind, list(variables), ["!", body, *notes]] if ":qid" in notes:
                qid = str(notes[notes.index(":qid") + 1])
                patterns = [value for key, value in pairwise(notes) if key == ":pattern"]
                if patterns and is_fact(qid):
                    on, live = _predicates(index, len(qids))
                    guarded: list[Sexpr] = ["!", ["=>" if kind == "forall" else "and", [on, "s%"], body]]
                    for pattern in patterns:
                        guarded += [":pattern", [*pattern, [live, "s%"]]]
                    node[1:] = [[*variables, ["s%", "Switch%"]], guarded]
                    qids.append(qid)
    return write(command), tuple(qids)


@dataclass(frozen=True)
class Attempt:
    """`used` is the facts of the proof. `exhausted` says that Z3 ran out of resources, not of ideas."""

    proved: bool
    used: tuple[int, ...] = ()
    exhausted: bool = False
    core: tuple[str, ...] = ()


class SwitchedSolver:
    """A solver that holds one switched query."""

    def __init__(
        self,
        solver: LazySolver,
        query: Switched,
        place: str,
        before_attempt: Callable[[], None] | None = None,
    ) -> None:
        self._solver, self._query, self._place, self._before = solver, query, place, before_attempt
        self._ask(query.script)

    def attempt(
        self, label: str, facts: Sequence[int], budget: int | None, also: Sequence[str] = ()
    ) -> Attempt:
        """Try to prove the obligation `label` with only `facts` on, and the Boolean constants of `also` true.

        The attempt that takes the solver's whole resource count past `budget` raises a LimitError.
        """
        if self._before:
            self._before()
        others = "".join(f"(assert (not {other}))" for other in self._query.labels if other != label)
        wiring = "".join(self._query.wiring[fact] for fact in facts)
        switches = [f"{_SWITCH}{fact}" for fact in facts]
        check = f"(check-sat {' '.join([*switches, *also])})"
        said = self._ask(f"(push){others}{wiring}{limited(check, QUESTION_RLIMIT)}").split()
        if budget is not None:
            limits.check(resource_count(self._ask), budget, "of Z3's resource count", self._place)
        if said[:1] != ["unsat"]:
            reason = self._ask("(get-info :reason-unknown)(pop)")
            return Attempt(False, exhausted=said != ["sat"] and "incomplete" not in reason)
        core = self._ask("(get-unsat-core)(pop)" if facts or also else "(pop)").strip("()\n").split()
        used = (name.removeprefix(_SWITCH) for name in core if name in switches)
        return Attempt(True, tuple(map(int, used)), core=tuple(core))

    def _ask(self, script: str) -> str:
        said = self._solver.ask(script)
        if "(error" in said and "canceled" not in said:
            problem = f"Z3 cannot read the query: {said.strip().splitlines()[0]}"
            raise VcotError(problem, self._place, "Record it again, with a Verus release that vcot supports")
        return said
