"""Turn S-expressions into terms, without recursion."""

from collections.abc import Callable, Generator, Iterator, Mapping
from typing import TypeAlias

from lift.errors import ParseError
from lift.smt.sexpr import Sexpr, read, write
from lift.smt.terms import PATTERN, Term, Variable, apart, app, bind, binder, variable

#: A computation that asks for the terms of subexpressions, and ends with its own.
_Reading: TypeAlias = Generator[Sexpr, Term, Term]
_Application: TypeAlias = tuple[str, Iterator[Sexpr], list[Term]]

_KEYWORDS = frozenset(["let", "forall", "exists", "lambda", "!", "_", "as"])


def parse_term(text: str, place: str = "", names: Mapping[str, Term] | None = None) -> Term:
    nodes = read(text, place)
    if len(nodes) != 1:
        raise ParseError(f"expected one term, found {len(nodes)}", place)
    return to_term(nodes[0], place, names)


def to_term(
    node: Sexpr,
    place: str = "",
    names: Mapping[str, Term] | None = None,
    on_let: Callable[[str, Term], None] | None = None,
) -> Term:
    """The term of an expression, with its `let`s expanded. `names` are bound around it."""
    return _Reader(place, names or {}, on_let).term(node)


class _Reader:
    def __init__(
        self, place: str, outer: Mapping[str, Term], on_let: Callable[[str, Term], None] | None
    ) -> None:
        self.place = place
        self.outer = outer
        self.on_let = on_let
        self.scopes: dict[str, list[Term]] = {}

    def term(self, root: Sexpr) -> Term:
        if isinstance(root, str):
            return self.atom(root)
        # A frame is an application with the arguments read so far, or the reading of a binding form.
        stack: list[_Application | _Reading] = [self.compound(root)]
        scopes, outer = self.scopes, self.outer
        result: Term | None = None
        while stack:
            frame = stack[-1]
            if isinstance(frame, tuple):
                op, rest, args = frame
                if result is not None:
                    args.append(result)
                for item in rest:
                    if not isinstance(item, str):
                        stack.append(self.compound(item))
                        result = None
                        break
                    args.append(bound[-1] if (bound := scopes.get(item)) else outer.get(item) or app(item))
                else:
                    stack.pop()
                    result = app(op, *args)
                continue
            try:
                wanted = next(frame) if result is None else frame.send(result)
            except StopIteration as finished:
                stack.pop()
                result = finished.value
                continue
            if isinstance(wanted, str):
                result = self.atom(wanted)
            else:
                stack.append(self.compound(wanted))
                result = None
        assert result is not None
        return result

    def atom(self, name: str) -> Term:
        bound = self.scopes.get(name)
        return bound[-1] if bound else self.outer.get(name) or app(name)

    def compound(self, node: list[Sexpr]) -> _Application | _Reading:
        items = iter(node)
        head = next(items, "!")
        if isinstance(head, str) and head not in _KEYWORDS:
            return head, items, []
        match node:
            case ["let", list(bindings), body]:
                return self.let(self.pairs(bindings), body)
            case ["forall" | "exists" | "lambda" as op, list(bindings), body]:
                return self.binder(op, self.pairs(bindings), body)
            case ["!", body, *_]:
                return self.let([], body)
            case [] | ["let" | "forall" | "exists" | "!", *_]:
                raise ParseError(f"not a term: {write(node)[:80]}", self.place)
            case ["_" | "as", *_]:
                return write(node), iter(()), []
            case [["_", "quant-inst", *indices], *rest]:
                # The indices of this rule are terms, so they become arguments, ahead of the conclusion.
                return "quant-inst", iter([*indices, *rest]), []
            case _:
                return write(head), items, []

    def pairs(self, bindings: list[Sexpr]) -> list[tuple[str, Sexpr]]:
        found = []
        for binding in bindings:
            if isinstance(binding, str) or len(binding) != 2 or not isinstance(binding[0], str):
                raise ParseError(f"not a binding: {write(binding)[:80]}", self.place)
            found.append((binding[0], binding[1]))
        return found

    def let(self, bindings: list[tuple[str, Sexpr]], body: Sexpr) -> _Reading:
        values = []
        for name, value in bindings:  # in parallel: no value sees a name of the same `let`
            values.append((name, (yield value)))
        for name, term in values:
            self.scopes.setdefault(name, []).append(term)
            if self.on_let:
                self.on_let(name, term)
        result = yield body
        for name, _ in values:
            self.scopes[name].pop()
        return result

    def binder(self, op: str, bindings: list[tuple[str, Sexpr]], body: Sexpr) -> _Reading:
        variables = [variable(name, write(sort)) for name, sort in bindings]
        # The value of a `let` may mention an outer variable of the same name, which must not be captured.
        stand_ins = [self.stand_in(bound) for bound in variables]
        for bound, stand_in in zip(variables, stand_ins, strict=True):
            self.scopes.setdefault(bound.op, []).append(stand_in)
        args = [(yield body)]
        qid = ""
        notes = body[2:] if isinstance(body, list) and body[:1] == ["!"] else []
        for key, value in zip(notes[::2], notes[1::2], strict=False):
            if key == PATTERN and isinstance(value, list):
                args.append((yield [PATTERN, *value]))
            elif key == ":qid":
                qid = write(value)
        for bound in variables:
            self.scopes[bound.op].pop()
        found = binder(op, stand_ins, args, qid)
        if stand_ins == variables or not found.free.isdisjoint(variables):
            return found
        return binder(op, variables, bind(args, dict(zip(stand_ins, variables, strict=True))), qid)

    def stand_in(self, bound: Variable) -> Variable:
        """A variable under another name, if its own is taken by an outer one."""
        outer = self.scopes.get(bound.op)
        return apart(bound, outer) if outer else bound
