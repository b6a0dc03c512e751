"""What a function takes and gives, and what Z3 says of its contract on small values of those."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from lift.audit.contracts import Contract
from lift.audit.definitions import Definition, reached
from lift.audit.evaluation.samples import Sample, Samples
from lift.audit.experiments.sampling import Slot, drawn, tastes
from lift.audit.experiments.shapes import pinned, shape_of, shown
from lift.audit.values import Condition, Value, same
from lift.limits import SAMPLE_RLIMIT
from lift.smt.terms import Term, app, conjoin, negate, substitute, subterms, value_of
from lift.verus.encoding.building import has_type
from lift.verus.encoding.data import data_terms
from lift.verus.encoding.library import is_made_up
from lift.verus.types import Type

_SMALL_TYPE = Type("i8")
#: The bounds that it meets.
_TRAITS = {
    "Copy",
    "Clone",
    "PartialEq",
    "Eq",
    "PartialOrd",
    "Ord",
    "Default",
    "Sized",
    "Debug",
    "Hash",
    "View",
}


class Trials:
    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        #: What stands for each type parameter.
        self.types = _small_types(contract)
        self.given = [*([contract.result] if contract.result else []), *(v.after for v in contract.changed)]
        values = [*(argument.before for argument in contract.arguments), *self.given]
        values = [replace(value, type=value.type.with_parameters(self.types)) for value in values]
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
        found = (term for definition in self.definitions for term in definition.unfolded())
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

    def drawn(self) -> Iterator[Samples]:
        """Yield inputs that Z3 finds, and proves to meet the preconditions."""
        contract, seen = self.contract, set()
        bodies = (body for definition in self.definitions for body in definition.bodies)
        numerals = (value_of(term) for term in subterms(*contract.pre, contract.post, *bodies))
        wanted = [*self._unfolded, *contract.pre] if contract.pre else []
        for taste in () if self.types else tastes(numeral for numeral in numerals if numeral is not None):
            inputs = drawn(contract, self.inputs, wanted, taste)
            if inputs is not None and inputs not in seen:
                seen.add(inputs)
                if not wanted or self.refutes(inputs, (), negate(conjoin(contract.pre))):
                    yield inputs

    def guessed_outputs(self, inputs: Samples) -> Samples | None:
        """Return a result that Z3 does not find to conflict with the postconditions."""
        wanted = [*self._unfolded, *(pin.term for pin in self.pins(self.inputs, inputs)), self.contract.post]
        return None if self.types else drawn(self.contract, self.outputs, wanted, tastes(())[0])

    def refutes(self, inputs: Samples, outputs: Samples, term: Term) -> bool:
        """Tell whether Z3 proves a term false of some values. It knows nothing of the `types`."""
        pins = [*self.pins(self.inputs, inputs), *(self.pins(self.outputs, outputs) if outputs else ())]
        formulas = [*self._unfolded, *(pin.term for pin in pins), term]
        return not self.types and self.contract.prover.refutes(self.contract.setting, formulas, SAMPLE_RLIMIT)

    def said_of(self, inputs: Samples) -> str:
        """Return the line of a finding that gives its input."""
        types = "".join(f"{name} = {type_.name}, " for name, type_ in self.types.items())
        return f"Input: {types}{said(self.inputs, inputs) or 'none'}"

    def pins(self, slots: Sequence[Slot], samples: Sequence[Sample]) -> list[Condition]:
        pairs = zip(slots, samples, strict=True)
        return [
            pin for (value, shape), sample in pairs for pin in pinned(self.contract, value, shape, sample)
        ]


def _small_types(contract: Contract) -> dict[str, Type]:
    """A function with a constant parameter, or with a bound of the program's own, gets none."""
    source, function = contract.written or (None, None)
    if not source or not function:
        return {}
    names, owner = contract.signature.type_parameters, function.owner
    spans = [function.generics, function.where, *((owner.generics, owner.where) if owner else ())]
    words = {word for span in spans if span for word in re.findall(r"(?<!')\b\w+", source[span])}
    is_plain = words - _TRAITS - {"where"} == set(names)
    return dict.fromkeys(names, _SMALL_TYPE) if is_plain else {}


def said(slots: Sequence[Slot], samples: Sequence[Sample]) -> str:
    pairs = zip(slots, samples, strict=True)
    return ", ".join(f"{name_of(value)} = {shown(sample, shape)}" for (value, shape), sample in pairs)


def name_of(value: Value) -> str:
    return "the result" if is_made_up(value.text) or value.text.startswith("_VERUS_") else value.text
