"""The tree of steps. A step says what it claims as a term, and, once it is spelled, as an expression."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from itertools import count
from typing import NamedTuple

from lift.chain.expressions import Expr, literal
from lift.chain.uses import Use
from lift.kernel.checker import Verdict
from lift.smt.sorts import Rank
from lift.smt.terms import TRUE, Term, app, conjoin, fold
from lift.verus.encoding.types import is_typing
from lift.verus.obligations import Hypothesis

_ids = count()


class Kind(StrEnum):
    FACT = "fact"  # an instance of a vstd lemma or of one of the program's quantifiers
    DEFINITION = "definition"  # a spec function unfolded
    CONTRACT = "contract"  # what a call's postcondition gives
    WITNESS = "witness"  # the value for which an `exists` holds, or a `forall` fails
    CONCLUSION = "conclusion"  # a predicate or `=~=`, once the quantifier inside it is settled
    ARITHMETIC = "arithmetic"  # a bound or a sum of several premises, or a fact about `/` or `%`
    TRIGGER = "trigger"  # a side condition, stated so that the next step's quantifier fires
    FORALL = "forall"
    CASE = "case"
    CHOOSE = "choose"
    CALL = "call"  # to a vstd lemma whose conclusion is itself quantified
    LEMMA = "lemma"  # a call to a new lemma, which holds the steps
    DEFINES_LEMMA = "lemma definition"
    SNAPSHOT = "snapshot"
    NAME = "name"  # for a long term
    PROVER = "prover"  # an obligation that the program leaves to `nonlinear_arith` or `bit_vector`


class Basis(StrEnum):
    HYPOTHESIS = "hypothesis"  # of the obligation, where it is not known which
    ASSUMED = "case"  # by a case or an `assert forall` around the step
    AXIOM = "axiom"
    IDENTITY = "identity"  # of the encoding
    TYPING = "typing"


class Cited(NamedTuple):
    """An earlier step, by its id, so that a pass can rebuild a step and leave those that cite it alone."""

    id: str


class Generics(NamedTuple):
    """A lemma's, as the source has them: `T`, `T: Copy`, and the bounds after `where`."""

    names: tuple[str, ...] = ()
    declared: tuple[str, ...] = ()
    bounds: tuple[str, ...] = ()


