"""From the uses in one obligation's proof to its chain of steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from lift.chain.arithmetic import arithmetic_step
from lift.chain.equations import Equations
from lift.chain.extract import Extract
from lift.chain.ground import Ground
from lift.chain.iterators import iterator_values, mentions_iterator
from lift.chain.lemmas import as_lemma
from lift.chain.naming import Namer, Vocabulary
from lift.chain.plan import Planner
from lift.chain.scope import Scope, Setting, Source
from lift.chain.steps import Chain, Kind, Premise, Step, pruned, walk
from lift.chain.uses import Use
from lift.smt.terms import Binder, Term, conjoin, conjuncts, implies, substitute, subterms
from lift.verus.encoding import Role, is_fact, is_library, skolem_origin, unwrapped
from lift.verus.obligations import Hypothesis, Obligation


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


def build_chain(request: Request, ground: Ground, equations: Equations) -> Chain:
    chain = _attempt(request, ground, equations, hopeful=False)
    if chain.gap and chain.closing is not None:
        # A branch's condition may have no name. Then state the branch's instances without it.
        second = _attempt(request, ground, equations, hopeful=True)
        return chain if second.gap else second
    return chain


def _attempt(request: Request, ground: Ground, equations: Equations, *, hopeful: bool) -> Chain:
    obligation, goal = request.obligation, request.obligation.goal
    earlier, later = obligation.hypotheses[: request.known], obligation.hypotheses[request.known :]
    background: dict[Term, Source] = dict.fromkeys(request.extract.axioms, "axiom")
    background |= {use.formula: use for use in request.extract.uses if not _is_shown(use)}
    setting = Setting(
        ground, equations, request.vocabulary, earlier, later, background, ignore_branches=hopeful
    )
    setting.shorthands = [
        (use.head, use.conclusion.args[1]) for use in request.extract.uses if use.head and _is_shorthand(use)
    ]
    # Z3 boxes a formula with quantifiers under a name of its own, so its instances for that box do not fit.
    boxing = (use.clause for use in request.extract.uses if use.clause.quantified and not use.is_witness)
    setting.trust({identity: "identity" for identity in equations.identities(boxing) if identity.quantified})
    scope = Scope(setting, _facts(earlier) | dict(request.inherited), _facts(later))
    shown = [use for use in request.extract.uses if _is_shown(use)]
    if not ground.entails([*scope.known, *scope.later, *(use.formula for use in shown)], goal):
        return Chain([], None, "the proof's instances could not be matched with the query's quantifiers")
    uses = (scope.needed(shown, goal) or []) if shown else []
    uses = _with_named_skolems(scope, uses, goal)
    setting.wanted = [term for use in uses for term in (*use.values, use.clause)]
    if uses and mentions_iterator(*setting.wanted):
        setting.shorthands = [*setting.shorthands, *iterator_values(scope, setting.wanted)]
        scope = replace(scope)  # with a fresh namer
    if uses and (later or hopeful):
        uses = _moved(scope, uses, hopeful=hopeful)
    uses.sort(key=lambda use: use.role is not Role.CONTRACT)
    planner = Planner()
    steps = planner.prove(scope, goal, uses) if uses else []
    closing = scope.support(goal, scope.later)
    if closing is None:
        closing = scope.support(goal, scope.later | {use.formula: use for use in shown})
        return Chain([], closing, planner.gaps[0] if planner.gaps else "the steps do not give the goal")
    steps = pruned(steps, closing)
    if direct := _restates(scope, steps, obligation):
        known = {formula: source for formula, source in scope.facts.items() if source not in direct}
        scope.facts = known
        extra: dict[Term, Source] = {step.use.formula: step.use for step in direct if step.use}
        if (shorter := scope.support(goal, scope.later | extra)) is not None:
            return Chain([], shorter, direct=direct[-1])
    call = as_lemma(scope, steps, goal, closing) if not planner.gaps and request.wants_lemma(steps) else None
    if call and request.can_write(call):
        inside = set(walk(steps))
        outside = {formula: source for formula, source in scope.facts.items() if source not in inside}
        if (
            last := replace(scope, facts=outside).support(goal, scope.later | {call.claim: call})
        ) is not None:
            return Chain([call], last)
    kept = set(walk(steps)) | set(request.inherited.values())
    scope.facts = {f: s for f, s in scope.facts.items() if not isinstance(s, Step) or s in kept}
    if bound := arithmetic_step(scope, obligation):
        steps.append(bound)
        closing.append(Premise(bound.claim, bound))
    return Chain(steps, closing, planner.gaps[0] if planner.gaps else "")


def _is_shown(use: Use) -> bool:
    """Whether a use may become a step. A definition that holds a quantifier shows in that one's steps."""
    qid = use.quantifier.qid
    if use.is_witness:
        return is_fact(qid) or (qid.startswith("user_") and "ext_equal" in qid)
    if use.is_axiom and use.role is not Role.ENCODING and mentions_iterator(*use.values):
        if use.role is Role.FACT and any(term.op.startswith("%%lambda") for term in subterms(*use.values)):
            return False  # how a range counts is notation, though vstd builds it with `Seq::new`
    if use.role is Role.DEFINITION:
        return not use.clause.quantified and not _is_shorthand(use)
    return use.role is not Role.ENCODING


