"""Lift one query: sort its obligations, prove and plan those that may get steps, and check their chains."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

from lift.chain.checking import QueryChecker
from lift.chain.steps import Assert, Chain, Kind, walk
from lift.kernel.checker import Verdict
from lift.kernel.questions import UNKNOWN
from lift.lifter.arrange import budget
from lift.lifter.arrange.placing import with_ids
from lift.lifter.bind.reasons import hypothesis_name
from lift.lifter.bind.typing import path
from lift.lifter.chaining import Chainer
from lift.lifter.outcome import LiftedQuery, Outcome, contained
from lift.lifter.passes.arithmetic import may_get_arithmetic
from lift.lifter.printer.citations import QUOTED
from lift.lifter.proving import Prover
from lift.lifter.sorting import Needs, Sorter
from lift.smt.proof import Proof
from lift.smt.replay import Replay
from lift.smt.solver import SolverFailure
from lift.smt.terms import Binder, fold, spell
from lift.verus.align import Origin
from lift.verus.contents import Contents, Entry, contents_of
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.quantifiers import is_vstds
from lift.verus.encoding.symbols import unknown_terms
from lift.verus.obligations import Obligation, Unit, read_unit
from lift.verus.runs import Run
from lift.verus.scopes.layout import Layout
from lift.verus.scopes.sources import Sources


@dataclass(frozen=True)
class Detail:
    """Which steps are wanted. By default all that fit the budget."""

    #: Whether only those that an author would keep.
    is_concise: bool = False
    has_budget: bool = True
    #: Picks the only obligations to lift. Each gets a proof and a chain, even if it needs no step.
    is_asked: Callable[[Unit, Obligation], bool] | None = None
    #: A proof of the whole query, which takes the place of Z3's.
    proof: Proof | None = None


COMPLETE = Detail()


def lift_query(contents: Contents, entry: Entry, sources: Sources, detail: Detail = COMPLETE) -> LiftedQuery:
    unit = read_unit(contents, entry, contents.sst)
    found = LiftedQuery(
        unit.log, unit.index, unit.function, unit.path, unit.span, unit.prover, unit.unmapped, ()
    )
    if not unit.obligations:
        return found
    with closing(_QueryLifter(unit, contents, sources, detail)) as lifter:
        outcomes = lifter.outcomes()
    words = lifter.chainer.words if any(outcome.steps for outcome in outcomes) else frozenset()
    found = replace(found, outcomes=outcomes, words=words, is_terse=lifter.is_terse)
    found = replace(found, warnings=_warnings(unit, sources))
    found = _with_verdicts(found, verdicts(found, unit, contents))
    # The reason why a step does not pass may name another, which has yet to get its final id.
    return replace(found, is_checked=not any(outcome.rejection for outcome in found.outcomes))


def rechecked(query: LiftedQuery, run: Run) -> LiftedQuery:
    """Return a query with verdicts on its chains, if those have changed since the checker saw them."""
    if query.is_checked:
        return query
    query = with_ids(query)
    return replace(_with_verdicts(query, verdicts(query, *unit_of(query, run))), is_checked=True)


def unit_of(query: LiftedQuery, run: Run) -> tuple[Unit, Contents]:
    """Read a query again, without its spans."""
    contents = contents_of(next(log for log in run.logs if log.name == query.log))
    return read_unit(contents, contents.entries[query.index], None), contents


def verdicts(query: LiftedQuery, unit: Unit, contents: Contents) -> dict[str, Verdict]:
    """Put the chains of a query to the checker. If Z3 breaks down over one, its steps are undecided."""
    found: dict[str, Verdict] = {}
    if chains := list(query.chains()):
        with closing(QueryChecker(unit.query, axioms_of(contents, unit))) as checker:
            for outcome, chain in chains:
                try:
                    found |= checker.check(chain, unit.obligations[outcome.number - 1])
                except SolverFailure as failure:
                    undecided = Verdict(UNKNOWN, f"Z3 gave no answer ({failure.problem})")
                    found |= dict.fromkeys([chain.id, *(step.id for step in walk(chain.steps))], undecided)
    return found


def _with_verdicts(query: LiftedQuery, found: Mapping[str, Verdict]) -> LiftedQuery:
    return replace(query, outcomes=tuple(outcome.checked(found) for outcome in query.outcomes))


def axioms_of(contents: Contents, unit: Unit) -> Axioms:
    """Return the axioms of a query. A log's queries share one index, as long as they come in order."""
    axioms = _axioms(contents).until(unit.query)
    axioms.extend(unit.query)
    return axioms


@lru_cache(maxsize=1)
def _axioms(_: Contents) -> Axioms:
    return Axioms()


