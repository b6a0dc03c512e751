"""A chain as the checker takes it. None of it is believed: it only says what to try."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lift.smt.script import Command
from lift.smt.sorts import Rank
from lift.smt.terms import TRUE, Binder, Term


class Unjustified(Exception):
    """A step breaks a rule. The message says which."""


class Earlier(NamedTuple):
    """What an earlier step has shown."""

    id: str


class Given(NamedTuple):
    """A conjunct of a hypothesis, or what a block around the step assumes. The label is for a reader."""

    formula: Term
    label: str


class Axiom(NamedTuple):
    """A conjunct of what a command of the query asserts. With `values`, its instance at those."""

    command: Command
    formula: Term
    values: tuple[Term, ...] = ()


class Instance(NamedTuple):
    """That a `forall` gives its body at some values, or that the body there gives an `exists`."""

    quantifier: Binder
    values: tuple[Term, ...]


class Witness(NamedTuple):
    """The converse, which holds of fresh values."""

    quantifier: Binder
    values: tuple[Term, ...]


class Law(NamedTuple):
    """An identity or a typing fact, which Z3 has to derive from the query's axioms where the step stands."""

    formula: Term
    label: str


Premise = Earlier | Given | Axiom | Instance | Witness | Law


@dataclass(frozen=True, kw_only=True)
class Step:
    id: str
    #: What it states. It may mention only those of the chain's symbols that a step has named.
    claim: Term = TRUE
    #: What else it establishes.
    implied: Term = TRUE
    premises: Sequence[Premise] = ()
    #: The values that it names.
    witnesses: Sequence[Witness] = ()


@dataclass(frozen=True, kw_only=True)
class Assert(Step):
    """Its premises give its claim. The names of its witnesses last until the end of its block."""


@dataclass(frozen=True, kw_only=True)
class Block(Step):
    #: What its body may assume.
    assumed: Sequence[Term] = ()
    body: Sequence[Step] = ()


@dataclass(frozen=True, kw_only=True)
class Forall(Block):
    """Proves its claim at its witnesses. Outside it they have no names, and only `implied` is known."""


@dataclass(frozen=True, kw_only=True)
class Case(Block):
    """Its claim is its condition. Outside it, its steps are known only under what it assumes."""


@dataclass(frozen=True, kw_only=True)
class Split(Block):
    """Its body is a `Case` for a condition and one for its negation. Either may be left out."""


@dataclass(frozen=True, kw_only=True)
class Lemma(Block):
    """Its body and its premises give its claim from what it assumes, and from no other hypothesis."""


@dataclass(frozen=True, kw_only=True)
class Call(Step):
    """Its premises give what its lemma assumes, and it claims what that does."""

    lemma: Lemma


@dataclass(frozen=True, kw_only=True)
class Chain:
    id: str
    #: The label of its goal in the query.
    label: str
    #: How many of that goal's hypotheses hold where the steps go.
    known: int = 0
    steps: Sequence[Step] = ()
    #: The premises of the last move, which gives the goal. None if it has none.
    closing: Sequence[Premise] | None = None
    #: The symbols that the query lacks, for witnesses and arbitrary values.
    symbols: Mapping[str, Rank]


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Steps and all those inside them."""
    for step in steps:
        yield step
        yield from walk([step.lemma] if isinstance(step, Call) else getattr(step, "body", ()))
