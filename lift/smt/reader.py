"""Turn S-expressions into terms, without recursion."""

from collections.abc import Callable, Generator, Mapping
from typing import TypeAlias, cast

from lift.errors import ParseError
from lift.smt.sexpr import Sexpr, read, write
from lift.smt.terms import PATTERN, Term, app, binder, variable

#: A computation that asks for the terms of subexpressions, and ends with its own.
_Reading: TypeAlias = Generator[Sexpr, Term, Term]


def parse_term(text: str, place: str = "") -> Term:
    nodes = read(text, place)
    if len(nodes) != 1:
        raise ParseError(f"expected one term, found {len(nodes)}", place)
    return to_term(nodes[0], place)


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
        stack = [self.compound(root)]
        result: Term | None = None
        while True:
            try:
                wanted = next(stack[-1]) if result is None else stack[-1].send(result)
            except StopIteration as finished:
                stack.pop()
                result = cast(Term, finished.value)
                if not stack:
                    return result
                continue
            if isinstance(wanted, str):
                result = self.atom(wanted)
            else:
                stack.append(self.compound(wanted))
                result = None

    def atom(self, name: str) -> Term:
        bound = self.scopes.get(name)
        return bound[-1] if bound else self.outer.get(name) or app(name)

    def compound(self, node: list[Sexpr]) -> _Reading:
        match node:
            case ["let", list(bindings), body]:
                return self.let(self.pairs(bindings), body)
            case ["forall" | "exists" | "lambda" as op, list(bindings), body]:
                return self.binder(op, self.pairs(bindings), body)
            case ["!", body, *_]:
                return self.let([], body)
            case [] | ["let" | "forall" | "exists" | "!", *_]:
                raise ParseError(f"not a term: {write(node)[:80]}", self.place)
            case _:
                return self.application(node)

    def pairs(self, bindings: list[Sexpr]) -> list[tuple[str, Sexpr]]:
        found = []
        for binding in bindings:
            if isinstance(binding, str) or len(binding) != 2 or not isinstance(binding[0], str):
                raise ParseError(f"not a binding: {write(binding)[:80]}", self.place)
            found.append((binding[0], binding[1]))
        return found

    def application(self, node: list[Sexpr]) -> _Reading:
        head, *rest = node
        if head in ("_", "as"):
            return app(write(node))
        if isinstance(head, list) and head[:2] == ["_", "quant-inst"]:
            # The indices of this rule are terms, so they become arguments, ahead of the conclusion.
            rest = [*head[2:], *rest]
            head = "quant-inst"
        args = []
        for item in rest:
            args.append(self.atom(item) if isinstance(item, str) else (yield item))
        return app(head if isinstance(head, str) else write(head), *args)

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
        for bound in variables:
            self.scopes.setdefault(bound.op, []).append(bound)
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
        return binder(op, variables, args, qid)
