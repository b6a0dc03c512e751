"""What became of each obligation of a query."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from lift.chain.expressions import Expr
from lift.chain.steps import Chain, Kind, Step, mapped, walk
from lift.errors import VcotError
from lift.kernel.checker import PASSED, Verdict
from lift.lifter.printer.edits import Passage
from lift.verus.align import Origin
from lift.verus.obligations import Hypothesis
from lift.verus.spans import LogSpan

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Outcome:
    #: Its place among the labels of its query, from 1.
    number: int
    label: str
    message: str
    kind: str
    origin: Origin | None
    #: `proved`, or why Z3 did not.
    replay: str = "proved"
    #: None if no proof was asked for, or none was found.
    proof_size: int | None = None
    #: Whether it is a leap as written. None if that is not known.
    is_leap: bool | None = None
    #: Those that Z3 used, for when there is no chain to tell them.
    hypotheses: tuple[Hypothesis, ...] = ()
    chain: Chain | None = None
    #: The same steps in a lemma if they stand in place, and the other way round.
    alternative: Chain | None = None
    #: Where its steps go, as a passage that has none yet.
    place: Passage | None = None
    #: The steps as they are printed: with names, snapshots and a lemma's definition, and without splits.
    written: tuple[Step, ...] = ()
    #: Why it has no steps in the program, or what they leave out.
    remark: str = ""
    #: Why the source has no place for them.
    unplaced: str = ""
    #: The names of the limits that cut some of its work short.
    limits: tuple[str, ...] = ()
    #: For an obligation that has no span to quote.
    goal: Expr | None = None
    #: Whether its proof has a leap that no step can remove.
    is_inline: bool = False
    #: Whether the remark tells of a bug in vcot.
    met_bug: bool = False

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.chain.steps if self.chain else ()

    @property
    def rejection(self) -> str:
        """Why the checker does not pass one of its steps, if it does not. Then none of them is inserted."""
        fallen = (step for step in walk(self.steps) if step.verdict and step.verdict.outcome != PASSED)
        return next((f"step {step.id}: {step.verdict.why}" for step in fallen if step.verdict), "")

    @property
    def is_inserted(self) -> bool:
        return bool(self.steps and self.place and not self.rejection)

    def meeting(self, limit: str) -> "Outcome":
        return replace(self, limits=tuple(sorted({*self.limits, limit})))

    def failed(self, error: Exception) -> "Outcome":
        """Return it without its steps, which an error has cost it."""
        if isinstance(error, VcotError):
            return replace(self, chain=None, remark=f"its steps could not be ordered: {error.problem}")
        remark = f"a bug in vcot ({type(error).__name__}: {error})"
        return replace(self, chain=None, remark=remark, met_bug=True)

    def checked(self, verdicts: Mapping[str, Verdict]) -> "Outcome":
        """Return it with the checker's verdicts on its steps and its last move, less their certificates."""

        def verdict(name: str) -> Verdict | None:
            return Verdict(found.outcome, found.why) if (found := verdicts.get(name)) else None

        if self.chain is None:
            return self
        steps = mapped(self.chain.steps, lambda step: replace(step, verdict=verdict(step.id)))
        return replace(self, chain=replace(self.chain, steps=steps, verdict=verdict(self.chain.id)))


@dataclass(frozen=True)
class LiftedQuery:
    """No other query has a say in it, so any process may make it, and the cache may keep it."""

    log: str
    index: int
    function: str
    path: str
    span: LogSpan | None
    prover: str
    unmapped: str
    #: In the order of the program, in which a chain may cite those before it.
    outcomes: tuple[Outcome, ...]
    #: The names in its function, which no new variable may take.
    words: frozenset[str] = frozenset()
    warnings: Mapping[str, str] = field(default_factory=dict)
    #: Whether it has only the steps that remove a leap.
    is_terse: bool = False
    #: Whether the checker has seen its chains as they are.
    is_checked: bool = True
    #: How many obligations the queries ahead of it have.
    before: int = 0

    def id_of(self, outcome: Outcome) -> str:
        return f"o{self.before + outcome.number}"

    def chains(self) -> Iterator[tuple[Outcome, Chain]]:
        """Yield those that the checker takes. What is left to another prover has none."""
        return ((outcome, outcome.chain) for outcome in self.outcomes if outcome.chain and not self.prover)


def has_lemma(chain: Chain | None) -> bool:
    return chain is not None and any(step.kind is Kind.LEMMA for step in chain.steps)


def contained(work: Callable[[], _T]) -> _T | Exception:
    """Return the result of some work on steps, or else an error that need cost only those steps."""
    try:
        return work()
    except (MemoryError, OSError):  # The machine's fault, which must not be kept as a result.
        raise
    except Exception as error:
        if not isinstance(error, VcotError) and (
            os.environ.get("VCOT_DEBUG") or os.environ.get("VCOT_STRICT")
        ):
            raise
        return error
