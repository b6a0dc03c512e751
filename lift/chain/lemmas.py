"""Turn a chain into a lemma: find the few statements that its steps need from their surroundings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lift.chain.instances import is_taken_on_trust
from lift.chain.scope import Scope, Source
from lift.chain.steps import Kind, Lemma, Premise, Step, walk
from lift.chain.uses import Use
from lift.smt.terms import Binder, Term, app, conjoin, conjuncts, implies, negate, substitute, subterms
from lift.verus.align import Origin
from lift.verus.encoding import VIEW, is_typing, skolem_origin, typing, unwrapped
from lift.verus.obligations import Hypothesis

#: A chain of this many steps becomes a lemma. A shorter one does if it repeats.
LONG = 9
SHORTEST = 4
_MAX_REQUIRES = 6


def size(steps: Sequence[Step]) -> int:
    return sum(step.first_side is None for step in walk(steps))


def shape(steps: Sequence[Step]) -> tuple[str, ...]:
    """What two chains share if they differ only in the names of their variables."""

    def skeleton(term: Term) -> str:
        parts = (part for part in subterms(term) if part is unwrapped(part) and not skolem_origin(part.op))
        return " ".join(part.op if part.args or part.op.isdecimal() else "_" for part in parts)

    return tuple(f"{step.kind} {skeleton(step.claim)}" for step in walk(steps))


def as_lemma(scope: Scope, steps: Sequence[Step], goal: Term, closing: Sequence[Premise]) -> Step | None:
    """A call that replaces the steps, or None if what they need cannot be said in a short contract."""
    claim = scope.say(goal) or scope.say(goal, hopeful=True)
    # What a function reveals stays hidden from a lemma.
    if (
        claim is None
        or any(step.aliases for step in walk(steps))
        or any(hypothesis.kind == "reveal" for hypothesis in scope.setting.hypotheses)
    ):
        return None
    proof = _Reproof(scope, steps, closing)
    facts: dict[Term, Source] = {}
    body = proof.redo(steps, facts)
    last = None if body is None else proof.support(claim, facts)
    requires = [formula for formula in proof.offered if formula in proof.chosen]
    # To meet two quantified preconditions in one call would be a leap.
    if (
        body is None
        or last is None
        or len(requires) > _MAX_REQUIRES
        or sum(r.quantified for r in requires) > 1
    ):
        return None
    premises = scope.without(walk(steps)).support(conjoin(requires))
    if premises is None:
        return None
    premises.append(Premise(implies(conjoin(requires), claim), "the lemma"))
    return Step(Kind.LEMMA, claim, premises, lemma=Lemma(tuple(requires), body, last))


@dataclass
class _Reproof:
    """Checks each step again with nothing but statements that a lemma could require."""

    scope: Scope
    steps: Sequence[Step]
    closing: Sequence[Premise]
    chosen: dict[Term, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.namer = self.scope.with_witnesses(
            step.use for step in walk(self.steps) if step.use
        ).hopeful_namer
        requirement = Origin("requires", None, None)
        self.offered = {formula: Hypothesis(formula, (), requirement, None) for formula in self._statements()}
        # Instances and identities hold anywhere. They are restated, since a lemma has no temporaries.
        self.background: dict[Term, Source] = {}
        for formula, source in self.scope.setting.background.items():
            use = self._renamed(source) if isinstance(source, Use) else None
            self.background[
                use.formula if use else self._name(formula) if source == "typing" else formula
            ] = use or source
        terms = [*self.offered, *(t for step in walk(self.steps) for t in (step.claim, *step.guards))]
        uses = [source for source in self.background.values() if isinstance(source, Use)]
        terms += [use.clause for use in uses]
        self.background |= {
            g: "typing" for use in uses for g in use.guards if is_taken_on_trust(g) and self.namer.name(g)
        }
        self.background |= dict.fromkeys(self.scope.setting.equations.identities(terms), "identity")
        for hypothesis in self.scope.setting.hypotheses:
            if (
                not hypothesis.conditions
                and (typed := typing(hypothesis.term))
                and not unwrapped(typed[0]).args
            ):
                self.background[hypothesis.term] = "typing"

    def _name(self, term: Term) -> Term:
        return self.namer.name(term, shorten=False) or term

    def _renamed(self, use: Use, values: Sequence[Term] = ()) -> Use:
        quantifier = use.quantifier if use.is_axiom else self._name(use.quantifier)
        assert isinstance(quantifier, Binder)
        source = self.offered.get(quantifier, use.source)
        return replace(
            use, quantifier=quantifier, values=tuple(values or map(self._name, use.values)), source=source
        )

    def _statements(self) -> Iterator[Term]:
        own = set(walk(self.steps))
        cited = [premise for step in walk(self.steps) for premise in step.premises]
        sources = {premise.source for premise in (*cited, *self.closing)}
        views = [t for step in walk(self.steps) for t in subterms(step.claim, *step.guards) if t.op == VIEW]
        for hypothesis in (h for h in self.scope.setting.hypotheses if h in sources):
            conditions = [self.scope.say(c) or self.scope.say(c, hopeful=True) for c in hypothesis.conditions]
            inner = self.scope.inside(hypothesis.conditions, in_case=True) if conditions else self.scope
            contract = self.scope.setting.equations.contract(hypothesis.term)
            for part in conjuncts(contract.conclusion.args[1] if contract else hypothesis.term):
                for said in () if None in conditions else _sayings(inner, part, views):
                    yield implies(conjoin(filter(None, conditions)), said)
        for premise in (*cited, *self.closing):
            if isinstance(premise.source, Step) and premise.source not in own:
                yield from filter(None, [self.scope.say(premise.formula, shorten=False)])

    def support(self, claim: Term, facts: dict[Term, Source]) -> list[Premise] | None:
        ground = self.scope.setting.ground
        fixed = [*self.background, *facts, *self.chosen]
        more = ground.fewest(fixed, list(self.offered), claim)
        if more is None:
            return None
        self.chosen |= dict.fromkeys(more)
        sources = self.background | {formula: self.offered[formula] for formula in self.chosen} | facts
        return [Premise(formula, sources[formula]) for formula in ground.core(sources, claim) or ()]

    def redo(self, steps: Sequence[Step], facts: dict[Term, Source]) -> list[Step] | None:
        """Copies of the steps with premises from the lemma's scope. Their claims are added to `facts`."""
        copies: list[Step] = []
        for step in steps:
            use = self._renamed(step.use, step.values) if step.use else None
            copy = replace(
                step,
                use=use,
                needs=[],
                first_side=copies[-1]
                if step.first_side and copies and copies[-1].kind is Kind.CASE
                else None,
            )
            extra: dict[Term, Source] = {use.formula: use} if use else {}
            extra |= {guard: "typing" for guard in (use.guards if use else ()) if is_taken_on_trust(guard)}
            if step.kind in (Kind.CASE, Kind.FORALL):
                assumed = step.guards if use is None else (*use.guards, *step.guards)
                inner = facts | dict.fromkeys(assumed, "case")
                if (children := self.redo(step.children, inner)) is None:
                    return None
                copy.children = children
                if use is None:
                    facts |= {
                        implies(step.claim, f): s for f, s in inner.items() if f not in facts and s != "case"
                    }
                    copies.append(copy)
                    continue
                extra = inner
            if (premises := self.support(step.claim, facts | extra)) is None:
                return None
            copy.premises = premises
            facts[use.statement if use and step.kind is Kind.FORALL else step.claim] = copy
            if use and step.kind is Kind.WITNESS:
                facts[negate(use.statement)] = copy
            copies.append(copy)
        return copies


def _sayings(scope: Scope, formula: Term, views: Sequence[Term]) -> Iterator[Term]:
    """Ways to write a hypothesis that say something."""
    if is_typing(formula):
        return
    left, right = formula.args if formula.op == "=" else (formula, formula)
    if (
        left is not right
        and not left.args
        and not right.args
        and scope.setting.ground.sorts.of(left) != "Int"
    ):
        # Two versions of a vector are equal where a branch leaves it alone. A lemma takes their views.
        for view in dict.fromkeys(views):
            other = substitute(view, {left: right, right: left})
            if other is not view and (said := scope.say(app("=", view, other), shorten=False)):
                yield said
        return
    said = (
        scope.say(formula, shorten=False)
        if formula.op != "="
        else scope.say(formula, keep=[unwrapped(right)])
    )
    for option in (said, scope.say(formula, shorten=False)):
        if option and not (option.op == "=" and unwrapped(option.args[0]) is unwrapped(option.args[1])):
            yield option
            return
