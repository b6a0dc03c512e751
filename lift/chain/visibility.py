"""Which uses a reader should see, and which are notation or encoding."""

from lift.chain.instances import is_taken_on_trust
from lift.chain.iterators import mentions_iterator
from lift.chain.steps import Chain, walk
from lift.chain.uses import Use
from lift.smt.terms import subterms
from lift.verus.encoding import Role, is_fact, is_library, unwrapped


def is_shown(use: Use) -> bool:
    """Whether a use may become a step. A definition that holds a quantifier shows in that one's steps."""
    qid = use.quantifier.qid
    if qid.startswith("user_core__iter__"):  # the laws of iterators, which a `for` loop hides
        return False
    if use.is_witness:
        return is_fact(qid) or (qid.startswith("user_") and "ext_equal" in qid)
    if use.role is Role.DEFINITION:
        return not use.clause.quantified and not is_shorthand(use)
    return use.role is not Role.ENCODING and not _counts_a_range(use)


def unwritten(chain: Chain) -> list[Use]:
    """The instances of facts that a step or the last move relies on, though no step states them."""
    steps = [*walk(chain.steps), *filter(None, [chain.direct])]
    premises = [*(premise for step in steps for premise in step.premises), *(chain.closing or ())]
    stated = {step.use.quantifier for step in steps if step.use}
    uses = (p.source for p in premises if isinstance(p.source, Use) and p.source.quantifier not in stated)
    return [use for use in uses if not use.is_witness and is_fact(use.quantifier.qid) and is_shown(use)]


def _counts_a_range(use: Use) -> bool:
    """How a `for` loop counts is notation, though vstd builds the range with `Seq::new`."""
    is_law = use.is_axiom and use.role is Role.FACT and mentions_iterator(*use.values)
    return is_law and any(term.op.startswith("%%lambda") for term in subterms(*use.values))


def is_shorthand(use: Use) -> bool:
    """Whether a use applies a closure, or unfolds a vstd function that only abbreviates, like `s.last()`."""
    if use.head is None or not all(map(is_taken_on_trust, use.guards)):
        return False
    if use.head.op.startswith("%%apply%%"):
        return not use.clause.quantified
    body = unwrapped(use.conclusion.args[1])
    is_value = body.op == "ite" or body.op.endswith(".?") or body.op.startswith("%%choose%%")
    abbreviates = is_value and not body.quantified and all(term.op != use.head.op for term in subterms(body))
    return use.role is Role.DEFINITION and is_library(use.head.op) and abbreviates
