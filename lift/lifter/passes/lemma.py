"""Turn a chain into a lemma: find the few statements that its steps need from their surroundings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from lift.chain.steps import (
    Basis,
    Case,
    Chain,
    Choose,
    Cited,
    Forall,
    Kind,
    Lemma,
    LemmaCall,
    Premise,
    Split,
    Step,
    new_id,
    walk,
)
from lift.chain.uses import Use
from lift.kernel.chains import Unjustified, Witness
from lift.kernel.instances import Instances
from lift.kernel.signature import Signature
from lift.lifter.bind.lemmas import reveals_of
from lift.lifter.passes.situation import Situation
from lift.lifter.passes.spell import can_declare
from lift.lifter.plan.context import Backing, Context
from lift.smt.terms import TRUE, Binder, Term, app, conjoin, conjuncts, implies, negate, substitute, subterms
from lift.verus.align import Origin
from lift.verus.encoding.laws import is_well_typed
from lift.verus.encoding.library import VIEW
from lift.verus.encoding.symbols import unwrapped
from lift.verus.encoding.types import is_typing, typing
from lift.verus.obligations import Hypothesis

#: A chain of this many steps becomes a lemma. A shorter one does if it repeats.
LONG = 9
SHORTEST = 4
#: More preconditions than the first read worse than the steps in their place, unless those do not fit there.
_READABLE_REQUIRES, _MOST_REQUIRES = 6, 18


def size(steps: Sequence[Step]) -> int:
    return sum(not isinstance(step, Case) for step in walk(steps))


def is_readable(chain: Chain) -> bool:
    """Tell whether the contract of a chain's lemma reads better than its steps would in their place."""
    lemmas = (step for step in walk(chain.steps) if isinstance(step, Lemma))
    return all(len(lemma.requires) <= _READABLE_REQUIRES for lemma in lemmas)


def as_lemma(chain: Chain, situation: Situation) -> Chain | None:
    """Return a chain that calls a lemma with the steps. None if no contract says what they need."""
    if chain.gap:
        return None
    context, goal = situation.after(()), situation.request.obligation.goal
    claim = context.say(goal) or context.say(goal, hopeful=True)
    reveals = reveals_of(context.setting.site, context.setting.hypotheses)
    if claim is None or reveals is None or any(len(step.uses) > 1 for step in walk(chain.steps)):
        return None
    lemma = _Reproof(context, chain).lemma(claim)
    # To meet two quantified preconditions in one call would be a leap.
    if not lemma or len(lemma.requires) > _MOST_REQUIRES or sum(r.quantified for r in lemma.requires) > 1:
        return None
    premises = context.support(conjoin(lemma.assumed))
    if (
        premises is None
        or not can_declare(lemma, context.setting.site)
        or not _keeps_witnesses(lemma, situation)
    ):
        return None
    call = LemmaCall(
        id=new_id(),
        kind=Kind.LEMMA,
        claim=claim,
        premises=premises,
        body=(replace(lemma, reveals=reveals),),
    )
    closing = situation.closing(context, {claim: Cited(call.id)})
    return None if closing is None else replace(chain, steps=(call,), closing=closing)


def _keeps_witnesses(lemma: Lemma, situation: Situation) -> bool:
    """`sk(a)` and `sk(b)` are no longer fresh once their quantifiers say `a` and `b` in other words."""
    steps, request = list(walk([lemma])), situation.request
    uses = [
        *(use for step in steps for use in step.uses),
        *(p.source for step in steps for p in step.premises),
    ]
    with suppress(Unjustified):
        instances = Instances(Signature(request.entailments.sorts, request.extract.symbols))
        witnesses = (use for use in uses if isinstance(use, Use) and use.is_witness)
        return all(instances.formula(Witness(use.quantifier, use.values)) for use in witnesses)
    return False


