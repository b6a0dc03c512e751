"""Arrange the lifted queries of a run into the passages of its files, and print those."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate

from lift.chain.numbering import owner
from lift.chain.steps import Step, walk, without
from lift.lifter.arrange import budget, twins
from lift.lifter.arrange.lemmas import Lemmas, share_lemmas, with_lemmas
from lift.lifter.arrange.macros import DIFFERENT, share_steps
from lift.lifter.arrange.placing import placed, with_ids
from lift.lifter.outcome import LiftedQuery, Outcome, contained
from lift.lifter.printer.edits import Editor, Passage
from lift.lifter.query import rechecked
from lift.verus.scopes.sources import Sources

#: The file of each step, by its id, and its first and last line there.
Where = Mapping[str, tuple[str, int, int]]


@dataclass(frozen=True)
class Lifting:
    sources: Sources
    #: As they were arranged, and then with their ids and their written steps.
    arranged: Sequence[LiftedQuery]
    queries: Sequence[LiftedQuery]
    passages: Sequence[Passage]
    twins: twins.Twins

    def outcomes(self) -> Iterator[tuple[str, LiftedQuery, Outcome]]:
        """Yield each with its id and its query, in the order of the ids."""
        for query in self.queries:
            yield from ((query.id_of(o), query, o) for o in sorted(query.outcomes, key=lambda o: o.number))

    @cached_property
    def steps(self) -> dict[str, Step]:
        """All that are written, by their ids."""
        return {step.id: step for query in self.queries for o in query.outcomes for step in walk(o.written)}

    @cached_property
    def printed(self) -> tuple[dict[str, str], Where]:
        """The changed files, and where each step is in them."""
        files, where = dict[str, str](), dict[str, tuple[str, int, int]]()
        for file in dict.fromkeys(passage.file for passage in self.passages):
            editor = Editor(self.sources[file])
            editor.add_all([passage for passage in self.passages if passage.file == file])
            files[file], lines = editor.apply()
            where |= {name: (file, *span) for name, span in lines.items()}
        return files, where | {twin: where[first] for twin, first in self.twins.items() if first in where}

    def print(self, gone: Collection[str]) -> tuple[dict[str, str], Where]:
        """Return what is `printed` if the steps with some ids are left out."""
        passages = (replace(passage, steps=without(passage.steps, gone)) for passage in self.passages)
        return (replace(self, passages=[p for p in passages if p.steps]) if gone else self).printed


def in_order(queries: Sequence[LiftedQuery]) -> list[LiftedQuery]:
    """Return queries that number their obligations through."""
    counts = accumulate((len(query.outcomes) for query in queries), initial=0)
    return [replace(query, before=before) for query, before in zip(queries, counts, strict=False)]


def arrange(queries: Sequence[LiftedQuery], sources: Sources, *, has_budget: bool = True) -> Lifting:
    return _fitted(share_lemmas(share_steps(queries, sources), sources), sources, has_budget)


def set_apart(lifting: Lifting, crowded: Container[str]) -> Lifting | None:
    """Make the queries of some obligations terse, and move their chains into lemmas.

    Each lemma has a resource limit of its own. Return None if that has been done, or cannot be.
    """
    queries = [
        with_lemmas(budget.terse(query, "VERUS_RLIMIT"), lambda _: True)
        if _file(query, lifting.sources)
        and any(query.id_of(o) in crowded and "VERUS_RLIMIT" not in o.limits for o in query.outcomes)
        else query
        for query in lifting.arranged
    ]
    is_same = all(new is old for new, old in zip(queries, lifting.arranged, strict=True))
    return None if is_same else _fitted(queries, lifting.sources, True)


def _fitted(queries: Sequence[LiftedQuery], sources: Sources, has_budget: bool) -> Lifting:
    """Drop steps until each file is within its budget, and have the checker see the chains that changed."""
    lifting = _placed(queries, sources)
    while has_budget and (shorter := _shorter(lifting)):
        lifting = _placed([shorter.get(n, query) for n, query in enumerate(lifting.arranged)], sources)
    if all(query.is_checked for query in lifting.arranged):
        return lifting
    return _placed([rechecked(query, sources.run) for query in lifting.arranged], sources)


def _placed(arranged: Sequence[LiftedQuery], sources: Sources) -> Lifting:
    lemmas = Lemmas(sources)
    queries = list[LiftedQuery]()
    passages = list[list[Passage]]()
    repeats = twins.Twins()
    for query in arranged:
        if isinstance(found := contained(partial(_passages, query, sources, lemmas)), Exception):
            outcomes = tuple(o.failed(found) if o.chain else o for o in query.outcomes)
            found = replace(query, outcomes=outcomes), [], {}
        query, own, same = found
        queries.append(query)
        passages.append(own)
        repeats |= same
    for made in sources.expansions(range(len(queries)), queries.__getitem__):
        same_or_none = twins.shared([[p for n in some for p in passages[n] if not p.arm] for some in made])
        repeats |= same_or_none or {}
        for n in (n for some in made[same_or_none is not None :] for n in some):
            passages[n] = [p for p in passages[n] if p.arm and same_or_none is not None]
            queries[n] = _unplaced(queries[n]) if same_or_none is None else queries[n]
    repeats = {twin: repeats.get(first, first) for twin, first in repeats.items()}
    return Lifting(sources, arranged, queries, [passage for own in passages for passage in own], repeats)


def _passages(
    query: LiftedQuery, sources: Sources, lemmas: Lemmas
) -> tuple[LiftedQuery, list[Passage], twins.Twins]:
    query, passages = placed(with_ids(query), sources, lemmas)
    return query, *twins.distinct(passages)


def _unplaced(query: LiftedQuery) -> LiftedQuery:
    outcomes = (
        replace(o, remark=DIFFERENT, unplaced=DIFFERENT) if o.written and not query.prover else o
        for o in query.outcomes
    )
    return replace(query, outcomes=tuple(outcomes))


def _shorter(lifting: Lifting) -> dict[int, LiftedQuery]:
    """In each file past its budget, make the longest queries terse, or else drop the longest chains."""
    (files, where), changed = lifting.printed, dict[int, LiftedQuery]()
    lines = defaultdict[str, set[int]](set)
    for name, (_, first, last) in where.items():
        lines[owner(name)].update(range(first, last + 1))
    for file, text in files.items():
        own = {n: query for n, query in enumerate(lifting.arranged) if _file(query, lifting.sources) == file}
        full = {n: _count(lines[q.id_of(o)] for o in q.outcomes) for n, q in own.items() if not q.is_terse}
        is_terse = not any(full.values())
        excess = budget.excess(lifting.sources[file].text, text, is_terse=is_terse)
        changed |= {n: budget.terse(own[n], "FILE_LINES") for n in budget.longest(full, 2 * excess)}
        chains = {(n, o.number): len(lines[q.id_of(o)]) for n, q in own.items() for o in budget.uncited(q)}
        for n, number in budget.longest(chains, excess if is_terse else 0):
            changed[n] = budget.leaving_out(changed.get(n, own[n]), number)
    return changed


def _count(lines: Iterable[set[int]]) -> int:
    return len(set[int]().union(*lines))


def _file(query: LiftedQuery, sources: Sources) -> str | None:
    """Return None if the steps must stay as they are: in a macro's definition they serve several queries."""
    file, function = sources.function_at(query.span)
    return (
        file if file and function and function not in sources[file].templates and not query.prover else None
    )
