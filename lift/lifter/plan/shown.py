"""What the steps at the end of a branch have shown, as a hypothesis of the steps after the branch."""

from collections.abc import Iterator

from lift.chain.uses import Use
from lift.smt.terms import Binder, Term, conjuncts
from lift.verus.align import Origin
from lift.verus.obligations import Hypothesis

_ORIGIN = Origin("assertion", None, None)


def shown_in_branch(claim: Term) -> Hypothesis:
    """Return a hypothesis that stands for a claim of those steps."""
    return Hypothesis(claim, (), _ORIGIN, None)


def is_shown_in_branch(source: object) -> bool:
    return isinstance(source, Hypothesis) and source.origin == _ORIGIN


def at_witness(hypothesis: Hypothesis, witness: Use) -> Iterator[Use]:
    """Yield the instance of each `forall` of a hypothesis at the values for which another one fails."""
    for part in conjuncts(hypothesis.term):
        if isinstance(part, Binder) and part.op == "forall":
            yield Use(part, witness.values, hypothesis, nodes=witness.nodes)
