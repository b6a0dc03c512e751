"""What is known, and what can be written, at one point of a chain."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from lift.chain.equations import Equation, Equations, is_temporary_definition, merged
from lift.chain.ground import Ground
from lift.chain.naming import Namer, Vocabulary
from lift.chain.steps import Premise, Step
from lift.chain.uses import Use
from lift.smt.terms import Binder, Term, Variable, app, negate, subterms
from lift.verus.encoding import Role
from lift.verus.obligations import Hypothesis

Source = Hypothesis | Step | Use | str


@dataclass
class Setting:
    """What stays the same throughout one obligation's chain."""

    ground: Ground
    equations: Equations
    vocabulary: Vocabulary
    #: The hypotheses that hold where the steps go, and those made between there and the obligation.
    hypotheses: Sequence[Hypothesis]
    later: Sequence[Hypothesis]
    #: Axioms and instances that no step shows. Naming a term adds the identities that it relies on.
    background: dict[Term, Source]
    #: The terms of the proof that steps will have to name.
    wanted: Sequence[Term] = ()
    #: vstd's shorthands, such as `s.last()`, each with what it stands for.
    shorthands: Sequence[Equation] = ()
    #: Whether to state what holds in a branch without splitting on it.
    ignore_branches: bool = False
    _namers: dict[object, Namer] = field(default_factory=dict)

    def namer(self, hypotheses: Sequence[Hypothesis], bound: Collection[Term], *extra: Equation) -> Namer:
        key = (tuple(hypotheses), frozenset(bound), extra, tuple(self.wanted), tuple(self.shorthands))
        if key not in self._namers:
            self._namers[key] = self._namer(hypotheses, bound, extra)
        return self._namers[key]

    def _namer(
        self, hypotheses: Iterable[Hypothesis], bound: Iterable[Term], extra: Sequence[Equation]
    ) -> Namer:
        found, stated = [*extra, *self.shorthands], []
        for hypothesis in hypotheses:
            stated += self.equations.stated(hypothesis)
            equations, lemmas = self.equations.of(hypothesis)
            found += equations
            self.trust(lemmas)
        terms = list(dict.fromkeys(chain(self.wanted, *found, *stated)))
        self.trust(dict.fromkeys(self.equations.identities(terms), "identity"))
        found += self.equations.structural(terms)
        return Namer(found, stated, self.vocabulary, self.ground.sorts, bound)

    def trust(self, lemmas: Mapping[Term, Source]) -> None:
        for formula, source in lemmas.items():
            self.background.setdefault(formula, source)


