"""The context in which a chain starts, and the uses that it has to make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from lift.chain.steps import Basis, Cited
from lift.chain.uses import Use
from lift.lifter.bind.site import Site
from lift.lifter.budget import Brevity
from lift.lifter.plan.context import Backing, Context, Setting
from lift.lifter.plan.entailments import Entailments
from lift.lifter.plan.equations import Equations, sides
from lift.lifter.plan.extract import Extract
from lift.lifter.plan.iterators import iterator_values
from lift.lifter.plan.rebinding import (
    at_code_choices,
    at_code_terms,
    at_goal_calls,
    moved_ahead,
    through_contracts,
    with_named_skolems,
    without_detours,
)
from lift.lifter.plan.shorthands import (
    applied_closures,
    conditionals,
    final_values,
    known_lengths,
    live_integers,
)
from lift.lifter.plan.visibility import is_shorthand, is_shown
from lift.smt.terms import Term, subterms
from lift.verus.encoding.laws import is_well_typed, product_identities
from lift.verus.encoding.library import mentions_iterator
from lift.verus.encoding.quantifiers import Role
from lift.verus.encoding.symbols import Sense, sense
from lift.verus.encoding.types import is_associated_type
from lift.verus.obligations import Hypothesis, Obligation


@dataclass(frozen=True)
class Request:
    obligation: Obligation
    extract: Extract
    site: Site
    #: How many of the obligation's hypotheses hold where the steps go.
    known: int
    #: What earlier obligations' steps have established there.
    inherited: Mapping[Term, Cited]
    entailments: Entailments
    equations: Equations
    brevity: Brevity
    #: What the proof needs to know of products of two unknowns, each with the identity that gives it.
    products: dict[Term, Term] = field(default_factory=dict)
    #: Whether it has a leap that no step can remove.
    must_leap: bool = False

    @property
    def is_terse(self) -> bool:
        return self.brevity >= Brevity.TERSE

    @cached_property
    def shown(self) -> list[Use]:
        return [use for use in self.extract.uses if is_shown(use) and not self.abbreviates(use)]

    def instead(self, goal: Term) -> Obligation:
        """Another goal, at the place of the steps."""
        hypotheses = self.obligation.hypotheses[: self.known]
        return replace(self.obligation, goal=goal, encoded=goal, hypotheses=hypotheses)

    def abbreviates(self, use: Use) -> bool:
        """Whether a use unfolds a function whose body cannot be written, as it passes on such a closure."""
        is_definition = self.site.scope().models and use.role is Role.DEFINITION and not use.clause.quantified
        return is_definition and any(map(self.site.calls_closure, subterms(use.conclusion)))


def first_context(request: Request, *, hopeful: bool) -> Context:
    hypotheses, uses, shown = request.obligation.hypotheses, request.extract.uses, set(request.shown)
    earlier, later = hypotheses[: request.known], hypotheses[request.known :]
    background: dict[Term, Backing] = dict.fromkeys(request.extract.axioms, Basis.AXIOM)
    background |= {use.formula: use for use in uses if use not in shown}
    setting = Setting(
        request.entailments,
        request.equations,
        request.site,
        earlier,
        later,
        background,
        ignore_branches=hopeful,
        is_terse=request.is_terse,
        inherited=request.inherited,
    )
    shorthands = [use for use in uses if is_shorthand(use) or request.abbreviates(use)] if shown else []
    types = [a for a in request.extract.axioms if shown and a.op == "=" and is_associated_type(a.args[0])]
    setting.shorthands = [*map(sides, shorthands), *((axiom.args[0], axiom.args[1]) for axiom in types)]
    instances = (use for use in uses if not use.is_witness and (use in shown or use in shorthands))
    setting.trust({guard: Basis.TYPING for use in instances for guard in use.guards if is_well_typed(guard)})
    # Z3 boxes a formula with quantifiers under a name of its own, so its instances for that box do not fit.
    boxing = (use.clause for use in uses if use.quantifier.body.quantified and not use.is_witness)
    setting.trust({law: Basis.IDENTITY for law in request.equations.identities(boxing) if law.quantified})
    # That a chosen integer has its type is hidden in the witness of its axiom.
    about = (use.triggers for use in uses if sense(use.values[0]) is Sense.CHOOSE)
    setting.trust_identities(
        t for found in about for terms in found for t in terms if sense(t) is Sense.COERCION
    )
    stated = [request.obligation.goal, *(h.term for h in hypotheses), *(use.clause for use in uses)]
    setting.trust(dict.fromkeys([*request.products.values(), *product_identities(stated)], Basis.IDENTITY))
    return Context(setting, {**_facts(earlier), **request.inherited}, _facts(later))


def prepared(context: Context, uses: list[Use], goal: Term) -> list[Use]:
    """The uses at values that can be named, lengths and contracts first. This completes the setting."""
    setting, hopeful = context.setting, context.setting.ignore_branches
    uses = through_contracts(context, uses, goal)
    uses = without_detours(context, with_named_skolems(context, uses, goal), goal)
    uses = at_goal_calls(context, at_code_choices(context, uses, goal), goal)
    setting.wanted = [term for use in uses for term in (*use.values, use.clause)]
    setting.conditionals = conditionals(context, setting.wanted)
    uses = at_code_terms(context, uses, goal)
    found = [*iterator_values(context, setting.wanted), *final_values(context, [goal, *setting.wanted])]
    if found := [*found, *live_integers(context, setting.wanted)]:
        setting.shorthands = [*setting.shorthands, *found]
    for use in [use for use in uses if use.is_axiom and use.role is Role.FACT]:
        if use in uses and context.naming(uses).hopeful_namer.name(use.conclusion) is None:
            bodies = list(applied_closures(context, use.conclusion))
            setting.trust({body.formula: body for body in bodies})
            setting.shorthands = [*setting.shorthands, *map(sides, bodies)]
            uses = at_code_terms(context, uses, goal, only=use)
    if setting.later or hopeful:
        uses = moved_ahead(context, uses, hopeful=hopeful)
    if any(map(mentions_iterator, setting.wanted)):  # what is only about the iterator is left to the solver
        namer = context.naming(uses).hopeful_namer
        about = (use for use in uses if use.is_axiom and any(map(mentions_iterator, use.values)))
        hidden = [use for use in about if not namer.name(use.conclusion)]
        setting.trust({use.formula: use for use in hidden})
        uses = [use for use in uses if use not in hidden]
    lengths = list(known_lengths(context.changed(), uses))
    setting.shorthands = [*setting.shorthands, *map(sides, lengths)]
    return sorted(uses, key=lambda use: (use not in lengths, use.role is not Role.CONTRACT))


def _facts(hypotheses: Sequence[Hypothesis]) -> dict[Term, Backing]:
    return {part: hypothesis for hypothesis in hypotheses for part in hypothesis.parts}
