"""Compare the logs of a run with Verus's own count of what it checked."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lift.verus.logs import REPEATED, SST_SUFFIX, Log

_FUNCTION = re.compile(r"\n;; (?:Function-Def|Spec-Termination) (.+)")
_MARK = re.compile(
    rf"^(?:;; (?:(?P<repeated>{REPEATED})|(?P<first>Function-Def|Spec-Termination|Check-Api-Safety)) "
    r"|(?P<scope>\(push\))| *(?P<check>\(check-sat\)))",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Account:
    """What Verus reports under `--output-json`, for one crate."""

    queries: int = 0
    #: Its sessions: one for each module, and each `spinoff_prover` function. Known only with `--time`.
    sessions: int = 0
    #: Z3's resource count for each function. The same goes for that.
    costs: tuple[tuple[str, int], ...] = ()

    @staticmethod
    def of(report: Mapping[str, Any]) -> "Account":
        results = report.get("verification-results", {})
        counts = (results.get(key) for key in ("verified", "errors"))
        sessions = report.get("times-ms", {}).get("total-verify-module-times", ())
        costs = Counter[str]()
        for module in report.get("times-ms", {}).get("smt", {}).get("smt-run-module-times", ()):
            for own in module.get("function-breakdown", ()):
                costs[own["function"]] += own.get("rlimit", 0)
        queries = sum(count for count in counts if isinstance(count, int))
        return Account(queries, len(sessions), tuple(sorted(costs.items())))


def last_account(stdout: str) -> Account:
    """Under Cargo each crate prints a report. The logs are those of the last that had a session."""
    accounts = [Account()]
    for start in re.finditer(r"^\{$", stdout, re.MULTILINE):
        with suppress(ValueError):
            accounts.append(Account.of(json.JSONDecoder().raw_decode(stdout, start.start())[0]))
    return next((account for account in reversed(accounts) if account.sessions), accounts[-1])


def with_costs(logs: Iterable[Log], account: Account) -> Iterator[Log]:
    """Yield the logs, each with the costs of its functions that no earlier one has."""
    left = dict(account.costs)
    for log in logs:
        own = dict.fromkeys(name for name in _FUNCTION.findall(log.smt) if name in left)
        yield replace(log, costs=tuple((name, left.pop(name)) for name in own))


def lost_queries(account: Account, logs: Iterable[Log]) -> str:
    """Say how many queries the logs lack, or nothing if they have all."""
    logged = sum(_queries_in(log.smt) for log in logs)
    if logged >= account.queries:
        return ""
    return f"Verus checked {account.queries:,} queries, and its logs have only {logged:,}"


def names_collide(account: Account, folder: Path) -> bool:
    """Whether two sessions wrote to one name. Threads that do so at once leave a mixture of both."""
    return sum(1 for _ in folder.glob("*" + SST_SUFFIX)) < account.sessions


def _queries_in(smt: str) -> int:
    """Count as Verus does: a query once, however often it is solved to look for further errors."""
    count, counts, is_new = 0, False, False
    for mark in _MARK.finditer(smt):
        if mark["check"]:
            count, is_new = count + (counts and is_new), False
        else:
            counts, is_new = bool(mark["first"] or (mark["scope"] and counts)), True
    return count
