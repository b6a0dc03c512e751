"""Count the leaps of a lifted program, each for the original obligation that it belongs to."""

from collections import Counter
from collections.abc import Collection, Iterator

from lift.checking.leaps import find_leaps_within
from lift.lifter.lifting import Lifting
from lift.limits import LEAP_RLIMIT
from lift.pipeline.lifting.withdrawal import Where
from lift.verus.contents import contents_of
from lift.verus.obligations import Unit, read_unit
from lift.verus.runs import Run

#: An obligation of the lifted run: its log, the number of its query, and its label.
_Key = tuple[str, int, str]


def leaps_left(lifting: Lifting, run: Run, where: Where) -> dict[str, int]:
    """How many leaps each obligation still hides in the lifted run: in itself, and in its steps.

    They add up to all that were found. One that has none is left out if the limit kept some from being asked.
    """
    leaps, unasked = find_leaps_within(run, LEAP_RLIMIT)
    owners = dict(_owners(lifting, run, where, {leap.function for leap in (*leaps, *unasked)}))
    firsts = {outcome.unit.function: outcome.id for outcome in reversed(lifting.outcomes)}
    found = Counter(
        owners.get((leap.log, leap.query, leap.label)) or firsts.get(leap.function) or lifting.outcomes[0].id
        for leap in leaps
    )
    # If it is not known whose an obligation is, it may be that of any in its function.
    unknown = {owners.get((each.log, each.query, each.label), each.function) for each in unasked}
    counted = (o for o in lifting.outcomes if found[o.id] or unknown.isdisjoint([o.id, o.unit.function]))
    return {outcome.id: found[outcome.id] for outcome in counted}


def _owners(
    lifting: Lifting, run: Run, where: Where, functions: Collection[str]
) -> Iterator[tuple[_Key, str]]:
    steps = {note: place for note, place in where.items() if note.kind not in ("snapshot", "name")}
    function_of = {outcome.id: outcome.unit.function for outcome in lifting.outcomes}
    originals: dict[tuple[str, str], list[str]] = {}
    for outcome in lifting.outcomes:
        originals.setdefault((outcome.unit.function, outcome.obligation.message), []).append(outcome.id)
    for unit in _units(run, functions):
        for obligation in unit.obligations:
            span = obligation.origin.span if obligation.origin else None
            # A log may be older than the steps in other files.
            is_own = span and unit.span and span.path == unit.span.path
            file, line = (run.file_of(span.path), span.line) if span and is_own else (None, 0)
            ours = [n.owner for n, (f, first, last) in steps.items() if f == file and first <= line <= last]
            # The expansions of a macro share their lines, and a lemma is a function of its own.
            ours.sort(key=lambda owner: function_of[owner] != unit.function)
            # The author's obligations keep their order, with ours in between.
            if queue := ours or originals.get((unit.function, obligation.message)):
                yield (unit.log, unit.index, obligation.label), queue.pop(0)


def _units(run: Run, functions: Collection[str]) -> Iterator[Unit]:
    for log in (log for log in run.logs if any(function in log.smt for function in functions)):
        contents = contents_of(log)
        own = (entry for entry in contents.entries.values() if entry.function in functions)
        yield from (read_unit(contents, entry, contents.sst) for entry in own)
