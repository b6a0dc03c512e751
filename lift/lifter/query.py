"""Lift one query: for each obligation, find a place, plan the chain, improve it, check it and print it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from lift.chain.expressions import Expr
from lift.chain.steps import Chain, Cited, Kind, Step, walk
from lift.kernel.abstraction import Abstraction, abstraction_for
from lift.kernel.checker import PASSED, Checker, Verdict
from lift.lifter.bind.paths import Paths
from lift.lifter.bind.places import NoPlace, Place, must_keep_tail, places
from lift.lifter.bind.reading import readable
from lift.lifter.bind.reasons import statement_name
from lift.lifter.bind.site import Site
from lift.lifter.passes import lemma
from lift.lifter.passes.abbreviate import abbreviate
from lift.lifter.passes.bound import add_bound
from lift.lifter.passes.declare import LemmaIndex
from lift.lifter.passes.merge import merge
from lift.lifter.passes.number import number
from lift.lifter.passes.prune import prune
from lift.lifter.passes.restatement import drop_restatement
from lift.lifter.passes.situation import Pass, Situation
from lift.lifter.passes.snapshots import take_snapshots
from lift.lifter.passes.spell import spell
from lift.lifter.plan.context import Context
from lift.lifter.plan.entailments import Entailments
from lift.lifter.plan.equations import Equations
from lift.lifter.plan.extract import Extract, extract
from lift.lifter.plan.general import generalised, trimmed
from lift.lifter.plan.start import Request, first_context
from lift.lifter.plan.visibility import leaps_in, unwritten
from lift.lifter.planner import plan
from lift.lifter.printer.citations import cite
from lift.lifter.printer.edits import Passage
from lift.lifter.printer.expressions import text
from lift.lifter.printer.notes import Citation, Note
from lift.lifter.printer.statements import Printer
from lift.lifter.proving import prove_alone
from lift.smt.replay import Replay
from lift.smt.session import LogSolver
from lift.smt.terms import Binder, Term, conjoin, implies
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.quantifiers import written_in
from lift.verus.encoding.symbols import skolems
from lift.verus.obligations import Obligation, Unit
from lift.verus.scopes.layout import Layout
from lift.verus.scopes.locals import Locals
from lift.verus.source import Block
from lift.verus.sst import Sst

#: What a planned chain goes through before the checker sees it. Then it is spelled, its snapshots are taken,
#: its lemma is declared and its long terms are named, all of which leave what it claims alone.
PASSES = (merge, prune, drop_restatement, lemma.extract_lemma, add_bound, number)

_PURPOSES = {"invariant": "a loop invariant", "postcondition": "a postcondition", "assertion": "an assertion"}


@dataclass
class Outcome:
    """What became of an obligation."""

    id: str
    unit: Unit
    obligation: Obligation
    replay: str
    proof_size: int | None = None
    chain: Chain | None = None
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    #: Why it has no steps in the program, or what they leave out.
    remark: str = ""
    #: Why the source has no place for them.
    unplaced: str = ""
    closing: tuple[Citation, ...] = ()
    #: The names of the limits that cut some of its work short.
    limits: tuple[str, ...] = ()
    #: The goal as Verus text, for an obligation that has no span to quote.
    goal: str | None = None

    @property
    def certificate(self) -> str | None:
        return self.verdicts[self.id].outcome if self.id in self.verdicts else None

    @property
    def rejection(self) -> str:
        """Why the checker does not pass one of its steps, if it does not. Then none of them is inserted."""
        fallen = (
            (name, v.why) for name, v in self.verdicts.items() if v.outcome != PASSED and name != self.id
        )
        return next((f"step {name}: {why}" for name, why in fallen), "")


@dataclass
class Tools:
    """What the queries of one log share."""

    sst: Sst | None
    axioms: Axioms
    solver: LogSolver
    checker: Checker
    printer: Printer
    lemmas: LemmaIndex
    abstraction: Abstraction | None = None


@dataclass
class Planned:
    outcome: Outcome
    chain: Chain
    site: Site

    @property
    def is_inserted(self) -> bool:
        return bool(self.chain.steps and self.site.place and not self.outcome.rejection)

    @cached_property
    def established(self) -> dict[Term, Cited]:
        return dict(_established(self.chain.steps, ()))

    @cached_property
    def rests_on(self) -> set[object]:
        return {premise.source for step in walk(self.chain.steps) for premise in step.premises}


class QueryLifter:
    def __init__(self, unit: Unit, tools: Tools, layout: Layout | str, paths: Paths) -> None:
        """`layout` is the reason why the query has none, if it has none."""
        tools.axioms.extend(unit.query)
        tools.abstraction = abstraction_for(unit.query, tools.abstraction)
        self.unit, self.tools, self.layout, self.paths = unit, tools, layout, paths
        self.locals = Locals(layout) if isinstance(layout, Layout) else None
        self.entailments = Entailments(unit.query, tools.abstraction, tools.solver)
        self.equations = Equations(tools.axioms, tools.abstraction.sorts)
        self.planned: list[Planned] = []
        self._sites: dict[tuple[Place | None, bool], Site] = {}
        self._abbreviations: dict[object, dict[Expr, Expr]] = {}

    def plan(self, outcome: Outcome, replay: Replay) -> None:
        if replay.proof is None:
            outcome.remark = f"Z3 gave no proof: {replay.detail or replay.outcome}"
            return
        whole = obligation = outcome.obligation
        if replay.given is not None:
            obligation = replace(whole, hypotheses=tuple(whole.hypotheses[n] for n in replay.given))
        found = extract(replay.proof, obligation, self.tools.axioms, self.entailments.sorts)
        self.entailments.restart(found.symbols)
        try:
            chain, site = self._chain(outcome, obligation, found)
        finally:
            outcome.limits = tuple(
                sorted(self.entailments.limits | ({"PROOF_USES"} if found.is_cut_short else set()))
            )
        chain = replace(chain, known=_known(whole, site.place), symbols=chain.symbols or found.symbols)
        verdicts, spelled = self.tools.checker.check(chain, self.unit, whole), spell(chain, site)
        outcome.chain, outcome.verdicts = chain, verdicts
        self.planned.append(Planned(outcome, spelled, site))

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
                obligation, found, self._site(place), known, inherited, self.entailments, self.equations
            )
            attempts.append((*plan(request, outcome.id, strict=place is not options[0]), request))
            if not attempts[-1][0].gap:
                break
        chain, context, request = min(attempts, key=lambda attempt: bool(attempt[0].gap))
        chain = self._improved(chain, context, request, PASSES)
        if chain.gap and leaps_in(chain) and request.site.place:
            last = replace(request, site=self._site(request.site.place, models=True))
            for other in (
                self._improved(*plan(last, outcome.id, strict=True), last, PASSES),
                self._general(last, chain),
            ):
                if (
                    other
                    and not other.gap
                    and other.closing is not None
                    and leaps_in(other) < leaps_in(chain)
                ):
                    return other, last.site
        return chain, request.site

    def _improved(
        self, chain: Chain, context: Context | None, request: Request, passes: Sequence[Pass]
    ) -> Chain:
        for improve in passes if context else ():
            assert context is not None
            chain = improve(
                chain, Situation(request, context, partial(self._wants_lemma, request.site.place))
            )
        return chain

    def _general(self, request: Request, chain: Chain) -> Chain | None:
        """The chain of a more general goal, which takes a proof of its own."""
        context = first_context(request, hopeful=False)
        if not context.setting.later or not (uses := generalised(request, context)):
            return None
        goal, hypotheses = uses[0].quantifier, request.obligation.hypotheses[: request.known]
        obligation = replace(request.obligation, goal=goal, encoded=goal, hypotheses=hypotheses)
        if (proof := prove_alone(self.unit, obligation).proof) is None:
            return None
        found = extract(proof, obligation, self.tools.axioms, self.entailments.sorts)
        self.entailments.restart(symbols := request.extract.symbols | found.symbols)
        inner = trimmed(replace(request, obligation=obligation, extract=found))
        other = self._improved(*plan(inner, chain.id, strict=True), inner, (merge, prune, number))
        assert isinstance(inner.obligation.goal, Binder)
        uses[0] = replace(uses[0], quantifier=inner.obligation.goal)
        given = {**context.later, **{use.formula: use for use in uses}}
        closing = context.after(other.steps[-1:]).support(request.obligation.goal, given)
        is_apart = found.symbols.keys().isdisjoint(t.op for t in skolems(*(p.formula for p in closing or ())))
        return replace(other, closing=closing, symbols=symbols) if is_apart else None

    def _site(self, place: Place | None, *, models: bool = False) -> Site:
        if (place, models) not in self._sites:
            tools, sorts = self.tools, self.entailments.sorts
            site = Site(place, self.locals, self.unit, self.paths, sorts, tools.axioms, tools.sst, models)
            self._sites[place, models] = site
        return self._sites[place, models]

    def _inherited(self, place: Place | None, sliced: Obligation | None) -> dict[Term, Cited]:
        """What earlier steps show at a place. A sliced obligation takes those that share a hypothesis."""
        found: dict[Term, Cited] = {}
        for earlier in self.planned:
            is_visible = (
                place
                and earlier.chain.steps
                and earlier.site.place
                and earlier.site.place.is_visible_from(place)
            )
            if (
                is_visible
                and earlier.is_inserted
                and not (sliced and earlier.rests_on.isdisjoint(sliced.hypotheses))
            ):
                found |= earlier.established
        return found

    def _wants_lemma(self, place: Place | None, steps: Sequence[Step]) -> bool:
        if place is None or not lemma.SHORTEST <= lemma.size(steps) < lemma.LONG:
            return place is not None and lemma.size(steps) >= lemma.LONG
        self.tools.lemmas.seen.append(
            (lemma.shape(steps), f"{self.unit.log} {self.unit.index} {place.event.number}")
        )
        return lemma.shape(steps) in self.tools.lemmas.repeated

    def snapshots(self) -> Iterator[Passage]:
        """Declare those that the chains need. This comes before any chain is printed."""
        inserted = [planned for planned in self.planned if planned.is_inserted]
        if not inserted or self.locals is None:
            return
        chains, taken = take_snapshots([planned.chain for planned in inserted], self.locals.words)
        for planned, chain in zip(inserted, chains, strict=True):
            planned.chain = chain
        outcomes, file = (
            {planned.outcome.id: planned.outcome for planned in inserted},
            self.locals.layout.file,
        )
        for saved, step in taken.items():
            (note,) = self.tools.printer.print([step], {}, {})
            yield Passage(file, "before", saved.block, saved.statement, [note])
            if saved.branch:
                setting = f"{step.variable.label} = true;"
                is_ghost = isinstance(saved.branch, Block) and saved.branch.ghost
                code = setting if is_ghost else f"proof {{ {setting} }}"
                note.companions.append(Note(f"{note.id}.set", note.kind, (code,), note.reason, needs=[note]))
                if isinstance(saved.branch, Block):
                    yield Passage(
                        file,
                        "before",
                        saved.branch,
                        next(iter(saved.branch.statements), None),
                        note.companions,
                    )
                else:
                    yield Passage(
                        file, "before", saved.block, saved.statement, note.companions, operand=saved.branch
                    )
            outcomes[note.owner].notes += [note, *note.companions]

    def print(self, planned: Planned) -> list[Passage]:
        outcome, chain, site, printer = planned.outcome, planned.chain, planned.site, self.tools.printer
        place, layout = site.place, self.locals.layout if self.locals else None
        if layout and place:
            chain = (self.tools.lemmas if planned.is_inserted else LemmaIndex()).declare(chain, layout)
        earlier = self._abbreviations.setdefault(place.key, {}) if place and planned.is_inserted else {}
        chain = abbreviate(chain, earlier, self.locals.words if self.locals else frozenset())
        notes = list(printer.print(chain.steps, outcome.verdicts, {}))
        outcome.notes += notes
        outcome.closing = cite(chain.closing or (), printer.notes, printer.quote)
        if outcome.obligation.origin is None and (goal := readable(outcome.obligation.goal, site.scope())):
            outcome.goal = text(goal)
        outcome.remark = chain.gap or outcome.remark or _remark(chain, outcome, layout)
        if not (planned.is_inserted and place and layout):
            return []
        passages = []
        if notes[0].kind == Kind.DEFINES_LEMMA:
            purpose = _PURPOSES.get(outcome.obligation.kind, "a check")
            notes[0].reason = f"What `{layout.function.name}` needs for {purpose}."
            passages.append(
                Passage(layout.file, "item", layout.region, None, [notes.pop(0)], item=layout.item_start)
            )
        result = site.result_name if place.style == "result" else ""
        keeps_tail = must_keep_tail(layout, place, self.tools.sst)
        return [
            *passages,
            Passage(
                layout.file, place.style, place.block, place.statement, notes, result, keeps_tail=keeps_tail
            ),
        ]


def _established(steps: Sequence[Step], conditions: tuple[Term, ...]) -> Iterator[tuple[Term, Cited]]:
    """What a chain leaves for later obligations: its claims that have no quantifier and no local name."""
    for step in steps:
        if step.kind is Kind.CASE:
            yield from _established(step.body, (*conditions, *step.assumed))
        elif step.kind not in (Kind.FORALL, Kind.CALL):
            claim = implies(conjoin(conditions), step.claim)
            if not claim.quantified and not skolems(claim):
                yield claim, Cited(step.id)


def _remark(chain: Chain, outcome: Outcome, layout: Layout | None) -> str:
    if hidden := unwritten(chain):
        return f"it uses {written_in(hidden[0].quantifier.qid)} in a way that no step can state"
    if chain.direct and (use := chain.direct.use):
        return f"it is one instance of {'a fact:' if use.is_axiom else 'the'} {statement_name(use, layout)}"
    if any(citation.step for citation in outcome.closing):
        return "" if chain.steps else "earlier steps already give it"
    return "" if chain.steps else "it follows from its hypotheses without any fact"


def _known(obligation: Obligation, place: Place | None) -> int:
    """How many of the hypotheses come before a place."""
    numbered = enumerate(obligation.hypotheses)
    return next(
        (n for n, h in numbered if place and h.event and h.event.number >= place.event.number),
        len(obligation.hypotheses),
    )
