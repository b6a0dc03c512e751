"""From the proof of one obligation to its chain: find a place, plan, run the passes, and spell the steps."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count

from lift.chain.numbering import numbered
from lift.chain.steps import Case, Chain, Cited, Kind, Split, Step, new_id, walk
from lift.lifter.arrange.budget import NO_LEAP
from lift.lifter.bind.captures import after_arguments, captures
from lift.lifter.bind.paths import Paths, paths_in
from lift.lifter.bind.places import NoPlace, Place, must_keep_tail, places
from lift.lifter.bind.reading import readable
from lift.lifter.bind.reasons import statement_name
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.site import Site
from lift.lifter.branches import as_a_case, at_witnesses, branches, concluded, goal_in_branch
from lift.lifter.inheritance import Inheritance, shown_in
from lift.lifter.leaps import Leaps, count_leaps
from lift.lifter.outcome import Outcome, has_lemma
from lift.lifter.passes import lemma
from lift.lifter.passes.absorb import absorb
from lift.lifter.passes.arithmetic import ARITHMETIC
from lift.lifter.passes.join import join
from lift.lifter.passes.merge import merge
from lift.lifter.passes.products import add_products
from lift.lifter.passes.prune import prune
from lift.lifter.passes.restatement import drop_restatement
from lift.lifter.passes.situation import Pass, Situation
from lift.lifter.passes.spell import spell
from lift.lifter.passes.trim import trim
from lift.lifter.passes.unite import unite
from lift.lifter.plan.context import Context
from lift.lifter.plan.entailments import Entailments
from lift.lifter.plan.equations import Equations
from lift.lifter.plan.extract import Extract, extract
from lift.lifter.plan.inline import inseparable, why_inline
from lift.lifter.plan.products import with_known_factors
from lift.lifter.plan.start import Request
from lift.lifter.plan.triggers import sets_itself_off
from lift.lifter.plan.visibility import takes_a_fact, unwritten, why_unwritten
from lift.lifter.planner import plan
from lift.lifter.printer.edits import Passage
from lift.lifter.proving import Prover
from lift.lifter.rewritings import rewritings
from lift.lifter.rules.bridges import in_words_of_specifications
from lift.lifter.rules.ranges import counting
from lift.lifter.sorting import Sorter
from lift.smt.replay import Replay
from lift.smt.terms import Term, conjoin, implies
from lift.verus.encoding.axioms import Axioms
from lift.verus.obligations import Obligation, Unit
from lift.verus.scopes.layout import Layout
from lift.verus.scopes.locals import Locals
from lift.verus.scopes.sources import Sources
from lift.verus.sst import Sst

#: What a planned chain goes through. Then it either moves into a lemma, or gets its `ARITHMETIC`.
PASSES = (merge, prune, unite, absorb, join, drop_restatement, trim, add_products)

IN_A_ROUND = "its macro repeats it in a `$(...)*`, and what one round computes has no name ahead of that"

Improve = Callable[[Chain, Context | None, Request, Sequence[Pass]], tuple[Chain, Situation | None]]


@dataclass(frozen=True)
class Planned:
    """A chain that has been through its passes."""

    chain: Chain
    situation: Situation | None
    request: Request
    #: The splits ahead of it whose steps stand in branches of the program.
    elsewhere: tuple[Step, ...] = ()

    @cached_property
    def leaps(self) -> Leaps:
        whole = replace(self.chain, steps=(*self.elsewhere, *self.chain.steps))
        leaps = count_leaps(whole, self.request)
        return leaps._replace(open=leaps.open or int(self.chain.closing is None))

    @property
    def is_whole(self) -> bool:
        return not self.chain.gap and self.chain.closing is not None


class Chainer:
    """Serves one query, and must be closed. `layout` is the reason why the query has none, if it has none."""

    def __init__(
        self,
        unit: Unit,
        sst: Sst | None,
        sources: Sources,
        layout: Layout | str,
        axioms: Axioms,
        prover: Prover,
    ) -> None:
        self.unit, self.sst, self.axioms, self.prover = unit, sst, axioms, prover
        self.layout = layout if isinstance(layout, Layout) else None
        self._no_layout = layout if isinstance(layout, str) else ""
        self.locals = Locals(self.layout) if self.layout else None
        self.paths = paths_in(self.layout, sources, sst) if self.layout and sst else Paths()
        self.entailments = Entailments(unit.query)
        self.equations = Equations(axioms, self.entailments.sorts)
        self._proofs = count()
        self._sites: dict[tuple[Place | None, bool], Site] = {}
        self._inheritance = Inheritance()

    @property
    def words(self) -> frozenset[str]:
        return self.locals.words if self.locals else frozenset()

    def chained(
        self,
        outcome: Outcome,
        replay: Replay,
        earlier: Sequence[Outcome],
        *,
        is_terse: bool,
        is_concise: bool,
    ) -> Outcome:
        """Return an outcome with its chain, which may cite the steps of the `earlier` ones."""
        assert replay.proof is not None
        whole = obligation = self.unit.obligations[outcome.number - 1]
        if replay.given is not None:
            obligation = replace(whole, hypotheses=tuple(whole.hypotheses[n] for n in replay.given))
        found = extract(replay.proof, obligation, self.axioms, self.entailments.sorts)
        self.entailments.restart(found.symbols)
        options, unplaced = self.options(whole)
        attempts: list[tuple[Chain, Context | None, Request, tuple[Step, ...]]] = []
        for place in options:  # Take the first at which the chain has no gap, or else the first.
            inherited = self._inheritance.at(earlier, place, None if obligation is whole else obligation)
            site, known = self.site(place), _known(obligation, place)
            request = Request(
                obligation, found, site, known, inherited, self.entailments, self.equations, is_terse
            )
            request = replace(request, is_concise=is_concise, is_leap=outcome.is_leap is not False)
            request = with_known_factors(request)
            opening, request = counting(request, partial(self._proved, request))
            bridge, request = in_words_of_specifications(request, self._proved)
            opening += bridge
            attempts.append((*plan(request, f"q{outcome.number}", strict=bool(attempts)), request, opening))
            if not attempts[-1][0].gap:
                break
        chain, context, request, opening = min(attempts, key=lambda attempt: bool(attempt[0].gap))
        inline = inseparable(request) if outcome.is_leap is not False else None
        request = replace(request, must_leap=inline is not None)
        unfolded = {s.claim for o in earlier if o.place for s in walk(o.steps) if s.kind is Kind.DEFINITION}
        improved = partial(_improved, unfolded)
        planned = Planned(*improved(chain, context, request, PASSES), request)
        if outcome.is_leap is not False or chain.gap:
            planned = self._rewritten(planned, improved)
        if outcome.is_leap is not False and planned.leaps.open and request.site.place:
            planned = self._in_branches(planned, request, earlier, improved)
        chain, situation, request = planned.chain, planned.situation, planned.request
        opening = (*planned.elsewhere, *opening)
        site = request.site

        def finished(form: Chain) -> Chain:
            symbols, steps = {**request.extract.symbols, **form.symbols}, (*opening, *form.steps)
            form = replace(form, steps=steps, known=_known(whole, site.place), symbols=symbols)
            return spell(numbered(form, form.id + ("l" if has_lemma(form) else ""), {}), site)

        chain, *others = map(finished, self._forms(chain, situation))
        self._inheritance.places |= {outcome.number: site.place} if site.place else {}
        remark = why_inline(inline, self.layout) if inline else chain.gap or unplaced or self._remark(chain)
        if planned.leaps.open and self.layout and self.layout.is_in_a_round(whole):
            remark = IN_A_ROUND
        limits = {*outcome.limits, *self.entailments.limits, *(["PROOF_USES"] if found.is_cut_short else [])}
        return replace(
            outcome,
            chain=replace(chain, direct=None, absorbed=()),
            alternative=replace(others[0], direct=None, absorbed=()) if others else None,
            place=self._passage(site) if chain.steps else None,
            remark=remark,
            unplaced=unplaced,
            limits=tuple(sorted(limits)),
            goal=None if whole.origin else readable(whole.goal, site.scope()),
            is_inline=inline is not None,
        )

    def close(self) -> None:
        self.entailments.close()

    def _planned(self, request: Request, name: str, improved: Improve, spare: int = 0) -> Planned:
        first = Planned(*improved(*plan(request, name, strict=False, spare=spare), request, PASSES), request)
        return self._rewritten(first, improved)

    def _rewritten(self, best: Planned, improved: Improve) -> Planned:
        """Take the first rewriting of the goal that has fewest leaps, if it has fewer."""
        chain, request = best.chain, best.request
        is_nested = request.obligation.goal.quantified or any(s.claim.quantified for s in walk(chain.steps))
        if not (request.site.place and (chain.gap or unwritten(chain) or is_nested)):
            return best
        ways = rewritings(self._wider(request), self._proved)
        while any(best.leaps) and (way := next(ways, None)):
            planned = plan(way.request, chain.id, strict=True, spare=1)
            other, after = improved(*planned, way.request, (merge, prune, trim) if way.outer else PASSES)
            its = way.outer[0] if way.outer else way.request
            found = Planned(way.closed(other), None if way.outer else after, its)
            # A leap that only restates a quantifier is not worth a matching loop.
            is_dear = way.outer and not best.leaps.open and any(map(sets_itself_off, found.chain.steps))
            best = found if found.is_whole and found.leaps < best.leaps and not is_dear else best
        return best

    def _in_branches(
        self, best: Planned, request: Request, earlier: Sequence[Outcome], improved: Improve
    ) -> Planned:
        """Prove the goal in the branches that lead to it, the latest first, until no leap is left open."""
        assert self.layout is not None and request.site.place is not None
        served, splits = list[set[Term]](), tuple[Step, ...]()
        # The checker sees the whole chain at its own place, where the steps inside a branch are out of scope.
        outside = self._inheritance.visible(earlier, request.site.place)
        for branch in branches(self.layout, request.obligation, request.site.place):
            if any(own.issubset(branch.conditions) for own in served):
                continue
            site = self.site(branch.place)
            inherited = self._inheritance.at(outside, branch.place, None) | shown_in(
                earlier, self._passage(site)
            )
            there = replace(request, obligation=branch.obligation, known=branch.known, site=site)
            there = replace(there, inherited=inherited, products={})
            self.entailments.restart(request.extract.symbols)
            if not ((goal := goal_in_branch(there)) and (found := self._proved(there, goal))):
                continue
            self.entailments.restart(found.symbols)
            there = with_known_factors(replace(there, obligation=there.instead(goal), extract=found))
            inner = self._planned(there, best.chain.id, improved)
            if inner.leaps.open or not (inner.is_whole and any(map(takes_a_fact, found.uses))):
                continue
            steps = as_a_case(concluded(inner.chain, goal), branch)
            steps = spell(replace(inner.chain, steps=steps), inner.request.site).steps
            condition, passage = conjoin(branch.conditions), self._passage(site)
            case = Case(id=new_id(), claim=condition, assumed=branch.conditions, body=steps, branch=passage)
            served, splits = [*served, set(branch.conditions)], (*splits, Split(id=new_id(), body=(case,)))
            uses = [*at_witnesses(goal, request.extract.uses), *request.extract.uses]
            symbols = request.extract.symbols | dict(inner.chain.symbols or found.symbols)
            request = replace(
                request,
                extract=replace(request.extract, uses=uses, symbols=symbols),
                inherited={**request.inherited, implies(condition, goal): Cited(steps[-1].id)},
            )
            self.entailments.restart(symbols)
            rest = replace(self._planned(request, best.chain.id, improved, spare=1), elsewhere=splits)
            if rest.is_whole and not rest.leaps.open:
                return rest
        self.entailments.restart({**best.request.extract.symbols, **best.chain.symbols})
        return best

    def options(self, obligation: Obligation) -> tuple[Sequence[Place | None], str]:
        """Return the places to try, and why there is none, if there is none."""
        try:
            return (places(self.layout, obligation), "") if self.layout else ([None], self._no_layout)
        except NoPlace as why:
            return [None], str(why)

    def _forms(self, chain: Chain, situation: Situation | None) -> list[Chain]:
        """Return the chain in place, and as a lemma if it can be one. The form that reads better is first."""
        if situation is None:
            return [chain]
        size, request = lemma.size(chain.steps), situation.request
        may_call = (
            request.site.place and self.layout and self.layout.may_call_lemmas and size >= lemma.SHORTEST
        )
        call = lemma.as_lemma(chain, situation) if may_call else None
        if call and size >= lemma.LONG and not request.is_terse and lemma.is_readable(call):
            return [call, chain]
        for add in ARITHMETIC:
            chain = add(chain, situation)
        return [chain, call] if call else [chain]

    def _passage(self, site: Site) -> Passage | None:
        if not ((place := site.place) and (layout := self.layout)):
            return None
        result = site.result_name if place.style == "result" else ""
        return Passage(
            layout.file,
            place.style,
            place.block,
            place.statement,
            (),
            result,
            place.call,
            keeps_tail=must_keep_tail(layout, place, self.sst),
            is_tracked=layout.function.returns_tracked,
        )

    def _remark(self, chain: Chain) -> str:
        if (why := why_unwritten(chain)) or chain.steps:
            return why
        if not chain.direct and count_leaps(chain).restating:
            return "its quantifiers only restate some that are given"
        if chain.direct and (use := chain.direct.use):
            article, name = "a fact:" if use.is_axiom else "the", statement_name(use, self.layout)
            return f"it is one instance of {article} {name.removeprefix('the ')}"
        if left := [step.use for step in chain.absorbed if step.use and not step.use.is_witness]:
            return f"{NO_LEAP}: {statement_name(left[-1], self.layout)}"
        if any(isinstance(premise.source, Cited) for premise in chain.closing or ()):
            return "earlier steps already give it"
        return "it follows from its hypotheses without any fact"

    def _wider(self, request: Request) -> Iterator[Request]:
        place, obligation, sorts = request.site.place, request.obligation, self.entailments.sorts
        yield replace(request, site=self.site(place, models=True))
        if place is None or self.layout is None:
            return
        for there in filter(None, (place, after_arguments(self.layout, place, obligation))):
            if found := captures(self.layout, there, obligation):
                site = Site(
                    there, self.locals, self.unit, self.paths, sorts, self.axioms, self.sst, True, found
                )
                yield replace(request, site=site, known=_known(obligation, there))

    def _proved(self, request: Request, goal: Term, without: Collection[str] = ()) -> Extract | None:
        """A tag keeps the symbols of this proof apart from those of others."""
        proof = self.prover.prove_instead(obligation := request.instead(goal), without).proof
        proof = proof and proof.tagged(f"p{next(self._proofs)}")
        return extract(proof, obligation, self.axioms, self.entailments.sorts) if proof else None

    def site(self, place: Place | None, *, models: bool = False) -> Site:
        if (place, models) not in self._sites:
            sorts = self.entailments.sorts
            site = Site(place, self.locals, self.unit, self.paths, sorts, self.axioms, self.sst, models)
            self._sites[place, models] = site
        return self._sites[place, models]


def scope_at(obligation: Obligation, unit: Unit, sst: Sst | None, sources: Sources, axioms: Axioms) -> Scope:
    """Return the scope in which terms are written as they would be where an obligation is checked."""
    with closing(Chainer(unit, sst, sources, sources.layout(unit), axioms, Prover(Sorter(unit)))) as chainer:
        return chainer.site(chainer.options(obligation)[0][0]).scope()


def _improved(
    unfolded: set[Term], chain: Chain, context: Context | None, request: Request, passes: Sequence[Pass]
) -> tuple[Chain, Situation | None]:
    situation = Situation(request, context, unfolded) if context else None
    for improve in passes:
        chain = improve(chain, situation) if situation else chain
    return chain, situation


def _known(obligation: Obligation, place: Place | None) -> int:
    """Count the hypotheses that come before a place."""
    positions = enumerate(obligation.hypotheses)
    return next(
        (n for n, h in positions if place and h.event and h.event.number >= place.event.number),
        len(obligation.hypotheses),
    )
