"""Make sure that a step's quantifier fires, and that the quantifier which a step writes will.

Z3 matches only terms that it finds relevant. Those of an assumption are. Of `A && B` as a goal, only one side
is at a time, so each side needs a trigger of its own.
"""

from collections.abc import Sequence

from lift.chain.scope import Scope
from lift.chain.uses import Use
from lift.smt.sorts import ARITHMETIC, COMPARISONS, CONNECTIVES
from lift.smt.terms import Binder, Term, conjuncts, outside_binders, subterms
from lift.verus.encoding import CLIPS, RANGES, is_box, is_typing, is_unbox

Trigger = tuple[Term, ...]


def missing_triggers(scope: Scope, use: Use, shown: Sequence[Term], assumed: Sequence[Term] = ()) -> Trigger:
    """The fewest terms that must be mentioned before each of the `shown` formulas can be asserted."""
    common = set.intersection(*(set(subterms(part)) for part in shown)) | set(subterms(*assumed))
    options = []
    for trigger in use.triggers:
        missing = []
        for term in trigger:
            names = [name for shorten in (True, False) if (name := scope.say(term, shorten=shorten))]
            names[:0] = filter(None, [scope.say(term, keep=[term])])
            present = any(name in common or name in scope.mentioned for name in names)
            if names and not present and not _in_code(scope, term):
                missing.append(names[0])
        options.append(tuple(missing))
    return min(options, key=len, default=())


def _in_code(scope: Scope, term: Term) -> bool:
    return any(
        scope.namer.name(side) is scope.namer.name(term) and side.op == term.op
        for hypothesis in scope.active
        for equation in scope.setting.equations.of(hypothesis)[0]
        if hypothesis.kind in ("assignment", "call") and scope.namer.occurs(term)
        for side in subterms(*equation)
    )


def candidates(formula: Term, bound: Sequence[Term]) -> list[Term]:
    """The applications that Verus would take as a trigger for some of the variables, innermost first."""
    wanted = set(bound)
    mentions: dict[Term, bool] = {}
    clean: dict[Term, bool] = {}
    found = []
    for term in subterms(formula, children=lambda t: () if t in wanted else outside_binders(t)):
        below = () if term in wanted else outside_binders(term)
        mentions[term] = term in wanted or any(mentions[arg] for arg in below)
        logical = term.op in CONNECTIVES or term.op in COMPARISONS or term.op in ("ite", "ext_eq")
        arithmetic = mentions[term] and (term.op in ARITHMETIC or term.op in CLIPS)
        clean[term] = not (logical or arithmetic or isinstance(term, Binder)) and all(clean[a] for a in below)
        plumbing = is_box(term) or is_unbox(term) or is_typing(term) or term.op in RANGES
        if below and mentions[term] and clean[term] and not plumbing:
            found.append(term)
    return found


def covering(
    own: Sequence[Trigger], guards: Sequence[Term], claim: Term, bound: Sequence[Term]
) -> list[Trigger]:
    """Triggers under which a quantifier of this shape proves its twin. `own` are the twin's."""
    assumed = set(subterms(*guards))
    chosen: list[Trigger] = []
    for part in conjuncts(claim):
        present = assumed | set(subterms(part))
        found = [(term,) for term in candidates(part, bound) if set(bound) <= set(subterms(term))]
        options = [t for t in (*chosen, *own, *found) if present.issuperset(t)]
        if options and options[0] not in chosen:
            chosen.append(options[0])
    # The author's triggers keep the step as useful to later code as the fact that it proves.
    return chosen if set(chosen) & set(own) else [*own[:1], *chosen]
