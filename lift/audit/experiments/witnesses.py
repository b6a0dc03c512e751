"""Write the lemma by which Verus confirms what was worked out about one input and one result."""

from collections.abc import Iterator, Sequence
from itertools import islice

from lift.audit.contracts import Clause
from lift.audit.evaluation.evaluator import Call, Witness
from lift.audit.evaluation.samples import Built, Sample, Samples
from lift.audit.experiments.judging import Judge
from lift.audit.experiments.shapes import Shape, fields_of, shown
from lift.audit.findings import Demonstration
from lift.audit.lemmas import lemma
from lift.audit.values import Value
from lift.limits import AUDIT_FUEL
from lift.verus.types import CHAR, SEQ, Type

_MOST_CALLS, _MOST_FUEL = 60, 16


def acceptance(judge: Judge, inputs: Samples, outputs: Samples) -> Demonstration | None:
    """Return a lemma that the inputs meet the preconditions, and the result the postconditions."""
    return _lemma(judge, "also_meets", inputs, outputs, [clause.text for clause in judge.contract.ensures])


def rejection(judge: Judge, inputs: Samples, outputs: Samples, clause: Clause) -> Demonstration | None:
    """Return a lemma that the inputs meet the preconditions, and that a clause is false of the result."""
    return _lemma(judge, "breaks", inputs, outputs, [clause.text and f"!({clause.text})"])


def _lemma(
    judge: Judge, name: str, inputs: Samples, outputs: Samples, claims: Sequence[str]
) -> Demonstration | None:
    trials, contract = judge.trials, judge.contract
    return lemma(
        contract,
        name,
        [pin.text for pin in trials.pins(trials.inputs, inputs)],
        [pin.text for pin in trials.pins(trials.outputs, outputs)],
        claims,
        shows=[clause.text for clause in contract.requires],
        body=_Steps(judge, inputs, outputs).statements(),
        types={name: type_.name for name, type_ in trials.types.items()},
    )


class _Steps:
    """Each witness gets a name. Each call of a spec function is asserted, after those that it makes."""

    def __init__(self, judge: Judge, inputs: Samples, outputs: Samples) -> None:
        self._judge, formulas = judge, judge.formulas
        self._definitions = {each.signature.path: each for each in judge.trials.definitions}
        clauses = [*formulas.requires, *formulas.ensures] if formulas else []
        self._trace = judge.evaluator.trace(clauses, judge.values(inputs, outputs)) if clauses else []
        #: How a specification writes each sequence, vector or struct at hand.
        self._names: dict[tuple[Type, Sample], str] = {}
        slots = [*judge.trials.inputs, *judge.trials.outputs]
        for (value, shape), sample in zip(slots, (*inputs, *outputs), strict=True):
            self._name(value, shape, sample)

    def statements(self) -> list[str]:
        lets = [let for each in self._trace if isinstance(each, Witness) for let in self._lets(each)]
        calls = [
            each for each in self._trace if isinstance(each, Call) and each.function.path in self._definitions
        ]
        claims = {call: self._claim(call) for call in calls}
        stated = list(dict.fromkeys(filter(None, claims.values())))
        is_whole = len(stated) <= _MOST_CALLS
        reveals = []
        for path, definition in self._definitions.items():
            own = [call for call in calls if call.function.path == path and not (is_whole and claims[call])]
            depths = [call.depth for call in own] or [0]
            fuel = min(max(depths) - min(depths) + 2, _MOST_FUEL) if self._trace else AUDIT_FUEL
            reveals.append(definition.reveal(fuel))
        return [*reveals, *lets, *islice(stated, max(len(stated) - _MOST_CALLS, 0), None)]

    def _name(self, value: Value, shape: Shape, sample: Sample) -> None:
        self._names.setdefault(
            (shape.kind, sample), f"({value.spelled})" if value.type.name == "&" else value.text
        )
        if isinstance(sample, Built):
            fields = fields_of(self._judge.contract, value, shape, sample.variant)
            for (part, inner), each in zip(fields, sample.fields, strict=True):
                if part:
                    self._name(part, inner, each)
        elif isinstance(sample, tuple) and shape.element and (view := value.view):
            self._names.setdefault((Type(SEQ, (shape.element.type,)), sample), view.text)
            for index, each in enumerate(sample):
                self._name(view[index], shape.element, each)

    def _lets(self, witness: Witness) -> Iterator[str]:
        """Naming its elements sets off the quantifiers that speak of them."""
        type_, sample = witness.type.bare, witness.value
        if type_.name != SEQ or (type_, sample) in self._names:
            return
        elements = [self._written(type_.args[0], each) for each in sample]
        if all(elements) and not type_.args[0].args:
            name = self._names[type_, sample] = f"witness_{len(self._names)}"
            yield f"let {name}: Seq<{type_.args[0].name}> = seq![{', '.join(elements)}];"
            yield f"assert({name}.len() == {len(elements)});"
            yield from (f"assert({name}[{index}] == {each});" for index, each in enumerate(elements))

    def _claim(self, call: Call) -> str:
        definition = self._definitions[call.function.path]
        pairs = zip(definition.signature.parameters, call.args, strict=False)
        arguments = [self._written(type_, each) for (_, type_), each in pairs]
        value = self._written(definition.signature.result, call.value) if isinstance(call.value, int) else ""
        is_plain = value and arguments and all(arguments)
        return f"assert({definition.callee}({', '.join(arguments)}) == {value});" if is_plain else ""

    def _written(self, type_: Type, sample: Sample) -> str:
        """Return a value as an expression of a type, or nothing if it has no name."""
        if type_.is_integer and isinstance(sample, int):
            signed = f"({sample}int as {type_.name})" if type_.name != "int" else f"({sample}int)"
            return f"{sample}{type_.name}" if sample >= 0 else signed
        if type_ == CHAR or type_.name == "bool":
            return shown(sample, Shape(type_))
        kind = type_.bare
        if any(each.name == "param" for each in kind.args):  # Rust infers the parameter from the value.
            kind = next((own for own, value in self._names if (own.name, value) == (kind.name, sample)), kind)
        name = self._names.get((kind, sample), "")
        return name and "&" * (type_.name == "&") + name
