"""What is known, and what can be written, at one point of a chain."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from lift import limits
from lift.chain.steps import Basis, Choose, Cited, Forall, Premise, Split, Step, walk
from lift.chain.uses import Use
from lift.lifter.bind.reading import readable
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.site import Site
from lift.lifter.bind.typing import is_evident
from lift.lifter.plan.entailments import Entailments
from lift.lifter.plan.equations import Equation, Equations, is_temporary_definition, merged
from lift.lifter.plan.naming import Namer
from lift.smt.sorts import Sorts
from lift.smt.terms import Term, app, conjoin, conjuncts, negate, outside_binders, subterms
from lift.verus.encoding.building import extremes, unboxed
from lift.verus.encoding.laws import is_well_typed
from lift.verus.encoding.quantifiers import Role
from lift.verus.encoding.symbols import FUEL, Sense, sense, unwrapped
from lift.verus.obligations import Hypothesis
from lift.verus.types import Type


@dataclass(frozen=True)
class Tacit:
    """The source of a fact that no step states. To cite it is to cite its premises."""

    premises: tuple[Premise, ...]


Backing = Hypothesis | Cited | Use | Basis | Tacit


@dataclass(frozen=True)
class Setting:
    """What is the same throughout one obligation's chain."""

    entailments: Entailments
    equations: Equations
    site: Site
    #: The hypotheses that hold where the steps go, and those made between there and the obligation.
    hypotheses: tuple[Hypothesis, ...]
    later: tuple[Hypothesis, ...]
    #: What holds everywhere and gets no step: axioms, instances, identities and typing facts.
    background: Mapping[Term, Backing]
    #: The terms of the proof that steps will have to name.
    wanted: tuple[Term, ...] = ()
    #: vstd's shorthands, such as `s.last()`, each with what it stands for.
    shorthands: tuple[Equation, ...] = ()
    #: The `if` expressions whose value is the only name that a branch of theirs can have.
    conditionals: Sequence[Term] = ()
    #: Whether to state what holds in a branch without splitting on it.
    ignore_branches: bool = False
    #: Whether to make only the steps that remove a leap.
    is_terse: bool = False
    #: Whether a step may state an inner quantifier again. That is a leap, and only worth one.
    may_restate: bool = False
    #: What the steps of earlier obligations have stated here.
    inherited: Collection[Term] = ()
    #: Whether the background has what it takes to show that a term equals its name.
    can_name: bool = False

    def namer(self, hypotheses: Sequence[Hypothesis], bound: Collection[Term], *extra: Equation) -> Namer:
        equations = (*extra, *self.shorthands)
        return _namer(self.equations, self.site, tuple(hypotheses), frozenset(bound), equations, self.wanted)


@lru_cache(maxsize=64)
def _namer(
    equations: Equations,
    site: Site,
    hypotheses: tuple[Hypothesis, ...],
    bound: frozenset[Term],
    given: tuple[Equation, ...],
    wanted: tuple[Term, ...],
) -> Namer:
    found = [*given, *(equation for hypothesis in hypotheses for equation in equations.of(hypothesis)[0])]
    stated = [equation for hypothesis in hypotheses for equation in equations.stated(hypothesis)]
    found += equations.structural(list(dict.fromkeys(chain(wanted, *found, *stated))))
    return Namer(found, stated, site.cost, equations.sorts, bound)


