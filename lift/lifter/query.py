"""Plan one query: for each obligation, find a place, plan the chain, improve it and check it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lift.chain.checking import QueryChecker
from lift.chain.steps import Chain, Cited, Kind, Step, walk
from lift.kernel.abstraction import Abstraction
from lift.lifter.bind.captures import after_arguments, captures
from lift.lifter.bind.paths import Paths
from lift.lifter.bind.places import NoPlace, Place, places
from lift.lifter.bind.site import Site
from lift.lifter.budget import Brevity
from lift.lifter.outcome import Outcome, Planned
from lift.lifter.passes import lemma
from lift.lifter.passes.absorb import absorb
from lift.lifter.passes.bound import add_bound
from lift.lifter.passes.combination import add_combination
from lift.lifter.passes.declare import LemmaIndex
from lift.lifter.passes.division import add_division
from lift.lifter.passes.join import join
from lift.lifter.passes.merge import merge
from lift.lifter.passes.number import number
from lift.lifter.passes.products import add_products
from lift.lifter.passes.prune import prune
from lift.lifter.passes.restatement import drop_restatement
from lift.lifter.passes.situation import Pass, Situation
from lift.lifter.passes.spell import spell
from lift.lifter.passes.unite import unite
from lift.lifter.plan.context import Context
from lift.lifter.plan.entailments import Answers, Entailments
from lift.lifter.plan.equations import Equations
from lift.lifter.plan.extract import Extract, extract
from lift.lifter.plan.inline import inseparable, why_inline
from lift.lifter.plan.products import with_known_factors
from lift.lifter.plan.start import Request
from lift.lifter.planner import plan
from lift.lifter.printer.statements import Printer
from lift.lifter.proving import prove_alone
from lift.lifter.resorts import Resorts
from lift.lifter.rules.ranges import counting
from lift.smt.replay import Replay
from lift.smt.session import LogSolver
from lift.smt.sorts import Sorts
from lift.smt.terms import Term
from lift.verus.encoding.axioms import Axioms
from lift.verus.obligations import Obligation, Unit
from lift.verus.scopes.layout import Layout
from lift.verus.scopes.locals import Locals
from lift.verus.sst import Sst

#: What a planned chain goes through before it is numbered and checked. Then it is spelled, its
#: snapshots are taken, its lemma is declared and its long terms are named, which leaves its claims alone.
PASSES = (
    merge,
    prune,
    unite,
    absorb,
    join,
    drop_restatement,
    add_products,
    lemma.extract_lemma,
    add_division,
    add_combination,
    add_bound,
)
#: What has been worked out from each obligation's proof, by its label. A briefer chain starts from that.
Groundwork = dict[str, tuple[Extract, Answers]]


@dataclass
class Tools:
    """What the obligations of one query share."""

    axioms: Axioms
    solver: LogSolver
    checker: QueryChecker
    printer: Printer
    lemmas: LemmaIndex
    groundwork: Groundwork


class QueryLifter:
    def __init__(
        self, unit: Unit, sst: Sst | None, tools: Tools, layout: Layout | str, paths: Paths, brevity: Brevity
    ) -> None:
        """`layout` is the reason why the query has none, if it has none."""
        tools.axioms.extend(unit.query)
        abstraction = Abstraction(Sorts(unit.query.commands))
        self.unit, self.tools, self.layout, self.paths = unit, tools, layout, paths
        self.sst, self.brevity = sst, brevity
        self.locals = Locals(layout) if isinstance(layout, Layout) else None
        self.entailments = Entailments(unit.query, abstraction, tools.solver)
        self.equations = Equations(tools.axioms, abstraction.sorts)
        self.planned: list[Planned] = []
        #: The shape of each chain that becomes a lemma if it repeats, with where it is.
        self.shapes: list[tuple[tuple[str, ...], int]] = []
        self._unfolded: set[Term] = set()
        self._sites: dict[tuple[Place | None, bool], Site] = {}

    def plan(self, outcome: Outcome, replay: Replay) -> None:
        if replay.proof is None:
            outcome.remark = f"Z3 gave no proof: {replay.detail or replay.outcome}"
            return
        whole = obligation = outcome.obligation
        if replay.given is not None:
            obligation = replace(whole, hypotheses=tuple(whole.hypotheses[n] for n in replay.given))
        if whole.label not in (done := self.tools.groundwork):
            found = extract(replay.proof, obligation, self.tools.axioms, self.entailments.sorts)
            done[whole.label] = found, Answers()
        found, answers = done[whole.label]
        self.entailments.restart(found.symbols, answers)
        try:
            chain, site = self._chain(outcome, obligation, found)
        finally:
            outcome.limits = tuple(sorted([*self.entailments.limits, *["PROOF_USES"] * found.is_cut_short]))
        chain = replace(chain, known=_known(whole, site.place), symbols=chain.symbols or found.symbols)
        verdicts, spelled = self.tools.checker.check(chain, whole), spell(chain, site)
        outcome.chain, outcome.verdicts = chain, verdicts
        self.planned.append(Planned(outcome, spelled, site))
        if self.planned[-1].is_inserted:
            self._unfolded.update(step.claim for step in walk(chain.steps) if step.kind is Kind.DEFINITION)

    def _chain(self, outcome: Outcome, obligation: Obligation, found: Extract) -> tuple[Chain, Site]:
        """Take the first place at which the chain has no gap, or else the first."""
        options: Sequence[Place | None] = [None]
        try:
            if isinstance(self.layout, str):
                raise NoPlace(self.layout)
            options = places(self.layout, outcome.obligation)
        except NoPlace as why:
            outcome.remark = outcome.unplaced = str(why)
        attempts = []
        for place in options:
            inherited = self._inherited(place, None if obligation is outcome.obligation else obligation)
            known = _known(obligation, place)
            request = Request(
                obligation,
                found,
                self._site(place),
                known,
                inherited,
                self.entailments,
                self.equations,
                self.brevity,
            )
            request = with_known_factors(request)
            opening, request = counting(request, partial(self._proved, request))
            attempts.append((*plan(request, outcome.id, strict=place is not options[0]), request, opening))
            if not attempts[-1][0].gap:
                break
        chain, context, request, opening = min(attempts, key=lambda attempt: bool(attempt[0].gap))
        if use := inseparable(request):
            outcome.inline = why_inline(use, self.locals.layout if self.locals else None)
            request = replace(request, must_leap=True)
        chain = self._improved(chain, context, request, PASSES)
        chain, request = Resorts(PASSES, self._improved, self._proved, self._wider).best(chain, request)
        return number(replace(chain, steps=(*opening, *chain.steps))), request.site

    def _wider(self, request: Request) -> Iterator[Request]:
        place, obligation = request.site.place, request.obligation
        sorts, axioms = self.entailments.sorts, self.tools.axioms
        yield replace(request, site=self._site(place, models=True))
        if place is None or self.locals is None:
            return
        for there in filter(None, (place, after_arguments(self.locals.layout, place, obligation))):
            if found := captures(self.locals.layout, there, obligation):
                site = Site(there, self.locals, self.unit, self.paths, sorts, axioms, self.sst, True, found)
                yield replace(request, site=site, known=_known(obligation, there))

    def _improved(
        self, chain: Chain, context: Context | None, request: Request, passes: Sequence[Pass]
    ) -> Chain:
        situation = context and Situation(
            request, context, partial(self._wants_lemma, request.site.place), self._unfolded
        )
        for improve in passes:
            chain = improve(chain, situation) if situation else chain
        return chain

    def _proved(self, request: Request, goal: Term) -> Extract | None:
        proof = prove_alone(self.unit, obligation := request.instead(goal)).proof
        return extract(proof, obligation, self.tools.axioms, self.entailments.sorts) if proof else None

    def _site(self, place: Place | None, *, models: bool = False) -> Site:
        if (place, models) not in self._sites:
            tools, sorts = self.tools, self.entailments.sorts
            site = Site(place, self.locals, self.unit, self.paths, sorts, tools.axioms, self.sst, models)
            self._sites[place, models] = site
        return self._sites[place, models]

    def _inherited(self, place: Place | None, sliced: Obligation | None) -> dict[Term, Cited]:
        """What earlier steps show at a place. A sliced obligation takes those that share a hypothesis."""
        found: dict[Term, Cited] = {}
        for earlier in self.planned:
            there = earlier.site.place
            is_visible = place and there and earlier.is_inserted and there.is_visible_from(place)
            if is_visible and not (sliced and earlier.rests_on.isdisjoint(sliced.hypotheses)):
                found |= earlier.established
        return found

    def _wants_lemma(self, place: Place | None, steps: Sequence[Step]) -> bool:
        if not (place and self.locals and self.locals.layout.may_call_lemmas):
            return False
        size = lemma.size(steps)
        if self.brevity is Brevity.APART:
            return size > 1
        if size < lemma.SHORTEST or (size >= lemma.LONG and self.brevity is Brevity.FULL):
            return size >= lemma.LONG
        shape = lemma.shape(steps)
        self.shapes.append((shape, place.event.number))
        return shape in self.tools.lemmas.repeated


def _known(obligation: Obligation, place: Place | None) -> int:
    """How many of the hypotheses come before a place."""
    numbered = enumerate(obligation.hypotheses)
    return next(
        (n for n, h in numbered if place and h.event and h.event.number >= place.event.number),
        len(obligation.hypotheses),
    )
