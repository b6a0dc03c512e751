"""Insert steps into a source file. Every byte of the original stays, in order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from lift.chain.steps import Step
from lift.lifter.bind.places import Style
from lift.lifter.printer.lines import Arm, Line, in_arms, in_definition, in_macros, indented, lines_of
from lift.lifter.printer.statements import code_of, reason_of
from lift.lifter.printer.wrapping import wrapped
from lift.verus.source import Block, Source, Span, Statement
from lift.verus.source.macros import repetitions, start_of_rounds
from lift.verus.source.margins import Margins
from lift.verus.source.tokens import find

_WIDTH = 100
_BLOCK_LIKE = ("while", "for", "loop", "if", "match", "block", "proof", "assert", "item", "macro")
_GHOST = ("assert", "assume", "proof", "reveal")


@dataclass(frozen=True)
class Passage:
    """Steps that go to one place."""

    file: str
    style: Style
    block: Block
    statement: Statement | None
    steps: tuple[Step, ...]
    result_name: str = ""
    #: The right side of `&&` or `||`, if the steps go just ahead of that. With a `result_name`, the call
    #: that they follow.
    operand: Span | None = None
    #: For a lemma, where the item starts that it goes ahead of.
    item: int = 0
    #: Whether the expression that the steps follow must stay the tail of its block.
    keeps_tail: bool = False
    #: Whether the function's result is `tracked`, as its name must then be.
    is_tracked: bool = False
    #: The one expansion that the steps are for, if the others of their macro need different ones.
    arm: Arm | None = None


@dataclass
class Insertion:
    offset: int
    #: Orders insertions at one offset.
    rank: int
    #: Text, in pieces that each know the steps that they belong to.
    pieces: list[tuple[str, tuple[Step, ...]]] = field(default_factory=list)


class Editor(Margins):
    """Turns passages into insertions that match the file's indentation and line ends."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.source, self.unit = source, ""
        self.insertions: list[Insertion] = []
        self._once: set[tuple[str, int]] = set()

    def insert(self, offset: int, rank: int, *parts: str | Iterable[Line], indent: str = "") -> None:
        """Lines are written each after a line break."""
        insertion = Insertion(offset, rank)
        for part in parts:
            if isinstance(part, str):
                insertion.pieces.append((part, ()))
                continue
            for line in part:
                margin = (indent + self.unit * line.depth) * bool(line.text)
                for number, piece in enumerate(wrapped(line.text, len(margin.expandtabs(4)))):
                    hangs = number > 0 and not line.text.startswith("//")
                    insertion.pieces += [(self.newline + margin + self.unit * hangs, ()), (piece, line.steps)]
        self.insertions.append(insertion)

    def _first_time(self, what: str, offset: int) -> bool:
        new = (what, offset) not in self._once
        self._once.add((what, offset))
        return new

    def add_all(self, passages: Sequence[Passage]) -> None:
        """Passages that follow each other at one place share the `proof` that has to be around them."""

        def place(passage: Passage) -> object:
            is_shared = (self._is_plain(passage) or passage.block.mode == "spec") and not passage.operand
            return replace(passage, steps=()) if is_shared else id(passage)

        # If steps stand between the arguments of a statement, each call that is kept there takes lines.
        opened = {passage.statement for passage in passages if passage.style == "argument"}
        for _, group in groupby((passage for passage in passages if not passage.arm), place):
            first, *rest = group
            if first.operand and first.result_name and first.statement in opened:
                first = replace(first, style="argument")
            self._add(replace(first, steps=tuple(step for p in (first, *rest) for step in p.steps)))
        arms = dict[Passage, dict[Arm, list[Step]]]()
        for passage in passages:
            if arm := passage.arm:
                own = arms.setdefault(replace(passage, steps=(), arm=None), {})
                own.setdefault(arm, []).extend(passage.steps)
        for passage, own in arms.items():
            self._add(passage, own)

    def _is_plain(self, passage: Passage) -> bool:
        function = self.source.function_at(passage.block.start)
        return function is not None and function.by_attribute

    def _add(self, passage: Passage, arms: Mapping[Arm, Sequence[Step]] | None = None) -> None:
        near = passage.statement or next(iter(passage.block.statements), passage.block)
        self.unit = self.unit_at(near.start)
        is_plain = self._is_plain(passage)
        if passage.style == "item":
            for lemma in passage.steps:
                self._add_lemma(lemma, passage.item, is_plain=is_plain)
            return
        block, statement = passage.block, passage.statement
        if statement:  # One that a macro repeats stands for its whole `$(...)*`.
            rounds = repetitions(self.source, self.source.function_at(statement.start))
            statement = replace(statement, start=start_of_rounds(rounds, statement.start))
        anchor = statement or (block.statements[-1] if block.statements else None)
        own_line = anchor is not None and block.braced and self.starts_line(anchor.start)
        indent = self.indent_at(anchor.start if anchor and own_line else block.start) + self.unit * (
            not own_line
        )
        is_return = statement is not None and statement.kind == "return" and passage.style == "result"
        indent += self.unit * (passage.style in ("condition", "argument") or is_return)
        is_bare = block.ghost or not is_plain or passage.style == "iterator"
        room, is_ghost = _WIDTH - len(indent.expandtabs(4)), block.ghost and not block.declares
        lay_out = partial(lines_of, ghost=is_ghost) if is_bare else in_macros
        lay_out = in_definition if block.mode == "spec" else lay_out
        lines = in_arms(arms, ghost=is_ghost, room=room) if arms else lay_out(passage.steps, room=room)
        if passage.style == "iterator" and statement and (body := statement.body):
            yielded = (
                body.spec.children[0] if body.spec else statement.nodes[find(statement.nodes, 0, "in") + 1]
            )
            self.insertions.append(Insertion(yielded.start, -6, [(lines[0].text, lines[0].steps), (" ", ())]))
            return
        if passage.style == "iterator" and statement:
            head = next(block.head for block in statement.blocks if block.role == "opened")
            self.insertions.append(Insertion(head, -6, [(lines[0].text, lines[0].steps), (" ", ())]))
            return
        if passage.operand and passage.style == "argument":
            self._wrap(*passage.operand, f"let {passage.result_name} = ", lines, passage.result_name, indent)
            return
        if passage.operand and (name := passage.result_name):
            self.insert(passage.operand.start, 7, f"{{ let {name} = ")
            pieces = [("; ", ()), (lines[0].text, lines[0].steps), (f" {name} }}", ())]
            self.insertions.append(Insertion(passage.operand.end, -7, pieces))
            return
        if passage.operand:
            pieces = [("{ ", ()), (lines[0].text, lines[0].steps), (" ", ())]
            self.insertions.append(Insertion(passage.operand.start, 6, pieces))
            self.insert(passage.operand.end, -5, " }")
            return
        if not block.braced and self._first_time("braces", block.start):
            self.insert(block.start, 0, "{")
            self.insert(block.start, 2, self.newline + self.indent_at(block.start) + self.unit)
            self.insert(block.end, -1, self.newline + self.indent_at(block.start) + "}")
        if passage.keeps_tail and anchor:
            self._after_tail(anchor, passage.result_name, lines, indent.removesuffix(self.unit * is_return))
        elif statement is None:
            self._at_end(block, lines, indent)
        elif passage.style == "before":
            self._before(block, statement, lines, indent)
        elif passage.style == "condition" and statement.condition:
            start, end = statement.condition
            self._wrap(start, end, "", lines, "", indent)
        else:
            self._after_result(statement, passage, lines, indent, is_return=is_return)

    def _add_lemma(self, lemma: Step, offset: int, *, is_plain: bool) -> None:
        indent = self.indent_at(offset)
        body = lines_of(lemma.body, ghost=True, room=_WIDTH - len(indent.expandtabs(4)) - 4)
        code = code_of(lemma) if "{" in code_of(lemma) else (*code_of(lemma), "{")
        head = [Line(text.count("\t"), text.strip(), (lemma,)) for text in code]
        lines = [Line(0, f"/// {reason_of(lemma)}", (lemma,)), *head, *indented(body), Line(0, "}", (lemma,))]
        lines = [*([Line(0, "verus! {"), *lines, Line(0, "}")] if is_plain else lines), Line(0, "")]
        if self.starts_line(offset):
            self.insert(self.line_end_before(self.with_comments(offset)), 1, lines, indent=indent)
        else:
            self.insert(offset, 1, lines, self.newline + indent, indent=indent)

    def _before(self, block: Block, statement: Statement, lines: list[Line], indent: str) -> None:
        if not block.braced:
            self.insert(statement.start, 1, lines, indent=indent)
            return
        if self.starts_line(statement.start):
            self.insert(self.line_end_before(self.with_comments(statement.start)), 1, lines, indent=indent)
            return
        self.insert(self._break_before(statement.start, indent), 1, lines, indent=indent)
        self._open_up(block, indent)

    def _break_before(self, position: int, indent: str) -> int:
        """Put what starts at a position on a new line, and give the offset at which the old one now ends."""
        offset = len(self.text[:position].rstrip())
        if self._first_time("break", offset):
            self.insert(offset, 2, self.newline + indent[position - offset :])
        return offset

    def _open_up(self, block: Block, indent: str) -> None:
        """A block of one line, such as `{ x }`, gets lines of its own for what it holds and for its `}`."""
        if block.statements and "\n" not in self.text[block.start : block.end]:
            self._break_before(block.statements[0].start, indent)
            self._break_before(block.end - 1, self.indent_at(block.start))

    def _at_end(self, block: Block, lines: list[Line], indent: str) -> None:
        last, brace = block.statements[-1] if block.statements else None, block.end - 1
        ends_itself = last and last.kind in _BLOCK_LIKE and self.text[last.end - 1] == "}"
        if last and last.tail and not ends_itself and self._first_time("semicolon", last.end):
            self.insert(last.end, 0, ";")
        if self.starts_line(brace):
            self.insert(self.line_end_before(brace), 1, lines, indent=indent)
            return
        self.insert(self._break_before(brace, self.indent_at(block.start)), 1, lines, indent=indent)
        if block.braced:
            self._open_up(block, indent)

    def _after_result(
        self, statement: Statement, passage: Passage, lines: list[Line], indent: str, *, is_return: bool
    ) -> None:
        name = passage.result_name
        binding = f"let tracked {name} = " if passage.is_tracked else f"let {name} = "
        if is_return:
            value = [node for node in statement.nodes[1:] if node.text != ";"]
            self._wrap(value[0].start, value[-1].end, binding, lines, name, indent)
            return
        if self._first_time("result", statement.start):
            self.insert(statement.start, 3, binding)
            self.insert(statement.end, -4, ";")
            self.insert(statement.end, -2, [Line(0, name)], indent=indent)
        self.insert(statement.end, -3, lines, indent=indent)

    def _after_tail(self, tail: Statement, name: str, lines: list[Line], indent: str) -> None:
        """`match tail { name => { lines name } }` drops the tail's temporaries just when the tail did."""
        value = tail.nodes[tail.kind == "return" :]
        start, end, has_braces = value[0].start, value[-1].end, any(node.text == "{" for node in value)
        if self._first_time("match", start):
            self._end_ghost_tails(tail)
            self.insert(start, 3, "match " + "(" * has_braces)
            self.insert(end, -4, ")" * has_braces + " {", [Line(1, f"{name or '()'} => {{")], indent=indent)
            self.insert(end, -2, [*[Line(2, name)] * bool(name), Line(1, "}"), Line(0, "}")], indent=indent)
        self.insert(end, -3, lines, indent=indent + 2 * self.unit)

    def _end_ghost_tails(self, statement: Statement) -> None:
        """A branch that ends in ghost code without a `;` has a ghost value, which code cannot match on."""
        for block in statement.blocks:
            last = block.statements[-1] if block.statements and not block.ghost else None
            if last and last.tail and last.kind not in _GHOST:
                self._end_ghost_tails(last)
            elif last and last.tail and self._first_time("semicolon", last.end):
                self.insert(last.start, 4, "{ " * (not block.braced))
                self.insert(last.end, -6, ";" + " }" * (not block.braced))

    def _wrap(self, start: int, end: int, binding: str, lines: list[Line], result: str, indent: str) -> None:
        """Put braces around an expression: with the lines ahead of it, or after it once it has a name."""
        if self._first_time("wrap", start):
            self.insert(start, 3, "{")
            self.insert(start, 5, self.newline + indent + binding)
            self.insert(end, -4, ";" * bool(result))
            self.insert(
                end,
                -2,
                [Line(0, result)] * bool(result),
                self.newline + indent.removesuffix(self.unit) + "}",
                indent=indent,
            )
        self.insert(end if result else start, -3 if result else 4, lines, indent=indent)

    def apply(self) -> tuple[str, dict[str, tuple[int, int]]]:
        """The new text, and the first and last line of each step in it, by its id."""
        out: list[str] = []
        where: dict[str, tuple[int, int]] = {}
        done, line = 0, 1
        for insertion in sorted(self.insertions, key=lambda item: (item.offset, item.rank)):
            for text, steps in ((self.text[done : insertion.offset], ()), *insertion.pieces):
                out.append(text)
                line += text.count("\n")
                where |= {step.id: (where.get(step.id, (line,))[0], line) for step in steps}
            done = insertion.offset
        return "".join(out) + self.text[done:], where