class _Reproof:
    """Checks each step again with nothing but statements that a lemma could require."""

    def __init__(self, context: Context, chain: Chain) -> None:
        self.context, self.chain, self.chosen = context, chain, dict[Term, None]()
        setting, steps = context.setting, list(walk(chain.steps))
        self.namer = context.naming(use for step in steps for use in step.uses).hopeful_namer
        self.written = [t for s in steps for t in (s.claim, *(s.guards if isinstance(s, Forall) else ()))]
        cited = [*(premise for step in steps for premise in step.premises), *(chain.closing or ())]
        requirement = Origin("requires", None, None)
        self.offered = {
            said: Hypothesis(said, (), requirement, None) for said in self._statements(steps, cited)
        }
        # Instances and identities hold anywhere. They are restated, since a lemma has no temporaries.
        self.background: dict[Term, Backing] = {}
        stated = {use for step in steps for use in step.uses}
        silent = {p.formula: p.source for p in cited if isinstance(p.source, Use) and p.source not in stated}
        for formula, source in {**setting.background, **(silent if setting.is_terse else {})}.items():
            if isinstance(source, Use):
                use = self._renamed(source)
                self.background[use.formula] = use
            elif source is not Basis.TYPING or is_well_typed(formula := self._name(formula)):
                self.background[formula] = source
        uses = [source for source in self.background.values() if isinstance(source, Use)]
        typings = (guard for use in uses for guard in use.guards if is_well_typed(guard))
        self.background |= dict.fromkeys(filter(self.namer.name, typings), Basis.TYPING)
        terms = [*self.offered, *self.written, *(use.clause for use in uses)]
        self.background |= dict.fromkeys(setting.equations.identities(terms), Basis.IDENTITY)
        for hypothesis in setting.hypotheses:  # the types of the parameters will say these
            if not hypothesis.conditions and (own := typing(hypothesis.term)) and not unwrapped(own[0]).args:
                self.background[hypothesis.term] = hypothesis

    def lemma(self, claim: Term) -> Lemma | None:
        facts: dict[Term, Backing] = {}
        body = self._redo(self.chain.steps, facts)
        if body is None or (last := self._support(claim, facts)) is None:
            return None
        requires = tuple(formula for formula in self.offered if formula in self.chosen)
        cited = (*last, *(premise for step in walk(body) for premise in step.premises))
        assumed = dict.fromkeys([*requires, *(p.formula for p in cited if isinstance(p.source, Hypothesis))])
        return Lemma(
            id=new_id(),
            claim=claim,
            premises=last,
            body=body,
            assumed=tuple(assumed),
            requires=requires,
        )

    def _name(self, term: Term) -> Term:
        return self.namer.name(term, shorten=False) or term

    def _renamed(self, use: Use, values: Sequence[Term] = ()) -> Use:
        quantifier = use.quantifier if use.is_axiom else self._name(use.quantifier)
        assert isinstance(quantifier, Binder)
        values = use.values if use.is_witness else values or [self._name(value) for value in use.values]
        source = self.offered.get(quantifier, use.source)
        return replace(use, quantifier=quantifier, values=tuple(values), source=source)

    def _statements(self, steps: Sequence[Step], cited: Sequence[Premise]) -> Iterator[Term]:
        context, own = self.context, {Cited(step.id) for step in steps}
        sources = {premise.source for premise in cited}
        views = [term for term in subterms(*self.written) if term.op == VIEW]
        for hypothesis in (h for h in context.setting.hypotheses if h in sources):
            conditions = [context.say(c) or context.say(c, hopeful=True) for c in hypothesis.conditions]
            inner = context.inside(hypothesis.conditions, in_case=True) if conditions else context
            contract = context.setting.equations.contract(hypothesis.term)
            for part in conjuncts(contract.conclusion.args[1] if contract else hypothesis.term):
                for said in () if None in conditions else _sayings(inner, part, views):
                    yield implies(conjoin(filter(None, conditions)), said)
        for premise in cited:
            if isinstance(premise.source, Cited) and premise.source not in own:
                yield from filter(None, [context.say(premise.formula, shorten=False)])

    def _support(self, claim: Term, facts: dict[Term, Backing]) -> tuple[Premise, ...] | None:
        setting = replace(self.context.setting, background=self.background, can_name=False)
        more = setting.entailments.fewest([*self.background, *facts, *self.chosen], list(self.offered), claim)
        if more is None:
            return None
        self.chosen |= dict.fromkeys(more)
        return Context(setting, facts, {}).support(claim, {said: self.offered[said] for said in self.chosen})

    def _redo(self, steps: Sequence[Step], facts: dict[Term, Backing]) -> tuple[Step, ...] | None:
        """Copies of the steps with premises from inside the lemma. What they give is added to `facts`."""
        copies: list[Step] = []
        for step in steps:
            uses = tuple(self._renamed(use, step.values) for use in step.uses)
            goal, inner = [step.claim], facts if isinstance(step, Split) else dict(facts)
            inner |= {guard: Basis.TYPING for use in uses for guard in use.guards if is_well_typed(guard)}
            if isinstance(step, Forall):
                step, goal = replace(step, assumed=tuple(uses[0].guards)), [step.claim, uses[0].conclusion]
            else:
                inner |= {use.formula: use for use in uses}
                given = (
                    {Kind.WITNESS: negate(uses[0].statement), Kind.CALL: uses[0].conclusion} if uses else {}
                )
                step = step if isinstance(step, Choose) else replace(step, implied=given.get(step.kind, TRUE))
            inner |= dict.fromkeys(step.assumed, Basis.ASSUMED)
            body = self._redo(step.body, inner)
            premises = () if step.kind is Kind.CASE else self._support(conjoin([*goal, step.implied]), inner)
            if body is None or premises is None:
                return None
            copies.append(replace(step, uses=uses, body=body, premises=premises))
            if isinstance(step, Case):
                new = (fact for fact in inner if fact not in facts and inner[fact] is not Basis.ASSUMED)
                facts |= {implies(step.claim, fact): inner[fact] for fact in new}
            elif not isinstance(step, Split):
                shown = uses[0].statement if isinstance(step, Forall) else step.claim
                facts |= dict.fromkeys([shown, *conjuncts(step.implied)], Cited(step.id))
        return tuple(copies)


def _sayings(context: Context, formula: Term, views: Sequence[Term]) -> list[Term]:
    """Ways to write a hypothesis that say something."""
    left, right = formula.args if formula.op == "=" else (formula, formula)
    if left is not right and not left.args and not right.args and context.sorts.of(left) != "Int":
        # Two versions of a vector are equal where a branch leaves it alone. A lemma takes their views.
        others = ((view, substitute(view, {left: right, right: left})) for view in views)
        equations = (app("=", view, other) for view, other in others if view is not other)
        return [said for equation in equations if (said := context.say(equation, shorten=False))]
    short = context.say(formula, keep=[unwrapped(right)]) if formula.op == "=" else None
    options = () if is_typing(formula) else (short, context.say(formula, shorten=False))
    return [option for option in options if option and not context.is_evident(option)][:1]
