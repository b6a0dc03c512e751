"""A function on a few small inputs: what it returns, and which results its specification accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lift.audit.contracts import Contract
from lift.audit.definitions import Definition, reached
from lift.audit.samples import Sample, pinned, shape_of, shown
from lift.audit.sampling import Slot, Taste, drawn, tastes
from lift.audit.values import Condition, Value, same
from lift.limits import SAMPLE_RLIMIT
from lift.smt.terms import Term, app, conjoin, negate, substitute, subterms, value_of
from lift.verus.encoding.building import has_type
from lift.verus.encoding.data import data_terms


@dataclass(frozen=True)
class Trial:
    taste: Taste
    inputs: tuple[Sample, ...]
    #: What the function returned, or else a result that the specification accepts.
    outputs: tuple[Sample, ...] = ()
    is_returned: bool = False


class Trials:
    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self.given = [*([contract.result] if contract.result else []), *(v.after for v in contract.changed)]
        values = [*(argument.before for argument in contract.arguments), *self.given]
        shapes = [shape_of(value.type, contract.logged.sst) for value in values]
        #: The values of which no sample can be made.
        self.unknown = [value for value, shape in zip(values, shapes, strict=True) if shape is None]
        slots = [(value, shape) for value, shape in zip(values, shapes, strict=True) if shape]
        self.inputs: list[Slot] = slots[: len(contract.arguments)]
        self.outputs: list[Slot] = slots[len(contract.arguments) :]

    @cached_property
    def definitions(self) -> list[Definition]:
        return reached(self.contract, [*self.contract.pre, self.contract.post])

    @cached_property
    def _unfolded(self) -> list[Term]:
        found = (term for definition in self.definitions for term in definition.unfolded)
        return [term for term in found if self.contract.can_state(term)]

    def is_determined(self) -> bool:
        """Whether Z3 proves that two results which meet the specification are the same."""
        contract = self.contract
        others = [replace(value, term=app(f"other%{n}")) for n, value in enumerate(self.given)]
        setting = contract.setting.declaring("".join(f"(declare-const {v.term.op} {v.sort})" for v in others))
        pairs = list(zip(self.given, others, strict=True))
        types = [has_type(v.boxed, own[1]) for v in (*self.given, *others) if (own := data_terms(v.kind))]
        twin = substitute(contract.post, {ours.term: theirs.term for ours, theirs in pairs})
        parts = (same(a, b) for ours, theirs in pairs for a, b in zip(ours.parts, theirs.parts, strict=True))
        claim = conjoin(part.term for part in parts if part)
        known = [*contract.pre, *filter(contract.can_state, types), contract.post, twin, negate(claim)]
        return contract.can_state(claim) and contract.prover.refutes(setting, known, SAMPLE_RLIMIT)

    def drawn(self) -> Iterator[Trial]:
        """Inputs that provably meet the preconditions."""
        contract, seen = self.contract, set()
        bodies = (body for definition in self.definitions for body in definition.bodies)
        numerals = (value_of(term) for term in subterms(*contract.pre, contract.post, *bodies))
        wanted = [*self._unfolded, *contract.pre] if contract.pre else []
        for taste in tastes(numeral for numeral in numerals if numeral is not None):
            inputs = drawn(contract, self.inputs, wanted, taste)
            if inputs is not None and inputs not in seen:
                seen.add(inputs)
                if not wanted or self._proves(self.pins(self.inputs, inputs), conjoin(contract.pre)):
                    yield Trial(taste, inputs)

    def solved(self, trial: Trial) -> Trial | None:
        """The trial with some result that the specification accepts, for a function that is not run."""
        pins = (pin.term for pin in self.pins(self.inputs, trial.inputs))
        outputs = drawn(
            self.contract, self.outputs, [*self._unfolded, *pins, self.contract.post], trial.taste
        )
        return replace(trial, outputs=outputs) if outputs and self.accepts(trial, outputs) else None

    def accepts(self, trial: Trial, outputs: Sequence[Sample]) -> bool:
        pins = [*self.pins(self.inputs, trial.inputs), *self.pins(self.outputs, outputs)]
        return self._proves(pins, self.contract.post) and not self._refutes(pins, self.contract.post)

    def rejects(self, trial: Trial, outputs: Sequence[Sample]) -> bool:
        pins = [*self.pins(self.inputs, trial.inputs), *self.pins(self.outputs, outputs)]
        return self._refutes(pins, self.contract.post)

    def pins(self, slots: Sequence[Slot], samples: Sequence[Sample]) -> list[Condition]:
        pairs = zip(slots, samples, strict=True)
        return [
            pin for (value, shape), sample in pairs for pin in pinned(self.contract, value, shape, sample)
        ]

    def _proves(self, pins: Sequence[Condition], claim: Term) -> bool:
        return self._refutes(pins, negate(claim))

    def _refutes(self, pins: Sequence[Condition], term: Term) -> bool:
        formulas = [*self._unfolded, *(pin.term for pin in pins), term]
        return self.contract.prover.refutes(self.contract.setting, formulas, SAMPLE_RLIMIT)


def said(slots: Sequence[Slot], samples: Sequence[Sample]) -> str:
    pairs = zip(slots, samples, strict=True)
    return ", ".join(f"{name_of(value)} = {shown(sample, shape)}" for (value, shape), sample in pairs)


def name_of(value: Value) -> str:
    return "the result" if "%" in value.text else value.text
