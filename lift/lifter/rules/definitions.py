"""State what a definition or a contract says."""

from dataclasses import replace

from lift import limits
from lift.chain.steps import Assert, Kind, new_id
from lift.chain.uses import Use
from lift.lifter.plan.context import Context
from lift.lifter.plan.task import Move, Task
from lift.lifter.rules.facts import supported
from lift.smt.terms import TRUE, Term, app, conjoin, conjuncts, negate, substitute, subterms
from lift.verus.encoding.quantifiers import Role
from lift.verus.encoding.symbols import unwrapped
from lift.verus.encoding.types import is_typing, typing


def in_silence(task: Task) -> Move | None:
    """A terse chain leaves every definition and contract to the solver, which makes no leap."""
    uses = tuple(use for use in task.pending if not use.is_witness and use.role is not Role.FACT)
    return (
        Move(uses, learnt={use.formula: use for use in uses})
        if uses and task.context.setting.is_terse
        else None
    )


def with_its_if(task: Task) -> Move | None:
    """Unfold a definition though its one `if` is still open."""
    uses = (use for use in task.pending if not use.is_witness and use.role is not Role.FACT)
    return next(filter(None, (unfold(task, use, patient=False) for use in uses)), None)


def leave_to_solver(task: Task) -> Move | None:
    """A definition that cannot be written is no leap, and may be all that holds the other uses up."""
    context = task.context
    may_get_names = any(use.is_witness or use.role is Role.FACT for use in task.pending)
    for use in task.pending:
        if not use.is_witness and use.role is not Role.FACT and context.say(use.clause) is None:
            may_wait = may_get_names and use.role is not Role.CONTRACT
            if not may_wait or all(map(context.namer.name, use.values)):
                return Move((use,), learnt={use.formula: use})
    return None


def unfold(task: Task, use: Use, *, patient: bool) -> Move | None:
    """With `patient`, wait while one of the body's `if`s is open."""
    context, values, is_contract = task.context, task.context.named_values(use), use.role is Role.CONTRACT
    if use.unfolding is None or (values is None and not is_contract):
        return None
    if not context.holds(conjoin(context.side_conditions(use))) or context.open_variants(use):
        return None
    head, body = use.unfolding[0], _decided(context, use.unfolding[1])
    is_claim, hidden = context.sorts.of(head) == "Bool", list[Term]()
    if is_claim and context.holds(head):
        parts = task.used_parts(use, conjuncts(body))
        hidden = [part for part in parts if part.quantified or typing(part) or is_typing(part)]
        said = [
            _as_ensured(context, use, part) if is_contract else context.say(part)
            for part in parts
            if part not in hidden
        ]
    elif (
        is_contract
        or body.quantified
        or (unwrapped(body).op == "ite" and (patient or open_case(context, use)))
    ):
        return None
    else:
        is_false = is_claim and context.holds(negate(head))
        said = [context.say(negate(body)) if is_false else _equation(context, head, body)]
    learnt = context.tacitly(hidden, use) if hidden else {}
    claims = [part for part in said if part and not context.is_evident(part)]
    if None in said:
        # What a contract says in quantifiers can be used, even while the rest has no name.
        return Move((), learnt=learnt) if learnt.keys() - context.facts.keys() else None
    if len(claims) < len(said):
        learnt[use.formula] = use
    if not claims:
        return Move((use,), learnt=learnt)
    kind = Kind.CONTRACT if is_contract else Kind.DEFINITION
    step = Assert(id=new_id(), kind=kind, claim=conjoin(claims), uses=(use,), values=values or ())
    move = supported(context, step)
    return move and replace(move, learnt=learnt)


def open_case(context: Context, use: Use) -> Term | None:
    """The first open condition of a definition that has too many cases to be written in one line."""
    # Two levels are kept for the quantifiers and the cases inside.
    body = use.unfolding[1] if use.unfolding and context.depth < limits.CHAIN_DEPTH - 2 else TRUE
    if sum(term.op == "ite" for term in subterms(body)) < 2:
        return None
    body = unwrapped(_decided(context, body))
    return body.args[0] if body.op == "ite" and context.say_condition(body.args[0]) else None


def _decided(context: Context, body: Term) -> Term:
    """The branch that a definition's body takes, as far as that is known."""
    while (inner := unwrapped(body)).op == "ite" and (taken := context.decide(inner.args[0])) is not None:
        body = substitute(body, {inner: inner.args[1 if taken else 2]})
    return body


def _as_ensured(context: Context, use: Use, part: Term) -> Term | None:
    """A contract's equation defines its sides as each other, so only the call's arguments are shortened."""
    names = {value: context.namer.name(value) or value for value in use.values if unwrapped(value).args}
    short = context.say(substitute(part, names), shorten=False)
    return short if short and not context.is_evident(short) else context.say(part, shorten=False)


def _equation(context: Context, head: Term, body: Term) -> Term | None:
    """`f(x) == body`, with the call kept on the left even if a variable holds its value."""
    left = context.say(head, keep=[unwrapped(head)])
    right = left and context.namer.name(body)
    if not left or not right or right is TRUE:
        return left if right else None
    # The right side may need the left to tell its type, as `None` does.
    return context.say(app("=", left, right), shorten=False)
