"""From the uses in one obligation's proof to its chain of steps."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lift.chain.arithmetic import arithmetic_step
from lift.chain.equations import Equations
from lift.chain.extract import Extract
from lift.chain.ground import Ground
from lift.chain.instances import is_taken_on_trust
from lift.chain.iterators import iterator_values, mentions_iterator
from lift.chain.lemmas import as_lemma
from lift.chain.naming import Vocabulary
from lift.chain.plan import Incomplete, Planner
from lift.chain.rebinding import at_code_terms, final_values, moved_ahead, with_named_skolems
from lift.chain.scope import Scope, Setting, Source
from lift.chain.steps import Chain, Kind, Premise, Step, pruned, walk
from lift.chain.uses import Use
from lift.chain.visibility import is_shorthand, is_shown
from lift.smt.terms import Term, conjoin, conjuncts, implies, subterms
from lift.verus.encoding import Role, is_fact, product_identities, skolem_origin
from lift.verus.obligations import Hypothesis, Obligation

_UNMATCHED = "the proof's instances could not be matched with the query's quantifiers"
_UNCHECKED = "to check the proof's instances is past Z3's limit"


@dataclass(frozen=True)
class Request:
    obligation: Obligation
    extract: Extract
    vocabulary: Vocabulary
    #: How many of the obligation's hypotheses hold where the steps go.
    known: int
    #: What earlier obligations' steps have established there.
    inherited: Mapping[Term, Step]
    #: Whether some steps should become a lemma, and whether a lemma can be written.
    wants_lemma: Callable[[Sequence[Step]], bool]
    can_write: Callable[[Step], bool]


def build_chain(request: Request, ground: Ground, equations: Equations, *, strict: bool) -> Chain:
    """With `strict`, a chain that has a gap is of no use, and may come without its steps."""
    chain = Chain([], [], "it was given up")
    with suppress(Incomplete):
        chain = _attempt(request, ground, equations, Planner(strict), hopeful=False)
    if chain.gap and chain.closing is not None:
        # A branch's condition may have no name. Then state the branch's instances without it.
        with suppress(Incomplete):
            second = _attempt(request, ground, equations, Planner(strict=True), hopeful=True)
            return chain if second.gap else second
    return chain


def _attempt(
    request: Request, ground: Ground, equations: Equations, planner: Planner, *, hopeful: bool
) -> Chain:
    obligation, goal = request.obligation, request.obligation.goal
    shown = [use for use in request.extract.uses if is_shown(use)]
    scope = _scope(request, ground, equations, set(shown), hopeful=hopeful)
    uses = scope.needed(shown, goal) if shown else []
    prepared = _prepared(scope, uses, goal, hopeful=hopeful) if uses else []
    if prepared and {use.formula for use in prepared} != {use.formula for use in uses or ()}:
        prepared = planner.needed(scope, prepared, goal)
    steps = planner.prove(scope, goal, prepared)
    closing = None if uses is None else scope.support(goal, scope.later)
    if closing is None:
        closing = scope.support(goal, scope.later | {use.formula: use for use in shown})
        if closing is not None:
            return Chain([], closing, [*planner.gaps, "the steps do not give the goal"][0])
        return Chain([], None, _UNCHECKED if ground.has_given_up else _UNMATCHED)
    steps = pruned(steps, closing)
    if direct := _restates(scope, steps, obligation):
        instances: dict[Term, Source] = {step.use.formula: step.use for step in direct if step.use}
        if (shorter := scope.without(direct).support(goal, scope.later | instances)) is not None:
            return Chain([], shorter, direct=direct[-1])
    call = as_lemma(scope, steps, goal, closing) if not planner.gaps and request.wants_lemma(steps) else None
    if call and request.can_write(call):
        last = scope.without(walk(steps)).support(goal, scope.later | {call.claim: call})
        if last is not None:
            return Chain([call], last)
    made = {source for source in scope.facts.values() if isinstance(source, Step)}
    rest = scope.without(made - {*walk(steps), *request.inherited.values()})
    if bound := arithmetic_step(rest, obligation, closing):
        steps.append(bound)
        closing.append(Premise(bound.claim, bound))
    return Chain(steps, closing, planner.gaps[0] if planner.gaps else "")


def _scope(
    request: Request, ground: Ground, equations: Equations, shown: set[Use], *, hopeful: bool
) -> Scope:
    hypotheses, uses = request.obligation.hypotheses, request.extract.uses
    earlier, later = hypotheses[: request.known], hypotheses[request.known :]
    background: dict[Term, Source] = dict.fromkeys(request.extract.axioms, "axiom")
    background |= {use.formula: use for use in uses if use not in shown}
    setting = Setting(
        ground, equations, request.vocabulary, earlier, later, background, ignore_branches=hopeful
    )
    shorthands = [use for use in uses if is_shorthand(use)] if shown else []
    setting.shorthands = [(use.conclusion.args[0], use.conclusion.args[1]) for use in shorthands]
    instances = (use for use in uses if not use.is_witness and (use in shown or use in shorthands))
    setting.trust({guard: "typing" for use in instances for guard in use.guards if is_taken_on_trust(guard)})
    # Z3 boxes a formula with quantifiers under a name of its own, so its instances for that box do not fit.
    boxing = (use.clause for use in uses if use.quantifier.body.quantified and not use.is_witness)
    setting.trust({identity: "identity" for identity in equations.identities(boxing) if identity.quantified})
    stated = [
        request.obligation.goal,
        *(h.term for h in hypotheses),
        *(use.clause for use in uses if use in shown),
    ]
    setting.trust(dict.fromkeys(product_identities(stated), "identity"))
    return Scope(setting, _facts(earlier) | dict(request.inherited), _facts(later))


def _prepared(scope: Scope, uses: list[Use], goal: Term, *, hopeful: bool) -> list[Use]:
    """The uses at values that can be named, contracts first."""
    setting = scope.setting
    uses = with_named_skolems(scope, uses, goal)
    setting.wanted = [term for use in uses for term in (*use.values, use.clause)]
    uses = at_code_terms(scope, uses, goal)
    if found := [*iterator_values(scope, setting.wanted), *final_values(scope, [goal, *setting.wanted])]:
        setting.shorthands = [*setting.shorthands, *found]
        scope.forget_names()
    if setting.later or hopeful:
        uses = moved_ahead(scope, uses, hopeful=hopeful)
    if mentions_iterator(*setting.wanted):  # what is only about the iterator is left to the solver
        namer = scope.with_witnesses(uses).hopeful_namer
        hidden = [
            use
            for use in uses
            if use.is_axiom and mentions_iterator(*use.values) and not namer.name(use.conclusion)
        ]
        setting.trust({use.formula: use for use in hidden})
        uses = [use for use in uses if use not in hidden]
    return sorted(uses, key=lambda use: use.role is not Role.CONTRACT)


def _facts(hypotheses: Sequence[Hypothesis]) -> dict[Term, Source]:
    return {implies(conjoin(h.conditions), part): h for h in hypotheses for part in conjuncts(h.term)}


def _restates(scope: Scope, steps: Sequence[Step], obligation: Obligation) -> list[Step]:
    """The steps, if all that they do is repeat a goal that the program already spells out."""
    if len(steps) != 1:
        return []
    step = steps[0]
    if step.kind is Kind.FORALL and step.use and is_fact(step.use.quantifier.qid):
        only = step.children[0] if len(step.children) == 1 else None
        return [step, only] if only and only.kind is Kind.FACT and only.claim is step.claim else []
    same = step.kind in (Kind.FACT, Kind.DEFINITION, Kind.CONTRACT) and obligation.kind == "assertion"
    return [step] if same and scope.say(obligation.goal) is scope.say(step.claim) else []


def established(steps: Sequence[Step], conditions: tuple[Term, ...] = ()) -> dict[Term, Step]:
    """What a chain leaves for later obligations: its claims that have no quantifier and no local name."""
    found: dict[Term, Step] = {}
    for step in steps:
        if step.kind is Kind.CASE:
            found |= established(step.children, (*conditions, *step.guards))
        elif step.kind not in (Kind.FORALL, Kind.CALL):
            claim = implies(conjoin(conditions), step.claim)
            if not claim.quantified and not any(skolem_origin(term.op) for term in subterms(claim)):
                found[claim] = step
    return found
