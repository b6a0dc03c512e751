"""Case splits, for when no step can be made without one."""

from collections.abc import Iterator, Sequence

from lift import limits
from lift.chain.steps import Case, Split, Step, new_id
from lift.chain.uses import Use
from lift.lifter.plan.context import Backing, Context
from lift.lifter.plan.task import Move, Task
from lift.lifter.rules.definitions import open_case
from lift.lifter.rules.facts import branch_of
from lift.smt.sorts import Sorts
from lift.smt.terms import Term, conjoin, conjuncts, implies, negate, outside_binders, subterms
from lift.verus.encoding.quantifiers import Role
from lift.verus.encoding.symbols import Sense, decode, sense
from lift.verus.encoding.types import is_typing
from lift.verus.obligations import Hypothesis


def by_conjuncts(task: Task) -> Move | None:
    """Prove a conjunction in groups that share no use, so that each can have case splits of its own."""
    context, groups = task.context, list[tuple[list[Term], set[Use]]]()
    for part in conjuncts(task.goal) if task.goal.op == "and" else ():
        if needed := set(context.needed(task.pending, part) or ()):
            joined = [group for group in groups if group[1] & needed]
            groups = [group for group in groups if not group[1] & needed]
            parts = [*(other for group in joined for other in group[0]), part]
            groups.append((parts, needed.union(*(group[1] for group in joined))))
    if len(groups) < 2:
        return None
    steps: tuple[Step, ...] = ()
    for parts, _ in groups:
        made, context = task.prove(context, conjoin(parts))
        steps += made
    return Move(task.pending, steps, context.facts)


def by_induction(task: Task) -> Move | None:
    """Split as a recursive proof does, so that its induction hypothesis can be stated."""
    if any(use.is_witness for use in task.pending):  # one `assert forall` must serve all cases
        return None
    context, own = task.context, task.context.setting.site.function
    heads = (use.head.op for use in task.pending if use.role is Role.CONTRACT and use.head)
    calls = {head for head in heads if decode(head).path == own}
    held = (hypothesis for hypothesis in context.setting.hypotheses if hypothesis.term.op in calls)
    said = (
        context.say_condition(found) for hypothesis in held for found in _open_condition(context, hypothesis)
    )
    condition = next(filter(None, said), None)
    return _split(task, condition) if condition and context.may_nest() else None


def by_cases(task: Task) -> Move | None:
    condition = _condition(task.context, task.pending, task.goal) if task.context.may_nest() else None
    return _split(task, condition) if condition else None


def _split(task: Task, condition: Term) -> Move:
    """Prove the goal under a condition, and under its negation."""
    context, cases = task.context, list[Step]()
    learnt: dict[Term, Backing] = {}
    for side in (condition, negate(condition)):
        body, inner = task.prove(context.inside([side], in_case=True), task.goal)
        cases.append(Case(id=new_id(), claim=side, assumed=(side,), body=body))
        new = (fact for fact in inner.facts if fact not in context.facts and fact is not side)
        learnt |= {implies(side, fact): inner.facts[fact] for fact in new}
    return Move(task.pending, (Split(id=new_id(), body=tuple(cases)),), learnt)


def _condition(context: Context, uses: Sequence[Use], goal: Term) -> Term | None:
    """A condition, in the program's names, under which or whose negation some use can go ahead.

    The program's own branches come first, so that the chain has the shape of the code.
    """
    current = [use for use in uses if _skolems_named(context, use)]
    for search in (_program_branches, _missing_guards, _other_conditions):
        for candidate in search(context, current, uses, goal):
            if (condition := context.say_condition(candidate)) is not None:
                return condition
    return None


def _skolems_named(context: Context, use: Use) -> bool:
    mentioned = (use.quantifier,) if use.is_witness else (use.quantifier, *use.values)
    parts = subterms(*mentioned, children=lambda term: () if term in context.bound else term.args)
    return all(term in context.bound or sense(term) is not Sense.SKOLEM for term in parts)


