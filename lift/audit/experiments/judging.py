"""Say whether a contract allows some inputs, and accepts a result. Z3 gets what cannot be worked out."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache, cached_property

from lift import limits
from lift.audit.contracts import Clause
from lift.audit.evaluation.evaluator import Evaluator, Outcome
from lift.audit.evaluation.expressions import Expr
from lift.audit.evaluation.functions import Formulas
from lift.audit.evaluation.samples import Sample, Samples
from lift.audit.experiments.trials import Trials
from lift.smt.terms import Term, conjoin, negate


class Ruling(Enum):
    ACCEPTED = auto()
    #: A clause is false, or none of the values that were tried is the witness that it needs.
    REJECTED = auto()
    OPEN = auto()


class Judge:
    def __init__(self, trials: Trials, evaluator: Evaluator) -> None:
        self.trials, self.contract, self.evaluator = trials, trials.contract, evaluator
        self.ruling = cache(self._ruling)
        self._questions = 0

    @cached_property
    def formulas(self) -> Formulas | None:
        """The contract's clauses, one for one. The log has those of a trait's method in two places."""
        contract = self.contract
        found = self.evaluator.functions.contract(contract.logged)
        counts = (
            len(contract.requires),
            len(contract.ensures),
            len(contract.arguments) + bool(contract.result),
        )
        is_whole = (len(found.requires), len(found.ensures), len(found.variables)) == counts
        return found if is_whole and contract.signature.kind != "TraitMethodImpl" else None

    @cached_property
    def is_determined(self) -> bool:
        return self.trials.is_determined()

    def has_spent(self, share: float = 1) -> bool:
        """Tell whether that share of one function's steps is used up."""
        return self.evaluator.steps > share * limits.TRIAL_STEPS

    def values(self, inputs: Samples, outputs: Samples = ()) -> dict[Expr, Sample]:
        assert self.formulas is not None
        contract, finals = self.contract, iter(outputs[bool(self.contract.result) :])
        given = [
            (sample, next(finals, sample)) if argument.type.name == "&mut" else sample
            for argument, sample in zip(contract.arguments, inputs, strict=True)
        ]
        return dict(zip(self.formulas.variables, [*given, *outputs[:1]], strict=False))

    def allows(self, inputs: Samples) -> bool:
        """Tell whether some inputs are shown to meet the preconditions."""
        formulas = self.formulas.requires if self.formulas else None
        doubts = self._doubts(self.contract.requires, formulas, inputs, ())
        return doubts is not None and (not doubts or self._refutes(inputs, (), negate(conjoin(doubts))))

    def broken_clause(self, inputs: Samples, outputs: Samples) -> Clause | None:
        """Return a postcondition that is shown to be false of a result."""
        formulas = self.formulas.ensures if self.formulas else None
        for clause, outcome in self._outcomes(self.contract.ensures, formulas, inputs, outputs):
            is_worth_asking = self.contract.is_trusted and not (outcome and outcome.value)
            if outcome and outcome.is_exact:
                if not outcome.value:
                    return clause
            elif is_worth_asking and self._refutes(inputs, outputs, clause.term):
                return clause
        return None

    def solved(self, inputs: Samples) -> Samples | None:
        """Return some result that is shown to meet the postconditions."""
        outputs = self.trials.guessed_outputs(inputs)
        return outputs if outputs and self.ruling(inputs, outputs) is Ruling.ACCEPTED else None

    def _ruling(self, inputs: Samples, outputs: Samples) -> Ruling:
        """Judge a result that is not the function's own."""
        formulas = self.formulas.ensures if self.formulas else None
        doubts = self._doubts(self.contract.ensures, formulas, inputs, outputs)
        if doubts == []:
            return Ruling.ACCEPTED
        if doubts is None or self.is_determined or self._refutes(inputs, outputs, conjoin(doubts)):
            return Ruling.REJECTED
        return Ruling.ACCEPTED if self._refutes(inputs, outputs, negate(conjoin(doubts))) else Ruling.OPEN

    def _doubts(
        self, clauses: Sequence[Clause], formulas: Sequence[Expr] | None, inputs: Samples, outputs: Samples
    ) -> list[Term] | None:
        """Return the clauses that are not worked out to be true; None if one is found false."""
        doubts = []
        for clause, outcome in self._outcomes(clauses, formulas, inputs, outputs):
            if outcome and not outcome.value:
                return None
            if not (outcome and outcome.is_exact):
                doubts.append(clause.term)
        return doubts

    def _outcomes(
        self, clauses: Sequence[Clause], formulas: Sequence[Expr] | None, inputs: Samples, outputs: Samples
    ) -> Iterator[tuple[Clause, Outcome | None]]:
        values = self.values(inputs, outputs) if formulas else {}
        for number, clause in enumerate(clauses):
            yield clause, self.evaluator.outcome(formulas[number], values) if formulas else None

    def _refutes(self, inputs: Samples, outputs: Samples, term: Term) -> bool:
        self._questions += 1
        return self._questions <= limits.TRIAL_QUESTIONS and self.trials.refutes(inputs, outputs, term)
