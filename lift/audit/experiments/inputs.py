"""Find inputs that meet a function's preconditions: draw some, and mend what a failed comparison names.

All choices are seeded, so a contract always gets the same inputs.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice

from lift import limits
from lift.audit.evaluation.expressions import Expr, parts
from lift.audit.evaluation.library import is_index, is_length, is_view
from lift.audit.evaluation.samples import Built, Sample, Samples, inside
from lift.audit.experiments.judging import Judge
from lift.audit.experiments.shapes import Shape
from lift.verus.types import CHAR

_Values = Mapping[Expr, Sample]
_LONGEST, _MENDS, _TRIES_FOR_THE_FIRST = 32, 60, 16
_LENGTHS = (3, 2, 4, 1, 3, 5, 0, 4, 2, 6, 3)
#: For a comparison that should hold, and for one that should not: the signs that `left - right` may have.
_SIGNS = {"Le": (-1, 0), "Lt": (-1,), "Ge": (0, 1), "Gt": (1,), "Eq": (0,), "ExtEq": (0,), "Ne": (-1, 1)}


@dataclass(frozen=True)
class _Spot:
    """A part of the inputs, by the indices that lead to it; or the length of that part."""

    path: tuple[int, ...]
    shape: Shape
    is_length: bool = False


def found_inputs(judge: Judge) -> Iterator[Samples]:
    """Yield inputs on which no precondition is found false. Some may repeat."""
    search, found = _Search(judge), 0
    styles = zip(cycle(_LENGTHS), cycle(search.pools))
    for number, (length, pool) in enumerate(islice(styles, 2 * limits.TRIAL_INPUTS)):
        if (number == _TRIES_FOR_THE_FIRST and not found) or judge.has_spent(1 / 3):
            return
        if (inputs := search.attempt(length, pool)) is not None:
            found += 1
            yield inputs


class _Search:
    def __init__(self, judge: Judge) -> None:
        assert judge.formulas is not None
        self._judge, self._evaluator, self._random = judge, judge.evaluator, random.Random(0)
        self._shapes = [shape for _, shape in judge.trials.inputs]
        self._variables = judge.formulas.variables[: len(self._shapes)]
        functions = judge.evaluator.functions
        self._opened = cache(functions.opened)
        self._conditions = [part for each in judge.formulas.requires for part in functions.conjuncts(each)]
        reached = functions.reached([*judge.formulas.requires, *judge.formulas.ensures])
        own = sorted({part.detail for part in reached if part.op == "const" and type(part.detail) is int})
        near = [number + step for number in own for step in (0, 0, 1, -1)]
        self._letters = [number for number in own if ord(" ") <= number <= ord("~")]
        #: The numbers that one attempt draws from. No numbers stand for the ends of each type.
        self.pools: list[Sequence[int]] = [range(1, 10), range(4), range(10, 40), range(-5, 6), range(1, 4)]
        self.pools += [[n for n in near if abs(n) < 300] or range(3), range(2), range(1, 7), range(200)]
        self.pools += [range(-2, 3), near or range(1000), ()]
        self._length, self._pool = 0, self.pools[0]

    def attempt(self, length: int, pool: Sequence[int]) -> Samples | None:
        self._length, self._pool = length, pool
        inputs = tuple(map(self._drawn, self._shapes))
        for _ in range(_MENDS):
            values = self._judge.values(inputs)
            failed = next((each for each in self._conditions if self._value(each, values) is not True), None)
            if failed is None:
                return inputs
            if not inputs or self._judge.has_spent(1 / 3):
                break
            inputs = self._mended(inputs, *self._culprit(failed, values, True))
        return None

    def _drawn(self, shape: Shape, length: int | None = None) -> Sample:
        pick = self._random.choice
        if shape.variants:
            variant = pick(list(shape.variants))
            return Built(variant, tuple(map(self._drawn, shape.variants[variant].values())))
        if shape.element:
            usual = self._length if self._random.random() < 0.8 else pick(_LENGTHS)
            count = next(each for each in (shape.length, length, usual) if each is not None)
            return tuple(self._drawn(shape.element) for _ in range(count))
        if shape.kind.name == "bool":
            return pick((False, True))
        if shape.kind == CHAR:
            return pick([*self._letters, *b"abc"[: max(len(self._pool) // 3, 0 if self._letters else 2)]])
        low, high = shape.kind.bounds
        number = pick(self._pool or [end for end in (low, high, 0, 1) if end is not None])
        return next(each for each in (number, abs(number), abs(number) % 100) if shape.holds(each))

    def _value(self, expr: Expr, values: _Values) -> object:
        outcome = self._evaluator.outcome(expr, values)
        return outcome.value if outcome else None

    def _culprit(self, expr: Expr, values: _Values, wanted: bool) -> tuple[Expr, _Values, bool]:
        """Follow a formula that lacks the `wanted` value down to a part that has to change."""
        if expr.op == "Not":
            return self._culprit(expr.args[0], values, not wanted)
        if expr.op in ("And", "Or", "Implies"):
            sides = [(expr.args[0], wanted != (expr.op == "Implies")), (expr.args[1], wanted)]
            wrong = [(side, own) for side, own in sides if self._value(side, values) is not own] or sides
            side, own = wrong[-1] if expr.op == "Implies" else self._random.choice(wrong)
            return self._culprit(side, values, own)
        if expr.op == "if":
            return self._culprit(expr.args[1 if self._value(expr.args[0], values) else 2], values, wanted)
        if expr.op in ("forall", "exists") and (outcome := self._evaluator.outcome(expr, values)):
            return self._culprit(expr.args[0], outcome.last_values, wanted)
        opened = self._opened(expr)
        return self._culprit(opened, values, wanted) if opened else (expr, values, wanted)

    def _mended(self, inputs: Samples, atom: Expr, values: _Values, wanted: bool) -> Samples:
        signs = [sign for sign in (-1, 0, 1) if (sign in _SIGNS.get(atom.op, ())) == wanted]
        sides = [(atom.args, 1), (atom.args[::-1], -1)] if atom.op in _SIGNS else []
        self._random.shuffle(sides)
        for (side, other), direction in sides:
            spot, limit = self._spot(side, values), self._value(other, values)
            if spot and type(limit) is int:
                gap = self._random.choice((1, 1, 2, 3)) if 0 in signs or not spot.is_length else 1
                new = limit + direction * self._random.choice(signs) * gap
                if spot.is_length and 0 <= new <= _LONGEST and spot.shape.length is None:
                    longer = inside(_at(inputs, spot.path)) + inside(self._drawn(spot.shape, new))
                    return _with(inputs, spot.path, longer[:new])
                if not spot.is_length and spot.shape.holds(new):
                    return _with(inputs, spot.path, new)
        named = [spot for part in parts(atom) if (spot := self._spot(part, values))]
        spot = self._random.choice(named or [_Spot((n,), shape) for n, shape in enumerate(self._shapes)])
        return _with(inputs, spot.path, self._redrawn(_at(inputs, spot.path), spot))

    def _redrawn(self, old: Sample, spot: _Spot) -> Sample:
        element = spot.shape.element
        if not (isinstance(old, tuple) and old and element) or spot.is_length:
            return self._drawn(spot.shape, self._random.choice(_LENGTHS))
        if self._random.random() < 0.2 and all(isinstance(each, int) for each in old):
            return tuple(sorted(old))  # type: ignore[type-var]
        return _with(old, (self._random.randrange(len(old)),), self._drawn(element))

    def _spot(self, expr: Expr, values: _Values) -> _Spot | None:
        """Return the part of the inputs that an expression stands for, if it is just that."""
        if expr in self._variables:
            index = self._variables.index(expr)
            return _Spot((index,), self._shapes[index])
        whole = self._spot(expr.args[0], values) if expr.args else None
        path = expr.detail if expr.op == "call" else ""
        if whole is None or expr.op in ("cast", "MutRefCurrent") or is_view(path):
            return whole
        if whole.shape.element and (expr.op in ("Length", "StrLen") or is_length(path)):
            return _Spot(whole.path, whole.shape, is_length=True)
        if self._value(expr, values) is None:
            return None
        if whole.shape.element and (expr.op in ("Index", "StrGetChar") or is_index(path)):
            index = self._value(expr.args[1], values)  # type: ignore[assignment]
            return _Spot((*whole.path, index), whole.shape.element)
        if expr.op == "field" and expr.detail[1] in (fields := whole.shape.variants.get(expr.detail[0], {})):
            return _Spot((*whole.path, list(fields).index(expr.detail[1])), fields[expr.detail[1]])
        opened = self._opened(expr)
        return self._spot(opened, values) if opened else None


def _at(sample: Sample, path: Sequence[int]) -> Sample:
    return _at(inside(sample)[path[0]], path[1:]) if path else sample


def _with(samples: Samples, path: Sequence[int], new: Sample) -> Samples:
    """Return some samples with another in the place that a path leads to."""
    first, *rest = path
    if rest:
        old = samples[first]
        inner = _with(inside(old), rest, new)
        new = Built(old.variant, inner) if isinstance(old, Built) else inner
    return (*samples[:first], new, *samples[first + 1 :])
