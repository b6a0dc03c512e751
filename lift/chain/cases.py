"""Choose the condition of a case split, when no step can be made without one."""

from collections.abc import Iterator, Sequence

from lift.chain.instances import branch_of, open_case, side_conditions, written_values
from lift.chain.scope import Scope
from lift.chain.uses import Use
from lift.smt.sorts import Sorts
from lift.smt.terms import Term, conjoin, conjuncts, negate, outside_binders, subterms
from lift.verus.encoding import Role, is_typing, skolem_origin
from lift.verus.obligations import Hypothesis

_MAX_CANDIDATES = 40


def split_condition(scope: Scope, uses: Sequence[Use], goal: Term) -> Term | None:
    """A condition, in the program's names, under which or whose negation some use can go ahead.

    The program's own branches come first, so that the chain has the shape of the code.
    """
    current = [use for use in uses if _skolems_named(scope, use)]
    for search in (_program_branches, _missing_guards, _other_conditions):
        for candidate in search(scope, current, uses, goal):
            if (condition := scope.say_condition(candidate)) is not None:
                return condition
    return None


def _skolems_named(scope: Scope, use: Use) -> bool:
    mentioned = (use.quantifier,) if use.is_witness else (use.quantifier, *use.values)
    parts = subterms(*mentioned, children=lambda term: () if term in scope.bound else term.args)
    return all(term in scope.bound or not skolem_origin(term.op) for term in parts)


def _program_branches(scope: Scope, current: Sequence[Use], _: Sequence[Use], goal: Term) -> Iterator[Term]:
    """The open branches that hold a use's quantifier, or define a term that it cannot name."""
    mentioned = [value for use in current if not use.is_witness for value in use.values]
    mentioned += [use.quantifier for use in current if not use.is_axiom]
    constants = (term for term in subterms(*mentioned) if not term.args and not term.free)
    unnamed = {term for term in constants if scope.namer.name(term) is None}
    holders = {use.holder for use in current}
    for hypothesis in scope.setting.hypotheses:
        if hypothesis.conditions and not all(map(scope.branches.get, hypothesis.conditions)):
            held = hypothesis in holders or hypothesis.term in holders
            if held or unnamed.intersection(subterms(hypothesis.term)):
                yield from _open_condition(scope, hypothesis)
    for hypothesis in filter(None, (branch_of(scope, use) for use in current)):
        yield from _open_condition(scope, hypothesis)


def _open_condition(scope: Scope, hypothesis: Hypothesis) -> Iterator[Term]:
    for condition in hypothesis.conditions:
        if not scope.branches.get(condition):
            if scope.branches.get(condition) is None:
                yield condition.args[0] if _is_else(scope, condition) else condition
            return


def _is_else(scope: Scope, condition: Term) -> bool:
    order = list(scope.branches)
    return condition.op == "not" and order.index(condition) > order.index(condition.args[0])


def _missing_guards(scope: Scope, current: Sequence[Use], uses: Sequence[Use], goal: Term) -> Iterator[Term]:
    """The side conditions that stop an instance. One equation makes the clearest split."""
    options = []
    for use in current:
        if use.is_witness or (written_values(scope, use) is None and scope.say(use.conclusion) is None):
            continue
        needed = side_conditions(scope, use)
        if not scope.holds(use.statement):
            if use.holder is not None or use.is_axiom:
                continue
            needed += conjuncts(negate(use.conclusion))
        missing = [guard for guard in needed if not scope.holds(guard)]
        if missing and not any(guard.quantified for guard in missing):
            others = [*scope.known, *(other.formula for other in uses if other is not use)]
            follows = scope.setting.ground.entails(others, conjoin(missing))
            options.append(((follows, len(missing), missing[0].op != "="), missing))
    for _, missing in sorted(options, key=lambda option: option[0]):
        yield conjoin(missing)
    yield from filter(None, (open_case(scope, use) for use in current if use.role is Role.DEFINITION))


def _other_conditions(
    scope: Scope, current: Sequence[Use], uses: Sequence[Use], goal: Term
) -> Iterator[Term]:
    """Any condition in the proof that settles one of the quantifiers, and then any open branch."""
    ground, formulas = scope.setting.ground, [use.formula for use in uses]
    core = ground.core([*scope.known, *scope.later, *formulas], goal) or []
    held = (source for formula in core if isinstance(source := scope.facts.get(formula), Hypothesis))
    branches = [condition for hypothesis in held for condition in _open_condition(scope, hypothesis)]
    candidates = branches + [
        a for formula in (goal, *scope.later, *core[::-1]) for a in _atoms(formula, ground.sorts)
    ]
    candidates += [part for formula in scope.later if formula in core for part in conjuncts(formula)]
    stuck = [use for use in current if not use.is_axiom and scope.decide(use.statement) is None]
    tried = 0
    for candidate in dict.fromkeys(candidates):
        condition = candidate if candidate in branches else scope.say_condition(candidate)
        if condition is None:
            continue
        for side in (condition, negate(condition)):
            if any(_settles(scope, side, use, uses) for use in stuck) and not _is_foregone(scope, side):
                yield condition if candidate in branches else side
        if (tried := tried + 1) > _MAX_CANDIDATES:
            break
    yield from branches


def _is_foregone(scope: Scope, condition: Term) -> bool:
    """Whether the code that follows makes it true, as `i += 1` does that `i + 1` fits. That is no case."""
    ahead = [
        f
        for f, source in scope.later.items()
        if isinstance(source, Hypothesis) and source.kind != "condition"
    ]
    return bool(ahead) and scope.setting.ground.entails([*scope.known, *ahead], condition)


def _settles(scope: Scope, assumption: Term, use: Use, uses: Sequence[Use]) -> bool:
    ground, known = scope.setting.ground, [*scope.known, assumption]
    if not use.is_witness:
        return ground.entails(known, use.statement)
    others = [other.formula for other in uses if other is not use]
    return ground.entails(known, negate(use.statement)) or ground.entails([*known, *others], use.clause)


def _atoms(formula: Term, sorts: Sorts) -> list[Term]:
    """The unquantified conditions that a formula's connectives join."""

    def is_connective(term: Term) -> bool:
        return term.op in ("and", "or", "not", "=>") or (term.op == "=" and sorts.of(term.args[0]) == "Bool")

    found = []
    for term in subterms(formula, children=outside_binders):
        for part in term.args if is_connective(term) else term.args[:1] if term.op == "ite" else ():
            if not is_connective(part) and not part.quantified and not is_typing(part):
                found.append(part)
    return found