def _is_shorthand(use: Use) -> bool:
    """Whether a use unfolds a vstd function that only abbreviates a call, as `s.take(n)` does, or a closure."""
    if use.head is not None and use.head.op.startswith("%%apply%%"):
        return not use.clause.quantified
    if use.role is not Role.DEFINITION or use.head is None or use.guards or not is_library(use.head.op):
        return False
    body = unwrapped(use.conclusion.args[1])
    return body.op.endswith(".?") and body.op != use.head.op


def _facts(hypotheses: Sequence[Hypothesis]) -> dict[Term, Source]:
    return {implies(conjoin(h.conditions), part): h for h in hypotheses for part in conjuncts(h.term)}


def _with_named_skolems(scope: Scope, uses: list[Use], goal: Term) -> list[Use]:
    """Z3 may reach a witness `sk(a)` by the name `sk(b)`, where `a == b`. Only the first will get a name."""
    witnesses = [use for use in uses if use.is_witness]
    for first, second in combinations(witnesses, 2):
        if first.values[0].op == second.values[0].op and first in uses and second in uses:
            same = dict(zip(second.values, first.values, strict=True))
            fewer = [use if use.is_witness else _rebound(use, same) for use in uses if use is not second]
            uses = scope.needed(fewer, goal) or uses
    named = [term for use in uses if use.is_witness for term in use.values]
    renamed, kept = [], []
    for use in uses:
        terms = subterms(*use.values, children=lambda term: () if term in named else term.args)
        strays = [term for term in terms if term not in named and term.args and skolem_origin(term.op)]
        for stray in strays[-1:]:
            for twin in (term for term in named if term.op == stray.op):
                renamed.append(_rebound(use, {stray: twin}))
        (kept if strays else renamed).append(use)
    if len(renamed) + len(kept) == len(uses):
        return uses
    scope.setting.trust(
        dict.fromkeys(scope.setting.equations.identities(use.clause for use in renamed), "identity")
    )
    return scope.needed(renamed, goal) or scope.needed([*renamed, *kept], goal) or uses


def _rebound(use: Use, values: Mapping[Term, Term]) -> Use:
    return replace(use, values=tuple(substitute(value, values) for value in use.values))


def _moved(scope: Scope, uses: Sequence[Use], *, hopeful: bool) -> list[Use]:
    """Restate uses about values that do not exist yet where the steps go, such as the result of a nested call.

    Any instance is valid, and the new one is equal to the old by the time the obligation is reached.
    """
    skolems = [term for use in uses if use.is_witness for term in use.values]
    everywhere = replace(scope, bound=dict.fromkeys(skolems))  # type: ignore[arg-type]
    ahead: Namer = (
        everywhere.hopeful_namer
        if hopeful
        else scope.setting.namer([*scope.active, *scope.setting.later], skolems)
    )

    def move(term: Term) -> Term:
        return term if everywhere.namer.name(term, shorten=False) else ahead.name(term, shorten=False) or term

    moved = []
    for use in uses:
        quantifier = use.quantifier if use.is_axiom else move(use.quantifier)
        assert isinstance(quantifier, Binder)
        moved.append(replace(use, quantifier=quantifier, values=tuple(map(move, use.values))))
    setting = scope.setting
    setting.wanted = [*setting.wanted, *(term for use in moved for term in (*use.values, use.clause))]
    setting.trust(dict.fromkeys(setting.equations.identities(setting.wanted), "identity"))
    return moved


def _restates(scope: Scope, steps: Sequence[Step], obligation: Obligation) -> list[Step]:
    """The steps, if all that they do is repeat a goal that the program already spells out."""
    if len(steps) != 1 or obligation.kind not in ("assertion", "invariant", "postcondition"):
        return []
    step = steps[0]
    if step.kind is Kind.FORALL and step.use and step.use.source is None and obligation.goal.op == "forall":
        only = step.children[0] if len(step.children) == 1 else None
        return [step, only] if only and only.kind is Kind.FACT and only.claim is step.claim else []
    same = step.kind in (Kind.FACT, Kind.DEFINITION, Kind.CONTRACT) and obligation.kind == "assertion"
    return [step] if same and scope.say(obligation.goal) is scope.say(step.claim) else []


def established(steps: Sequence[Step], conditions: tuple[Term, ...] = ()) -> dict[Term, Step]:
    """What a chain leaves for later obligations: its claims that have no quantifier and no local name."""
    found = {}
    for step in steps:
        if step.kind is Kind.CASE:
            found |= established(step.children, (*conditions, *step.guards))
        elif step.kind not in (Kind.FORALL, Kind.CALL):
            claim = implies(conjoin(conditions), step.claim)
            if not claim.quantified and not any(skolem_origin(term.op) for term in subterms(claim)):
                found[claim] = step
    return found
