"""The blocks of any Verus file: what our own tasks remove.

A block takes its comments and its ghost `let`s along, and what is left of the file is still Verus.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from lift.tasks.model import MARKERS, Cut, newline_of
from lift.tasks.regions import Regions
from lift.verus.source import Block, Function, Item, Node, Source, Statement, walk

_LONG_LEMMA_LINES = 40
_LONGEST_RUN = 8
PROOF_KINDS = ("assert", "proof", "ghost_let", "reveal")
_LOOP_PROOF = ("invariant_except_break", "invariant", "invariant_ensures", "ensures")
_TRUSTED = frozenset({"assume", "admit", "assume_", "unimplemented", "proof_from_false"})
_UNCHECKED = frozenset({"external_body", "external", "external_fn_specification"})


@dataclass(frozen=True)
class LemmaCuts:
    """The ways to cut a `proof fn`."""

    body: Cut  # leaves the contract
    whole: Cut | None  # removes it too; None where a trait or a `broadcast use` depends on it
    runs: tuple[Cut, ...]  # the runs of statements inside it
    is_long: bool


@dataclass(frozen=True)
class Blocks:
    """All that can be cut from one file."""

    inline: tuple[Cut, ...]  # the assertions and invariants of executable functions
    lemmas: tuple[LemmaCuts, ...]
    bodies: tuple[Cut, ...]  # of executable functions

    def all(self) -> list[Cut]:
        of_lemmas = (cut for lemma in self.lemmas for cut in (lemma.body, lemma.whole, *lemma.runs) if cut)
        return [*self.inline, *of_lemmas, *self.bodies]


def find_blocks(source: Source, file: str, only: Container[Function] | None = None) -> Blocks:
    inline: list[Cut] = []
    lemmas, bodies = [], []
    done = 0
    for cutter, body in cutters(source, file, only):
        function = cutter.function
        if function.start < done:
            continue
        nodes = [node for statement in body.statements for node in statement.nodes]
        is_provable = bool(nodes) and not assumptions(nodes)
        if function.mode == "exec":
            inline += cutter.executable(body, 0)
            if is_provable and (function.clauses or (function.owner and function.owner.trait)):
                bodies.append(cutter.body(body))
        elif function.mode == "proof" and is_provable:
            lemmas.append(cutter.lemma(body))
        done = function.end  # A nested function goes or stays with the one around it.
    return Blocks(tuple(sorted(inline, key=lambda cut: cut.start)), tuple(lemmas), tuple(bodies))


def cutters(source: Source, file: str, only: Container[Function] | None) -> Iterator[tuple["Cutter", Block]]:
    """Yield a cutter for each function whose body Verus checks, with that body, in source order."""
    unchecked = Regions((file, item.start, item.end) for item in _unchecked_items(source))
    for function in (f for f in source.functions if only is None or f in only):
        body = function.body
        if body and function.in_verus and not unchecked.cover(file, body.start, body.end):
            yield Cutter(source, file, function, newline_of(source.text)), body


@dataclass(frozen=True)
class Cutter:
    """Makes the cuts of one function."""

    source: Source
    file: str
    function: Function
    newline: str

    def executable(self, block: Block, depth: int) -> Iterator[Cut]:
        depth += block.role == "loop"
        yield from self.invariants(block, depth)
        if block.braced:
            for run in _runs(block, [_is_proof(statement) for statement in block.statements]):
                yield self.cut("assertion", run[0].start, run[-1].end, depth)
        for statement in block.statements:
            for inner in statement.blocks:
                if not inner.ghost:
                    yield from self.executable(inner, depth)

    def invariants(self, block: Block, depth: int) -> Iterator[Cut]:
        """Cut the clauses of a loop, except `decreases`. Any other block has none."""
        if block.role == "loop":
            for is_proof, group in groupby(block.clauses, lambda clause: clause.keyword in _LOOP_PROOF):
                if is_proof and (clauses := list(group)):
                    yield self.cut("invariant", clauses[0].start, clauses[-1].end, depth)

    def unbraced(self, block: Block, depth: int) -> Cut:
        """Cut an arm or a closure's body that has no braces, and leave a pair in its place."""
        line = self.newline + self._indent(block.start)
        placeholder = "{" + line + "    " + MARKERS["assertion"] + line + "}"
        return Cut("assertion", self.file, block.start, block.end, placeholder, self.function.name, depth)

    def lemma(self, body: Block) -> LemmaCuts:
        source, function = self.source, self.function
        start = self._widen(function.start, function.end)[0]
        line = self.newline + self._indent(function.signature.start)
        attributes = "".join(source[span] + line for span in function.attributes)
        head = self._break_before(start) + attributes + MARKERS["lemma"] + line

        def cut(header: str, keeps_contract: bool) -> Cut:
            placeholder = head + header + "{" + line + "}"
            return Cut("lemma", self.file, start, body.end, placeholder, function.name, 0, keeps_contract)

        is_bound = (function.owner and function.owner.trait) or "broadcast" in function.modifiers
        return LemmaCuts(
            body=cut(source.text[function.signature.start : body.start], True),
            whole=None if is_bound else cut(source[function.signature] + line, False),
            runs=tuple(sorted(self._paragraphs(body), key=lambda run: run.start)),
            is_long=source[body].count("\n") > _LONG_LEMMA_LINES,
        )

    def body(self, body: Block) -> Cut:
        indent = self.newline + self._indent(self.function.signature.start)
        placeholder = indent + "    " + MARKERS["body"] + indent
        return Cut("body", self.file, body.start + 1, body.end - 1, placeholder, self.function.name, 0, True)

    def _paragraphs(self, block: Block) -> Iterator[Cut]:
        """The runs of a proof function, which end at blank lines. Its outline stays."""
        statements = block.statements
        has_value = self.function.return_type is not None
        removable = [
            not _is_outline(s) and s.kind not in ("return", "item") and not (s.tail and has_value)
            for s in statements
        ]
        longest = min(_LONGEST_RUN, (len(statements) + 1) // 2) if block.role == "body" else _LONGEST_RUN
        breaks, length = set(), 0
        for index, (before, statement) in enumerate(pairwise(statements), 1):
            gap = self.source.text[before.end : statement.start]
            length += 1
            if length == longest or any(not line.strip() for line in gap.split("\n")[1:-1]):
                breaks.add(index)
                length = 0
        if block.braced:
            for run in _runs(block, removable, breaks):
                yield self.cut("assertion", run[0].start, run[-1].end, 0)
        for statement in filter(_is_outline, statements):
            for inner in statement.blocks:
                if inner.mode == "proof" and inner.role != "closure":
                    yield from self._paragraphs(inner)

    def cut(self, kind: str, start: int, end: int, depth: int) -> Cut:
        """Cut a span with its comments, and leave the marker on a line of its own."""
        start, end = self._widen(start, end)
        placeholder = self._break_before(start) + MARKERS[kind]
        line_end = self.source.text.find("\n", end)
        if self.source.text[end : line_end if line_end >= 0 else None].strip():
            placeholder += self.newline + self._indent(start)
        return Cut(kind, self.file, start, end, placeholder, self.function.name, depth)

    def _widen(self, start: int, end: int) -> tuple[int, int]:
        """Take in the comments on the lines just above a span, and those that end its last line."""
        text, comments = self.source.text, self.source.comments
        for comment in reversed(comments[: bisect_right(comments, start, key=lambda c: c.end)]):
            gap = text[comment.end : start]
            if gap.strip() or gap.count("\n") > 1 or ("\n" in gap and self._before(comment.start).strip()):
                break
            start = comment.start
        for comment in comments[bisect_left(comments, end, key=lambda c: c.start) :]:
            if text[end : comment.start].strip(" \t;"):
                break
            end = comment.end
        return start, end

    def _before(self, offset: int) -> str:
        """What stands on its line before an offset."""
        return self.source.text[self.source.text.rfind("\n", 0, offset) + 1 : offset].lstrip("\ufeff")

    def _indent(self, offset: int) -> str:
        before = self._before(offset)
        return before[: len(before) - len(before.lstrip())]

    def _break_before(self, offset: int) -> str:
        return self.newline + self._indent(offset) if self._before(offset).strip() else ""


def _is_outline(statement: Statement) -> bool:
    """Whether a statement of a proof function stays, and has runs inside: a case split, or a long `by`."""
    size = sum(len(inner.statements) for b in statement.blocks if b.role == "by" for inner in b.walk())
    return statement.kind in ("if", "match", "block") or size > _LONGEST_RUN


def _is_proof(statement: Statement) -> bool:
    return statement.kind in PROOF_KINDS and not assumptions(statement.nodes)


def assumptions(nodes: Iterable[Node]) -> list[int]:
    """Return the offsets at which code assumes something. That stays, as no honest answer replaces it."""
    return [a.start for a, b in pairwise(walk(nodes)) if a.text in _TRUSTED and b.text in ("(", "!", "::")]


def _unchecked_items(source: Source) -> Iterator[Item]:
    """The outermost items whose bodies Verus takes on trust."""
    done = 0
    for item in source.items:
        attributes = (group for sign, group in pairwise(item.nodes) if sign.text == "#")
        if item.start >= done and any(node.text in _UNCHECKED for node in walk(attributes)):
            done = item.end
            yield item


def _runs(block: Block, removable: list[bool], breaks: Iterable[int] = ()) -> list[Sequence[Statement]]:
    """The longest runs of removable statements. A `let` stays if anything outside its run uses it."""
    statements, breaks = block.statements, frozenset(breaks)
    last_use = {node.text: index for index, s in enumerate(statements) for node in walk(s.nodes)}
    runs: list[Sequence[Statement]] = []
    # Going backwards, the end of the run is known when a `let` is met.
    end = len(statements)
    for index in reversed(range(len(statements))):
        if not removable[index] or any(last_use[name] >= end for name in _bound(statements[index])):
            runs.append(statements[index + 1 : end])
            end = index
        elif index in breaks:
            runs.append(statements[index:end])
            end = index
    runs.append(statements[:end])
    return [run for run in reversed(runs) if any(s.kind not in ("let", "ghost_let") for s in run)]


def _bound(statement: Statement) -> list[str]:
    """The names that a `let` binds."""
    if statement.kind not in ("let", "ghost_let"):
        return []
    end = next((i for i, node in enumerate(statement.nodes) if node.text in ("=", ":")), None)
    names = (node.text for node in walk(statement.nodes[:end]) if node.kind == "name")
    return [name for name in names if name not in ("let", "ghost", "tracked", "mut", "ref", "_")]