@dataclass(frozen=True)
class Context:
    setting: Setting
    facts: Mapping[Term, Backing]
    #: What may be assumed for the goal but not for a step.
    later: Mapping[Term, Backing]
    #: The uses whose values have names.
    witnesses: tuple[Use, ...] = ()
    #: Terms that earlier statements have put before the solver, where they can trigger quantifiers.
    mentioned: frozenset[Term] = frozenset()
    depth: int = 0
    in_case: bool = False
    #: The context at the start of this block, which decides the code's branches for all of it.
    start: "Context | None" = None

    def inside(self, assumptions: Sequence[Term], *, in_case: bool) -> "Context":
        """The context of a case, or of a `forall`, whose goal is its own."""
        facts = {**self.facts, **dict.fromkeys(assumptions, Basis.ASSUMED)}
        mentioned, later = self.mentioned.union(subterms(*assumptions)), self.later if in_case else {}
        return Context(self.setting, facts, later, self.witnesses, mentioned, self.depth + 1, in_case)

    def after(self, steps: Iterable[Step], learnt: Mapping[Term, Backing] | None = None) -> "Context":
        facts, witnesses, stated = dict(self.facts), self.witnesses, []
        for step in (step for step in steps if not isinstance(step, Split)):
            given = [use.statement for use in step.uses] if isinstance(step, Forall) else [step.claim]
            for fact in (*given, *conjuncts(step.implied)):
                facts.setdefault(fact, Cited(step.id))
            stated += [] if isinstance(step, Forall) else given
            witnesses += step.uses if isinstance(step, Choose) else ()
        for fact, source in (learnt or {}).items():
            facts.setdefault(fact, source)
        mentioned = self.mentioned.union(subterms(*stated, children=outside_binders))
        return self.changed(facts=facts, witnesses=witnesses, mentioned=mentioned)

    def changed(self, **changes: Any) -> "Context":
        return replace(self, start=self.start or self, **changes)

    def knowing(self, laws: Mapping[Term, Backing], terms: Iterable[Term] = (), **changes: Any) -> "Context":
        """Return the context with more in its background: some laws, and the identities of some terms.

        `changes` are to the rest of its setting.
        """
        known, identities = self.setting.background, self.setting.equations.identities(terms)
        new = {
            f: source
            for f, source in (dict.fromkeys(identities, Basis.IDENTITY) | dict(laws)).items()
            if f not in known
        }
        if not (new or changes):
            return self
        return self.changed(
            setting=replace(self.setting, background={**known, **new} if new else known, **changes)
        )

    def typing(self, uses: Iterable[Use]) -> "Context":
        """Return the context that knows the identities of some uses, and the types of their values."""
        uses = list(uses)
        guards = (guard for use in uses if not use.is_witness for guard in use.guards if is_well_typed(guard))
        return self.knowing(
            dict.fromkeys(guards, Basis.TYPING), (t for u in uses for t in (*u.values, u.clause))
        )

    def with_shorthands(self, found: Iterable[Equation]) -> "Context":
        shorthands = (*self.setting.shorthands, *found)
        is_new = len(shorthands) > len(self.setting.shorthands)
        return self.knowing({}, chain(*shorthands), shorthands=shorthands) if is_new else self

    @cached_property
    def with_names(self) -> "Context":
        """The context that knows why each hypothesis defines what it does. Every step needs that."""
        if (setting := self.setting).can_name:
            return self
        laws: dict[Term, Backing] = {}
        for hypothesis in (*setting.hypotheses, *setting.later):
            laws |= setting.equations.of(hypothesis)[1]
        return self.knowing(laws, chain(*setting.shorthands), can_name=True)

    def naming(self, uses: Iterable[Use]) -> "Context":
        """The context in which the witnesses among some uses have names."""
        return self.changed(witnesses=(*self.witnesses, *(use for use in uses if use.is_witness)))

    def resting_on(self, steps: Iterable[Step], inherited: Collection[Backing]) -> "Context":
        """The context with only what follows from some of this chain's steps, and from earlier chains."""
        kept = {*(Cited(step.id) for step in walk(steps)), *inherited}

        def stands(source: Backing) -> bool:
            sources = [p.source for p in source.premises] if isinstance(source, Tacit) else [source]
            return all(inner in kept for inner in sources if isinstance(inner, Cited))

        return self.changed(facts={f: s for f, s in self.facts.items() if stands(s)}, witnesses=())

    def meets(self, limit: str) -> None:
        self.setting.entailments.limits.add(limit)

    def may_nest(self) -> bool:
        if self.depth >= limits.CHAIN_DEPTH:
            self.meets("CHAIN_DEPTH")
        return self.depth < limits.CHAIN_DEPTH

    @property
    def sorts(self) -> Sorts:
        return self.setting.entailments.sorts

    @cached_property
    def _laws(self) -> Mapping[Term, Backing]:
        """The background, and the identities of what the steps so far have stated or assumed."""
        stated = (fact for fact, source in self.facts.items() if not isinstance(source, Hypothesis))
        return dict.fromkeys(self.setting.equations.identities(stated), Basis.IDENTITY) | dict(
            self.setting.background
        )

    @cached_property
    def known(self) -> list[Term]:
        return [*self._laws, *self.facts]

    @property
    def scope(self) -> Scope:
        return self.setting.site.scope(self.witnesses)

    @cached_property
    def bound(self) -> frozenset[Term]:
        return frozenset(value for use in self.witnesses for value in use.values)

    def holds(self, claim: Term) -> bool:
        return claim in self.facts or self.setting.entailments.entails(
            [*self.known, *self.setting.equations.identities([claim])], claim
        )

    def observe(self, claims: Sequence[Term]) -> None:
        """Prepare for questions about many claims, most of which will be open."""
        if claims[1:]:
            self.setting.entailments.observe(
                [*self.known, *self.setting.equations.identities(claims)], claims
            )

    def decide(self, claim: Term) -> bool | None:
        return True if self.holds(claim) else False if self.holds(negate(claim)) else None

    def support(self, claim: Term, extra: Mapping[Term, Backing] | None = None) -> tuple[Premise, ...] | None:
        """The premises from which a claim follows here."""
        identities = self.setting.equations.identities([claim] if self.setting.can_name else [])
        sources = {**dict.fromkeys(identities, Basis.IDENTITY), **self._laws, **(extra or {}), **self.facts}
        core = self.setting.entailments.core(sources, claim)
        premises: list[Premise] = []
        for formula in core or ():
            if isinstance(source := sources[formula], Tacit):  # what a closed case assumed is in the formula
                open_ = (p for p in source.premises if self.facts.get(p.formula) is Basis.ASSUMED)
                premises += [*(p for p in source.premises if p.source is not Basis.ASSUMED), *open_]
            else:
                premises.append(Premise(formula, source))
        return None if core is None else tuple(dict.fromkeys(premises))

    def tacitly(self, facts: Sequence[Term], use: Use) -> dict[Term, Backing]:
        """Some facts that a use gives here, with no step. If that cannot be shown, the instance itself."""
        premises = self.support(conjoin(facts), {use.formula: use})
        return {use.formula: use} if premises is None else dict.fromkeys(facts, Tacit(premises))

    def needed(self, uses: Sequence[Use], goal: Term) -> list[Use] | None:
        """A least set of the uses with which the goal follows."""
        by_formula, fewest = {use.formula: use for use in uses}, self.setting.entailments.fewest
        # Naming takes contracts as given. That must not make the steps which show them look needless.
        shown = {use.quantifier for use in uses if use.role is Role.CONTRACT}
        background = self._laws.items()
        given = [
            f for f, source in background if not (isinstance(source, Use) and source.quantifier in shown)
        ]
        # A terse chain leaves all but facts to the solver, so to have one too many does no harm.
        tried = (
            {u.formula for u in uses if u.is_witness or u.role is Role.FACT}
            if self.setting.is_terse
            else None
        )
        kept = fewest([*given, *self.facts, *self.later], list(by_formula), goal, tried)
        if kept is None and shown:
            kept = fewest([*self.known, *self.later], list(by_formula), goal, tried)
        return None if kept is None else [by_formula[formula] for formula in kept]

    def side_conditions(self, use: Use) -> list[Term]:
        """The guards that a reader must check."""
        return [guard for guard in use.guards if not is_well_typed(guard)]

    def open_conditions(self, use: Use) -> list[Term]:
        """The side conditions that do not hold yet. `x->Some_0` has its type only where `x is Some`."""
        missing = [guard for guard in self.side_conditions(use) if not self.holds(guard)]
        return list(
            dict.fromkeys([*self._open_tests(subterms(*missing)), *self.open_variants(use), *missing])
        )

    def open_variants(self, use: Use) -> list[Term]:
        """The variants that must be settled before Z3 knows that the use's values have their types.

        It knows that of any field of a parameter. Of an enum that the code builds, it knows only the fields
        that it was built from.
        """
        variables = self.setting.site.variables

        def is_built(term: Term) -> bool:
            while sense(term) is Sense.FIELD:
                term = unwrapped(term.args[0])
            return term.op in variables and variables[term.op].kind != "Param"

        fields = (term for term in subterms(*self.named_values(use) or ()) if sense(term) is Sense.FIELD)
        return self._open_tests(filter(is_built, fields))

    def _open_tests(self, terms: Iterable[Term]) -> list[Term]:
        tests = (self.sorts.test_for(term) for term in terms if not term.free)
        return [test for test in dict.fromkeys(filter(None, tests)) if self.decide(test) is None]

    @cached_property
    def branches(self) -> dict[Term, bool | None]:
        """Which way each merged branch went, as far as is known. Those inside an open one are left out."""
        if self.start:
            return self.start.branches
        found: dict[Term, bool | None] = {}
        self.observe(
            [condition for hypothesis in self.setting.hypotheses for condition in hypothesis.conditions]
        )
        for hypothesis in self.setting.hypotheses:
            for condition in hypothesis.conditions:
                if condition not in found:
                    taken = found[condition] = self.decide(condition)
                    found[negate(condition)] = None if taken is None else not taken
                if not found[condition]:
                    break
        return found

    @cached_property
    def active(self) -> list[Hypothesis]:
        if self.start:
            return self.start.active
        return [h for h in self.setting.hypotheses if all(self.branches.get(c) for c in h.conditions)]

    @cached_property
    def namer(self) -> Namer:
        """Names by the equations that hold here."""
        ways = ((term, self.decide(term.args[0])) for term in self.setting.conditionals)
        taken = ((term, term.args[1 if way else 2]) for term, way in ways if way is not None)
        return self.setting.namer(self.active, self.bound, *taken)

    @cached_property
    def hopeful_namer(self) -> Namer:
        """Names also by equations that hold only later or in one branch. What it gives must be checked."""
        everything = [*self.setting.hypotheses, *self.setting.later]
        choices = dict(merged(everything))
        versions_agree = (h for h in everything if not h.conditions or _is_private(h, choices))
        return self.setting.namer([*self.active, *versions_agree], self.bound, *choices.items())

    def named_values(self, use: Use) -> tuple[Term, ...] | None:
        """The use's values in the program's names, or None if one has no name here."""
        named = [value if self.sorts.of(value) == FUEL else self.namer.name(value) for value in use.values]
        return None if None in named else tuple(filter(None, named))

    def say(
        self, term: Term, *, shorten: bool = True, hopeful: bool = False, keep: Collection[Term] = ()
    ) -> Term | None:
        """An equal term that can be written here."""
        if keep and self.scope.models:  # A trigger that calls a closure is not matched by its body.
            keep = [*keep, *(part for part in subterms(*keep) if sense(part) is Sense.APPLY)]
        named = (self.hopeful_namer if hopeful else self.namer).name(term, shorten=shorten, keep=keep)
        if named is None or (expr := readable(named, self.scope, self.setting.entailments.limits)) is None:
            return None
        narrowed = self.scope.narrowed
        casts = (part for part in subterms(expr) if part in narrowed) if narrowed else ()
        return named if all(self._fits(narrowed[cast], cast.type) for cast in casts) else None

    def _fits(self, value: Term, type_: Type) -> bool:
        """Whether a value of a machine type is known to be within the bounds of another."""
        (low, high), own = extremes(type_), self.scope.value(value).type.bounds[0]
        number = value if self.sorts.of(value) == "Int" else unboxed(value, "Int")
        return self.holds(conjoin([*[app("<=", low, number)] * (own != 0), app("<=", number, high)]))

    def is_evident(self, said: Term) -> bool:
        """Whether a formula that can be written would read like `x == x`."""
        return is_evident(self.scope.value(said))

    def say_condition(self, condition: Term) -> Term | None:
        """A condition to split on that can be written here, is still open, and has no quantifier."""
        is_branch = condition in self.branches
        for said in (self.say(condition), self.say(condition, hopeful=True)):
            faithful = said is not None and (not is_branch or self.holds(app("=", said, condition)))
            if said is not None and faithful and not said.quantified:
                return said if self.decide(said) is None else None
        return condition if is_branch and self.setting.site.offer_flag(condition) else None


def _is_private(hypothesis: Hypothesis, shared: Mapping[Term, Term]) -> bool:
    """Whether what a branch's hypothesis defines is defined in no other branch."""
    term = hypothesis.term
    if is_temporary_definition(hypothesis):
        return term.args[0] not in shared
    # Branches give the same version numbers to the variables that they assign.
    assigns = hypothesis.event is None or hypothesis.event.node[0] == "assign"
    return hypothesis.kind != "merge" and not assigns