class _QueryLifter:
    def __init__(self, unit: Unit, contents: Contents, sources: Sources, detail: Detail) -> None:
        self.unit, self.contents, self.sources, self.detail = unit, contents, sources, detail
        self.sorter = Sorter(unit, only_recursion=detail.is_concise)
        self.layout, self.is_terse = sources.layout(unit), False
        self.prover = Prover(self.sorter)

    @cached_property
    def chainer(self) -> Chainer:
        axioms = axioms_of(self.contents, self.unit)
        return Chainer(self.unit, self.contents.sst, self.sources, self.layout, axioms, self.prover)

    def outcomes(self) -> tuple[Outcome, ...]:
        """Once the steps are past the query's allowance, only leaps keep or get any."""
        is_asked, has_budget = self.detail.is_asked, self.detail.has_budget
        wanted = [o for o in self.unit.obligations if not is_asked or is_asked(self.unit, o)]
        sorts, done = self.sorter.sort(wanted), list[Outcome]()
        room = budget.allowance(self.layout) if isinstance(self.layout, Layout) and has_budget else math.inf
        numbers = {obligation: number for number, obligation in enumerate(self.unit.obligations, 1)}
        for obligation in sorted(wanted, key=lambda own: own.event.number if own.event else 0):
            needs = sorts[obligation]
            outcome = Outcome(
                numbers[obligation],
                obligation.label,
                obligation.message,
                obligation.kind,
                self._origin(obligation),
                is_leap=needs.is_leap,
                hypotheses=needs.hypotheses,
                limits=needs.limits,
            )
            lifted = contained(partial(self._lifted, outcome, sorts, done))
            done.append(outcome.failed(lifted) if isinstance(lifted, Exception) else lifted)
            room -= budget.lines(done[-1].steps)
            if room < 0 and not self.is_terse:
                self.is_terse, done = True, budget.only_for_leaps(done)
        if self.is_terse:
            return tuple(outcome.meeting("QUERY_LINES") for outcome in done)
        # A proof that Z3 does not find again went through by luck, which any further step may spoil.
        is_lucky = self.detail.is_concise and any(outcome.replay != "proved" for outcome in done)
        return tuple(budget.only_for_leaps(done) if is_lucky else done)

    def _origin(self, obligation: Obligation) -> Origin | None:
        """A clause of another crate, or a check in its macro, gives way to the nearest of the user's code."""
        origin, file_of = obligation.origin, self.sources.run.file_of
        if not (origin and obligation.event and origin.span) or file_of(origin.span.path):
            return origin
        earlier = self.unit.events[obligation.event.number :: -1]
        spans = (*(event.origin.at for event in earlier if event.origin), self.unit.span)
        span = next((span for span in spans if span and file_of(span.path)), origin.span)
        return replace(origin, span=span, at=origin.at if origin.at and file_of(origin.at.path) else span)

    def _lifted(
        self, outcome: Outcome, sorts: dict[Obligation, Needs], earlier: Sequence[Outcome]
    ) -> Outcome:
        unit, detail = self.unit, self.detail
        obligation = unit.obligations[outcome.number - 1]
        if unit.prover:
            return self._delegated(outcome)
        if not detail.is_asked and (why := self._why_no_step(obligation, sorts[obligation])):
            return replace(outcome, remark=why)
        saved = detail.proof
        replay = Replay("proved", saved) if saved else self.prover.prove(obligation, sorts[obligation])
        if replay.proof is None:
            why = f"Z3 gave no proof: {replay.detail or replay.outcome}"
            return replace(outcome, replay=replay.outcome, remark=why)
        outcome = replace(outcome, proof_size=replay.proof.size)
        return self.chainer.chained(
            outcome, replay, earlier, is_terse=self.is_terse, is_concise=detail.is_concise
        )

    def _why_no_step(self, obligation: Obligation, needs: Needs) -> str:
        """Return why an obligation needs no proof and no chain, or nothing if it may get a step."""
        if needs.is_leap is not False:
            return ""
        is_concise, qids = self.detail.is_concise, self.sorter.problem.qids
        facts = [fact for fact in needs.facts if not (is_concise and is_vstds(qids[fact]))]
        if not (facts or needs.unfolds):
            if not self.is_terse and may_get_arithmetic(obligation, needs.hypotheses, bounds=not is_concise):
                return ""
            return budget.NO_LEAP if needs.facts else "it follows from its hypotheses without any fact"
        if isinstance(goal := obligation.goal, Binder) and not needs.unfolds:
            for hypothesis in (h for h in needs.hypotheses if not h.conditions):
                if any((part.op, part.args) == (goal.op, goal.args) for part in hypothesis.parts):
                    layout = self.layout if isinstance(self.layout, Layout) else None
                    return f"it is one instance of the {hypothesis_name(hypothesis, layout)}"
        return budget.NO_LEAP if self.is_terse else ""

    def _delegated(self, outcome: Outcome) -> Outcome:
        """The program already says all that there is to say: which prover it is left to."""
        quoted = self.sources.quote(outcome.origin.span if outcome.origin else None)
        claim = path(quoted[2][:QUOTED] if quoted and quoted[2] != "assert" else "...")
        name, reason = f"o{outcome.number}", f"left to the {self.unit.prover} prover"
        step = Assert(id=f"{name}.1", kind=Kind.PROVER, expr=claim, reason=(reason,), prover=self.unit.prover)
        return replace(outcome, chain=Chain(name, (step,)), remark=f"it is {reason}")

    def close(self) -> None:
        self.prover.close()
        if "chainer" in vars(self):
            self.chainer.close()


def _warnings(unit: Unit, sources: Sources) -> dict[str, str]:
    """Return one for each symbol of the query that vcot does not know."""
    stated = (f for o in unit.obligations for f in (o.goal, *(h.term for h in o.hypotheses)))
    found: dict[str, str] = {}
    for term in () if unit.prover else unknown_terms(dict.fromkeys(stated)):
        warning = f"Verus {sources.run.verus_version} uses `{term.op}`, which no step can mention"
        quoted = fold(term, lambda part, args: spell(part, args)[:QUOTED])
        found.setdefault(term.op, f"{warning}: {unit.function} has {quoted}")
    return found
