"""Take out of an answer what fills the holes, and what is new.

Only these pieces are ever compiled, in a fresh copy of the task, so an answer may leave out any item. They
are runs of whole token trees: none can close a bracket that it did not open.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from lift.checking.assess import empty_fills
from lift.errors import ParseError, VcotError
from lift.grading.items import Outline, outline
from lift.grading.markdown import Block
from lift.grading.matching import UNFILLED, Found, Matcher
from lift.grading.rejection import Rejection
from lift.grading.replies import Code
from lift.tasks.model import Hidden, Hole, Task, holed_offset, splice
from lift.tasks.steps import flat_tokens, parsed, tokens_between
from lift.verus.source import Item, Source, parse, tokenize


@dataclass(frozen=True)
class Fill:
    """The text for a hole, with its comments blanked. `line` is where the answer has it, or 0.

    A new lemma, spec function, constant or `use` gets a hole of no width, whose kind is "helper".
    """

    hole: Hole
    text: str
    line: int


@dataclass(frozen=True)
class Pieces:
    """`lines` has the answer's line for each file and line of the task that the answer repeats."""

    fills: list[Fill]
    lines: dict[tuple[str, int], int] = field(default_factory=dict)
    #: Whether some claim goes to another prover than the answer names.
    is_demoted: bool = False


def find_fills(task: Task, answered: Mapping[str, Code]) -> Pieces:
    """The fills of all files, in order of file and position. A hole that is left out stays empty."""
    holed, pieces = task.holed.files, Pieces([])
    for file in sorted({hole.file for hole in task.holes} | answered.keys()):
        code = answered.get(file, Code())
        if file.endswith(".rs"):
            holes = tuple(hole for hole in task.holes if hole.file == file)
            hidden = task.hidden if file == task.file else ()
            _File(file, holed[file], parsed(task.solved.files[file], file), holes, hidden).take(code, pieces)
        elif code.items.removeprefix("\ufeff").split() != holed[file].removeprefix("\ufeff").split():
            raise Rejection(f"it changes {file}, which has no hole")
    return pieces