@dataclass
class Scope:
    setting: Setting
    facts: dict[Term, Source]
    #: What may be assumed for the goal but not for a step.
    later: dict[Term, Source]
    #: The Skolem terms that have a name, with the variable that each stands for.
    bound: dict[Term, tuple[Binder, Variable]] = field(default_factory=dict)
    #: The `choose` steps that named some of them.
    choices: dict[Term, Step] = field(default_factory=dict)
    #: Terms that earlier statements have put before the solver, where they can trigger quantifiers.
    mentioned: set[Term] = field(default_factory=set)
    depth: int = 0
    in_case: bool = False

    def inside(self, assumptions: Sequence[Term], *, in_case: bool) -> "Scope":
        """The scope of a case, or of a `forall`, whose goal is its own."""
        inner = replace(
            self,
            facts=self.facts | dict.fromkeys(assumptions, "case"),
            later=self.later if in_case else {},
            bound=dict(self.bound),
            choices=dict(self.choices),
            mentioned=self.mentioned | set(subterms(*assumptions)),
            depth=self.depth + 1,
            in_case=in_case,
        )
        return inner

    def bind(self, use: Use) -> None:
        self.bound |= {
            t: (use.quantifier, v) for t, v in zip(use.values, use.quantifier.variables, strict=True)
        }
        self.forget_names()

    def with_witnesses(self, uses: Iterable[Use]) -> "Scope":
        """The scope as if all the witnesses among some uses had names."""
        wider = replace(self, bound=dict(self.bound))
        wider.branches = self.branches
        for use in uses:
            if use.is_witness:
                wider.bind(use)
        return wider

    def without(self, steps: Iterable[Step]) -> "Scope":
        dropped = set(steps)
        return replace(
            self, facts={fact: source for fact, source in self.facts.items() if source not in dropped}
        )

    def forget_names(self) -> None:
        for stale in ("namer", "hopeful_namer"):
            self.__dict__.pop(stale, None)

    def add(self, step: Step, formula: Term | None = None) -> None:
        self.facts.setdefault(formula or step.claim, step)
        self.mentioned.update(subterms(step.claim))

    @property
    def known(self) -> list[Term]:
        return [*self.setting.background, *self.facts]

    def holds(self, claim: Term) -> bool:
        return claim in self.facts or self.setting.ground.entails(self.known, claim)

    def decide(self, claim: Term) -> bool | None:
        return True if self.holds(claim) else False if self.holds(negate(claim)) else None

    def support(self, claim: Term, extra: Mapping[Term, Source] | None = None) -> list[Premise] | None:
        """The premises from which a claim follows here."""
        sources = self.setting.background | dict(extra or {}) | self.facts
        core = self.setting.ground.core(sources, claim)
        return None if core is None else [Premise(formula, sources[formula]) for formula in core]

    def needed(self, uses: Sequence[Use], goal: Term) -> list[Use] | None:
        """A least set of the uses with which the goal follows."""
        by_formula = {use.formula: use for use in uses}
        # Naming takes contracts as given. That must not make the steps which show them look needless.
        shown = {use.quantifier for use in uses if use.role is Role.CONTRACT}
        given = [
            f
            for f, s in self.setting.background.items()
            if not (isinstance(s, Use) and s.quantifier in shown)
        ]
        kept = self.setting.ground.fewest([*given, *self.facts, *self.later], list(by_formula), goal)
        if kept is None and shown:
            kept = self.setting.ground.fewest([*self.known, *self.later], list(by_formula), goal)
        return None if kept is None else [by_formula[formula] for formula in kept]

    @cached_property
    def branches(self) -> dict[Term, bool | None]:
        """Which way each merged branch went, as far as is known. Those inside an open one are left out."""
        found: dict[Term, bool | None] = {}
        for hypothesis in self.setting.hypotheses:
            for condition in hypothesis.conditions:
                if condition not in found:
                    taken = found[condition] = self.decide(condition)
                    found[negate(condition)] = None if taken is None else not taken
                if not found[condition]:
                    break
        return found

    @property
    def active(self) -> list[Hypothesis]:
        return [h for h in self.setting.hypotheses if all(self.branches.get(c) for c in h.conditions)]

    @cached_property
    def namer(self) -> Namer:
        """Names by the equations that hold here."""
        return self.setting.namer(self.active, self.bound)

    @cached_property
    def hopeful_namer(self) -> Namer:
        """Names also by equations that hold only later or in one branch. What it gives must be checked."""
        everything = [*self.setting.hypotheses, *self.setting.later]
        choices = dict(merged(everything))
        versions_agree = (h for h in everything if not h.conditions or _is_private(h, choices))
        return self.setting.namer([*self.active, *versions_agree], self.bound, *choices.items())

    def say(
        self, term: Term, *, shorten: bool = True, hopeful: bool = False, keep: Collection[Term] = ()
    ) -> Term | None:
        """An equal term that can be written here."""
        named = (self.hopeful_namer if hopeful else self.namer).name(term, shorten=shorten, keep=keep)
        if named is None or not self.setting.vocabulary.can_say(named, self.bound):
            return None
        self.setting.trust(dict.fromkeys(self.setting.equations.identities([term, named]), "identity"))
        return named

    def say_condition(self, condition: Term) -> Term | None:
        """A condition to split on that can be written here, is still open, and has no quantifier."""
        is_branch = condition in self.branches
        for said in (self.say(condition), self.say(condition, hopeful=True)):
            faithful = said is not None and (not is_branch or self.holds(app("=", said, condition)))
            if said is not None and faithful and not said.quantified:
                return said if self.decide(said) is None else None
        return condition if is_branch and self.setting.vocabulary.offer_flag(condition) else None


def _is_private(hypothesis: Hypothesis, shared: Mapping[Term, Term]) -> bool:
    """Whether what a branch's hypothesis defines is defined in no other branch."""
    term = hypothesis.term
    if is_temporary_definition(hypothesis):
        return term.args[0] not in shared
    # Branches give the same version numbers to the variables that they assign.
    assigns = hypothesis.event is None or hypothesis.event.node[0] == "assign"
    return hypothesis.kind != "merge" and not assigns
