"""Work out an expression on concrete values. Each is turned into a Python closure once.

A quantifier whose guard leaves few values is tried on all of them. Any other is tried on some, and if none of
those settles it, its answer is a guess.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from lift import limits
from lift.audit.evaluation.candidates import Bounds, Candidates, is_number
from lift.audit.evaluation.expressions import Expr
from lift.audit.evaluation.functions import Functions, SpecFunction
from lift.audit.evaluation.library import OPERATORS, Unknown, bounds_of, cast, is_view, library_function
from lift.audit.evaluation.ranges import Range, guards_of, ranges
from lift.audit.evaluation.samples import Built, Sample, leaves
from lift.verus.types import Type

#: For each connective: the value of its left side that settles it, and what it then is.
_CONNECTIVES = {"And": (False, False), "Or": (True, True), "Implies": (False, True)}
_FRAMES_PER_CALL = 40


class Outcome(NamedTuple):
    value: Any
    #: False if it rests on a guess.
    is_exact: bool
    #: Of the variables. Those of a quantifier are the ones that settled it, or the last that were tried.
    last_values: Mapping[Expr, Any]


@dataclass(frozen=True, eq=False)
class Call:
    """One call of a spec function. `depth` counts the calls that it is inside, and itself."""

    function: SpecFunction
    args: tuple[Any, ...]
    value: Any
    depth: int


@dataclass(frozen=True)
class Witness:
    """A value that makes an `exists` true, or a `forall` false."""

    type: Type
    value: Any


class _Values(dict[Expr, Any]):
    def __missing__(self, variable: Expr) -> Any:
        raise Unknown


class _OutOfSteps(Exception):
    pass


_Code = Callable[[_Values], Any]


class Evaluator:
    def __init__(self, functions: Functions) -> None:
        self.functions = functions
        #: All the calls and instances of quantifiers that it has worked out.
        self.steps = 0
        self._last_step = self._guesses = self._depth = 0
        self._samples: Sequence[Sample] = ()
        self._candidates: Candidates | None = None
        self._known: dict[tuple[object, ...], Any] = {}
        self._trace: list[Call | Witness] | None = None
        self._compiled = cache(self._compile)

    def outcome(self, expr: Expr, values: Mapping[Expr, Sample]) -> Outcome | None:
        """Return an expression's value; None if it is unspecified, or takes too many steps."""
        self.steps += 1
        self._last_step, self._guesses, self._depth = self.steps + limits.EVALUATION_STEPS, 0, 0
        self._samples, self._candidates = list(values.values()), None
        frames = sys.getrecursionlimit()
        sys.setrecursionlimit(frames + _FRAMES_PER_CALL * limits.EVALUATION_DEPTH)
        try:
            own = _Values(values)
            return Outcome(self._compiled(expr)(own), not self._guesses, own)
        except (Unknown, _OutOfSteps, RecursionError):
            return None
        finally:
            sys.setrecursionlimit(frames)

    def trace(self, formulas: Sequence[Expr], values: Mapping[Expr, Sample]) -> list[Call | Witness]:
        """Return the calls and witnesses that decide some formulas, each after those that it needs."""
        self._trace = trace = list[Call | Witness]()
        try:
            for formula in formulas:
                self.outcome(formula, values)
        finally:
            self._trace = None
        return trace

    def _compile(self, expr: Expr) -> _Code:
        args, detail = [self._compiled(arg) for arg in expr.args], expr.detail
        match expr.op:
            case "const":
                return lambda _: detail
            case "var":
                return lambda values: values[expr]
            case "if":
                condition, then, otherwise = args
                return lambda values: then(values) if condition(values) else otherwise(values)
            case "And" | "Or" | "Implies":
                return self._connective(args[0], args[1], *_CONNECTIVES[expr.op])
            case "let":
                return _let(detail, args)
            case "lambda":
                return _lambda(detail, args[0])
            case "forall" | "exists":
                return self._quantifier(expr, args[0])
            case "choose":
                return self._choice(expr, *args)
        return _applied(self._operation(expr), args)

    def _operation(self, expr: Expr) -> Callable[..., Any]:
        """Return what an expression does with the values of its arguments."""
        match expr.op:
            case "call":
                return library_function(expr.detail) or self._function(expr.detail)
            case "cast":
                return lambda value: cast(value, expr.type, expr.detail)
            case "Shl" | "BitNot":
                return lambda *operands: cast(OPERATORS[expr.op](*operands), expr.type, wraps=True)
            case "is":
                return lambda value: value.variant == expr.detail
            case "build" if (names := self._field_names(expr.type, expr.detail[0])) is not None:
                order = [expr.detail[1].index(name) for name in names or expr.detail[1]]
                return lambda *given: Built(expr.detail[0], tuple(given[n] for n in order))
            case "field" if (names := self._field_names(expr.type, expr.detail[0])) is not None:
                variant, name = expr.detail
                index = names.index(name) if names else int(name)
                return lambda value: value.fields[index] if value.variant == variant else _unknown()
        return OPERATORS.get(expr.op, _unknown)

    def _field_names(self, type_: Type, variant: str) -> list[str] | None:
        """Return those of a variant in order, and none for a tuple. None if the log lacks the type."""
        if not variant:
            return []
        datatype = self.functions.sst.datatype(type_.name)
        found = datatype.variants.get(variant) if datatype else None
        return [name for name, _ in found.fields] if found else None

    def _function(self, path: str) -> Callable[..., Any]:
        function = self.functions.get(path)
        if function is None:
            is_as_it_is = "impl&" in path and not path.endswith("deep_view")
            return _unknown if not is_view(path) else (lambda value: value) if is_as_it_is else _plain_view

        def call(*args: Any) -> Any:
            key = function, args
            if self._trace is None and key in self._known:
                return self._known[key]
            self._step()
            if self._depth >= limits.EVALUATION_DEPTH:
                raise _OutOfSteps
            values, guesses = _Values(zip(function.parameters, args, strict=False)), self._guesses
            self._depth += 1
            try:
                if function.domain and not self._compiled(function.domain)(values):
                    raise Unknown
                value = self._compiled(function.body)(values)
            finally:
                self._depth -= 1
            if self._guesses == guesses:
                self._known[key] = value
            if self._trace is not None:
                self._trace.append(Call(function, args, value, self._depth + 1))
            return value

        return call

    def _step(self) -> None:
        self.steps += 1
        if self.steps > self._last_step:
            raise _OutOfSteps

    def _connective(self, left: _Code, right: _Code, settling: bool, settled: bool) -> _Code:
        """The right side can settle it too, and then it does not matter if the left is unknown or a guess."""

        def run(values: _Values) -> Any:
            before = self._guesses
            try:
                first = left(values)
            except Unknown:
                first = None
            if first is settling:
                return settled
            of_left = self._guesses - before
            second = right(values)
            if second is settled:
                self._guesses -= of_left
            elif first is None:
                raise Unknown
            return second

        return run

    def _quantifier(self, expr: Expr, body: _Code) -> _Code:
        settling = expr.op == "exists"
        guards = expr.args if settling else list(guards_of(expr.args[0]))
        order = list(ranges(expr.detail, guards, self.functions))

        def run(values: _Values) -> bool:
            before, traced, is_unknown = self._guesses, len(self._trace or ()), False
            for _ in self._assignments(order, values, len(order)):
                guesses, start = self._guesses, len(self._trace or ())
                try:
                    if body(values) != settling:
                        continue
                except Unknown:
                    is_unknown = True
                    continue
                self._guesses -= guesses - before
                if self._trace is not None:
                    self._trace[traced:start] = [Witness(each.type, values[each]) for each in expr.detail]
                return settling
            if is_unknown:
                raise Unknown
            return not settling

        return run

    def _choice(self, expr: Expr, condition: _Code, body: _Code) -> _Code:
        """Verus says only that `choose` gives some witness, so there must be exactly one."""
        order = list(ranges(expr.detail, expr.args[:1], self.functions))

        def run(values: _Values) -> Any:
            found = {body(values) for _ in self._assignments(order, values, len(order)) if condition(values)}
            return found.pop() if len(found) == 1 else _unknown()

        return run

    def _assignments(self, order: Sequence[Range], values: _Values, count: int) -> Iterator[None]:
        """Give some of a quantifier's `count` variables one combination of values after another."""
        variable, rest = order[0].variable, order[1:]
        type_, (low, high) = variable.type.bare, self._bounds(order[0], values)
        options: Iterator[Sample] | range
        if is_number(type_) and low is not None and high is not None and high - low < limits.EVALUATION_RANGE:
            options = range(low, high + 1)
        else:
            self._candidates = self._candidates or Candidates(self._samples)
            options = self._candidates.of(type_, (low, high), count)
        for values[variable] in options:
            self._step()
            yield from self._assignments(rest, values, count) if rest else (None,)
        self._guesses += not isinstance(options, range) and type_.name != "bool"

    def _bounds(self, own: Range, values: _Values) -> Bounds:
        low, high = bounds_of(own.variable.type.bare)
        for bound in own.bounds:
            try:
                rest = sum(
                    factor * _size(self._compiled(term)(values) if term else 1)
                    for term, factor in bound.items()
                    if term is not own.variable
                )
            except Unknown:
                continue
            if (factor := bound[own.variable]) > 0:
                high = -rest // factor if high is None else min(high, -rest // factor)
            else:
                low = -(-rest // -factor) if low is None else max(low, -(-rest // -factor))
        return low, high


def _size(value: Any) -> Any:
    return len(value) if isinstance(value, tuple) else value


def _unknown(*_: object) -> Any:
    raise Unknown


def _plain_view(value: Sample) -> Sample:
    """Return the view of a value whose type is not known, if no type of the program can give it another."""
    return _unknown() if any(isinstance(part, Built) and part.variant for part in leaves(value)) else value


def _applied(operation: Callable[..., Any], args: Sequence[_Code]) -> _Code:
    match args:
        case [only]:
            return lambda values: operation(only(values))
        case [left, right]:
            return lambda values: operation(left(values), right(values))
    return lambda values: operation(*[arg(values) for arg in args])


def _let(variables: Sequence[Expr], args: Sequence[_Code]) -> _Code:
    """An unknown value matters only if it is used: a `match` binds the fields of every arm."""

    def run(values: _Values) -> Any:
        for variable, code in zip(variables, args, strict=False):
            try:
                values[variable] = code(values)
            except Unknown:
                values.pop(variable, None)
        return args[-1](values)

    return run


def _lambda(variables: Sequence[Expr], body: _Code) -> _Code:
    def make(values: _Values) -> Callable[..., Any]:
        captured = dict(values)
        return lambda *args: body(_Values(captured | dict(zip(variables, args, strict=False))))

    return make