@dataclass(frozen=True)
class _File:
    name: str
    holed: str
    truth: Source
    holes: tuple[Hole, ...]
    hidden: tuple[Hidden, ...]

    def take(self, code: Code, pieces: Pieces) -> None:
        fills = list(self._from_items(code.items, pieces.lines)) if code.items else []
        taken = {fill.hole for fill in fills}
        left = [hole for hole in self.holes if hole not in taken]
        # Beside functions that fill holes, a block is a quotation.
        if code.fills and len(left) == len(self.holes) > 0:
            if len(code.fills) < len(left):
                said = f"{len(code.fills)} of the {len(left)} holes; give a code block for each, in order"
                raise Rejection(f"its bare fills cover {said}", "no answer")
            fills += map(self._from_block, left, code.fills[-len(left) :])
        else:
            fills += [Fill(hole, hole.placeholder, 0) for hole in left]
        pieces.fills.extend(sorted(fills, key=lambda fill: (fill.hole.start, fill.hole.end)))

    def _from_block(self, hole: Hole, block: Block) -> Fill:
        """A fill may leave out what its hole makes plain: the keyword `invariant`, or a lemma's head."""
        source = self._parsed("\n" * (block.line - 1) + block.code)
        text = _uncommented(source)[block.line - 1 :].rstrip()
        first = source.tokens[0].text if source.tokens else ""
        if hole.kind == "invariant" and first and not first.startswith(("invariant", "ensures", "decreases")):
            text = f"invariant {text}"
        elif hole.kind == "lemma":
            empty = parse(empty_fills([hole])[0])
            head = " ".join(_uncommented(empty)[: empty.tokens[-1].start].split())
            text = f"{head} {text}" if first in ("requires", "ensures") else f"{head} {{ {text} }}"
        return Fill(hole, text, block.line)

    def _from_items(self, text: str, lines: dict[tuple[str, int], int]) -> Iterator[Fill]:
        answer = self._parsed(text)
        given = outline(answer, self.truth, self.holes)
        matcher = Matcher(answer, [item for item, _ in given.new])
        found = matcher.level(self._skeleton.tokens, answer.tokens, self._gaps, 0, len(self.holed))
        if found is None:
            matcher = Matcher(answer, matcher.helpers)
            found = self._item_by_item(matcher, given)
        for wanted, got in reversed(matcher.anchors.items()):
            lines[self.name, self._skeleton.position(wanted)[0]] = answer.position(got)[0]
        clean = _uncommented(answer)
        spans = {hole: (start, end) for hole, start, end in found if hole and hole in self.holes}
        yield from (Fill(hole, clean[a:b], answer.position(a)[0]) for hole, (a, b) in spans.items())
        for item, home in given.new:
            at = holed_offset(self.holes, home) if self._is_aligned else self._end_of_block
            hole = Hole("helper", self.name, at, at, 0, "", "", home, item.name, 0, False)
            yield Fill(hole, f"\n{clean[item.start : item.end]}\n", answer.position(item.start)[0] - 1)

    def _item_by_item(self, matcher: Matcher, given: Outline) -> Found:
        found: Found = ()
        for item, own in given.repeated:
            start, end = self._extent(own)
            holes = [hole for hole in self._gaps if start <= hole.start < end]
            level = self._skeleton.nodes_between(start - 1, end)
            nodes = [node for node in level if start <= node.start]
            matcher.furthest = (item.start, start)
            if (inner := matcher.level(nodes, item.nodes, holes, item.start, end)) is None:
                raise Rejection(matcher.complaint(self.name, self.holed))
            found += inner
        for node in given.foreign[:1]:
            line = matcher.answer.position(node.start)[0]
            shown = matcher.answer.text[node.start : node.start + 50].partition("\n")[0].strip()
            raise Rejection(f"it adds `{shown}` to {self.name} outside the holes (line {line})")
        return found

    def _extent(self, item: Item) -> tuple[int, int]:
        """Where the holed file has an item. A lemma's hole may reach a little further than the item."""
        around = [h for h in self.holes if h.reference_start < item.end and item.start < h.reference_end]
        start = min([item.start, *(hole.reference_start for hole in around)])
        end = max([item.end, *(hole.reference_end for hole in around)])
        return holed_offset(self.holes, start), holed_offset(self.holes, end)

    @cached_property
    def _gaps(self) -> tuple[Hole, ...]:
        """The holes, and what the prompt hid. Whatever an answer has for that is passed over."""
        spares = []
        for kind, start, end in (each for each in self.hidden if each.kind != "comment"):
            at, text = holed_offset(self.holes, start), self.truth.text[start:end]
            if any(self._is_beside(hole, start, end) for hole in self.holes):
                kind = UNFILLED
            spares.append(Hole(kind, self.name, at, at + len(text), 0, text, text, start, "", 0, False))
        return tuple(sorted((*self.holes, *spares), key=lambda hole: hole.start))

    def _is_beside(self, hole: Hole, start: int, end: int) -> bool:
        between = tokens_between(self.truth, min(end, hole.reference_end), max(start, hole.reference_start))
        return hole.kind != "lemma" and all(flat_tokens(self.truth)[index].text == ";" for index in between)

    @cached_property
    def _is_aligned(self) -> bool:
        """Some published tasks differ from their ground truth outside the holes."""
        return splice(self.holed, ((h.start, h.end, h.reference) for h in self.holes)) == self.truth.text

    @property
    def _end_of_block(self) -> int:
        ends = (node.end - 1 for node in self._skeleton.tokens if node.start < self.holes[0].start < node.end)
        return next(ends, len(self.holed))

    @cached_property
    def _skeleton(self) -> Source:
        try:
            return _without_holes(self.holed, self._gaps)
        except ParseError as error:
            raise VcotError(f"the task is broken outside its holes: {error.problem}", self.name) from None

    def _parsed(self, text: str) -> Source:
        try:
            return parse(text)
        except ParseError as error:
            raise Rejection(f"{error.problem} ({error.place or self.name})", "syntax error") from None


@lru_cache(maxsize=16)
def _without_holes(holed: str, holes: Sequence[Hole]) -> Source:
    text = splice(holed, ((hole.start, hole.end, _blank(hole.placeholder)) for hole in holes))
    return Source(text, "", tokenize(text)[0], (), (), ())


def _uncommented(source: Source) -> str:
    return splice(source.text, ((c.start, c.end, _blank(c.text)) for c in source.comments))


def _blank(text: str) -> str:
    return "".join(letter if letter == "\n" else " " for letter in text)
