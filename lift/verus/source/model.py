"""The structure of a Verus file. Positions are character offsets, and `end` is exclusive."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from lift.verus.source.tokens import Node

Mode = Literal["exec", "proof", "spec"]


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Clause:
    """`requires a, b,` and the like, from the keyword to the last comma."""

    keyword: str
    start: int
    end: int
    expressions: tuple[Span, ...]

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


def clause_spans(clauses: Sequence[Clause], prefix: str) -> list[Span]:
    """Return the expressions of the clauses whose keyword starts so."""
    return [span for clause in clauses if clause.keyword.startswith(prefix) for span in clause.expressions]


@dataclass(frozen=True, eq=False)
class Block:
    """Statements in braces, or a lone tail statement where braces could stand.

    Roles: "body", "loop", "then", "else", "arm", "closure", "proof", "by", "macro", "opened" and "plain".
    An "opened" block is that of `atomic_with_ghost!` or of a macro that opens an invariant.
    A "macro" block is the proof that `calc!` or one of vstd's `assert_…!` macros is given.
    The `if` of an `else if` is the one statement of an "else" block without braces.
    """

    start: int
    end: int
    braced: bool
    mode: Mode  # "spec" inside a specification, where no proof statement can stand
    role: str
    head: int  # the `if`, loop keyword, `assert`, arm pattern or closure bar; else `start`
    statements: tuple["Statement", ...] = field(repr=False)
    # The condition of an `if` or `while`, `x in xs` of a `for`, or the claim of an `assert ... by`.
    condition: Span | None = None
    clauses: tuple[Clause, ...] = ()  # of a loop, a closure or `assert ... by (prover)`
    prover: str = ""  # that of `assert ... by (prover)`, which sees only its own `requires`
    declares: bool = (
        False  # that of `proof_decl!`, whose `let`s say `ghost` and belong to the block around it
    )
    spec: Node | None = field(repr=False, default=None)  # the arguments of a loop's `#[verus_spec(...)]`

    @property
    def ghost(self) -> bool:
        return self.mode != "exec"

    def walk(self) -> Iterator["Block"]:
        """This block and all inside it, in source order."""
        stack = [self]
        while stack:
            block = stack.pop()
            yield block
            stack += [inner for statement in block.statements for inner in statement.blocks][::-1]


@dataclass(frozen=True, eq=False)
class Statement:
    """One statement, from its attributes or label to its `;`.

    Kinds: "let", "ghost_let" (also `let tracked`), "assert", "assume", "reveal", "proof", "while", "for",
    "loop", "if", "match", "block", "return", "break", "continue", "macro", "item" and "expr".
    """

    kind: str
    start: int
    end: int
    tail: bool  # last in its block, and without a `;`
    blocks: tuple[Block, ...] = field(repr=False)
    nodes: tuple[Node, ...] = field(repr=False)

    @property
    def body(self) -> Block | None:
        """The body of a loop."""
        is_loop = self.kind in ("while", "for", "loop") and self.blocks and self.blocks[-1].role == "loop"
        return self.blocks[-1] if is_loop else None

    @property
    def condition(self) -> Span | None:
        return self.body.condition if self.body else None

    @property
    def clauses(self) -> tuple[Clause, ...]:
        return self.body.clauses if self.body else ()


@dataclass(frozen=True)
class Owner:
    """The `impl` or `trait` around a function. A trait's `self_type` is "Self"."""

    kind: str
    start: int
    end: int
    generics: Span | None
    where: Span | None
    self_type: str
    trait: str | None


