"""Change the terms of a chain on its way to the checker."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from lift.kernel.chains import Block, Call, Given, Instance, Law, Lemma, Premise, Step, Witness
from lift.smt.terms import Binder, Term

Change = Callable[[Term], Term]


def changed_step(step: Step, change: Change, premises: Callable[[Step], Iterable[Premise]]) -> Step:
    """Change the terms of a step and of those inside it.

    `premises` gives the new premises of each. It sees a step in which all else has been changed.
    """
    changed = (changed_premise(witness, change) for witness in step.witnesses)
    witnesses = [witness for witness in changed if isinstance(witness, Witness)]
    step = replace(step, claim=change(step.claim), implied=change(step.implied), witnesses=witnesses)
    if isinstance(step, Block):
        body = [changed_step(inner, change, premises) for inner in step.body]
        step = replace(step, assumed=list(map(change, step.assumed)), body=body)
    elif isinstance(step, Call) and isinstance(lemma := changed_step(step.lemma, change, premises), Lemma):
        step = replace(step, lemma=lemma)
    return replace(step, premises=list(premises(step)))


def changed_premise(premise: Premise, change: Change) -> Premise:
    """Change the terms of a premise. An axiom stays as it is, since the query has to assert it."""
    if isinstance(premise, Given | Law):
        return premise._replace(formula=change(premise.formula))
    if isinstance(premise, Instance | Witness):
        quantifier = change(premise.quantifier)
        assert isinstance(quantifier, Binder)
        return premise._replace(quantifier=quantifier, values=tuple(map(change, premise.values)))
    return premise
