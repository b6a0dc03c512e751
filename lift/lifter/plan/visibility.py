"""Which uses a reader should see, and which are notation or encoding."""

from collections.abc import Iterable

from lift.chain.steps import Basis, Chain, Premise, walk
from lift.chain.uses import Use
from lift.lifter.plan.likeness import restates_a_goal
from lift.smt.terms import Binder, Term, Variable, subterms
from lift.verus.encoding.laws import is_well_typed, shown_product
from lift.verus.encoding.library import VIEW
from lift.verus.encoding.quantifiers import (
    Role,
    defines_recursion,
    is_extensionality,
    is_fact,
    is_iterator_law,
    written_in,
)
from lift.verus.encoding.symbols import Sense, decode, sense, unwrapped
from lift.verus.encoding.types import is_associated_type, is_type_parameter


def is_shown(use: Use) -> bool:
    """Whether a use may become a step. A definition that holds a quantifier shows in that one's steps."""
    qid = use.quantifier.qid
    if is_iterator_law(qid) or _only_prompts(use):
        return False
    if use.is_witness:
        return is_fact(qid) or is_extensionality(qid)
    if use.role is Role.DEFINITION:
        return not use.clause.quantified and not is_shorthand(use) and not _is_plumbing(use.quantifier)
    return use.role is not Role.ENCODING and not use.counts_a_range


def unwritten(chain: Chain) -> list[Use]:
    """The instances of facts that a step or the last move relies on, though no step states them.

    One that only matches two quantifiers is not missed.
    """
    steps = [*walk(chain.steps), *filter(None, [chain.direct])]
    premises = [*(premise for step in steps for premise in step.premises), *(chain.closing or ())]
    stated = {use.quantifier for step in (*steps, *chain.absorbed) for use in step.uses}
    uses = [p.source for p in premises if isinstance(p.source, Use)]
    facts = (use for use in uses if not use.is_witness and is_fact(use.quantifier.qid) and is_shown(use))
    return [use for use in facts if use.quantifier not in stated and not restates_a_goal(use, uses)]


def why_unwritten(chain: Chain) -> str:
    found = (written_in(use.quantifier.qid) for use in unwritten(chain))
    return next((f"it uses {name} in a way that no step can state" for name in found), "")


def takes_a_fact(use: Use) -> bool:
    """What a `for` loop hides does not count: the bounds of its variable are known without it."""
    qid = use.quantifier.qid
    return is_fact(qid) and not (
        use.is_witness or use.counts_a_range or is_iterator_law(qid) or _only_prompts(use)
    )


def _only_prompts(use: Use) -> bool:
    """Whether it is the law by which a read of an array in code brings in `a[i]`, as any step does."""
    return use.is_axiom and any(sense(t) is Sense.ARRAY_INDEX for p in use.quantifier.patterns for t in p)


def _is_plumbing(definition: Binder) -> bool:
    """Whether a definition only reaches into its parameters or wraps them up, or makes a struct of a closure.

    So of `p.and(q)` for temporal predicates, a reader sees what it says of an execution, and not its parts.
    """
    body = definition.body
    while body.op == "=>":
        body = body.args[1]
    value = unwrapped(body.args[1])
    parts = [unwrapped(arg) for arg in value.args if not is_type_parameter(arg)]
    if sense(value) is Sense.APPLY:
        return all(map(_is_access, parts))
    if (
        len(parts) == 1
        and sense(value) in (Sense.CALL, Sense.CONSTRUCTOR)
        and not decode(value.op).is_library
    ):
        is_wrapped = sense(value) is Sense.CONSTRUCTOR and isinstance(parts[0], Variable)
        return is_wrapped or sense(parts[0]) is Sense.CLOSURE
    return _is_access(value) and not isinstance(value, Variable)


def _is_access(term: Term) -> bool:
    """Whether a term is a parameter, a field or a view of one, or a test of its variant."""
    while term.op in ("not", VIEW) or sense(term) in (Sense.FIELD, Sense.TEST):
        term = unwrapped(term.args[-1])
    return isinstance(term, Variable)


def _bounds_a_constant(guard: Term) -> bool:
    """Whether it says that the `N` of a `[T; N]` is a `usize`."""
    return sense(guard) is Sense.RANGE and sense(guard.args[-1]) is Sense.CONST_PARAMETER


def is_shorthand(use: Use) -> bool:
    """Whether a use applies a closure, or unfolds a vstd function that only abbreviates, like `s.last()`.

    So does one that gives an associated type, the length in the type of an array, or a name for a `choose`.
    """
    if use.is_axiom and use.clause.op == "=" and sense(use.clause.args[1]) is Sense.CONST_PARAMETER:
        return True
    if use.head is None or not all(is_well_typed(guard) or _bounds_a_constant(guard) for guard in use.guards):
        return False
    if is_associated_type(use.head):
        return True
    if sense(use.head) is Sense.APPLY:
        return not use.clause.quantified
    body = unwrapped(use.conclusion.args[1])
    if use.role is Role.ENCODING:  # as is the view of an array, which has no other name
        return sense(use.head) is Sense.CALL and sense(body) is Sense.CALL and not body.quantified
    is_value = body.op == "ite" or sense(body) in (Sense.CALL, Sense.CHOOSE)
    abbreviates = is_value and not body.quantified and all(term.op != use.head.op for term in subterms(body))
    is_known = decode(use.head.op).is_library or sense(body) is Sense.CHOOSE
    return use.role is Role.DEFINITION and is_known and abbreviates


def names_a_value(use: Use) -> bool:
    """Whether a use unfolds, without recursion, a function that stands for another call, such as `head`."""
    if use.role is not Role.DEFINITION or use.head is None or not all(map(is_well_typed, use.guards)):
        return False
    body = unwrapped(use.conclusion.args[1])
    is_call = sense(body) in (Sense.CALL, Sense.APPLY) and not body.quantified
    return is_call and not defines_recursion(use.quantifier.qid)


def rests_on_products(premises: Iterable[Premise], values: Iterable[Term]) -> bool:
    """Whether some premises have a law about a product of some values, which a step will have to state."""
    laws = (p.formula for p in premises if p.source is Basis.IDENTITY and p.formula.op == "=")
    products = (law for law in laws if shown_product(law.args[0]))
    return not set(values).isdisjoint(subterms(*products))
