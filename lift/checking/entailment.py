"""Read the probes in a query: which steps follow from an answer's statements, with all other facts off."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from lift.checking.memo import code_of, remembered
from lift.checking.probes import MARK_DIGITS, MARK_PREFIX, SITE
from lift.checking.switches import Switched, SwitchedSolver, goal_text, lists, switched
from lift.errors import LimitError
from lift.kernel.symbols import LABEL
from lift.smt.script import Query
from lift.smt.sexpr import Sexpr, read, write
from lift.smt.solver import Z3
from lift.smt.spares import LazySolver
from lift.verus.encoding.symbols import Sense, decode


@dataclass(frozen=True)
class Entailed:
    #: Each mark, with whether its step follows; None if it asks nothing, as a probe's own does.
    marks: Sequence[tuple[int, bool | None]] = ()
    #: Whether the effort ran out. The steps that were not asked are taken to follow.
    is_cut_short: bool = False


def without_probes(query: Query) -> str | None:
    """The query's last assertion with its probes cut out; None if it has none."""
    goal = _probed_goal(query)
    for _, branch in _branches(goal or []):
        branch[2] = "true"
    return write(goal) if goal else None


def entailed(
    z3: Z3, query: Query, calls: Collection[int], place: str = "", effort: int | None = None
) -> Entailed:
    """A call's claim is what it ensures. An answer can write marks too, so one may come twice.

    `effort` limits Z3's resource count. The aim is then one step of each probe that does not follow, and
    the probe's later steps are taken to follow.
    """
    if (goal := _probed_goal(query)) is None:
        return Entailed()
    branches = list(_branches(goal))
    own = {mark: _own_facts(branch, query) for mark, branch in reversed(branches) if mark % SITE == 0}
    labels = [(mark, _claim(branch, mark in calls) if mark % SITE else None) for mark, branch in branches]
    for _, branch in branches:
        branch[1] = "true"
    problem, qids = switched(query, write(goal))
    checks = [
        (mark, label, [number for number, qid in enumerate(qids) if qid in own.get(mark - mark % SITE, ())])
        for mark, label in labels
        if label is not None
    ]
    key = (
        "follows",
        code_of("checking/entailment.py", "checking/probes.py", "checking/switches.py"),
        z3.version,
        problem,
        checks,
        effort,
    )
    proved, is_cut_short = remembered(key, lambda: _solve(z3, problem, checks, place, effort))
    return Entailed(
        [(mark, None if label is None else proved[label]) for mark, label in labels], is_cut_short
    )


def _solve(
    z3: Z3, problem: Switched, checks: Sequence[tuple[int, str, list[int]]], place: str, effort: int | None
) -> tuple[dict[str, bool], bool]:
    proved = {label: True for _, label, _ in checks}
    told = set[int]()
    with LazySolver(z3=z3) as process, suppress(LimitError):
        solver = SwitchedSolver(process, problem, place)
        for mark, label, facts in checks:
            site, step = divmod(mark, SITE)
            if site not in told:
                proved[label] = solver.attempt(label, facts, effort).proved
                if effort and step > 1 and not proved[label]:
                    told.add(site)
        return proved, False
    return proved, True


def _probed_goal(query: Query) -> Sexpr | None:
    text = goal_text(query)
    return read(text)[0] if MARK_PREFIX in text else None


def mark_of(node: Sexpr) -> int | None:
    match node:
        case ["=", "0", str(number)] if len(number) == MARK_DIGITS and number.startswith(MARK_PREFIX):
            return int(number)
    return None


def _branches(goal: Sexpr) -> Iterator[tuple[int, list[Sexpr]]]:
    """Each `(=> (= 0 mark) code)`."""
    for node in lists(goal):
        if len(node) == 3 and node[0] == "=>" and (mark := mark_of(node[1])):
            yield mark, node


def _own_facts(branch: Sexpr, query: Query) -> set[str]:
    """The quantifiers that the answer states itself, or gets from the lemmas that it calls."""
    called = _contracts_in(branch)
    stated = [branch]
    for command in query.commands[: query.scope]:
        if any(name in command.text for name in called) and called & _contracts_in(command.node):
            stated.append(command.node)
    return {str(qid) for node in lists(stated) for key, qid in pairwise(node) if key == ":qid"}


def _contracts_in(formula: Sexpr) -> set[str]:
    return {str(node[0]) for node in lists(formula) if _is_contract(node)}


def _is_contract(node: Sexpr) -> bool:
    return isinstance(node, list) and bool(node) and isinstance(node[0], str) and _ensures(node[0])


def _ensures(op: str) -> bool:
    return decode(op).sense is Sense.ENSURES


def _claim(branch: list[Sexpr], is_call: bool) -> str | None:
    """The label of a step. A call's contract is turned from a premise into the goal of that label."""
    implications = [node for node in lists(branch) if len(node) == 3 and node[0] == "=>"]
    labels = [node[1] for node in implications if isinstance(node[1], str) and node[1].startswith(LABEL)]
    contracts = [node for node in implications if _is_contract(node[1])]
    if not labels or (is_call and not contracts):
        return None
    if is_call:
        contracts[-1][1:] = [labels[-1], contracts[-1][1]]
    return labels[-1]
