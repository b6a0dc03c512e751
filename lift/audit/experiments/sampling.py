"""Draw small values that a precondition, or a postcondition, allows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle

from lift.audit.contracts import Contract
from lift.audit.evaluation.samples import Built, Sample
from lift.audit.experiments.shapes import Shape, fields_of, has_value, has_variant
from lift.audit.values import Condition, Value
from lift.limits import AUDIT_FUEL, SAMPLE_RLIMIT
from lift.smt.terms import Term, number, value_of
from lift.verus.types import CHAR

#: A value that a function takes or gives, and its shape.
Slot = tuple[Value, Shape]


@dataclass(frozen=True)
class Taste:
    """The length and the numbers that are tried first."""

    length: int
    numbers: tuple[int, ...]


def tastes(numerals: Iterable[int]) -> list[Taste]:
    """Telling ones first: elements that are no index, then ties, signs, the program's numbers, and edges."""
    own = tuple(dict.fromkeys(n for n in numerals if 1 < abs(n) < 128))[:4]
    return [
        Taste(3, (10, 20, 15)),
        Taste(3, (7, 4, 9, 2, 6)),
        Taste(4, (1, 2, 2, 3, 1)),
        Taste(2, (-3, 5, 0, -8)),
        *[Taste(3, (*own, 3))] * bool(own),
        Taste(1, (1,)),
        Taste(0, (0,)),
    ]


class _Stuck(Exception):
    """No small value is left for some part."""


def drawn(
    contract: Contract, slots: Sequence[Slot], wanted: Sequence[Term], taste: Taste
) -> tuple[Sample, ...] | None:
    """Values that Z3 does not find to conflict with `wanted`. It has not proved that they meet it."""
    drawing = _Drawing(contract, wanted, taste)
    # Sequences go first, as a number that is their length could not be drawn small enough.
    order = sorted(
        range(len(slots)), key=lambda index: not (slots[index][1].element or slots[index][1].variants)
    )
    try:
        found = {index: drawing.sample(*slots[index]) for index in order}
    except _Stuck:
        return None
    return tuple(found[index] for index in range(len(slots)))


class _Drawing:
    """Settles one length, variant or number after another, and never goes back."""

    def __init__(self, contract: Contract, wanted: Sequence[Term], taste: Taste) -> None:
        self._contract, self._taste, self._is_free = contract, taste, not wanted
        self._known = list(wanted)
        self._numbers = cycle(taste.numbers)

    def sample(self, value: Value | None, shape: Shape) -> Sample:
        first = next(self._numbers) if not shape.element else 0
        if shape.variants:
            names = list(shape.variants)
            names = names[(start := first % len(names)) :] + names[:start]
            variant = next(
                (n for n in names if self._takes(has_variant(value, shape, n) if value else None)), None
            )
            if variant is None:
                raise _Stuck
            parts = fields_of(self._contract, value, shape, variant) if value else None
            inner = parts or ((None, each) for each in shape.variants[variant].values())
            return Built(variant, tuple(self.sample(*part) for part in inner))
        if shape.element:
            view = value.view if value else None
            lengths = (
                [self._taste.length, *range(1, AUDIT_FUEL), 0] if shape.length is None else [shape.length]
            )
            length = next(
                (n for n in lengths if self._takes(view.length.equals(number(n)) if view else None)), None
            )
            if length is None or length > 4 * AUDIT_FUEL:
                raise _Stuck
            return tuple(self.sample(view[n] if view else None, shape.element) for n in range(length))
        return self._scalar(value, shape, first)

    def _scalar(self, value: Value | None, shape: Shape, first: int) -> int:
        options: Iterable[int] = (first % 2 == 0, first % 2 == 1)
        if shape.kind.name != "bool":
            letter = first if first >= ord(" ") else ord("a") + first % 26
            near = (letter,) if shape.kind == CHAR else (first, abs(first), *self._taste.numbers, 2, 1, 0)
            options = filter(shape.holds, dict.fromkeys(near))
        for option in options:
            if self._takes(has_value(value, shape, option) if value else None):
                return option
        if value and shape.kind.name != "bool":
            term = value.code_point or value.scalar or value.term
            guess = self._contract.prover.guess(self._contract.setting, self._known, [term], SAMPLE_RLIMIT)
            found = value_of(guess[0]) if guess else None
            if found is not None and shape.holds(found) and self._takes(has_value(value, shape, found)):
                return found
        raise _Stuck

    def _takes(self, pin: Condition | None) -> bool:
        contract = self._contract
        if pin is None or self._is_free or not contract.can_state(pin.term):
            return True
        if contract.prover.refutes(contract.setting, [*self._known, pin.term], SAMPLE_RLIMIT):
            return False
        self._known.append(pin.term)
        return True
