"""Give a log to Z3 again, whole and in order as Verus did, under another seed or another release of Z3."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from lift import limits
from lift.checking.memo import remembered
from lift.smt.session import seeded
from lift.smt.solver import Z3, Solver, SolverFailure
from lift.verus.logs import REPEATED, Log

# Raise it when a Result, or the way that it is found, changes.
_FORMAT = 1
_CHECK = "(check-sat)"
_HEADING = re.compile(r"^;; ((?:Function|Spec|Check)-[\w-]+) (.+)$", re.MULTILINE)
_RLIMIT = re.compile(r"\(set-option :rlimit (\d+)\)\s*$")
_NO_EFFECT = re.compile(r";;.*|\(get-(?:info :[\w-]+|model)\)|^ +", re.MULTILINE)
_ANSWER = re.compile(r"^\(:rlimit (\d+)\)\n(\w+)\n\(:rlimit (\d+)\)", re.MULTILINE)


class Trial(NamedTuple):
    z3: Z3
    seed: int

    def __str__(self) -> str:
        return f"Z3 {self.z3.version}, seed {self.seed}"


@dataclass(frozen=True)
class Result:
    """What one trial made of a function's queries."""

    passed: bool = True
    #: Z3's resource count.
    cost: int = 0
    #: The largest share of its resource limit that a query took.
    load: float = 0

    @property
    def is_near_limit(self) -> bool:
        return 100 * self.load >= limits.FRAGILE_PERCENT

    def __add__(self, other: "Result") -> "Result":
        return Result(self.passed and other.passed, self.cost + other.cost, max(self.load, other.load))


def rerun(log: Log, trial: Trial) -> dict[str, Result]:
    """Return the result of each function that has a query in a log."""
    checks = list(_checks(log.smt))
    key = "rerun", _FORMAT, trial.z3.version, trial.seed, checks
    return remembered(key, partial(_results, checks, trial))


def result_of(function: str, logs: Iterable[Log], trial: Trial) -> Result:
    """Return one function's result over all logs that have a query of it."""
    own = (log for log in logs if f" {function}\n" in log.smt)
    return sum((rerun(log, trial).get(function, Result()) for log in own), Result())


def asks_the_same(log: Log, other: Log | None) -> bool:
    """Tell whether two logs differ in nothing but their comments, which have the positions."""
    return other is not None and (log.smt == other.smt or [*_checks(log.smt)] == [*_checks(other.smt)])


def _checks(smt: str) -> Iterator[tuple[str, str]]:
    """Yield the commands ahead of each check, with its function unless Verus only looks into a failure."""
    kind = function = ""
    for number, script in enumerate(smt.split(_CHECK)[:-1]):
        kind, function = [(kind, function), *_HEADING.findall(script)][-1]
        is_first = not number or "(push)" in script
        yield _NO_EFFECT.sub("", script), function if is_first and not re.fullmatch(REPEATED, kind) else ""


def _results(checks: list[tuple[str, str]], trial: Trial) -> dict[str, Result]:
    found, sent, solver = dict[str, Result](), 0, Solver(z3=trial.z3)
    try:
        for number, (script, function) in enumerate(checks):
            if not function:
                continue
            ahead = ("" if sent else seeded(trial.seed)) + "".join(s for s, _ in checks[sent : number + 1])
            limit = int(match[1]) if (match := _RLIMIT.search(script)) else 0
            try:
                answer = _ANSWER.search(solver.ask(f"{ahead}(get-info :rlimit){_CHECK}(get-info :rlimit)"))
                sent = number + 1
            except SolverFailure:
                answer, sent, solver = None, 0, Solver(z3=trial.z3)
            cost = int(answer[3]) - int(answer[1]) if answer else limit
            result = Result(answer is not None and answer[2] == "unsat", cost, cost / limit if limit else 0)
            found[function] = found.get(function, Result()) + result
    finally:
        solver.close()
    return found
