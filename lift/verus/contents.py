"""Which queries a log has, and whose they are. No formula is read for that."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from lift.errors import ParseError
from lift.kernel.symbols import LABEL
from lift.smt.script import Command, Query, commands, queries
from lift.smt.sexpr import Sexpr, read
from lift.verus.encoding.symbols import FUEL_DEFAULTS
from lift.verus.runs import RECORD_AGAIN, Log
from lift.verus.spans import log_span
from lift.verus.sst import Sst, shared_sst

_HEADING = re.compile(r"(Function-[\w-]+|Spec-[\w-]+) (.+)")
_PROVERS = {"nonlinear": "nonlinear_arith", "bitvector": "bit_vector"}
_read_sst = lru_cache(maxsize=1)(shared_sst)
_read_queries = lru_cache(maxsize=2)(queries)


@dataclass(frozen=True)
class Entry:
    index: int
    query: Query
    #: The kind of check, the function and the span, as Verus writes them ahead of the query.
    kind: str
    function: str
    span: str
    #: A macro may write several functions at one span. Of those with one name, this is the `rank`th.
    rank: int
    #: How many earlier queries have the same heading.
    occurrence: int


class Contents:
    def __init__(self, log: Log) -> None:
        self.log, self.prover = log, prover_of(log)
        self.queries = queries_of(log)
        #: By their index. Those that only check a `recommends` are left out, as are those passed over.
        self.entries: dict[int, Entry] = {}
        seen: Counter[tuple[str, str, str]] = Counter()
        namesakes = defaultdict[tuple[str, str, str], list[str]](list)
        heading = ("", "", "")
        for index, query in enumerate(self.queries):
            kind, function, span = heading = _heading(query) or heading
            if "Recommend" not in kind and span not in log.passed_over:
                others = namesakes[kind, span, last_name(function)]
                others += [function] * (function not in others)
                rank = others.index(function)
                self.entries[index] = Entry(index, _rescoped(query), *heading, rank, seen[heading])
                seen[heading] += 1

    @cached_property
    def checks(self) -> list[Command]:
        """The queries of the AIR log."""
        log, count = self.log, len(self.queries)
        checks = [c for c in commands(log.air or "", f"{log.name}.air") if c.head == "check-valid"]
        if log.air is not None and len(checks) != count:
            problem = f"the SMT log has {count} queries and the AIR log {len(checks)}: one is cut short"
            raise ParseError(problem, f"{log.name}.smt2", RECORD_AGAIN)
        return checks

    @property
    def sst(self) -> Sst | None:
        return None if self.log.sst is None else _read_sst(self.log.sst, f"{self.log.name}-sst.vir")

    def statements(self, entry: Entry) -> list[Sexpr]:
        check = self.checks[entry.index]
        return list(read(check.text, check.place)[0])


#: A worker is given one log again and again, each time for other functions.
contents_of = lru_cache(maxsize=2)(Contents)


def queries_of(log: Log) -> list[Query]:
    """They are read once, whether or not the log comes with its AIR and SST."""
    return _read_queries(log.smt, f"{log.name}.smt2")


def prover_of(log: Log) -> str:
    reason = re.search(r"\n;; query spun off because: (\w+)", "\n" + log.smt)
    return _PROVERS.get(reason[1], "") if reason else ""


def last_name(path: str) -> str:
    return path.rpartition("::")[2]


def _rescoped(query: Query) -> Query:
    """Find where a query's own part starts, if someone has cut it out of a log and moved its `push`."""
    commands_ = query.commands
    if query.scope is not None and any(c.subject.startswith(LABEL) for c in commands_[query.scope :]):
        return query
    start = next((n for n, c in enumerate(commands_) if (c.head, c.subject) == ("assert", FUEL_DEFAULTS)), 0)
    while start and commands_[start - 1].head == "declare-const":
        start -= 1
    return replace(query, scope=start or None)


def _heading(query: Query) -> tuple[str, str, str] | None:
    for comment, following in reversed(list(zip(query.comments, query.comments[1:], strict=False))):
        if (match := _HEADING.fullmatch(comment)) and log_span(following):
            return match[1], match[2], following
    return None
