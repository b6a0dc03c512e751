"""Trim one run: propose removals and have Verus confirm them, until no changed function gives any more."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain

import pyarrow as pa

from lift import limits
from lift.checking.spelling import qualified
from lift.jobs import JOB_SIZE, Flow, Job, as_one_job, in_place, job_count
from lift.pipeline.commands.summary import first_few
from lift.pipeline.lifting.queries import work_in
from lift.pipeline.lifting.reverify import Reverifier
from lift.pipeline.patched import Patched
from lift.tables import Row, schema
from lift.trimming.confirmation import Confirmation, Confirmed
from lift.trimming.deletion import Edit, offset_after, offset_before
from lift.trimming.proposals import Home, Proposal, Terms, home_at, homes_in, proof_at, propose
from lift.trimming.removables import BLOCK, LEMMA, outermost
from lift.verus.failures import asked_in
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources

REMOVALS = schema(
    "removals",
    [
        *((name, pa.string()) for name in ("program", "file", "function", "kind")),
        *((name, pa.int32()) for name in ("line", "end_line", "statements")),
        ("text", pa.string()),
    ],
)

_Edits = Mapping[str, Sequence[Edit]]


def trim_run(run: Run, terms: Terms) -> Flow[Patched]:
    """Trim a large run on all workers, and a small one on one. The result is the same."""
    if sum(map(work_in, run.logs)) < 2 * JOB_SIZE:
        return (yield from as_one_job(partial(_trim_here, run, terms)))
    return (yield from _trimming(run, terms))


def _trim_here(run: Run, terms: Terms) -> Patched:
    return in_place(_trimming(run, terms))


def _trimming(original: Run, terms: Terms) -> Flow[Patched]:
    run, wanted, rounds = original, set(homes_in(original).values()), list[tuple[Run, Confirmed]]()
    left = dict[Home, str]()
    for _ in range(limits.TRIM_ROUNDS):
        proposals: list[Proposal] = list(chain.from_iterable((yield list(_jobs(run, wanted, terms)))))
        (done,) = yield [Job(partial(_confirmed, run, proposals, terms), "run Verus", 1)]
        history = [confirmed.edits for _, confirmed in rounds]
        retried = {_origin(home, history) for home in wanted}
        left = {home: why for home, why in left.items() if home not in retried}
        reasons = {each.home: each.obstacle for each in proposals if each.obstacle} | done.held_back
        left |= {_origin(home, history): why for home, why in reasons.items()}
        if not done.parts:
            break
        rounds.append((replace(run, logs=()), done))
        # A proposal that Verus has rejected may pass once its neighbours have changed.
        gone = {home for home, parts in done.parts.items() if parts[0].kind == LEMMA}
        again = {each.home for each in proposals if each.spare} - gone
        run, wanted = done.run, {Home(file, offset_after(at, done.edits.get(file, ()))) for file, at in again}
        failed = {failure.function for failure in rounds[-1][0].failures}
        wanted |= {home for name, home in homes_in(run).items() if name in failed}
    return _account(original, run, rounds, left)


def _jobs(run: Run, wanted: Collection[Home], terms: Terms) -> Iterator[Job]:
    """Cut the functions of each module, with the logs that were spun off from it, into jobs."""
    modules: dict[str, Run] = {}
    for log in run.verified_part.logs:
        module = modules.get(key := log.sst or log.name, replace(run, logs=()))
        modules[key] = replace(module, logs=(*module.logs, log))
    for module in modules.values():
        homes = [home for home in dict.fromkeys(homes_in(module).values()) if home in wanted]
        size = sum(map(work_in, module.logs))
        parts = job_count(size // 4, len(homes))
        for own in filter(None, (homes[part::parts] for part in range(parts))):
            yield Job(partial(propose, module, own, terms), "trim functions", len(own), size // parts)


def _confirmed(run: Run, proposals: Sequence[Proposal], terms: Terms) -> Confirmed:
    return Confirmation(run, terms, Reverifier(Sources(run), trusts_run=True)).of(proposals)


def _origin(home: Home, history: Sequence[_Edits]) -> Home:
    """Return where a place was before some rounds of edits."""
    edits = (each.get(home.file, ()) for each in reversed(history))
    return Home(home.file, reduce(offset_before, edits, home.start))


def _account(
    original: Run, run: Run, rounds: Sequence[tuple[Run, Confirmed]], left: Mapping[Home, str]
) -> Patched:
    sources = Sources(original)
    rows = sorted(_rows(sources, rounds), key=lambda row: (row["file"], row["line"]))
    lemmas = [row["function"] for row in rows if row["kind"] == LEMMA]
    counts = {
        "statements removed": sum(row["statements"] for row in rows),
        "lemmas removed": len(lemmas),
        "lines removed": original.program.line_count - run.program.line_count,
        "resource count as written": sum(original.costs.values()),
        "resource count as trimmed": sum(run.costs.values()),
    }
    notes = [f"removed the private lemmas that nothing calls: {first_few(lemmas)}"] if lemmas else []
    asked = (query for query in asked_in(original.logs) if query.has_obligation)
    if made := list(dict.fromkeys(query.function for query in asked if not home_at(sources, query.span))):
        notes.append(f"{len(made):,} functions that macros write are left as they are: {first_few(made)}")
    for home, why in left.items():
        place = f"{home.file}:{sources[home.file].position(home.start)[0]}"
        notes.append(
            f"`{qualified(proof_at(sources, home).function)}` ({place}) is not trimmed in full: {why}"
        )
    return Patched(
        run.program, rows, counts | ({"functions not trimmed in full": len(left)} if left else {}), notes
    )


def _rows(sources: Sources, rounds: Sequence[tuple[Run, Confirmed]]) -> Iterator[Row]:
    """Yield a row for each removed statement that is not inside another, at its place in the original."""
    for number, (run, done) in enumerate(rounds):
        history = [earlier.edits for _, earlier in rounds[:number]]
        for home, parts in done.parts.items():
            proof, source = proof_at(Sources(run), home), sources[home.file]
            for part in outermost(parts, proof.source):
                start, last = (
                    _origin(Home(home.file, at), history).start for at in (part.start, part.end - 1)
                )
                yield {
                    "file": home.file,
                    "function": qualified(proof.function),
                    "kind": part.kind,
                    "line": source.position(start)[0],
                    "end_line": source.position(last)[0],
                    "statements": sum(
                        part.start <= p.start < part.end and p.kind != BLOCK for p in proof.parts
                    ),
                    "text": source.text[start : last + 1],
                }
