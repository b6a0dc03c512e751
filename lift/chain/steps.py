"""Steps: what a chain is made of."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from lift.chain.uses import Use
from lift.smt.terms import Term
from lift.verus.obligations import Hypothesis


class Kind(StrEnum):
    FACT = "fact"  # an instance of a vstd lemma or of one of the program's quantifiers
    DEFINITION = "definition"  # a spec function unfolded
    CONTRACT = "contract"  # what a call's postcondition gives
    CALL = "call"  # a call to a vstd lemma whose conclusion is itself quantified
    WITNESS = "witness"  # the value for which an `exists` holds, or a `forall` fails
    CHOOSE = "choose"  # a name for the value that an `exists` promises
    FORALL = "forall"  # a proof for an arbitrary value
    CASE = "case"  # one side of a case split
    CONCLUSION = "conclusion"  # a predicate or `=~=`, once the quantifier inside it is settled
    ARITHMETIC = "arithmetic"  # a bound that takes several premises
    TRIGGER = "trigger"  # a side condition, stated so that the next step's quantifier fires
    LEMMA = "lemma"  # a call to a new lemma, which holds the steps


@dataclass(frozen=True)
class Premise:
    formula: Term
    #: A word stands for: a "case" assumption, an "axiom", an "identity" of the encoding, or "typing".
    source: "Hypothesis | Step | Use | str"


@dataclass(eq=False)
class Step:
    kind: Kind
    #: What the step establishes, in terms that can be written at its place.
    claim: Term
    #: All that its certificate assumes.
    premises: list[Premise] = field(default_factory=list)
    use: Use | None = None
    #: The values of the use's variables, in terms that can be written.
    values: tuple[Term, ...] = ()
    #: What the children may assume: a case's condition, or the guards of a `forall`.
    guards: tuple[Term, ...] = ()
    children: list["Step"] = field(default_factory=list)
    #: Triggers for the quantifier that a `forall` or `choose` step writes.
    triggers: tuple[tuple[Term, ...], ...] = ()
    #: For a `forall` that proves several, the Skolem terms that share a name with one of its values.
    aliases: dict[Term, Term] = field(default_factory=dict)
    #: Steps that must stay if this one does, though its certificate does not cite them.
    needs: list["Step"] = field(default_factory=list)
    #: The premises that the comment of an arithmetic step lists.
    because: tuple[Premise, ...] = ()
    #: For the second side of a case split, the first.
    first_side: "Step | None" = None
    lemma: "Lemma | None" = None

    @property
    def cited(self) -> list["Step"]:
        return [premise.source for premise in self.premises if isinstance(premise.source, Step)]


@dataclass(frozen=True)
class Lemma:
    """What it ensures is the claim of the step that calls it."""

    requires: tuple[Term, ...]
    steps: list[Step]
    closing: list[Premise]


@dataclass(frozen=True)
class Chain:
    steps: list[Step]
    #: The last move: what implies the goal once the steps are made. None if that could not be shown.
    closing: list[Premise] | None
    #: Why a part of the proof has no steps, if it has none.
    gap: str = ""
    #: The one instance that gives the goal, if a step for it would only repeat the goal.
    direct: Step | None = None


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Steps and all those inside them, in the order in which they are written."""
    for step in steps:
        yield step
        yield from walk(step.children)


def pruned(steps: list[Step], closing: Iterable[Premise]) -> list[Step]:
    """Drop the steps that the last move does not depend on."""
    contracts = [step for step in walk(steps) if step.kind is Kind.CONTRACT]

    def behind(premises: Iterable[Premise]) -> Iterator[Step]:
        for source in (premise.source for premise in premises):
            if isinstance(source, Step):
                yield source
            elif isinstance(source, Use):  # the contract itself, where a step says what it gives
                yield from (
                    step for step in contracts if step.use and step.use.quantifier is source.quantifier
                )

    used: set[Step] = set()
    todo = list(behind(closing))
    while todo:
        if (step := todo.pop()) not in used:
            used.add(step)
            todo += [*behind(step.premises), *step.needs]

    def keep(level: list[Step]) -> list[Step]:
        for step in level:
            step.children = keep(step.children)
        return [step for step in level if step in used or (step.kind is Kind.CASE and step.children)]

    return keep(steps)
