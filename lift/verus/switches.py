"""Give each fact of a query a switch, so that one solver can try any set of facts.

A fact `forall x. P` with trigger `t` becomes `forall x s. on(s) => P` with triggers `t, live(s)`. It has no
instance until `live` and `on` are asserted of some `s`, and then the unsat core says whether it was used. As
a goal it is unchanged. Its negation brings an `on(s)`, so `on` cannot be the trigger: the body of a spec
function is one quantifier for the goal and for the hypotheses, and would switch itself on.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count, pairwise

from lift.errors import VcotError
from lift.kernel.symbols import BREAK_LABEL, LABEL, SWITCH_LABEL, closure_defined
from lift.limits import QUESTION_RLIMIT
from lift.smt.pruning import pruned
from lift.smt.script import Command, Query, commands
from lift.smt.session import CORE, LEAN, WITH_CORES, Refusal, Session, Status
from lift.smt.sexpr import Sexpr, read, write
from lift.smt.solver import Z3
from lift.verus.encoding.library import is_for_loop_setup
from lift.verus.encoding.quantifiers import is_fact, may_hold_fact, without_spare_fuel

#: The sort of `s`, and the start of the name of each `live`.
SWITCH_SORT, LIVE = "Switch%", "live%"
#: The constant that is in a core if a watched axiom had a part in the proof.
WATCHED_AXIOM = "axiom%"
_SWITCH = "switch%"


@dataclass(frozen=True)
class Switched:
    """A query's first options, the rest of its script, its labels, and what switches each fact on."""

    options: str
    script: str
    labels: tuple[str, ...]
    wiring: tuple[str, ...]
    #: Those of the facts. They count on from those of other functions, and so are no part of a cache key.
    qids: tuple[str, ...] = field(compare=False)

    def goal(self, label: str, facts: Sequence[int] = ()) -> str:
        """Return the commands that leave one obligation to prove, and switch some facts on."""
        others = " ".join(other for other in self.labels if other != label)
        return f"(assert (not (or false {others})))" + "".join(f"(assert {self.wiring[n]})" for n in facts)


@dataclass(frozen=True)
class Watch:
    """What else an unsat core is to tell of. Each gets a constant, which must be true for it to hold."""

    #: By their `Hypothesis.position`. The constant is `watched(position)`.
    hypotheses: Container[int] = ()
    #: These share the constant `WATCHED_AXIOM`.
    is_axiom: Callable[[Command], bool] = lambda _: False
    #: The positions of hypotheses to drop. Their facts keep their numbers.
    left_out: Container[int] = ()


def watched(position: int) -> str:
    return f"hypothesis%{position}"


def switched(query: Query, watch: Watch | None = None) -> Switched:
    """With a `watch` the facts keep their names, so that a proof can be read."""
    lean, positions = without_idle_axioms(query), count()
    lines, occurrences = list[str](), dict[str, list[str]]()
    for index, command in enumerate(lean.commands):
        text = command.text
        if command.head == "assert":
            if watch and index >= (lean.scope or 0) and not closure_defined(command):
                text = _with_watched_hypotheses(text, positions, watch, lines)
            elif watch and watch.is_axiom(command):
                text = _as_watched_axiom(text)
            if may_hold_fact(text):
                text, qids = _with_switches(text, index, keeps_names=watch is not None)
                for number, qid in enumerate(qids):
                    for name in _predicates(index, number):
                        lines.append(f"(declare-fun {name} ({SWITCH_SORT}) Bool)")
                        occurrences.setdefault(qid, []).append(f"({name} flipped%)")
        lines.append(text)
    ours = [f"(declare-sort {SWITCH_SORT} 0)(declare-const flipped% {SWITCH_SORT})"]
    ours += (
        f"(declare-const {name} Bool)" for name in (WATCHED_AXIOM, *map(_switch, range(len(occurrences))))
    )
    options = next((n for n, line in enumerate(lines) if not line.startswith("(set-")), len(lines))
    wiring = tuple(f"(and {' '.join(ons)})" for ons in occurrences.values())
    return Switched(
        "".join(lines[:options]),
        "\n".join([*ours, *lines[options:]]),
        tuple(labelled(goal_text(query))),
        wiring,
        tuple(occurrences),
    )


@lru_cache(maxsize=16)
def without_idle_axioms(query: Query) -> Query:
    """Return a query less the axioms that cannot have a part in its proof."""
    return pruned(without_spare_fuel(query))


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


def never_leaps(query: Query) -> set[str]:
    """Return the labels of what Verus checks to start a `for` loop, where no step can be written."""
    return {label for label, claim in labelled(goal_text(query)).items() if is_for_loop_setup(claim)}


def _switch(fact: int) -> str:
    return f"{_SWITCH}{fact}"


def _predicates(index: int, number: int) -> tuple[str, str]:
    return f"on%{index}%{number}", f"{LIVE}{index}%{number}"


@lru_cache(maxsize=2048)
def _with_switches(text: str, index: int, *, keeps_names: bool) -> tuple[str, tuple[str, ...]]:
    command = read(text)[0]
    qids: list[str] = []
    for node in lists(command):
        match node:
            case ["forall" | "exists" as kind, list(variables), ["!", body, *notes]] if ":qid" in notes:
                qid = str(notes[named := notes.index(":qid") + 1])
                patterns = [value for key, value in pairwise(notes) if key == ":pattern"]
                if patterns and is_fact(qid):
                    on, live = _predicates(index, len(qids))
                    guarded: list[Sexpr] = ["!", ["=>" if kind == "forall" else "and", [on, "s%"], body]]
                    for pattern in patterns:
                        guarded += [":pattern", [*pattern, [live, "s%"]]]
                    guarded += notes[named - 1 :] if keeps_names else ()
                    node[1:] = [[*variables, ["s%", SWITCH_SORT]], guarded]
                    qids.append(qid)
    return write(command), tuple(qids)