@dataclass(frozen=True)
class Premise:
    formula: Term
    source: Hypothesis | Cited | Use | Basis
    #: For one that has no place in the source to quote.
    expr: Expr | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    id: str
    kind: Kind
    #: What it states, in terms that can be written at its place.
    claim: Term = TRUE
    #: What else it establishes, without stating it.
    implied: Term = TRUE
    premises: tuple[Premise, ...] = ()
    body: tuple["Step", ...] = ()
    #: What its body may assume.
    assumed: tuple[Term, ...] = ()
    #: The quantifiers that it instantiates, proves or chooses from.
    uses: tuple[Use, ...] = ()
    #: The values of the first one's variables, in terms that can be written.
    values: tuple[Term, ...] = ()
    #: For the quantifier that it writes.
    triggers: tuple[tuple[Term, ...], ...] = ()
    expr: Expr = literal(True)  # noqa: RUF009
    reason: tuple[str | Expr, ...] = ()
    #: The checker's, once it has seen the step.
    verdict: Verdict | None = None

    @property
    def use(self) -> Use | None:
        return self.uses[0] if self.uses else None

    @property
    def cited(self) -> list[str]:
        return [premise.source.id for premise in self.premises if isinstance(premise.source, Cited)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Assert(Step):
    #: The steps that make its quantifier fire. They must stay, though it does not follow from them.
    prompts: tuple[str, ...] = ()
    #: The terms that make it fire, and that only other steps mention.
    borrowed: tuple[Term, ...] = ()
    #: The prover that it is left to, such as `nonlinear_arith`, if it holds by itself.
    prover: str = ""
    #: The premises that the comment of a bound lists.
    because: tuple[Premise, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Forall(Step):
    """Proves the statement of each use, at arbitrary values. If there are several, they share their names."""

    kind: Kind = Kind.FORALL
    #: What it assumes, in terms that can be written.
    guards: tuple[Term, ...] = ()
    #: If it unites several, that each condition in its claim equals what the part under it assumes.
    conditions: tuple[Term, ...] = ()
    #: Whether it is written as a plain assertion, since it has no steps inside.
    is_plain: bool = False

    @property
    def shown(self) -> Term:
        """Those statements, unless `implied` has them, each under the condition on which it holds."""
        return conjoin(use.statement for use in self.uses) if self.implied is TRUE else self.implied


@dataclass(frozen=True, eq=False, kw_only=True)
class Split(Step):
    """Its body is a `Case` for a condition and one for its negation, less any in which nothing is left."""

    kind: Kind = Kind.CASE


@dataclass(frozen=True, eq=False, kw_only=True)
class Case(Step):
    """Its claim is its condition. Outside it, its steps are known only under what it assumes."""

    kind: Kind = Kind.CASE
    #: For the second side of a split that is taken apart to be printed, the id of the first.
    follows: str = ""
    #: If it is a branch of the program, the place there that takes its steps. It is not written itself.
    branch: Hashable = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Choose(Step):
    kind: Kind = Kind.CHOOSE


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot(Step):
    """`let variable = expr;`, which claims nothing."""

    variable: Expr


@dataclass(frozen=True, eq=False, kw_only=True)
class Assignment(Step):
    """`variable = expr;`, by which a branch or a nested call sets the variable of a snapshot."""

    variable: Expr
    #: Whether it needs a `proof` block around it.
    in_code: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Lemma(Step):
    """Its body and its premises give its claim from what it assumes, and from no other hypothesis."""

    kind: Kind = Kind.DEFINES_LEMMA
    #: What it assumes, less what the types of its parameters say.
    requires: tuple[Term, ...] = ()
    #: Those as expressions. Its `expr` is what it ensures.
    contract: tuple[Expr, ...] = ()
    #: Each as `NAMED`.
    parameters: tuple[Expr, ...] = ()
    generics: Generics = Generics()  # noqa: RUF009
    #: The statements by which its function reveals a definition or switches a fact on. It repeats them.
    reveals: tuple[str, ...] = ()
    name: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class LemmaCall(Step):
    """To the vstd lemma that its use states, or else to the `Lemma` that is its body."""

    #: Once that is written apart, the id of the first lemma with its contract.
    callee: str = ""


@dataclass(frozen=True, eq=False)
class Chain:
    #: That of its obligation.
    id: str
    steps: tuple[Step, ...] = ()
    #: The last move: what implies the goal once the steps are made. None if that could not be shown.
    closing: tuple[Premise, ...] | None = None
    #: How many of the obligation's hypotheses hold where the steps go.
    known: int = 0
    #: Those that Z3 made up.
    symbols: Mapping[str, Rank] = field(default_factory=dict)
    #: Why a part of the proof has no steps, if it has none.
    gap: str = ""
    #: The one instance that gives the goal, if a step for it would only repeat the goal.
    direct: Step | None = None
    #: The steps that are left to the solver, as that makes no leap. What cited them has their premises.
    absorbed: tuple[Step, ...] = ()
    #: The checker's on the last move.
    verdict: Verdict | None = None


def new_id() -> str:
    """Return an id that no other step has. It serves until the step's chain is numbered."""
    return f"#{next(_ids)}"


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Steps and all those inside them, in the order in which they are written."""
    for step in steps:
        yield step
        yield from walk(step.body)


def mapped(steps: Iterable[Step], change: Callable[[Step], Step]) -> tuple[Step, ...]:
    """Change every step, the innermost first."""
    return tuple(
        change(replace(step, body=mapped(step.body, change)) if step.body else step) for step in steps
    )


def without(steps: Iterable[Step], gone: Container[str]) -> tuple[Step, ...]:
    """Return steps less those with some ids, and less the cases that this leaves empty."""
    kept = (replace(s, body=without(s.body, gone)) if s.body else s for s in steps if s.id not in gone)
    return tuple(step for step in kept if step.body or step.kind is not Kind.CASE)


def same_condition(written: Iterable[Term], assumed: Sequence[Term]) -> Term:
    """Return that what a block assumes equals its written conditions and the types of its variables."""
    return app("=", conjoin([*filter(is_typing, assumed), *written]), conjoin(assumed))


def branch_case(step: Step) -> Case | None:
    """Return the case in a split, if its steps stand in a branch of the program."""
    case = step.body[0] if isinstance(step, Split) and step.body else None
    return case if isinstance(case, Case) and case.branch else None


def only_mentions(step: Step) -> bool:
    """A claim `x == x` is not asserted. It stands for putting `x` before the solver."""
    return step.claim.op == "=" and step.claim.args[0] is step.claim.args[1] and isinstance(step, Assert)


def reworded(steps: Iterable[Step], names: Mapping[Expr, Expr]) -> tuple[Step, ...]:
    """Steps with some parts of their expressions replaced. A step that chooses keeps its `choose`."""
    new = partial(fold, combine=Expr.with_args, memo=dict(names))

    def reword(step: Step) -> Step:
        if isinstance(step, Lemma):
            step = replace(
                step, contract=tuple(map(new, step.contract)), parameters=tuple(map(new, step.parameters))
            )
        reason = tuple(part if isinstance(part, str) else new(part) for part in step.reason)
        premises = tuple(replace(p, expr=new(p.expr)) if p.expr else p for p in step.premises)
        own = step.expr
        expr = own.with_args(tuple(map(new, own.args))) if isinstance(step, Choose) else new(own)
        return replace(step, expr=expr, reason=reason, premises=premises)

    return mapped(steps, reword)


def renamed(chain: Chain, ids: Mapping[str, str]) -> Chain:
    """A chain with other ids, in its steps and wherever they are cited."""

    def cite(premises: Iterable[Premise]) -> tuple[Premise, ...]:
        return tuple(
            Premise(p.formula, Cited(ids.get(p.source.id, p.source.id))) if isinstance(p.source, Cited) else p
            for p in premises
        )

    def rename(step: Step) -> Step:
        if isinstance(step, Assert) and step.prompts:
            step = replace(step, prompts=tuple(ids.get(other, other) for other in step.prompts))
        return replace(step, id=ids.get(step.id, step.id), premises=cite(step.premises))

    return replace(chain, steps=mapped(chain.steps, rename), closing=chain.closing and cite(chain.closing))