@dataclass(frozen=True)
class Item:
    """Any item. Its kind is its keyword ("fn", "struct", "use", "mod", ...), or "macro" for a call."""

    kind: str
    name: str
    start: int
    end: int
    in_verus: bool
    module: tuple[str, ...]
    nodes: tuple[Node, ...] = field(repr=False)
    owner: Owner | None = None


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    mode: Mode
    start: int  # with attributes and doc comments
    end: int
    signature: Span  # from the first keyword to just before the clauses
    in_verus: bool
    attributes: tuple[Span, ...]
    modifiers: tuple[str, ...]  # "pub", "open", "broadcast", "proof", ...
    generics: Span | None  # with the angle brackets
    where: Span | None  # with the keyword
    params: Span  # with the parentheses
    return_name: str | None
    return_type: Span | None
    clauses: tuple[Clause, ...]
    body: Block | None
    owner: Owner | None
    module: tuple[str, ...]  # the inline modules around it
    #: Whether it is plain Rust that Verus reads because of a `#[verus_spec]`. Its proofs go into `proof!`.
    by_attribute: bool = False
    #: Whether its result is `(tracked name: Type)`.
    returns_tracked: bool = False


@dataclass(frozen=True, eq=False)
class Source:
    text: str = field(repr=False)
    path: str
    tokens: tuple[Node, ...] = field(repr=False)
    comments: tuple[Node, ...] = field(repr=False)
    items: tuple[Item, ...] = field(repr=False)  # nested ones too, in source order
    functions: tuple[Function, ...] = field(repr=False)
    #: The functions that a macro writes, as they stand in a `macro_rules!` or in a state machine.
    templates: tuple[Function, ...] = field(repr=False, default=())
    #: Each `assume_specification`, as a function without a body whose name is the text in the brackets.
    assumed: tuple[Function, ...] = field(repr=False, default=())

    def __getitem__(self, part: Span | Node | Clause | Block | Statement | Function | Item | Owner) -> str:
        return self.text[part.start : part.end]

    @cached_property
    def _line_starts(self) -> list[int]:
        starts = [int(self.text.startswith("\ufeff"))]
        while (newline := self.text.find("\n", starts[-1])) >= 0:
            starts.append(newline + 1)
        return starts

    def uncommented(self, start: int, end: int) -> str:
        """Return a stretch of the text with spaces for its comments, and every line where it was."""
        letters = list(self.text[start:end])
        for comment in (each for each in self.comments if start <= each.start < end):
            letters[comment.start - start : comment.end - start] = re.sub("[^\n]", " ", comment.text)
        return "".join(letters)

    def offset(self, line: int, column: int) -> int:
        """The offset of a line and column as rustc counts them: from 1, in characters, after any BOM."""
        if line > len(self._line_starts):
            return len(self.text)
        return min(self._line_starts[line - 1] + column - 1, len(self.text))

    def position(self, offset: int) -> tuple[int, int]:
        line = max(bisect_right(self._line_starts, offset), 1)
        return line, max(offset - self._line_starts[line - 1], 0) + 1

    def nodes_between(self, start: int, end: int) -> list[Node]:
        """The tokens and groups that start in a range, of the innermost group that holds all of it."""
        nodes = self.tokens
        while True:
            first = bisect_right(nodes, start, key=lambda node: node.end)
            if not (first < len(nodes) and nodes[first].start < start and end < nodes[first].end):
                return list(nodes[first : bisect_left(nodes, end, key=lambda node: node.start)])
            nodes = nodes[first].children

    def function_at(self, offset: int) -> Function | None:
        """The innermost function around an offset."""
        before = bisect_right(self.functions, offset, key=lambda function: function.start)
        nearest_first = reversed((*self.functions[:before], *self.templates))
        return next((f for f in nearest_first if f.start <= offset < f.end), None)

    def item_start(self, function: Function) -> int:
        """Where the outermost item around a function starts, within its module."""
        outer = next(f for f in self.functions if f.start <= function.start < f.end)
        return outer.owner.start if outer.owner else outer.start

    def trail(self, offset: int) -> list[tuple[Block, Statement | None]]:
        """The blocks around an offset, from the function's body inwards, each with its statement there."""
        function = self.function_at(offset)
        blocks: tuple[Block, ...] = (function.body,) if function and function.body else ()
        trail: list[tuple[Block, Statement | None]] = []
        while block := next((b for b in blocks if b.start <= offset < b.end), None):
            index = bisect_right(block.statements, offset, key=lambda statement: statement.end)
            statement = next((s for s in block.statements[index : index + 1] if s.start <= offset), None)
            trail.append((block, statement))
            blocks = statement.blocks if statement else ()
        return trail