@lru_cache(maxsize=2048)
def _as_watched_axiom(text: str) -> str:
    """The guard goes inside the quantifier. Outside, Z3 would compile its patterns again for each check."""
    command = read(text)[0]
    body = next(node for node in lists(command) if node[:1] == ["!"])
    body[1] = ["=>", WATCHED_AXIOM, body[1]]
    return write(command)


def _with_watched_hypotheses(text: str, positions: Iterator[int], watch: Watch, lines: list[str]) -> str:
    """Guard the hypotheses of one of a query's own assertions, and declare the guards in `lines`."""
    command = read(text)[0]
    for holder in _assuming(command) if LABEL in text else [command]:
        if not isinstance(holder, list):
            continue
        if (position := next(positions)) in watch.left_out:
            holder[1] = ["=>", "false", holder[1]]
        elif position in watch.hypotheses:
            lines.append(f"(declare-const {watched(position)} Bool)")
            holder[1] = ["=>", watched(position), holder[1]]
    return write(command)


def _assuming(goal: Sexpr) -> Iterator[Sexpr]:
    """Yield each `(=> assumption rest)` of a goal, in the order of `Paths.assumed`."""
    todo = [goal[1]]
    while todo:
        match todo.pop():
            case ["=>", assumption, rest] as node if not (
                isinstance(assumption, str) and LABEL in assumption
            ):
                yield node
                todo.append(rest)
            case ["or", first, second] if _follows_join(first):
                todo += [first, second]
            case ["and" | "or" | "not", *parts]:
                todo += reversed(parts)


def _follows_join(node: Sexpr) -> bool:
    head = node[1] if node[0] == "and" else node
    return head[0] == "not" and isinstance(head[1], str) and head[1].startswith((SWITCH_LABEL, BREAK_LABEL))


@dataclass(frozen=True)
class Attempt:
    """`used` is the facts of the proof. `exhausted` says that Z3 ran out of resources, not of ideas."""

    proved: bool
    used: tuple[int, ...] = ()
    exhausted: bool = False
    core: tuple[str, ...] = ()
    work: int = 0


#: Tries an obligation with some facts on. The flag asks which of them the proof uses.
Trial = Callable[[Sequence[int], bool], Attempt]


class OutOfWork(Exception):
    """A `Trial` raises this to end a search for facts that has done as much work as it may."""


class SwitchedSession(Session):
    """A session that holds one switched query."""

    def __init__(self, problem: Switched, place: str, z3: Z3 | None = None) -> None:
        super().__init__(LEAN + WITH_CORES + problem.options + problem.script, z3=z3)
        self.problem, self._place = problem, place

    def attempt(
        self,
        label: str,
        facts: Sequence[int],
        is_traced: bool = False,
        *,
        also: Sequence[str] = (),
        given: str = "",
        rlimit: int = QUESTION_RLIMIT,
    ) -> Attempt:
        """Try to prove the obligation `label` with only `facts` on, after the commands `given`.

        The core has those of the Boolean constants `also` that the proof needs to be true, and if it
        `is_traced`, its facts. Any core makes a long search several times as slow: Z3 then starts from the
        top after each lemma that it learns.
        """
        switches = {_switch(fact): fact for fact in facts if is_traced}
        wiring = (f"(assert (=> {name} {self.problem.wiring[fact]}))" for name, fact in switches.items())
        goal = "".join([self.problem.goal(label, () if is_traced else facts), given, *wiring])
        try:
            assuming = [*switches, *also]
            answer = self.check(goal, rlimit=rlimit, assuming=assuming, then=CORE if assuming else "")
        except Refusal as refusal:
            remedy = "Record it again, with a Verus release that vcot supports"
            raise VcotError(refusal.problem, self._place, remedy) from None
        used = tuple(switches[name] for name in answer.core if name in switches)
        is_exhausted = answer.status is Status.EXHAUSTED
        return Attempt(answer.is_unsat, used, is_exhausted, tuple(answer.core), answer.work)


def enough_facts(trial: Trial, facts: int, likely: Sequence[int] = ()) -> tuple[int, ...] | None:
    """Return no fact or one with which an obligation is proved, or None if it is a leap.

    A failure costs more than a proof, so the `likely` facts are tried ahead of none at all.
    """
    if not likely and trial((), False).proved:
        return ()
    for group in filter(None, (likely, [fact for fact in range(facts) if fact not in likely])):
        if (found := one_fact(trial, group, trial(group, len(group) > 1))) is not None:
            return found
    return () if likely and trial((), False).proved else None


def one_fact(trial: Trial, group: Sequence[int], outcome: Attempt) -> tuple[int, ...] | None:
    """Find a fact of a group that gives the obligation alone. `outcome` is the traced attempt with all.

    If a group fails, so does each member. If not, its core names those to try first.
    """
    groups: list[Sequence[int]] = []
    while True:
        if outcome.proved and len(group) == 1:
            return tuple(group)
        if outcome.used:
            groups += [[fact for fact in group if fact not in outcome.used], *([f] for f in outcome.used)]
        elif outcome.proved and trial((), False).proved:
            return ()
        elif len(group) > 1 and (outcome.proved or outcome.exhausted):
            # Facts may serve only to bring in a term, which leaves them out of the core.
            groups += [group[: len(group) // 2], group[len(group) // 2 :]]
        if not (groups := list(filter(None, groups))):
            return None
        outcome = trial(group := groups.pop(), False)
        if outcome.proved and len(group) > 1 and (traced := trial(group, True)).proved:
            outcome = traced
