"""Have Verus confirm proposed removals, and take back those that break, slow or unsteady a function."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from lift import limits
from lift.checking.reruns import Result, Trial, asks_the_same, rerun, result_of
from lift.errors import LimitError
from lift.trimming.deletion import Edit, deletions, edited, offset_before
from lift.trimming.lemmas import uncalled_lemmas
from lift.trimming.proposals import Home, Proposal, Terms, cost_ceiling, homes_in, proof_at, propose
from lift.trimming.removables import LEMMA, Removable
from lift.verus.failures import asked_in
from lift.verus.faults import VerusCrash
from lift.verus.programs import Program
from lift.verus.runs import Run
from lift.verus.scopes.sources import Sources, read_sources
from lift.verus.source import Span
from lift.verus.verdicts import Verdict, excusing, failures_of, home_of


class _Fault(NamedTuple):
    reason: str
    #: Those of the goals that failed, before the edits.
    lines: tuple[int, ...] = ()


@dataclass(frozen=True)
class Confirmed:
    #: That of the program without the parts.
    run: Run
    parts: Mapping[Home, Sequence[Removable]]
    edits: Mapping[str, Sequence[Edit]]
    #: The functions for which no proposal was confirmed, each with why the last was not.
    held_back: Mapping[Home, str]


class Confirmation:
    def __init__(
        self, run: Run, terms: Terms, verify: Callable[[Program], Verdict], *, with_lemmas: bool = True
    ) -> None:
        self._run, self._terms, self._verify, self._sources = run, terms, verify, Sources(run)
        self._homes = homes_in(run)
        self._lemmas = set(self._homes.values()) if with_lemmas else set()

    def of(self, proposals: Sequence[Proposal]) -> Confirmed:
        """Each time that a function is at fault it gets a more careful proposal, and in the end none."""
        pending = {proposal.home: proposal for proposal in proposals if proposal.spare}
        faults, staying = defaultdict[Home, list[_Fault]](list), defaultdict[Home, set[int]](set)
        held_back: dict[Home, str] = {}
        while True:
            parts, edits = self._deletions(pending.values())
            after, blamed = self._tried(edits, parts) if parts else (self._run, {})
            if not blamed:
                return Confirmed(after, parts, edits, held_back)
            self._lemmas -= {home for home in blamed if parts[home][0].kind == LEMMA}
            for home in sorted(blamed.keys() & pending):
                last, known = pending.pop(home), {line for fault in faults[home] for line in fault.lines}
                if faults[home] and known.issuperset(blamed[home].lines):
                    staying[home].update(last.spare[: (len(last.spare) + 1) // 2])
                faults[home].append(blamed[home])
                if len(faults[home]) >= limits.TRIM_TRIES or self._is_dear_to_retry(home):
                    held_back[home] = blamed[home].reason
                else:
                    doubted = frozenset(known.union(blamed[home].lines))
                    terms = replace(self._terms, is_careful=True, doubted=doubted)
                    (again,) = propose(self._run, [home], terms, staying[home])
                    pending |= {home: again} if again.spare else {}

    def _deletions(
        self, proposals: Collection[Proposal]
    ) -> tuple[dict[Home, list[Removable]], dict[str, list[Edit]]]:
        proofs = ((each, proof_at(self._sources, each.home)) for each in proposals)
        parts = {each.home: [proof.parts[n] for n in each.spare] for each, proof in proofs}
        files = list(read_sources(self._run.program, {}).values())
        gone = {file: [Span(e.start, e.end) for e in own] for file, own in self._edits(parts).items()}
        lemmas = uncalled_lemmas(files, self._lemmas, gone)
        parts |= {home: [Removable(LEMMA, lemma.start, lemma.end)] for home, lemma in lemmas.items()}
        return parts, self._edits(parts)

    def _edits(self, parts: Mapping[Home, Sequence[Removable]]) -> dict[str, list[Edit]]:
        spans = defaultdict[str, list[Span]](list)
        for home, own in parts.items():
            spans[home.file] += (Span(part.start, part.end) for part in own)
        return {file: deletions(self._sources[file], own) for file, own in spans.items()}

    def _tried(
        self, edits: Mapping[str, Sequence[Edit]], parts: Mapping[Home, Sequence[Removable]]
    ) -> tuple[Run, dict[Home, _Fault]]:
        """Return the run of the edited program, and the changed functions that are at fault."""
        before = self._run.program
        program = before.with_files({file: edited(before.files[file], own) for file, own in edits.items()})
        try:
            verdict = self._verify(program)
        except (LimitError, VerusCrash) as error:
            return self._run, dict.fromkeys(parts, _Fault(error.problem))
        after, new = replace(verdict.run, failures=failures_of(verdict) or ()), excusing(verdict, self._run)
        if new.ok:
            homes = homes_in(replace(self._run, failures=()))
            faults = {homes.get(name): _Fault(why) for name, why in self._harmed(after, parts)}
        else:
            faults = self._rejections(new, edits)
        suspects = ((own, why) for home, why in faults.items() for own in _suspects(home, parts, new.solved))
        return after, dict(suspects)

    def _rejections(self, verdict: Verdict, edits: Mapping[str, Sequence[Edit]]) -> dict[Home | None, _Fault]:
        """Return the functions that Verus rejects. Only the logs tell whose an error in a macro is."""
        logged = (
            query for query in asked_in(verdict.run.logs) if query.error and query.function in self._homes
        )
        found: dict[Home | None, _Fault] = {self._homes[q.function]: _Fault(q.error) for q in logged}
        for error in verdict.errors:
            text, span = home_of(error, verdict.run.program) or (None, None)
            if text and span and text.function:
                own = edits.get(text.file, ())
                home = Home(text.file, offset_before(text.start, own))
                offset = offset_before(Sources(verdict.run)[text.file].offset(span.line, span.column), own)
                lines = (*found.get(home, _Fault("")).lines, self._sources[text.file].position(offset)[0])
                found[home] = _Fault(error.message.splitlines()[0], lines)
        return found or {None: _Fault(verdict.errors[0].message if verdict.errors else "Verus failed")}

    def _harmed(self, after: Run, changed: Collection[Home]) -> Iterator[tuple[str, str]]:
        """Yield the functions that have become much slower, or else those that have become fragile."""
        old, new = self._run.costs, after.costs
        costs = ((name, cost) for name, cost in new.items() if self._homes.get(name) in changed)
        if slower := [name for name, cost in costs if cost > cost_ceiling(old.get(name, 0))]:
            yield from ((name, "it would be much slower") for name in slower)
            return
        earlier = {log.name: log for log in self._run.logs}
        logs = (log for log in after.logs if not asks_the_same(log, earlier.get(log.name)))
        for log, seed in product(logs, limits.TRIAL_SEEDS):
            for name, result in rerun(log, Trial(after.z3, seed)).items():
                if self._homes.get(name) in changed and self._is_too_near_limit(name, result):
                    yield name, f"it would be near its resource limit under seed {seed}"
                    return
                if not result.passed and self._as_written(name, seed).passed:
                    yield name, f"`{name}` would fail under seed {seed}"

    def _is_too_near_limit(self, name: str, result: Result) -> bool:
        """Near its limit, to pass some seeds says little about the next. So there a function must gain."""
        if 100 * result.load < limits.FRAGILE_PERCENT / 2:
            return False
        before = (self._as_written(name, seed).load for seed in limits.TRIAL_SEEDS)
        return result.is_near_limit or all(result.load > each for each in before)

    def _is_dear_to_retry(self, home: Home) -> bool:
        """Tell whether a function is near its limit as written, which is where putting parts back leads."""
        costly = limits.VERUS_RLIMIT * limits.FRAGILE_PERCENT // 200
        names = (n for n, cost in self._run.costs.items() if self._homes.get(n) == home and cost >= costly)
        return any(
            self._as_written(name, seed).is_near_limit for name in names for seed in limits.TRIAL_SEEDS
        )

    def _as_written(self, name: str, seed: int) -> Result:
        return result_of(name, self._run.logs, Trial(self._run.z3, seed))


def _suspects(home: Home | None, parts: Mapping[Home, Sequence[Removable]], compiles: bool) -> list[Home]:
    """Return the changed functions to blame for a fault in one. Those of a module share a solver."""
    if home and home in parts:
        return [home]
    if not compiles and (lemmas := [other for other, own in parts.items() if own[0].kind == LEMMA]):
        return lemmas
    near = [other for other in parts if home and other.file == home.file]
    return [min(near, key=lambda other: len(parts[other]))] if near and compiles else near or list(parts)