def _program_branches(
    context: Context, current: Sequence[Use], _: Sequence[Use], goal: Term
) -> Iterator[Term]:
    """The open branches that hold a use's quantifier, or define a term that it cannot name."""
    mentioned = [value for use in current if not use.is_witness for value in use.values]
    mentioned += [use.quantifier for use in current if not use.is_axiom]
    constants = (term for term in subterms(*mentioned) if not term.args and not term.free)
    unnamed = {term for term in constants if context.namer.name(term) is None}
    holders = {use.holder for use in current}
    for hypothesis in context.setting.hypotheses:
        if hypothesis.conditions and not all(map(context.branches.get, hypothesis.conditions)):
            held = hypothesis in holders or hypothesis.term in holders
            if held or unnamed.intersection(subterms(hypothesis.term)):
                yield from _open_condition(context, hypothesis)
    for hypothesis in filter(None, (branch_of(context, use) for use in current)):
        yield from _open_condition(context, hypothesis)
    yield from (term.args[0] for term in context.setting.conditionals)


def _open_condition(context: Context, hypothesis: Hypothesis) -> Iterator[Term]:
    for condition in hypothesis.conditions:
        if not context.branches.get(condition):
            if context.branches.get(condition) is None:
                yield condition.args[0] if _is_else(context, condition) else condition
            return


def _is_else(context: Context, condition: Term) -> bool:
    order = list(context.branches)
    return condition.op == "not" and order.index(condition) > order.index(condition.args[0])


def _missing_guards(
    context: Context, current: Sequence[Use], uses: Sequence[Use], goal: Term
) -> Iterator[Term]:
    """The side conditions that stop an instance. One equation makes the clearest split."""
    options = []
    for use in current:
        if use.is_witness or (context.named_values(use) is None and context.say(use.conclusion) is None):
            continue
        needed = context.open_conditions(use)
        if not context.holds(use.statement):
            if use.holder is not None or use.is_axiom:
                continue
            needed += conjuncts(negate(use.conclusion))
        missing = [guard for guard in needed if not context.holds(guard)]
        if missing and not any(guard.quantified for guard in missing):
            others = [*context.known, *(other.formula for other in uses if other is not use)]
            follows = context.setting.entailments.entails(others, conjoin(missing))
            options.append(((follows, len(missing), missing[0].op != "="), missing))
    for _, missing in sorted(options, key=lambda option: option[0]):
        yield conjoin(missing)
    yield from filter(None, (open_case(context, use) for use in current if use.role is Role.DEFINITION))


def _other_conditions(
    context: Context, current: Sequence[Use], uses: Sequence[Use], goal: Term
) -> Iterator[Term]:
    """Any condition in the proof that settles one of the quantifiers, and then any open branch."""
    entailments, formulas = context.setting.entailments, [use.formula for use in uses]
    core = entailments.core([*context.known, *context.later, *formulas], goal) or []
    held = (source for formula in core if isinstance(source := context.facts.get(formula), Hypothesis))
    branches = [condition for hypothesis in held for condition in _open_condition(context, hypothesis)]
    searched = (goal, *context.later, *core[::-1])
    candidates = branches + [atom for formula in searched for atom in _atoms(formula, entailments.sorts)]
    candidates += [part for formula in context.later if formula in core for part in conjuncts(formula)]
    stuck = [use for use in current if not use.is_axiom and context.decide(use.statement) is None]
    tried = 0
    for candidate in dict.fromkeys(candidates):
        condition = candidate if candidate in branches else context.say_condition(candidate)
        if condition is None:
            continue
        for side in (condition, negate(condition)):
            if any(_settles(context, side, use, uses) for use in stuck) and not _is_foregone(context, side):
                yield condition if candidate in branches else side
        if (tried := tried + 1) > limits.CASE_CANDIDATES:
            context.meets("CASE_CANDIDATES")
            break
    yield from branches


def _is_foregone(context: Context, condition: Term) -> bool:
    """Whether the code that follows makes it true, as `i += 1` does that `i + 1` fits. That is no case."""
    ahead = [f for f, s in context.later.items() if isinstance(s, Hypothesis) and s.kind != "condition"]
    return bool(ahead) and context.setting.entailments.entails([*context.known, *ahead], condition)


def _settles(context: Context, assumption: Term, use: Use, uses: Sequence[Use]) -> bool:
    entailments, known = context.setting.entailments, [*context.known, assumption]
    if not use.is_witness:
        return entailments.entails(known, use.statement)
    others = [other.formula for other in uses if other is not use]
    is_refuted = entailments.entails(known, negate(use.statement))
    return is_refuted or entailments.entails([*known, *others], use.clause)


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
