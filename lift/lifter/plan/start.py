"""The context in which a chain starts, and the uses that it has to make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from lift.chain.steps import Basis, Cited
from lift.chain.uses import Use
from lift.lifter.bind.site import Site
from lift.lifter.plan.context import Backing, Context, Setting
from lift.lifter.plan.entailments import Entailments
from lift.lifter.plan.equations import Equation, Equations, sides
from lift.lifter.plan.extract import Extract
from lift.lifter.plan.iterators import iterator_values
from lift.lifter.plan.rebinding import (
    at_code_choices,
    at_code_terms,
    at_goal_calls,
    at_known_indices,
    at_numerals,
    moved_ahead,
    through_contracts,
    with_named_skolems,
    without_detours,
)
from lift.lifter.plan.shorthands import (
    applied_closures,
    conditionals,
    ensured_values,
    final_values,
    known_lengths,
    live_integers,
    needless_casts,
)
from lift.lifter.plan.visibility import is_shorthand, is_shown, names_a_value
from lift.smt.terms import Term, subterms
from lift.verus.encoding.building import with_typed_closures
from lift.verus.encoding.laws import is_well_typed, product_identities
from lift.verus.encoding.library import VIEW, mentions_iterator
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
    #: Whether to make only the steps that remove a leap.
    is_terse: bool
    #: What the proof needs to know of products of two unknowns, each with the identity that gives it.
    products: dict[Term, Term] = field(default_factory=dict)
    #: Whether to keep only the steps that an author would, and whether the obligation may be a leap.
    is_concise: bool = False
    is_leap: bool = True
    #: The instances that give a term its name. They get no step, and only the last move may take them.
    unsaid: tuple[Use, ...] = ()
    #: Whether it has a leap that no step can remove.
    must_leap: bool = False

    @cached_property
    def shown(self) -> list[Use]:
        return [use for use in self.extract.uses if is_shown(use) and not self.abbreviates(use)]

    @cached_property
    def abbreviations(self) -> list[Use]:
        return [
            use
            for use in self.extract.uses
            if (self.shown or self.unsaid) and (is_shorthand(use) or self.abbreviates(use))
        ]

    def instead(self, goal: Term) -> Obligation:
        """Another goal, at the place of the steps."""
        hypotheses = self.obligation.hypotheses[: self.known]
        return replace(self.obligation, goal=goal, encoded=with_typed_closures(goal), hypotheses=hypotheses)

    def abbreviates(self, use: Use) -> bool:
        """Whether a use unfolds a function whose body steps do not write, but call the function instead.

        The body may pass on a closure that cannot be written. An author would not spell out any plain call.
        """
        if self.is_concise and names_a_value(use):
            return True
        is_definition = self.site.scope().models and use.role is Role.DEFINITION and not use.clause.quantified
        return use in self.unsaid or (
            is_definition and any(map(self.site.calls_closure, subterms(use.conclusion)))
        )


def first_context(request: Request, *, hopeful: bool) -> Context:
    hypotheses = request.obligation.hypotheses
    earlier, later = hypotheses[: request.known], hypotheses[request.known :]
    setting = Setting(
        request.entailments,
        request.equations,
        request.site,
        earlier,
        later,
        _background(request),
        shorthands=_shorthands(request),
        ignore_branches=hopeful,
        is_terse=request.is_terse,
        may_restate=request.is_leap,
        inherited=request.inherited,
    )
    return Context(
        setting,
        {**_facts(earlier), **request.inherited},
        _facts(later) | {use.formula: use for use in request.unsaid},
    )


def _shorthands(request: Request) -> tuple[Equation, ...]:
    types = (
        a for a in request.extract.axioms if request.shown and a.op == "=" and is_associated_type(a.args[0])
    )
    views = (claim for claim in request.inherited if claim.op == "=" and claim.args[0].op == VIEW)
    return *map(sides, request.abbreviations), *((own.args[0], own.args[1]) for own in (*types, *views))


def _background(request: Request) -> dict[Term, Backing]:
    """Return what the proof uses and no step shows, and the laws that make its instances fit."""
    uses, shown, identities = request.extract.uses, set(request.shown), request.equations.identities
    instances = (use for use in (*request.shown, *request.abbreviations) if not use.is_witness)
    typings = [guard for use in instances for guard in use.guards if is_well_typed(guard)]
    # Z3 boxes a formula with quantifiers under a name of its own, so its instances for that box do not fit.
    boxing = (use.clause for use in uses if use.quantifier.body.quantified and not use.is_witness)
    laws = [law for law in identities(boxing) if law.quantified]
    # That a chosen integer has its type is hidden in the witness of its axiom.
    about = (use.triggers for use in uses if sense(use.values[0]) is Sense.CHOOSE)
    laws += identities(t for found in about for terms in found for t in terms if sense(t) is Sense.COERCION)
    hypotheses = (hypothesis.term for hypothesis in request.obligation.hypotheses)
    laws += [
        *request.products.values(),
        *product_identities([request.obligation.goal, *hypotheses, *(u.clause for u in uses)]),
    ]
    own: dict[Term, Backing] = dict.fromkeys(request.extract.axioms, Basis.AXIOM)
    own |= {use.formula: use for use in uses if use not in shown and use not in request.unsaid}
    return own | {
        f: b
        for f, b in (dict.fromkeys(laws, Basis.IDENTITY) | dict.fromkeys(typings, Basis.TYPING)).items()
        if f not in own
    }


def prepared(context: Context, uses: list[Use], goal: Term) -> tuple[Context, list[Use]]:
    """Return the context to plan in, and the uses at values with names, lengths and contracts first."""
    context, hopeful = context.with_names.knowing({}, [goal]), context.setting.ignore_branches
    context.setting.entailments.expect(context.known)
    for restate in (
        through_contracts,
        with_named_skolems,
        without_detours,
        at_numerals,
        at_known_indices,
        at_code_choices,
        at_goal_calls,
    ):
        uses = restate(context, uses, goal)
    wanted = tuple(term for use in uses for term in (*use.values, use.clause))
    context = context.typing(uses).knowing({}, wanted=wanted, conditionals=conditionals(context, wanted))
    uses = at_code_terms(context, uses, goal)
    found = [
        *iterator_values(context, wanted),
        *final_values(context, [goal, *wanted]),
        *live_integers(context, wanted),
        *ensured_values(context, wanted),
        *needless_casts(context, uses),
    ]
    context = context.with_shorthands(found)
    for use in [use for use in uses if use.is_axiom and use.role is Role.FACT]:
        if use in uses and context.naming(uses).hopeful_namer.name(use.conclusion) is None:
            bodies = list(applied_closures(context, use.conclusion))
            context = context.knowing({body.formula: body for body in bodies}).with_shorthands(
                map(sides, bodies)
            )
            uses = at_code_terms(context, uses, goal, only=use)
    if context.setting.later or hopeful:
        context, uses = moved_ahead(context.typing(uses), uses, hopeful=hopeful)
    context = context.typing(uses)
    if any(
        map(mentions_iterator, context.setting.wanted)
    ):  # what is only about the iterator is left to the solver
        namer = context.naming(uses).hopeful_namer
        about = (use for use in uses if use.is_axiom and any(map(mentions_iterator, use.values)))
        hidden = [use for use in about if not namer.name(use.conclusion)]
        context = context.knowing({use.formula: use for use in hidden})
        uses = [u for u in uses if u not in hidden]
    lengths = list(known_lengths(context, uses))
    uses = sorted(uses, key=lambda use: (use not in lengths, use.role is not Role.CONTRACT))
    return context.with_shorthands(map(sides, lengths)), uses


def _facts(hypotheses: Sequence[Hypothesis]) -> dict[Term, Backing]:
    return {part: hypothesis for hypothesis in hypotheses for part in hypothesis.parts}
