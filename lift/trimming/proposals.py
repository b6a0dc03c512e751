"""Propose, for each function of a run, the parts of its proof to remove."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from lift import limits
from lift.trimming.formulas import Formula
from lift.trimming.questions import Asker, opens_no_leap
from lift.trimming.removables import ASSIGNMENT, BLOCK, VARIABLE, Proof, Removable, around, with_needs
from lift.trimming.search import Search
from lift.verus.air import Event
from lift.verus.contents import contents_of
from lift.verus.encoding.symbols import decode
from lift.verus.failures import asked_in
from lift.verus.obligations import Unit, read_unit
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources
from lift.verus.source.bindings import declaration
from lift.verus.spans import log_span


class Home(NamedTuple):
    """Where a function is written: its file, and its offset there."""

    file: str
    start: int


@dataclass(frozen=True)
class Proposal:
    home: Home
    #: The positions of the parts to remove, among `Proof.parts`.
    spare: tuple[int, ...] = ()
    #: Why the function is left alone, if it is.
    obstacle: str = ""


@dataclass(frozen=True)
class Terms:
    """What a trimmed function must still do, besides verify."""

    keep_explicit: bool = False
    #: Pass under other seeds, within its `cost_ceiling`. That is dear, so a first proposal does without.
    is_careful: bool = False
    #: The lines of the goals that Verus has rejected in earlier proposals.
    doubted: frozenset[int] = frozenset()
    #: The files and lines whose statements stay.
    kept_lines: frozenset[tuple[str, int]] = frozenset()


def cost_ceiling(cost: int) -> int:
    """Return the resource count that a function may reach by trimming: the floor, doubled until it is enough.

    A plain factor would give a function more room each time that it is trimmed.
    """
    return limits.TRIM_COST_FLOOR << (max(cost - 1, 0) // limits.TRIM_COST_FLOOR).bit_length()


def proof_at(sources: Sources, home: Home) -> Proof:
    function = sources[home.file].function_at(home.start)
    assert function
    return Proof(sources[home.file], function)


def propose(run: Run, homes: Collection[Home], terms: Terms, staying: Collection[int] = ()) -> list[Proposal]:
    """Propose for the functions that have removable parts. The parts at the `staying` positions stay."""
    sources, costs = Sources(run), run.costs
    proofs = {home: proof for home in homes if (proof := proof_at(sources, home)).parts}
    found = [Proposal(home, obstacle="it admits its goals") for home in proofs if proofs[home].is_unfinished]
    proofs = {home: proof for home, proof in proofs.items() if not proof.fixed.issuperset(proof.parts)}
    with ExitStack() as stack:
        # What Z3 proves can hang on what it did before, so whole queries go to one that does little else.
        searcher = stack.enter_context(closing(Asker(run.z3)))
        asker = cache(lambda seed: stack.enter_context(closing(Asker(run.z3, seed))))
        for home, units in units_by_function(sources, proofs).items():
            if obstacle := next((unit.unmapped for unit in units if unit.obligations and unit.unmapped), ""):
                found.append(Proposal(home, obstacle=obstacle))
                continue
            rlimit = cost_ceiling(costs.get(units[0].function, 0))
            of_goals = [partial(opens_no_leap, run.z3)] if terms.keep_explicit else []
            seeds = (0, *limits.TRIAL_SEEDS) if terms.is_careful else (0,)
            formulas, fixed = formulas_of(run, proof := proofs[home], units, rlimit)
            lines = ((home.file, proof.source.position(part.start)[0]) for part in proof.parts)
            fixed |= with_needs(
                proof.parts[n] for n, at in enumerate(lines) if n in staying or at in terms.kept_lines
            )
            judges = list(map(asker, seeds))
            needed = Search(formulas, searcher, fixed).needed(of_goals, judges, terms.doubted)
            found.append(Proposal(home, tuple(n for n, part in enumerate(proof.parts) if part not in needed)))
    return found


def units_by_function(sources: Sources, wanted: Container[Home]) -> dict[Home, list[Unit]]:
    """Read the queries of some functions, in the order of the logs."""
    found = defaultdict[Home, list[Unit]](list)
    for log in sources.run.logs:
        if any(home_at(sources, query.span) in wanted for query in asked_in([log])):
            contents = contents_of(log)
            for entry in contents.entries.values():
                if (home := home_at(sources, entry.span)) and home in wanted:
                    found[home].append(read_unit(contents, entry, contents.sst))
    return found


def homes_in(run: Run) -> dict[str, Home]:
    """Return where each function that verifies is written, by the name that Verus gives it."""
    sources, failed = Sources(run), {span for failure in run.failures for span in failure.queries}
    queries = (query for query in asked_in(run.logs) if query.span not in failed)
    return {query.function: home for query in queries if (home := home_at(sources, query.span))}


def home_at(sources: Sources, span: str) -> Home | None:
    """Return that of the function around a span of a log. One that a macro writes has none."""
    file, function = sources.function_at(log_span(span))
    return (
        Home(file, function.start) if file and function and function not in sources[file].templates else None
    )


def formulas_of(
    run: Run, proof: Proof, units: Sequence[Unit], rlimit: int
) -> tuple[list[Formula], set[Removable]]:
    """Return a function's formulas, and the parts that must stay because those do not show all they do."""

    @cache
    def part_of(event: Event | None) -> Removable | None:
        span = event.origin.span if event and event.origin else None
        is_here = span is not None and run.file_of(span.path) == proof.source.path
        return proof.at(proof.source.offset(span.line, span.column)) if span and is_here else None

    units = [unit for unit in units if unit.obligations and not unit.prover]
    events = [(event, part) for unit in units for event in unit.events if (part := part_of(event))]
    fixed = set(proof.fixed)
    for part in _unclear(proof, events):
        if outer := next((outer for outer in around(part) if outer.kind != BLOCK), None):
            outer.needs.append(part)
        else:
            fixed.add(part)
    return [Formula(unit, part_of, rlimit) for unit in units], with_needs(fixed)


def _unclear(proof: Proof, events: Sequence[tuple[Event, Removable]]) -> Iterator[Removable]:
    """Yield the parts that are in no query, as under a `cfg`, and those that change a tracked variable."""
    seen = {part for _, part in events}
    yield from (part for part in proof.parts if part not in seen and part.kind not in (BLOCK, VARIABLE))
    for event, part in ((event, part) for event, part in events if event.node[0] in ("assign", "havoc")):
        name = decode(str(event.node[1])).name
        is_own = (
            part.kind == ASSIGNMENT
            and proof.source.text[part.start : part.end].partition("=")[0].strip() == name
        )
        if not is_own and (name == "self" or declaration(proof.source, name, part.start) is not None):
            yield part
