"""Count the leaps of a lifted program, each for the original obligation that it belongs to.

Only steps, and the leaps that they are for, are put to Z3. Steps make no other obligation harder.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from lift.chain.numbering import owner
from lift.chain.steps import Kind
from lift.checking.leaps import leaps_among
from lift.jobs import Job, job_count
from lift.lifter.leaps import restating_moves
from lift.lifter.lifting import Lifting, Where
from lift.lifter.sorting import LEAP_LIMITS
from lift.limits import LEAP_RLIMIT
from lift.pipeline.lifting.queries import part_of, work_in
from lift.pipeline.lifting.rows import Row, fact_of
from lift.verus.contents import contents_of
from lift.verus.obligations import Unit, read_unit
from lift.verus.runs import Run
from lift.verus.spans import LogSpan, log_span


class _Original(NamedTuple):
    id: str
    message: str
    is_leap: bool


class _Written(NamedTuple):
    """The lines and the id of a step, the function that it is for, and whose fact it likely takes."""

    first: int
    last: int
    id: str
    function: str
    fact: str | None


class Count(NamedTuple):
    owner: str
    #: Whether it is about the obligation itself, and so takes the place of the count as written.
    is_itself: bool
    #: None if the limit kept it from being asked.
    is_leap: bool | None
    #: Whether its line only restates a quantifier.
    restates: bool = False


@dataclass(frozen=True)
class Recount:
    #: The lifted program's.
    run: Run
    #: For each function that has a step or a doubtful count, the obligations of each query by its `_key`.
    functions: Mapping[str, Mapping[object, Sequence[_Original]]]
    #: By their file, each ahead of those inside it.
    steps: Mapping[str, Sequence[_Written]]
    #: The obligations whose count as written is not sure.
    doubtful: frozenset[str]
    #: The steps, and the last moves under their obligations' ids, that only restate a quantifier.
    restating: frozenset[str]

    def jobs(self) -> Iterator[Job]:
        """Yield jobs that each give a list of `Count`."""
        for log in self.run.logs:
            if own := sum(f" {function}\n" in log.smt for function in self.functions):
                for part in range(parts := job_count(work_in(log) // 2, own)):
                    work = partial(_count, replace(self, run=replace(self.run, logs=(log,))), part, parts)
                    yield Job(work, "count leaps", len(range(part, own, parts)), work_in(log) // parts)

    def totals(self, obligations: Iterable[Row], counts: Sequence[Count]) -> Iterator[Row]:
        """Yield the rows with their leaps. One with none is not counted if some were not asked."""
        leaps = Counter(count.owner for count in counts if count.is_leap)
        restating = Counter(count.owner for count in counts if count.is_leap and count.restates)
        asked = self.doubtful.union(count.owner for count in counts if count.is_itself)
        unknown = {count.owner for count in counts if count.is_leap is None}
        for row in obligations:
            name = row["obligation"]
            stays = name not in asked and row["leap_as_written"]
            total, restated = leaps[name] + stays, restating[name] + (stays and name in self.restating)
            counted = {"leap": total > 0, "leaps": total, "restating": restated}
            yield row | counted if total or name not in unknown else row


def recount(lifting: Lifting, run: Run, where: Where, *, is_foreign: bool) -> Recount:
    """What the sort found does not hold for a run that `is_foreign`: another release of Verus made it."""
    function_of = {name: query.function for name, query, _ in lifting.outcomes()}
    unsure = (
        (name, o.is_leap is None or any(map(LEAP_LIMITS.__contains__, o.limits)))
        for name, _, o in lifting.outcomes()
    )
    doubtful = frozenset(name for name, own in unsure if own or is_foreign)
    steps = defaultdict[str, list[_Written]](list)
    for name, step in lifting.steps.items():
        if name in where and step.kind not in (Kind.SNAPSHOT, Kind.NAME):
            steps[where[name][0]].append(
                _Written(*where[name][1:], name, function_of[owner(name)], fact_of(step))
            )
    touched = {*(step.function for own in steps.values() for step in own), *map(function_of.get, doubtful)}
    functions, ranks = defaultdict[str, dict[object, list[_Original]]](dict), Counter[tuple[str, str]]()
    for query in (query for query in lifting.queries if query.function in touched):
        outcomes = sorted(query.outcomes, key=lambda outcome: outcome.number)
        own = [_Original(query.id_of(o), o.message, bool(o.is_leap)) for o in outcomes]
        functions[query.function].setdefault(
            _key(query.prover, query.span, ranks[query.log, query.function]), own
        )
        ranks[query.log, query.function] += 1
    whole = (o.chain for _, _, o in lifting.outcomes() if o.chain and all(s.id in where for s in o.written))
    restating = frozenset(name for chain in whole for name in restating_moves(chain))
    return Recount(run, dict(functions), dict(steps), doubtful, restating)


def _key(prover: str, span: LogSpan | None, rank: int) -> object:
    """Tell a function's queries apart: by their order in a log, or by their shape if each has its own log."""
    return (prover, span.column, span.end_line - span.line, span.end_column) if prover and span else rank


def _count(recount: Recount, part: int, parts: int) -> list[Count]:
    run, found = recount.run, list[Count]()
    contents = contents_of(run.logs[0])
    for entry in part_of(contents, part, parts):
        span, queries = log_span(entry.span), recount.functions.get(entry.function)
        if queries or _step_at(recount, span, entry.function):
            rank = sum(
                e.function == entry.function for e in contents.entries.values() if e.index < entry.index
            )
            originals = (queries or {}).get(_key(contents.prover, span, rank), ())
            found += _counts(recount, read_unit(contents, entry, contents.sst), originals)
    return found


def _counts(recount: Recount, unit: Unit, originals: Sequence[_Original]) -> Iterator[Count]:
    """The author's obligations keep their order, with ours in between. If they do not, all are asked."""
    # A log may be older than the steps in other files.
    spans = ((o, o.origin.span) for o in unit.obligations if o.origin and o.origin.span and unit.span)
    own = ((o.label, span) for o, span in spans if unit.span and span.path == unit.span.path)
    ours = {label: step for label, span in own if (step := _step_at(recount, span, unit.function))}
    owners = {label: (owner(step.id), False) for label, step in ours.items()}
    authors = [o for o in unit.obligations if o.label not in ours]
    if [o.message for o in authors] == [old.message for old in originals]:
        pairs = zip(authors, originals, strict=True)
        owners |= {o.label: (old.id, True) for o, old in pairs if old.id in recount.doubtful or old.is_leap}
    elif authors and (
        known := [
            *originals,
            *(old for query in recount.functions.get(unit.function, {}).values() for old in query),
        ]
    ):
        owners |= {o.label: (known[0].id, False) for o in authors}
        yield from (Count(old.id, True, False) for old in originals)
    if owners:
        likely = {label: ours[label].fact if label in ours else None for label in owners}
        leaps, left = leaps_among(recount.run.z3, unit.query, unit.log, LEAP_RLIMIT, likely)
        for label, (name, is_itself) in owners.items():
            move = ours[label].id if label in ours else name * is_itself
            yield Count(name, is_itself, None if label in left else label in leaps, move in recount.restating)


def _step_at(recount: Recount, span: LogSpan | None, function: str) -> _Written | None:
    """Return the innermost step at a span. Of a macro's expansions, which share lines, take `function`."""
    steps = recount.steps.get(recount.run.file_of(span.path) or "", ()) if span else ()
    found = [step for step in steps if span and step.first <= span.line <= step.last]
    return max(found[::-1], key=lambda step: step.function == function, default=None)
