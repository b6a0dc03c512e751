"""Cut the queries of a run into jobs, which lift them or find them in the cache."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from lift import cache
from lift.jobs import Job, job_count
from lift.kernel.symbols import LABEL
from lift.lifter.query import Detail, lift_query
from lift.mishaps import mishaps
from lift.packing import pack, unpack
from lift.pipeline.lifting.keeping import Keeper, Kept
from lift.verus.contents import Contents, Entry, contents_of
from lift.verus.runs import Log, Run
from lift.verus.scopes.sources import Sources

_FUNCTION = re.compile(r"\n;; (?:Function-Def|Spec-Termination) (.+)")
#: What an obligation costs, in characters of queries.
_LABEL_SIZE = 1000


def work_in(log: Log) -> int:
    """Estimate the work of lifting a log without reading it, in the unit of `JOB_SIZE`."""
    return _LABEL_SIZE * log.smt.count(f"(declare-const {LABEL}")


def query_jobs(run: Run, later: float, *, is_concise: bool) -> Iterator[Job]:
    """Yield jobs that each give a list of `Kept`. `later` is the work that follows each unit of theirs."""
    for log in run.logs:
        functions, size = len(set(_FUNCTION.findall(log.smt))), work_in(log)
        for part in range(parts := job_count(size, log.smt.count("(check-sat)"))):
            work = partial(_lift_part, replace(run, logs=(log,)), part, parts, is_concise)
            yield Job(
                work,
                "lift functions",
                len(range(part, functions, parts)),
                size // parts,
                int(later * size / parts),
            )


def part_of(contents: Contents, part: int, parts: int) -> list[Entry]:
    """Return one of some parts of a log's queries that are about as large, in the order of the log."""
    by_size = sorted(contents.entries.values(), key=lambda entry: -entry.query.size)
    return sorted(by_size[part::parts], key=lambda entry: entry.index)


def _lift_part(run: Run, part: int, parts: int, is_concise: bool) -> list[Kept]:
    """`run` has only the log that the job is about."""
    contents, sources = contents_of(run.logs[0]), Sources(run)
    keeper, found = Keeper(sources), list[Kept]()
    for entry in part_of(contents, part, parts):
        key, before = keeper.key(contents, entry, is_concise) if cache.is_in_use() else "", mishaps()
        if key and (stored := cache.load(key)) and (kept := keeper.moved(unpack(stored), contents, entry)):
            found.append(kept)
            continue
        found.append(keeper.keep(lift_query(contents, entry, sources, Detail(is_concise))))
        if key and mishaps() == before:
            cache.store(key, pack(found[-1]))
    return found
